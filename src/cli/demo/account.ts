// Tells what the demo's runs did, from their records and from the files on disk.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { ActivityRunRecord, PipelineRunRecord, TriggerRunRecord } from "../../engine/queries/records.ts";
import { activityLine, figuresOf } from "../reports/activity-line.ts";
import { causeOf } from "../reports/trigger-wording.ts";
import { durationText, pathText, sizeText, statusText } from "../reports/wording.ts";
import { stdout } from "../terminal.ts";
import { styled } from "../text.ts";

const OUTPUT_CONTAINERS = ["curated", "archive"];
const LINES_SHOWN = 3;

export interface Outcome {
  firing: TriggerRunRecord;
  run: PipelineRunRecord;
  activities: ActivityRunRecord[];
}

export function printWindow({ firing, run, activities }: Outcome): void {
  const details = [durationText(run.durationInMs), ...activities.flatMap(figuresOf)].join(", ");
  stdout.line("  ", statusText(run.status), ` ${causeOf(firing)}  `, styled("dim", details));
  if (run.message) stdout.block("  ", run.message, "red");
}

export function printEvent({ firing, run, activities }: Outcome): void {
  stdout.line("  ", statusText("Fired"), ` ${firing.triggerName}  `, styled("dim", causeOf(firing)));
  for (const activity of activities) stdout.line("  ", ...activityLine(activity));
  if (run.message) stdout.block("  ", run.message, "red");
}

export function printFiles(account: string): void {
  const written = OUTPUT_CONTAINERS.flatMap((container) => filesIn(account, container));
  stdout.heading(`Files written, in ${pathText(account)}`);
  stdout.table(written.map((file) => [file, styled("dim", sizeText(statSync(join(account, file)).size))]));

  const firstIn = (...folder: string[]): string[] => filesIn(account, join(...folder)).slice(0, 1);
  stdout.heading("The first hour as it came and as it was written, and the price list");
  for (const file of [...firstIn("raw"), ...firstIn("curated", "orders"), ...firstIn("curated", "prices")]) {
    const lines = readFileSync(join(account, file), "utf8").split("\n", LINES_SHOWN);
    stdout.line("  ", file);
    stdout.block("    ", lines.join("\n").trimEnd(), "dim");
  }
}

function filesIn(account: string, folder: string): string[] {
  if (!existsSync(join(account, folder))) return [];
  return readdirSync(join(account, folder), { recursive: true, encoding: "utf8" })
    .map((name) => join(folder, name))
    .filter((file) => statSync(join(account, file)).isFile())
    .sort();
}
