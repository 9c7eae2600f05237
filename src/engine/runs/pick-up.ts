// Decides what a wake means for a run, and readies a driver if the run needs one.
import { hasEnded, type RunEvent, type RunProgress } from "../../pipelines/model.ts";
import type { ReadRecords } from "../../pipelines/record-keys.ts";
import { restoreRun } from "../../pipelines/restore.ts";
import { systemFailure } from "../../pipelines/results.ts";
import { Reuse } from "../../pipelines/reuse.ts";
import type { Gates } from "../gates.ts";
import { pipelineRunRecord } from "../queries/records.ts";
import type { Runtime } from "../runtime.ts";
import { flushOutbox, outboxRows } from "../storage/outbox.ts";
import { asPut, type Store } from "../storage/store.ts";
import { runPartition } from "../storage/subjects.ts";
import { isRepeatable } from "./attempt.ts";
import { Driver } from "./driver.ts";
import { Lease } from "./lease.ts";
import { errandsOf } from "./run-errands.ts";
import { isLeased, isOwnerPaused, type RunHead } from "./run-head.ts";

/** More than the restarts that one activity gets, so that an activity is blamed before its whole run. */
const MAX_STRIKES = 8;

/** `afterFailures` says that the queue has given up on this wake. */
export async function pickUp(
  runtime: Runtime,
  gates: Gates,
  head: RunHead,
  afterFailures: boolean,
): Promise<Driver | undefined> {
  const { store, clock, workerId } = runtime;
  const { header, request } = head;
  if (hasEnded(header.progress.status)) {
    await flushOutbox(runtime, runPartition(request.runId), head.outbox);
    return undefined;
  }
  const isHeld = isLeased(header, clock.now()) || isOwnerPaused(runtime, head);
  if (isHeld && header.lease?.owner !== workerId) return undefined;

  const lease = new Lease(runtime, head);
  const hasCrashed = header.lease !== undefined && header.commitId !== undefined;
  if (hasCrashed || afterFailures) {
    // Counted before anything is loaded, in case loading is what kills each worker.
    const strikes = (header.strikes ?? 0) + 1;
    if (strikes > MAX_STRIKES) return giveUp(runtime, lease);
    await lease.commit([], { strikes }, false);
  }

  const snapshot = await runtime.snapshots.load(request.snapshotId);
  const { recovery } = request;
  const reuse = recovery && (await Reuse.load(recovery, recordsOf(store, recovery.referenceRunId)));
  const { plan, globalParameters } = snapshot;
  const inputs = { request, plan, globalParameters, reuse, progress: { ...header.progress } };
  const state = await restoreRun(inputs, recordsOf(store, request.runId));

  const events: RunEvent[] = [];
  const isAbandoned = request.attachedTo !== undefined && request.attachedTo !== workerId;
  if (isAbandoned) events.push({ kind: "CancelRequested", recursive: true });
  for (const { key: activityKey, run } of state.live.values()) {
    if (run.ongoing?.phase !== "running") continue;
    const { attempt } = run;
    if (run.ongoing.waitsForMemory) {
      events.push({ kind: "AttemptWithdrawn", activityKey, attempt });
      continue;
    }
    const repeatable = isRepeatable(runtime, run);
    events.push({
      kind: "AttemptInterrupted",
      activityKey,
      attempt,
      crashed: true,
      isRepeatable: repeatable,
    });
  }
  return new Driver({ runtime, gates, lease, snapshot, state }, events);
}

function recordsOf(store: Store, runId: string): ReadRecords {
  return (prefix) => store.under(runPartition(runId), prefix);
}

/** Ends the run from its header alone, since driving it is what keeps failing. */
async function giveUp(runtime: Runtime, lease: Lease): Promise<undefined> {
  const { header, request, outbox: unsent } = lease.head;
  const message = `Workers failed ${MAX_STRIKES} times in a row while driving this run. Their logs have the cause.`;
  const progress: RunProgress = {
    ...header.progress,
    status: "Failed",
    updatedAtMs: runtime.clock.now(),
    error: systemFailure("Interrupted", message),
  };
  const errands = errandsOf(runtime, request, progress, []);
  const outbox = outboxRows(runtime, [...errands, { kind: "stopWhatItAwaits", runId: request.runId }]);
  const changes = outbox.map(asPut);
  await lease.commit(changes, { progress }, true);
  runtime.observer.pipelineRun?.(pipelineRunRecord(request, progress));
  await flushOutbox(runtime, runPartition(request.runId), [...unsent, ...outbox]);
  return undefined;
}
