// No commit spans two partitions or a queue. So what must happen elsewhere is saved with the state as
// errands, carried out afterwards, and carried out again until its row is removed.
import type { ChildResult, ParentLink, RunEvent, RunRequest } from "../../pipelines/model.ts";
import type { BackfillRequest } from "../../triggers/backfills.ts";
import type { GateTicket } from "../gates.ts";
import type { Notice } from "../notices.ts";
import type { Success } from "../triggers/intake.ts";
import type { ListingEntry } from "../queries/listings.ts";
import type { KeptRequest } from "../runs/run-head.ts";
import type { Runtime } from "../runtime.ts";
import { OUTBOX } from "./subjects.ts";

/** Each is safe to carry out any number of times, in any order. */
export type Errand =
  | { kind: "startRun"; request: KeptRequest }
  | { kind: "wakeRun"; runId: string; hasWaited?: boolean }
  | { kind: "cancelRun"; runId: string; by?: string }
  | { kind: "cancelDetachedChildren" | "stopWhatItAwaits"; runId: string }
  | { kind: "queueJob" | "recallJob" | "offerJob"; jobId: string }
  | { kind: "tellRun"; runId: string; name: string; event: RunEvent }
  | { kind: "tellParent"; parent: ParentLink; child: ChildResult }
  | { kind: "tellTrigger"; awaitedBy: NonNullable<RunRequest["awaitedBy"]>; child: ChildResult }
  | { kind: "leaveGate"; request: GateTicket }
  | { kind: "tellDependent"; triggerName: string }
  | { kind: "tellChain"; triggerName: string; success: Success }
  | { kind: "backfill"; triggerName: string; id: string; request: BackfillRequest }
  | { kind: "beginScan"; triggerName: string }
  | { kind: "notify"; notice: Notice }
  | { kind: "list"; entry: ListingEntry };

export interface OutboxRow {
  key: string;
  record: Errand[];
}

// Few enough to fit a row, so that a busy trigger leaves no payloads behind.
export const ERRANDS_PER_ROW = 20;

export function outboxRows(runtime: Runtime, errands: readonly Errand[]): OutboxRow[] {
  const rows: OutboxRow[] = [];
  for (let first = 0; first < errands.length; first += ERRANDS_PER_ROW) {
    rows.push({ key: OUTBOX + runtime.newGuid(), record: errands.slice(first, first + ERRANDS_PER_ROW) });
  }
  return rows;
}

export async function flushOutbox(
  runtime: Runtime,
  partition: string,
  rows: readonly OutboxRow[],
): Promise<void> {
  if (rows.length === 0) return;
  await runtime.carryOut(rows.flatMap(({ record }) => record));
  await Promise.all(rows.map(({ key }) => runtime.store.remove(partition, key)));
}
