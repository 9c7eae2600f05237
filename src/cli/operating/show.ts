// `show`.
import type { PipelineRunRecord } from "../../engine/queries/records.ts";
import { shorten } from "../../values/shorten.ts";
import { toText } from "../../values/text.ts";
import { printSteps, runPageOf } from "../reports/next-steps.ts";
import { invokerOf } from "../reports/run-list.ts";
import { firingLabel } from "../reports/timetables.ts";
import { timeText } from "../reports/wording.ts";
import { lookStep, printCause, rerunSteps } from "../runs/outcome.ts";
import { printRows } from "../runs/tree-lines.ts";
import { type Row, rowsOf } from "../runs/tree-rows.ts";
import type { Cause } from "../runs/tree.ts";
import { printerBeside, stdout } from "../terminal.ts";
import { aligned, styled } from "../text.ts";
import type { Client } from "./client.ts";
import type { Connection } from "./connection.ts";
import { followRun, printRunJson } from "./follow.ts";
import { onlyWaiting } from "./polling.ts";
import { findRun, getContext, getView } from "./run-calls.ts";
import { treeToRead } from "./run-reader.ts";
import { showActivity } from "./show-activity.ts";
import { isLong, summarise } from "./show-long-run.ts";

const PARAMETER_CHARS = 200;

export interface ShowOptions {
  activity?: string;
  iteration?: string;
  follow?: boolean;
  json?: boolean;
}

export async function showRun(connection: Connection, given: string, options: ShowOptions): Promise<void> {
  const { client } = connection;
  const { activity, follow, json } = options;
  let run = await findRun(connection, given);
  if (activity !== undefined) return showActivity(client, run, activity, options);
  if (follow) {
    const { interrupt } = onlyWaiting("The run goes on.");
    run = await followRun(connection, run.runId, printerBeside(json), interrupt);
  }
  if (json) await printRunJson(client, run);
  else if (!follow) await printRun(connection, run);
}

async function printRun({ client, target }: Connection, run: PipelineRunRecord): Promise<void> {
  const { runId, runGroupId, runStart, invokedBy, parameters, cancelledBy, isLatest } = run;
  const { firing, attempts } = await getContext(client, runId);
  const latest = isLatest ? undefined : attempts.at(-1);

  const facts: (string[] | false | undefined)[] = [
    ["Started", `${timeText(runStart)}, by ${invokerOf(run)}`],
    invokedBy.pipelineRunId !== undefined && ["Parent run", invokedBy.pipelineRunId],
    runGroupId !== runId && ["Rerun of", runGroupId],
    latest && ["Rerun as", `${latest.runId}, ${latest.status}`],
    firing && ["For", `${firingLabel(firing)}, which is now ${firing.status}`],
    cancelledBy !== undefined && ["Cancelled by", cancelledBy],
    ...Object.entries(parameters).map(([name, value], at) => [
      at === 0 ? "Parameters" : "",
      `${name} = ${toText(shorten(value, PARAMETER_CHARS))}`,
    ]),
    "url" in target && ["Monitor", runPageOf(target.url, runId)],
  ];
  const table = facts.filter((fact) => !!fact).map(([label = "", text = ""]) => [styled("dim", label), text]);
  for (const line of aligned(table)) stdout.line(...line);
  stdout.line();

  const { rows, cause } = await readTree(client, run);
  printRows(stdout, rows);
  printCause(stdout, run, cause);
  const isMadeGood =
    run.status !== "Succeeded" && [firing, latest].some((now) => now?.status === "Succeeded");
  printSteps(stdout, [
    ...lookStep(target, cause),
    ...(isMadeGood ? [] : rerunSteps(target, { ...run, ...latest })),
  ]);
}

async function readTree(client: Client, run: PipelineRunRecord): Promise<{ rows: Row[]; cause: Cause }> {
  const view = await getView(client, run.runId);
  if (isLong(view)) return summarise(client, view);
  const { tree, readerFor } = treeToRead(client, run.runId);
  const cause = tree.causeOf((await readerFor(tree).read()) ?? run);
  return { rows: rowsOf(tree, Date.parse(view.now), cause.execution), cause };
}
