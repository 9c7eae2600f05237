// Follows a run that a server, another process or a driver in this one is working on.
import type { PipelineRunRecord } from "../../engine/queries/records.ts";
import { EXIT } from "../exit-status.ts";
import { interruption } from "../interrupts.ts";
import { commandOn, printSteps } from "../reports/next-steps.ts";
import { statusText } from "../reports/wording.ts";
import { printAdvice, printCause, rerunSteps } from "../runs/outcome.ts";
import { RunProgress } from "../runs/progress.ts";
import { type Printer, printerBeside, stdout } from "../terminal.ts";
import { type Client, unless } from "./client.ts";
import type { Connection } from "./connection.ts";
import { poll, type Waiting } from "./polling.ts";
import { allOf, cancelRun, getRun, queryActivities } from "./run-calls.ts";
import { treeToRead } from "./run-reader.ts";

/** Shows it as it goes, and then how it ended. A run that did not succeed sets the exit status. */
export async function followRun(
  connection: Connection,
  runId: string,
  printer: Printer,
  interrupt: Waiting["interrupt"],
): Promise<PipelineRunRecord> {
  const { client, target } = connection;
  const { tree, readerFor } = treeToRead(client, runId);
  const progress = new RunProgress(printer, tree);
  const reader = readerFor(progress);
  const outageAdvice = `To follow the run again:\n${commandOn(target, "show", runId, "--follow")}`;
  const run = await poll(connection, { outageAdvice, interrupt }, async () => {
    const read = await reader.read();
    return read?.runEnd ? read : undefined;
  }).finally(() => progress.stop());

  const cause = tree.causeOf(run);
  progress.printResult(run, cause);
  printCause(printer, run, cause);
  printAdvice(printer, target, run, cause);
  if (run.status !== "Succeeded") process.exitCode = EXIT.failure;
  return run;
}

/** For a run that this command has just asked for through the API. Ctrl-C cancels it. */
export async function attendRun(
  connection: Connection,
  start: () => Promise<string>,
  { wait, json }: { wait: boolean; json?: boolean },
): Promise<void> {
  const { client, target, local } = connection;
  const printer = printerBeside(json);
  if (!wait) {
    const run = await getRun(client, await start());
    printer.line(statusText(run.status), ` ${run.pipelineName}  run ${run.runId}`);
    printSteps(printer, [...(local ? [local.serveStep] : []), ...rerunSteps(target, run)]);
    return json ? stdout.json(run) : undefined;
  }
  // Before the start, so that no Ctrl-C leaves a run going.
  const signal = interruption("Cancelling the run.");
  const runId = await start();
  const run = await followRun(connection, runId, printer, {
    signal,
    act: () => cancelIfGoing(client, runId),
  });
  if (json) await printRunJson(client, run);
}

export function cancelIfGoing(client: Client, runId: string): Promise<void> {
  return cancelRun(client, runId, true).catch(unless("PipelineRunNotRunning"));
}

export async function printRunJson(client: Client, run: PipelineRunRecord): Promise<void> {
  stdout.json({ ...run, activityRuns: await allOf(queryActivities(client, run.runId)) });
}
