// `show`.
import type { PipelineRunRecord } from "../../engine/queries/records.ts";
import { interruption, Interrupted } from "../interrupts.ts";
import { printSteps, runPageOf } from "../reports/next-steps.ts";
import { invokerOf } from "../reports/run-list.ts";
import { firingLabel } from "../reports/timetables.ts";
import { timeText } from "../reports/wording.ts";
import { lookStep, printCause, printTree, rerunSteps } from "../runs/outcome.ts";
import type { Nesting } from "../runs/nesting.ts";
import { RunTree } from "../runs/tree.ts";
import { printerBeside, stdout } from "../terminal.ts";
import { aligned, styled } from "../text.ts";
import type { Connection } from "./connection.ts";
import { followRun, printRunJson } from "./follow.ts";
import { findRun, getContext } from "./run-calls.ts";
import { RunReader } from "./run-reader.ts";
import { showActivity } from "./show-activity.ts";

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
  let run = await findRun(client, given);
  if (activity !== undefined) return showActivity(client, run, activity, options);
  if (follow) {
    const signal = interruption();
    const act = (): Promise<void> => Promise.reject(new Interrupted("The run goes on."));
    run = await followRun(connection, run.runId, printerBeside(json), { signal, act });
  }
  if (json) await printRunJson(client, run);
  else if (!follow) await printRun(connection, run);
}

async function printRun({ client, target }: Connection, found: PipelineRunRecord): Promise<void> {
  const nestings = new Map<string, Nesting>();
  const tree = new RunTree(found.runId, (name) => nestings.get(name));
  const run = (await new RunReader({ client, nestings, listener: tree }, found.runId).read()) ?? found;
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
      `${name} = ${shortened(value)}`,
    ]),
    "url" in target && ["Monitor", runPageOf(target.url, runId)],
  ];
  const rows = facts.filter((fact) => !!fact).map(([label = "", text = ""]) => [styled("dim", label), text]);
  for (const line of aligned(rows)) stdout.line(...line);
  stdout.line();
  printTree(stdout, tree, run);

  const cause = tree.causeOf(run);
  printCause(stdout, run, cause);
  const isMadeGood =
    run.status !== "Succeeded" && [firing, latest].some((now) => now?.status === "Succeeded");
  printSteps(stdout, [
    ...lookStep(target, cause),
    ...(isMadeGood ? [] : rerunSteps(target, { ...run, ...latest })),
  ]);
}

function shortened(value: string): string {
  return value.length > PARAMETER_CHARS ? `${value.slice(0, PARAMETER_CHARS)}…` : value;
}
