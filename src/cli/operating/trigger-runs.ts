// Finds trigger runs. The API lists them, but has no route that gives one by its id.
import type { TriggerRunRecord } from "../../engine/queries/records.ts";
import { readTriggerRunId } from "../../triggers/trigger-runs.ts";
import { UserError } from "../../values/errors.ts";
import type { Client } from "./client.ts";
import { type QueryBody, recordsOf, where } from "./run-calls.ts";
import { getTriggers } from "./trigger-calls.ts";

/** No id of a pipeline run or a backfill has an underscore. */
export function isTriggerRunId(id: string): boolean {
  return /^[\da-f]{8}_/.test(id);
}

/** Newest first. */
export function queryTriggerRuns(
  client: Client,
  triggerName: string,
  range: QueryBody = {},
): AsyncGenerator<TriggerRunRecord> {
  return recordsOf(client, ["queryTriggerRuns"], { ...range, filters: where({ TriggerName: triggerName }) });
}

export async function findTriggerRun(client: Client, id: string): Promise<TriggerRunRecord> {
  const trigger = (await getTriggers(client)).find(({ name }) => readTriggerRunId(name, id));
  const found = trigger && (await getTriggerRun(client, trigger.name, id));
  if (found) return found;
  throw new UserError("TriggerRunNotFound", `There is no trigger run with the id "${id}".`);
}

export async function getTriggerRun(
  client: Client,
  triggerName: string,
  id: string,
  lastUpdatedBefore?: string,
): Promise<TriggerRunRecord | undefined> {
  for await (const run of queryTriggerRuns(client, triggerName, { lastUpdatedBefore }))
    if (run.triggerRunId === id) return run;
  return undefined;
}

/** Whether both are attempts at one window, occurrence or event. */
export function isSameFiring(a: TriggerRunRecord, b: TriggerRunRecord): boolean {
  const keyOf = (run: TriggerRunRecord): string | undefined =>
    readTriggerRunId(run.triggerName, run.triggerRunId)?.firingKey;
  return keyOf(a) === keyOf(b);
}
