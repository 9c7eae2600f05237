// What `serve` says when it starts, and after each reload.
import { join } from "node:path";
import { placesOf } from "../../app/local.ts";
import { blockersOf, validateFactory } from "../../checks/validate.ts";
import type { Trigger } from "../../definitions/trigger-model.ts";
import { isTimed } from "../../triggers/timeline.ts";
import type { HostedFactory } from "../hosting.ts";
import type { FactoryOptions } from "../options.ts";
import { stdout } from "../terminal.ts";
import { styled } from "../text.ts";
import { backfillText, backlogText } from "./timetables.ts";
import { outlookOf } from "./trigger-wording.ts";
import { printProblems } from "./validation.ts";
import { commandText, counted, pathText, statusText } from "./wording.ts";

export async function printOverview(
  verb: "Serving" | "Reloaded",
  hosted: HostedFactory,
  options: FactoryOptions,
): Promise<void> {
  const factory = hosted.factory();
  const { home, mode } = placesOf(options);
  stdout.line(`${verb} `, styled("bold", factory.name), ` at ${hosted.url}`);
  if (mode === "live") stdout.line(styled("yellow", "Live: it uses the stores that the definitions name."));
  else stdout.line(`Storage accounts with no binding are folders in ${pathText(join(home, "storage"))}`);

  await printTriggers(hosted);
  const watched = hosted.watched();
  if (watched.length > 0) stdout.heading("Watched folders (their subfolders are the containers)");
  stdout.table(watched.map(({ account, folder }) => [account, pathText(folder)]));

  const { problems } = validateFactory(factory);
  const errors = problems.filter(({ severity }) => severity === "error");
  const warnings = problems.length - errors.length;
  printProblems(errors);
  if (problems.length > 0) stdout.line();
  if (errors.length > 0)
    stdout.line(styled("red", `${counted(errors.length, "error")}.`), " The rest of the factory still runs.");
  if (warnings > 0) stdout.line(`The validate command lists ${counted(warnings, "warning")}.`);
}

async function printTriggers(hosted: HostedFactory): Promise<void> {
  const triggers = await Promise.all(
    [...hosted.factory().triggers].map(async (trigger) => ({
      name: trigger.name,
      ...(await describe(trigger, hosted)),
    })),
  );
  stdout.heading("Triggers");
  if (triggers.length === 0) stdout.line("  None");
  stdout.table(triggers.map(({ state, name, outlook }) => [statusText(state), name, outlook]));

  await printBackfills(hosted);

  const stopped = triggers.find(({ state }) => state === "Stopped");
  if (!stopped) return;
  stdout.heading("To start a stopped trigger");
  stdout.line(`  ${commandText("trigger", "start", "--url", hosted.url, stopped.name)}`);
}

async function printBackfills({ engine, factory }: HostedFactory): Promise<void> {
  const timed = [...factory().triggers].filter(isTimed);
  const backfills = (
    await Promise.all(timed.map(({ name }) => engine.triggers.timetables.backfills(name)))
  ).flat();
  if (backfills.length > 0) stdout.heading("Unfinished backfills");
  stdout.table(backfills.map((backfill) => [backfill.triggerName, backfillText(backfill)]));
}

async function describe(
  trigger: Trigger,
  hosted: HostedFactory,
): Promise<{ state: string; outlook: string }> {
  if (trigger.missing.length > 0)
    return { state: "Blocked", outlook: `missing ${trigger.missing.join(", ")}` };
  const [blocker] = blockersOf(hosted.factory(), "trigger", trigger.name);
  if (blocker) return { state: "Blocked", outlook: `by ${blocker.code} in ${blocker.file}` };
  const isStarted = await hosted.engine.triggers.isStarted(trigger.name);
  const backlog = await hosted.engine.triggers.views.backlog(trigger.name, undefined);
  const owed = backlog.count > 0 ? `${backlogText(backlog)}; ` : "";
  return { state: isStarted ? "Started" : "Stopped", outlook: owed + outlookOf(trigger) };
}

export function printMonitorAddress({ url }: HostedFactory): void {
  stdout.line();
  stdout.line("  ", styled("bold", "Monitor"), "  ", styled("cyan", `${url}/`));
  stdout.line();
}
