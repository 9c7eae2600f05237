// Events wait in rows of their own, in order, until enough have come or the first has waited long enough.
import type { BlobEventsTrigger } from "../../definitions/trigger-model.ts";
import { batchFiring, batchKey } from "../../triggers/firings.ts";
import { newTriggerRun, type TriggerRun } from "../../triggers/trigger-runs.ts";
import { fire, type TriggerStep } from "../../triggers/trigger-step.ts";
import { sortable } from "../../values/digest.ts";
import { required } from "../../values/errors.ts";
import { AFTER_ALL, type Store } from "../storage/store.ts";
import { expireLater } from "./receipts.ts";
import { FIRINGS, putRow, scanRows, type TriggerTransaction } from "./trigger-rows.ts";

const QUEUED = "p|";

export type BatchReceipt = TriggerRun & { position?: number };

/** Stores the event's receipt and its place in a batch in one commit. */
export function queueForBatch(transaction: TriggerTransaction, run: TriggerRun, occurredAtMs: number): void {
  const { state, nowMs } = transaction;
  const queued = (state.queued ??= { first: 0, next: 0, sinceMs: nowMs });
  if (queued.first === queued.next) queued.sinceMs = nowMs;
  const position = queued.next++;
  const key = QUEUED + sortable(position);
  putRow(transaction, key, run);
  putRow(transaction, FIRINGS + run.firing.key, {
    ...run,
    status: "Batched",
    position,
  } satisfies BatchReceipt);
  expireLater(transaction, run, occurredAtMs, key);
}

/** The row of the batch that took this event, once one has. */
export async function batchKeyOf(
  store: Store,
  partition: string,
  { position }: BatchReceipt,
): Promise<string | undefined> {
  if (position === undefined) return undefined;
  const from = FIRINGS + batchKey(position);
  const [key] = await store.keys(partition, { from, before: `${FIRINGS}b${AFTER_ALL}`, limit: 1 });
  return key;
}

/** Accepted events run even if the trigger has been stopped since. Gives when to look again. */
export async function fireBatches(
  store: Store,
  transaction: TriggerTransaction,
  step: TriggerStep<BlobEventsTrigger>,
): Promise<number | undefined> {
  const { queued } = step.state;
  const { batch } = step.trigger;
  // If batching has been turned off, those that were waiting run one by one.
  const { maxFiles, maxWaitMs } = batch ?? { maxFiles: 1, maxWaitMs: 0 };
  while (queued && queued.first < queued.next) {
    const dueAtMs = queued.next - queued.first >= maxFiles ? step.nowMs : queued.sinceMs + maxWaitMs;
    if (dueAtMs > step.nowMs || !step.hasRoom()) return dueAtMs;

    const range = { prefix: QUEUED, from: QUEUED + sortable(queued.first), limit: maxFiles + 1 };
    const waiting = await scanRows<TriggerRun>(store, transaction, range);
    // Another worker may have queued more since the header was read; this commit will then be tried again.
    const members = waiting.slice(0, Math.min(maxFiles, queued.next - queued.first));
    const firings = members.map(({ firing }) => firing);
    const firing = batch ? batchFiring(queued.first + members.length - 1, firings) : firings[0];
    const run = newTriggerRun(required(firing, "a queued event"), 1, step.nowMs);
    queued.first += Math.max(1, members.length);
    queued.sinceMs = waiting[members.length]?.createdAtMs ?? step.nowMs;
    fire(step, run, "Succeeded");
    if (batch) expireLater(transaction, run, step.nowMs);
  }
  return undefined;
}
