import { randomUUID } from "node:crypto";
import { UserError } from "../values/errors.ts";
import type { Value } from "../values/value.ts";
import type { Asked } from "./askers.ts";
import { Scans } from "./blobs/scans.ts";
import { acceptCallback } from "./callbacks.ts";
import { carryOut, type Parts } from "./errands.ts";
import { RejectedEvents } from "./events/rejected-events.ts";
import { Gates } from "./gates.ts";
import { isJobId } from "./jobs/job-id.ts";
import { JobRunners } from "./jobs/job-runners.ts";
import { Jobs } from "./jobs/jobs.ts";
import { createRun, type RunOptions } from "./manual-runs.ts";
import { deliverNotice } from "./notices.ts";
import { DrainSignal } from "./operations/drain-signal.ts";
import { Drain } from "./operations/drain.ts";
import { type Health, healthReader } from "./operations/health.ts";
import { heartbeat } from "./operations/heartbeat.ts";
import { RunViews } from "./queries/run-view/run-views.ts";
import { Queries } from "./queries/queries.ts";
import { retention } from "./retention/retention.ts";
import { Drivers } from "./runs/drivers.ts";
import { MemoryBudget } from "./runs/memory-budget.ts";
import { isRunId, requireRun } from "./runs/run-head.ts";
import { Runs } from "./runs/runs.ts";
import type { EngineOptions, Runtime } from "./runtime.ts";
import { Snapshots } from "./snapshots.ts";
import { openFormat } from "./storage/format.ts";
import { Store } from "./storage/store.ts";
import { sweep } from "./sweep.ts";
import { Triggers } from "./triggers/triggers.ts";

/** Half of a 2 GB Flex instance. */
const DEFAULT_MEMORY_BUDGET_MB = 1024;

/** One worker's view of the engine. Any number of them, in any processes, may share a backend. */
export interface Engine {
  queries: Queries;
  runViews: RunViews;
  triggers: Triggers;
  scans: Scans;
  rejectedEvents: RejectedEvents;
  drain: Drain;
  /** Never rejects. */
  health(): Promise<Health>;
  /** By the engine's own clock. */
  now(): number;
  /** Gives the run's id once the run is stored. */
  createRun(pipelineName: string, options?: RunOptions): Promise<string>;
  cancelRun(runId: string, recursive: boolean, asked?: Asked): Promise<void>;
  /** Cancels every run that this worker is driving. For a worker that drives only attached runs. */
  cancelAttached(): Promise<void>;
  /**
   * The heartbeat: fires what is due, recovers what was dropped and removes what has expired.
   * Safe to call late, twice or at once.
   */
  tick(): Promise<void>;
  /** The part of a tick that ends attached runs whose process has died. It starts and resumes nothing. */
  cancelAbandoned(): Promise<void>;
  /** Hands an outside service's call to the activity that waits for it. A token works once. */
  acceptCallback(token: string, body: Value): Promise<void>;
  /**
   * Handles a message from either queue, parsed if it is JSON. Delete the message only once this returns.
   * `afterFailures` is for one that the queue has set aside as poison.
   */
  handleMessage(message: unknown, afterFailures?: boolean): Promise<void>;
  /** Resolves when this worker is driving no run. */
  idle(): Promise<void>;
  /** Hands this worker's runs and jobs back. Activities get `graceMs` to end, and are then left to be resumed. */
  leave(graceMs: number): Promise<void>;
}

export async function openEngine(options: EngineOptions): Promise<Engine> {
  const {
    backend,
    memoryBudgetMb = DEFAULT_MEMORY_BUDGET_MB,
    random = Math.random,
    newGuid = randomUUID,
    observer = {},
    ...given
  } = options;
  const store = new Store(backend);
  const openedAtMs = given.clock.now();
  const { salt, signingKey, madeAtMs = openedAtMs } = await openFormat(store, newGuid, openedAtMs);
  const runtime: Runtime = {
    startsOnlyBackfills: false,
    jobsAtOnce: 0,
    workerId: newGuid(),
    isWorkerAlive: () => false,
    ...given,
    random,
    newGuid,
    observer,
    salt,
    signingKey,
    store,
    messages: backend.messages,
    snapshots: new Snapshots(store, salt),
    memory: new MemoryBudget(memoryBudgetMb),
    drainSignal: new DrainSignal({ ...given, store, salt }),
    carryOut: (errands) => carryOut(parts, errands),
  };
  const gates = new Gates(runtime);
  const drivers = new Drivers(runtime, gates);
  const runs = new Runs(runtime, gates, drivers);
  const triggers = new Triggers(runtime);
  const scans = new Scans(runtime, triggers);
  const jobs = new Jobs(runtime);
  const jobRunners = new JobRunners(runtime, jobs);
  const parts: Parts = { runtime, gates, drivers, runs, triggers, scans, jobs };
  const beat = heartbeat(runtime);
  const removeExpired = retention(parts);

  return {
    queries: new Queries(store),
    runViews: new RunViews(runtime),
    triggers,
    scans,
    rejectedEvents: new RejectedEvents(runtime, triggers.eventNotes),
    drain: new Drain(runtime, jobs),
    health: healthReader(runtime, jobs, madeAtMs),
    now: () => runtime.clock.now(),
    createRun: (pipelineName, runOptions = {}) => createRun(parts, pipelineName, runOptions),
    async cancelRun(runId, recursive, { by } = {}) {
      const { request } = await requireRun(store, runId);
      if (await runs.cancel(request.runId, recursive, by)) return;
      throw new UserError("PipelineRunNotRunning", `The run ${request.runId} has already ended.`);
    },
    cancelAttached: async () =>
      void (await Promise.all(drivers.runIds().map((runId) => runs.cancel(runId, true)))),
    async tick() {
      await triggers.noticeDefinitions();
      await scans.noticeDefinitions();
      await sweep(parts, () => true);
      await beat();
      await removeExpired();
    },
    cancelAbandoned: () => sweep(parts, ({ isAttached }) => isAttached === true),
    acceptCallback: (token, body) => acceptCallback(parts, token, body),
    async handleMessage(message, afterFailures = false) {
      const { runId, jobId, noticeId, tries } = (message ?? {}) as Record<string, unknown>;
      if (isRunId(runId)) return drivers.drive(runId, afterFailures);
      if (isJobId(jobId)) return afterFailures ? jobs.blame(jobId) : jobRunners.take(jobId);
      if (isRunId(noticeId)) return deliverNotice(runtime, { noticeId, tries: Number(tries) || 0 });
      // Messages only point at state, so dropping a stray one loses nothing.
      observer.trouble?.("Reading a queue message", new Error("It names no run, so it was dropped."));
    },
    idle: () => drivers.idle(),
    leave: async (graceMs) =>
      void (await Promise.all([drivers.leave(graceMs), jobRunners.leave(graceMs), scans.leave()])),
  };
}
