// What a simulation did: a line for each arrival and each run, in virtual time, and then the counts.
import type { Arrival } from "../../app/simulation/arrivals.ts";
import type { SimulationResult } from "../../app/simulation/simulate.ts";
import type { PipelineRunRecord, TriggerRunRecord } from "../../engine/queries/records.ts";
import type { Observer } from "../../engine/runtime.ts";
import { toText } from "../../values/text.ts";
import { dig } from "../../values/value.ts";
import { type Printer, stderr, stdout } from "../terminal.ts";
import { styled } from "../text.ts";
import { groupBy } from "./group-by.ts";
import { causeOf } from "./trigger-wording.ts";
import { troubleReporter } from "./troubles.ts";
import { counted, durationText, grouped, statusText, timeText, UNDER_TIMED_NAME } from "./wording.ts";

const PROGRESS_EVERY_MS = 3000;
/** A timeline up to this long is never folded. */
const SHORT_TIMELINE = 60;
/** Of lines that are alike, these come before the fold, and one after it. */
const SHOWN_FIRST = 3;

interface Line {
  atMs: number;
  status: string;
  name: string;
  details: string;
  message?: string;
  /** Lines with one status and one kind are alike. */
  kind: string;
}

/** Says now and then, in real time, how far a long simulation has come. */
export function simulationProgress(): Observer {
  let toldAtMs = performance.now();
  let endedCount = 0;
  const reach = (time: string): void => {
    if (performance.now() - toldAtMs < PROGRESS_EVERY_MS) return;
    toldAtMs = performance.now();
    stderr.line(styled("dim", `Reached ${timeText(time)}; ${counted(endedCount, "run")} ended so far.`));
  };
  return {
    pipelineRun: ({ runEnd }) => void (runEnd !== null && endedCount++),
    activityRun: ({ activityRunStart, activityRunEnd }) => reach(activityRunEnd ?? activityRunStart),
    trouble: troubleReporter(),
  };
}

export function printTimeline({ arrivals, pipelineRuns, triggerRuns }: SimulationResult, all: boolean): void {
  const firings = new Map(triggerRuns.map((run) => [run.triggerRunId, run]));
  const lines = [
    ...arrivals.map(arrivalLine),
    ...pipelineRuns.map((run) => runLine(run, firings.get(run.invokedBy.id))),
    ...triggerRuns.filter(needsOwnLine).map(firingLine),
  ].sort((a, b) => a.atMs - b.atMs);
  const shown = all || lines.length <= SHORT_TIMELINE ? lines : folded(lines);
  for (const { atMs, status, name, details, message } of shown) {
    stdout.line(
      styled("dim", timeText(atMs)),
      " ",
      statusText(status),
      ` ${name}`,
      details && styled("dim", `  ${details}`),
    );
    if (message) stdout.block(UNDER_TIMED_NAME, message);
  }
  if (shown.length < lines.length) stdout.line(styled("dim", "Add --all to see every line."));
  if (lines.length > 0) stdout.line();
}

function arrivalLine(arrival: Arrival): Line {
  const { atMs } = arrival;
  if ("event" in arrival) {
    const text = (key: string): string => toText(dig(arrival.event, key) ?? null);
    const name = text("eventType") || text("type");
    return { atMs, status: "Event", name, details: text("subject"), kind: name };
  }
  const status = "delete" in arrival ? "Deleted" : "Arrived";
  return { atMs, status, name: arrival.path, details: "", kind: "" };
}

function runLine(run: PipelineRunRecord, firing: TriggerRunRecord | undefined): Line {
  const { runStart, status, pipelineName: name, invokedBy, durationInMs, message } = run;
  const invoker = invokedBy.pipelineName ?? invokedBy.name;
  const cause = firing ? `${invoker}: ${causeOf(firing)}` : `called by ${invoker}`;
  const details = durationInMs ? `${cause}, took ${durationText(durationInMs)}` : cause;
  return { atMs: Date.parse(runStart), status, name, details, message, kind: `${name}\n${invoker}` };
}

/** Any other is told by the lines of the runs that it started. */
function needsOwnLine({ triggerType, status, triggeredPipelines }: TriggerRunRecord): boolean {
  if (Object.keys(triggeredPipelines).length === 0) return true;
  return status === "Failed" && triggerType !== "TumblingWindowTrigger";
}

function firingLine(run: TriggerRunRecord): Line {
  const { triggerRunTimestamp, status, triggerName: name, message } = run;
  return { atMs: Date.parse(triggerRunTimestamp), status, name, details: causeOf(run), message, kind: name };
}

function folded(lines: Line[]): Line[] {
  const replacements = new Map<Line, Line[]>();
  for (const alike of groupBy(lines, ({ status, kind }) => `${status}\n${kind}`).values()) {
    const hidden = alike.slice(SHOWN_FIRST, -1);
    const [first, last] = [hidden[0], hidden.at(-1)];
    if (!first || !last || first === last) continue;
    for (const line of hidden) replacements.set(line, []);
    const details = `... and ${grouped(hidden.length - 1)} more like it, until ${timeText(last.atMs)}`;
    replacements.set(first, [{ ...first, details, message: undefined }]);
  }
  return lines.flatMap((line) => replacements.get(line) ?? line);
}

export function printSummary(printer: Printer, result: SimulationResult): void {
  const { pipelineRuns, triggerRuns, triggers, faults, notes } = result;
  for (const note of notes) printer.block("Note: ", note, "yellow");
  for (const fault of faults) printer.block("Fault: ", fault, "red");
  if (triggers.length === 0 && faults.length === 0)
    printer.line("There is no trigger to simulate. Name one that is marked Stopped with --trigger.");
  if (notes.length + faults.length > 0) printer.line();

  const byTrigger = groupBy(triggerRuns, ({ triggerName }) => triggerName);
  const byPipeline = groupBy(pipelineRuns, ({ pipelineName }) => pipelineName);
  printer.table([
    ...triggers.map((name) => ["Trigger", name, tally(byTrigger.get(name) ?? []) || "never fired"]),
    ...[...byPipeline].map(([name, runs]) => ["Pipeline", name, tally(runs)]),
  ]);
  const total = `${counted(triggerRuns.length, "trigger run")} and ${counted(pipelineRuns.length, "pipeline run")}`;
  printer.line(styled("bold", pipelineRuns.length > 0 ? `${total}: ${tally(pipelineRuns)}.` : `${total}.`));
}

function tally(runs: { status: string }[]): string {
  return [...groupBy(runs, ({ status }) => status)]
    .map(([status, { length }]) => `${grouped(length)} ${status.toLowerCase()}`)
    .join(", ");
}
