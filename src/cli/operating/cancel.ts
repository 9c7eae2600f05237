// `cancel`: a pipeline run, a trigger run or a backfill, by its id alone.
import { UserError } from "../../values/errors.ts";
import { printSteps } from "../reports/next-steps.ts";
import { backfillText } from "../reports/timetables.ts";
import { causeOf } from "../reports/trigger-wording.ts";
import { statusText } from "../reports/wording.ts";
import { printerBeside, stdout } from "../terminal.ts";
import { type Client, unless } from "./client.ts";
import type { Connection } from "./connection.ts";
import { onlyWaiting, poll } from "./polling.ts";
import { cancelRun, findRun, getRun, getRunIfStored } from "./run-calls.ts";
import { cancelBackfill, getBackfill, getTriggers } from "./trigger-calls.ts";
import { findTriggerRun, getTriggerRun, isTriggerRunId } from "./trigger-runs.ts";

const UNENDED = ["Queued", "InProgress", "Canceling", "Inprogress", "Waiting"];
const SHORTEST_ID = 4;

export interface CancelOptions {
  children: boolean;
  wait: boolean;
  json?: boolean;
}

interface Cancellable {
  label: string;
  cancel(): Promise<void>;
  read(): Promise<{ status: string }>;
}

export async function cancel(connection: Connection, given: string, options: CancelOptions): Promise<void> {
  const { local } = connection;
  const { wait, json } = options;
  const printer = printerBeside(json);
  const subject = await find(connection, given, options);
  await subject.cancel();

  const record = !wait
    ? await subject.read()
    : await poll(connection, onlyWaiting("The cancel is stored, and takes effect."), async () => {
        await local?.finishCancels();
        const read = await subject.read();
        return UNENDED.includes(read.status) ? undefined : read;
      });
  const hasEnded = !UNENDED.includes(record.status);
  printer.line(statusText(hasEnded ? record.status : "Canceling"), ` ${subject.label}`);
  if (hasEnded && record.status !== "Cancelled") printer.line("It ended before the cancel reached it.");
  if (local && !hasEnded) printSteps(printer, [local.serveStep]);
  if (json) stdout.json(record);
}

async function find(
  connection: Connection,
  given: string,
  { children }: CancelOptions,
): Promise<Cancellable> {
  const { client } = connection;
  const other = await (isTriggerRunId(given) ? triggerRunOf(client, given) : backfillOf(connection, given));
  if (other && !children) throw new UserError("InvalidOption", "--no-children is only for a pipeline run.");
  if (other) return other;
  const { runId, pipelineName } = await findRun(connection, given);
  return {
    label: `${pipelineName}  run ${runId}`,
    cancel: () => cancelRun(client, runId, children),
    read: () => getRun(client, runId),
  };
}

async function triggerRunOf(client: Client, id: string): Promise<Cancellable> {
  const run = await findTriggerRun(client, id);
  const { triggerName, triggerRunTimestamp } = run;
  return {
    label: `${triggerName}  ${causeOf(run)}`,
    cancel: () => client.order(["triggers", triggerName, "triggerRuns", id, "cancel"]),
    read: async () => (await getTriggerRun(client, triggerName, id, triggerRunTimestamp)) ?? run,
  };
}

/** Undefined if no unfinished backfill has such an id. */
async function backfillOf(connection: Connection, given: string): Promise<Cancellable | undefined> {
  const { client } = connection;
  if (given.length < SHORTEST_ID || !/^[\da-f-]+$/i.test(given)) return undefined;
  // A whole id that is a run's spares asking each trigger.
  if (await getRunIfStored(client, given)) return undefined;
  const going = (await getTriggers(client)).flatMap(({ backfills }) => backfills);
  const [backfill, second] = going.filter(({ id }) => id.startsWith(given.toLowerCase()));
  if (!backfill) return undefined;
  const run = await findRun(connection, given).catch(unless("PipelineRunNotFound"));
  if (second ?? run)
    throw new UserError("AmbiguousRunId", `Several ids start with "${given}". Give more of it.`);
  return {
    label: `${backfill.triggerName}  ${backfillText(backfill)}`,
    cancel: () => cancelBackfill(client, backfill),
    read: () => getBackfill(client, backfill),
  };
}
