// A receipt turns down repeats of an event. It expires only behind the trigger's floor, which rises in the
// same commit, and an event from below the floor is turned down for its age instead.
import type { TriggerRun } from "../../triggers/trigger-runs.ts";
import { sortable } from "../../values/digest.ts";
import { DAY_MS } from "../../values/timestamp.ts";
import { retentionMs } from "../retention/period.ts";
import type { Runtime } from "../runtime.ts";
import { datedOwner } from "../storage/dated-payloads.ts";
import { hasRoom } from "../storage/ledger.ts";
import { FIRINGS, putRow, type TriggerTransaction } from "./trigger-rows.ts";

const BY_AGE = "t|";
const EXPIRED_PER_COMMIT = 30;

interface Aging {
  atMs: number;
  keys: string[];
}

/** Marks a firing's row, and any `others` that go with it, to expire once the event is old enough. */
export function expireLater(
  transaction: TriggerTransaction,
  { firing }: TriggerRun,
  occurredAtMs: number,
  ...others: string[]
): void {
  const { state, nowMs } = transaction;
  const atMs = Math.max(occurredAtMs, nowMs);
  const aging: Aging = { atMs, keys: [FIRINGS + firing.key, ...others] };
  putRow(transaction, `${BY_AGE}${sortable(atMs)}|${firing.key}`, aging);
  for (const key of aging.keys) {
    const change = transaction.changes.get(key);
    if (change) change.payloadOwner = datedOwner(atMs);
  }
  state.oldestReceiptAtMs = Math.min(state.oldestReceiptAtMs ?? atMs, atMs);
}

/** Gives when to look again. */
export async function expireReceipts(
  runtime: Runtime,
  transaction: TriggerTransaction,
): Promise<number | undefined> {
  const { state, nowMs, partition, changes } = transaction;
  const keptMs = retentionMs(runtime);
  // A day's worth expires together, so that a busy trigger does not pay at every event.
  const dueAtMs = (): number | undefined =>
    state.oldestReceiptAtMs && state.oldestReceiptAtMs + keptMs + DAY_MS;
  const floorMs = nowMs - keptMs;
  const isDue =
    (dueAtMs() ?? Infinity) <= nowMs || (state.oldestReceiptAtMs ?? Infinity) < (state.floorMs ?? 0);
  if (!isDue) return dueAtMs();
  // Events that wait for a batch must stay.
  if (state.queued && state.queued.next > state.queued.first && state.queued.sinceMs < floorMs)
    return nowMs + DAY_MS;

  state.floorMs = Math.max(state.floorMs ?? 0, floorMs);
  // The scan misses receipts that this commit writes, and their senders must not wait for the rest to expire.
  const isBusy = changes.size > 0;
  state.oldestReceiptAtMs = isBusy ? nowMs : undefined;
  const oldest = await runtime.store.under<Aging>(partition, BY_AGE, EXPIRED_PER_COMMIT + 1);
  for (const [position, { key, record }] of oldest.entries()) {
    if (record.atMs >= state.floorMs || position === EXPIRED_PER_COMMIT || !hasRoom(transaction)) {
      state.oldestReceiptAtMs = Math.min(record.atMs, nowMs);
      return record.atMs >= state.floorMs ? dueAtMs() : isBusy ? nowMs + 1 : nowMs;
    }
    for (const expired of [key, ...record.keys]) changes.set(expired, { kind: "remove", key: expired });
  }
  return dueAtMs();
}
