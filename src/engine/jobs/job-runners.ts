// The jobs that this process is running. The Functions host hands an instance more messages than it should
// run, because all queues share one limit, so those past `jobsAtOnce` go back to the queue for another.
import { waitAtMost } from "../../backends/clock.ts";
import { type ActivityRun, type AttemptOrder, type AttemptReport, hasEnded } from "../../pipelines/model.ts";
import { activityRunId } from "../../pipelines/record-keys.ts";
import { required } from "../../values/errors.ts";
import { type AttemptHost, isRepeatable } from "../runs/attempt.ts";
import { LeaseLost } from "../runs/lease-term.ts";
import { readRun } from "../runs/run-head.ts";
import { RunningAttempts } from "../runs/running-attempts.ts";
import type { Runtime } from "../runtime.ts";
import { runPartition } from "../storage/subjects.ts";
import { readJobId } from "./job-id.ts";
import { JobLease } from "./job-lease.ts";
import type { Jobs } from "./jobs.ts";

export class JobRunners {
  readonly #runtime: Runtime;
  readonly #jobs: Jobs;
  readonly #taken = new Map<string, Promise<void>>();
  readonly #executing = new Set<RunningAttempts>();
  #isLeaving = false;

  constructor(runtime: Runtime, jobs: Jobs) {
    this.#runtime = runtime;
    this.#jobs = jobs;
  }

  /** Resolves when the job's message is needed no more. */
  async take(jobId: string): Promise<void> {
    const { drainSignal, jobsAtOnce } = this.#runtime;
    await drainSignal.refresh();
    if (this.#taken.has(jobId)) return;
    if (this.#isLeaving || drainSignal.isOn || this.#taken.size >= jobsAtOnce)
      return this.#jobs.putBack(jobId);
    const running = this.#run(jobId).finally(() => this.#taken.delete(jobId));
    this.#taken.set(jobId, running);
    await running;
  }

  /** Jobs get `graceMs` to end; then they are aborted, and their runs queue them again. */
  async leave(graceMs: number): Promise<void> {
    this.#isLeaving = true;
    const ended = Promise.allSettled(this.#taken.values());
    if (await waitAtMost(this.#runtime.clock, graceMs, ended)) return;
    for (const attempts of this.#executing) attempts.handOver();
    await ended;
  }

  /** Loads before it takes the lease, so that a storage fault on the way is not mistaken for a crash. */
  async #run(jobId: string): Promise<void> {
    const runtime = this.#runtime;
    const { runId, activityKey, attempt } = readJobId(jobId);
    if (!(await this.#jobs.read(jobId)).waiting) return;
    const head = await readRun(runtime.store, runId);
    // The errand that queued it may have come after its run was given up.
    if (!head || hasEnded(head.header.progress.status)) return this.#jobs.recall(jobId);
    const { request } = head;
    const snapshot = await runtime.snapshots.load(request.snapshotId);
    const row = await runtime.store.get<ActivityRun>(runPartition(runId), activityKey);
    const run = required(row, `the activity of job ${jobId}`).record;
    if (!run.ongoing || run.ongoing.stopping || run.attempt !== attempt) return this.#jobs.recall(jobId);
    // A drain sees only leases, and may have begun while this was being loaded.
    await runtime.drainSignal.refresh();
    if (runtime.drainSignal.isOn) return this.#jobs.putBack(jobId);

    const lease = new JobLease(runtime, this.#jobs, jobId);
    if (!(await lease.take(isRepeatable(runtime, run)))) return;
    const order = { activityKey, attempt, activityRunId: activityRunId(runId, run), run };
    if (this.#isLeaving) return lease.end({ kind: "AttemptWithdrawn", activityKey, attempt });
    try {
      await lease.end(await this.#execute({ runtime, request, snapshot }, order, lease));
    } catch (error) {
      if (!(error instanceof LeaseLost)) throw error;
    }
  }

  async #execute(
    loaded: Pick<AttemptHost, "runtime" | "request" | "snapshot">,
    order: AttemptOrder,
    lease: JobLease,
  ): Promise<AttemptReport> {
    const { clock, timing } = this.#runtime;
    // The attempt is aborted before it hears of the fault, so that the fault is not taken for its own.
    const stop = (error: unknown): never => {
      attempts.handOver();
      throw error;
    };
    const host: AttemptHost = {
      ...loaded,
      isOnOwnWorker: true,
      confirmLease: () => lease.confirm().catch(stop),
      report: ({ checkpoint }) => lease.saveCheckpoint(checkpoint).catch(stop),
    };
    let rouse = (): void => {};
    let report: AttemptReport | undefined;
    const attempts = new RunningAttempts(host, (ending) => {
      report = ending;
      rouse();
    });
    this.#executing.add(attempts);
    try {
      attempts.start(order);
      while (!report) {
        if (await waitAtMost(clock, timing.pollMs, new Promise<void>((resolve) => (rouse = resolve))))
          continue;
        if (await lease.tend().catch(stop)) attempts.abort(order.activityKey);
      }
      return report;
    } finally {
      this.#executing.delete(attempts);
    }
  }
}
