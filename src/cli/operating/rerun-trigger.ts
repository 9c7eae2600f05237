// Has a trigger fire again for one window, occurrence or event, and follows the runs that it starts.
import type { TriggerRunRecord } from "../../engine/queries/records.ts";
import { UserError } from "../../values/errors.ts";
import { EXIT } from "../exit-status.ts";
import { interruption } from "../interrupts.ts";
import { printSteps } from "../reports/next-steps.ts";
import { causeOf } from "../reports/trigger-wording.ts";
import { statusText, UNDER_NAME } from "../reports/wording.ts";
import { printerBeside, stdout } from "../terminal.ts";
import { runBackfill } from "./backfill.ts";
import type { Client } from "./client.ts";
import type { Connection } from "./connection.ts";
import { cancelIfGoing, followRun } from "./follow.ts";
import { poll } from "./polling.ts";
import { allOf } from "./run-calls.ts";
import { getFirings } from "./trigger-calls.ts";
import { isSameFiring, queryTriggerRuns } from "./trigger-runs.ts";

const OUTAGE_ADVICE = "The rerun is stored, and `runs` lists it.";

interface Options {
  wait: boolean;
  json?: boolean;
}

export async function rerunTriggerRun(
  connection: Connection,
  earlier: TriggerRunRecord,
  options: Options,
): Promise<void> {
  const { triggerName, properties } = earlier;
  const { windowStartTime, windowEndTime } = properties;
  if (typeof windowStartTime !== "string" || typeof windowEndTime !== "string")
    return rerunFiring(connection, earlier, options);

  const [from, to] = [Date.parse(windowStartTime), Date.parse(windowEndTime)];
  const [window] = (await getFirings(connection.client, triggerName, [from, to], 1)).value;
  if (window?.status === "Waiting" || window?.status === "Inprogress")
    throw new UserError(
      "TriggerRunNotEnded",
      "That window is running or waiting to run. Wait for it, or cancel it.",
    );
  // A command starts no window by itself but those of a backfill, which also sees to dependencies and retries.
  await runBackfill(connection, triggerName, { ...options, from, to, all: true });
}

/** For an occurrence or an event, whose pipelines all start at once. */
async function rerunFiring(
  connection: Connection,
  earlier: TriggerRunRecord,
  { wait, json }: Options,
): Promise<void> {
  const { client, local } = connection;
  const printer = printerBeside(json);
  const signal = interruption(wait ? "Cancelling its runs." : "Stopping.");
  const fired = await fireAgain(connection, earlier);
  const { triggerName, message, triggeredPipelines } = fired;
  printer.line(
    statusText(fired.status === "Failed" ? "Failed" : "Fired"),
    ` ${triggerName}  ${causeOf(fired)}`,
  );
  if (message) printer.block(UNDER_NAME, message, "red");

  const runIds = Object.values(triggeredPipelines);
  if (fired.status === "Failed") process.exitCode = EXIT.failure;
  if (wait) {
    const driver = local?.drive({ triggerName, runIds });
    const act = async (): Promise<void> =>
      void (await Promise.all(runIds.map((id) => cancelIfGoing(client, id))));
    for (const runId of runIds) await followRun(connection, runId, printer, { signal, act });
    // A child that its parent does not wait for may still be going here.
    await poll(connection, { outageAdvice: OUTAGE_ADVICE }, async () =>
      signal.aborted || !(await driver?.hasUnfinishedRuns()) ? true : undefined,
    );
  } else {
    printer.table(Object.entries(triggeredPipelines).map(([name, runId]) => [name, `run ${runId}`]));
    printSteps(printer, local ? [local.serveStep] : []);
  }
  if (json) stdout.json(fired);
}

/** The route gives no body, so the new attempt is the one that was not listed before. */
async function fireAgain(connection: Connection, earlier: TriggerRunRecord): Promise<TriggerRunRecord> {
  const { client } = connection;
  const { triggerName, triggerRunId } = earlier;
  const lastUpdatedAfter = await newestTimeOf(client, triggerName);
  const attempts = async (): Promise<TriggerRunRecord[]> =>
    (await allOf(queryTriggerRuns(client, triggerName, { lastUpdatedAfter }))).filter((run) =>
      isSameFiring(run, earlier),
    );
  const known = new Set((await attempts()).map((run) => run.triggerRunId));
  await client.order(["triggers", triggerName, "triggerRuns", triggerRunId, "rerun"]);
  return poll(connection, { outageAdvice: OUTAGE_ADVICE }, async () =>
    (await attempts()).find((run) => !known.has(run.triggerRunId)),
  );
}

/** By the server's clock, which this machine's may not match. */
async function newestTimeOf(client: Client, triggerName: string): Promise<string | undefined> {
  for await (const run of queryTriggerRuns(client, triggerName)) return run.triggerRunTimestamp;
  return undefined;
}
