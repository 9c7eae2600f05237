import type { StoredVariable } from "../pipelines/model.ts";
import { AWAITED_CHILDREN, DETACHED_CHILDREN, RETURN_VALUE_KEY } from "../pipelines/record-keys.ts";
import type { Scans } from "./blobs/scans.ts";
import type { Gates } from "./gates.ts";
import { JOBS, type Jobs } from "./jobs/jobs.ts";
import { postNotice } from "./notices.ts";
import { list } from "./queries/listings.ts";
import type { Drivers } from "./runs/drivers.ts";
import type { Runs } from "./runs/runs.ts";
import type { Runtime } from "./runtime.ts";
import type { Errand } from "./storage/outbox.ts";
import { runPartition } from "./storage/subjects.ts";
import type { Triggers } from "./triggers/triggers.ts";

export interface Parts {
  runtime: Runtime;
  gates: Gates;
  drivers: Drivers;
  runs: Runs;
  triggers: Triggers;
  scans: Scans;
  jobs: Jobs;
}

/** Tries every errand, and then throws if any failed. */
export async function carryOut(parts: Parts, errands: readonly Errand[]): Promise<void> {
  let queueing = Promise.resolve();
  const outcomes = await Promise.allSettled(
    errands.map((errand) => {
      // Runs that may have to queue are created one after another, so that they queue in order.
      const mayQueue = errand.kind === "startRun" && errand.request.concurrency !== undefined;
      return mayQueue
        ? (queueing = queueing.then(() => carryOutOne(parts, errand)))
        : carryOutOne(parts, errand);
    }),
  );
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

async function carryOutOne(
  { runtime, gates, drivers, runs, triggers, scans, jobs }: Parts,
  errand: Errand,
): Promise<void> {
  const { store } = runtime;
  async function cancelChildren(runId: string, prefix: string): Promise<void> {
    for (const { record } of await store.under<{ runId: string }>(runPartition(runId), prefix))
      await runs.cancel(record.runId, true);
  }
  switch (errand.kind) {
    case "startRun":
      return runs.start(errand.request);
    case "wakeRun":
      return errand.hasWaited ? drivers.wakeAndRemind(errand.runId) : drivers.wake(errand.runId);
    case "cancelRun":
      return void (await runs.cancel(errand.runId, true, errand.by));
    case "cancelDetachedChildren":
      return cancelChildren(errand.runId, DETACHED_CHILDREN);
    case "stopWhatItAwaits":
      for (const { record } of await store.under<{ jobId: string }>(runPartition(errand.runId), JOBS))
        await jobs.recall(record.jobId);
      return cancelChildren(errand.runId, AWAITED_CHILDREN);
    case "queueJob":
      return jobs.queue(errand.jobId);
    case "recallJob":
      return jobs.recall(errand.jobId);
    case "offerJob":
      return jobs.offer(errand.jobId);
    case "tellRun":
      return void (await runs.post(errand.runId, errand.name, errand.event));
    case "tellParent": {
      const { runId, activityKey } = errand.parent;
      const returned = await store.get<StoredVariable>(runPartition(errand.child.runId), RETURN_VALUE_KEY);
      const child = { ...errand.child, returnValue: returned?.record };
      return void (await runs.post(runId, child.runId, { kind: "ChildEnded", activityKey, child }));
    }
    case "tellTrigger":
      return triggers.runEnded(errand.awaitedBy, errand.child);
    case "tellDependent":
      return triggers.upstreamChanged(errand.triggerName);
    case "tellChain":
      return triggers.acceptSuccess(errand.triggerName, errand.success);
    case "backfill":
      return void (await triggers.timetables.backfill(errand.triggerName, errand.request, errand.id));
    case "beginScan":
      return scans.begin(errand.triggerName);
    case "notify":
      return postNotice(runtime, errand.notice);
    case "leaveGate":
      return gates.leave(errand.request);
    case "list":
      return list(store, errand.entry);
  }
}
