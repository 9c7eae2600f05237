// A job is one execution of a large copy, away from the worker that drives its run. At most one worker ever
// holds it, and it ends in exactly one report. What follows, a restart included, is for the run to decide.
import type { AttemptName, AttemptReport } from "../../pipelines/model.ts";
import type { Value } from "../../values/value.ts";
import { COPIES_QUEUE, type Runtime } from "../runtime.ts";
import { recheckMs } from "../storage/agenda.ts";
import { type Edit, Ledger, type Transaction } from "../storage/ledger.ts";
import { partitionOf, runPartition } from "../storage/subjects.ts";
import { readJobId } from "./job-id.ts";

/** In a run's partition: the partitions of its jobs, so that they can go when it does. */
export const JOBS = "j|";
const CHECKPOINT = "c";
/** How long a message that was put back stays hidden, on average. */
const PUT_BACK_MS = 5000;

interface Holder {
  /** Differs for each try at taking the job, so that a lost reply can be told from another's success. */
  token: string;
  untilMs: number;
  /** What to report if the lease lapses. */
  isRepeatable: boolean;
}

export interface JobState {
  /** Set until a worker takes it. */
  waiting?: { offerAtMs: number; offers: number };
  holder?: Holder;
  /** The activity was cancelled or has timed out, so the holder must stop. */
  isRecalled?: boolean;
  hasCheckpoint?: boolean;
  isOver?: boolean;
}

export class Jobs {
  readonly #runtime: Runtime;
  readonly #ledger: Ledger<JobState>;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#ledger = new Ledger<JobState>(runtime, {
      kind: "job",
      initialState: () => ({}),
      settle: (transaction) => this.#settle(transaction),
    });
  }

  read(jobId: string): Promise<JobState> {
    return this.#ledger.read(jobId);
  }

  update(jobId: string, edit: Edit<JobState>): Promise<JobState> {
    return this.#ledger.update(jobId, edit);
  }

  visit(jobId: string, dueAtMs: number): Promise<unknown> {
    return this.#ledger.visit(jobId, dueAtMs);
  }

  async queue(jobId: string): Promise<void> {
    const partition = partitionOf({ kind: "job", name: jobId });
    await this.#runtime.store.put(runPartition(readJobId(jobId).runId), JOBS + partition, { jobId });
    await this.update(jobId, ({ state, nowMs }) => {
      if (!state.isOver && !state.holder) state.waiting ??= { offerAtMs: nowMs, offers: 0 };
    });
  }

  offer(jobId: string, delayMs = 0): Promise<void> {
    return this.#runtime.messages.send(COPIES_QUEUE, JSON.stringify({ jobId }), delayMs);
  }

  /** For a worker that has no room. The message stays in the queue, where Azure counts it when it scales. */
  async putBack(jobId: string): Promise<void> {
    const { timing, random } = this.#runtime;
    const { waiting } = await this.update(jobId, ({ state, nowMs }) => {
      // Its message is plainly not lost, so the sweep need not add another.
      if (state.waiting) state.waiting.offerAtMs = nowMs + PUT_BACK_MS + timing.leaseMs;
    });
    if (waiting) await this.offer(jobId, Math.ceil(PUT_BACK_MS * (0.5 + random())));
  }

  /** One that nobody holds ends at once, even if this overtakes the errand that queues it. */
  async recall(jobId: string): Promise<void> {
    await this.update(jobId, async (transaction) => {
      const { holder, isOver } = transaction.state;
      if (holder) transaction.state.isRecalled = true;
      else if (!isOver) await this.end(transaction, { kind: "AttemptWithdrawn", ...attemptOf(jobId) });
    });
  }

  /** The queue has given up on its message. That counts as a crash, so that it cannot go round for ever. */
  async blame(jobId: string): Promise<void> {
    await this.update(jobId, async (transaction) => {
      if (transaction.state.waiting) await this.end(transaction, crashOf(jobId, true));
    });
  }

  saveCheckpoint({ state, changes }: Transaction<JobState>, value: Value): void {
    changes.set(CHECKPOINT, { kind: "put", key: CHECKPOINT, record: { value } });
    state.hasCheckpoint = true;
  }

  /** The checkpoint goes to the run only now, and only for a restart, so that saving one wakes nobody. */
  async end(transaction: Transaction<JobState>, report: AttemptReport): Promise<void> {
    const { name, partition, state, changes, errands } = transaction;
    const { runId, ...job } = readJobId(name);
    const mayResume = state.hasCheckpoint && report.kind === "AttemptInterrupted" && report.isRepeatable;
    const saved = mayResume
      ? await this.#runtime.store.get<{ value: Value }>(partition, CHECKPOINT)
      : undefined;
    if (state.hasCheckpoint) changes.set(CHECKPOINT, { kind: "remove", key: CHECKPOINT });
    Object.assign(state, { waiting: undefined, holder: undefined, hasCheckpoint: undefined, isOver: true });
    const event = { kind: "JobEnded", ...job, report, checkpoint: saved?.record.value } as const;
    errands.push({ kind: "tellRun", runId, name: `job|${job.activityKey}|${job.attempt}|${job.job}`, event });
  }

  async #settle(transaction: Transaction<JobState>): Promise<number | undefined> {
    const { name: jobId, state, nowMs, errands } = transaction;
    const { holder, waiting } = state;
    if (holder && holder.untilMs <= nowMs) await this.end(transaction, crashOf(jobId, holder.isRepeatable));
    // A worker that dies before it takes the job leaves the message hidden for ten minutes.
    if (waiting && waiting.offerAtMs <= nowMs) {
      errands.push({ kind: "offerJob", jobId });
      waiting.offerAtMs = nowMs + recheckMs(this.#runtime.timing.leaseMs, waiting.offers++);
    }
    return state.holder?.untilMs ?? waiting?.offerAtMs;
  }
}

function attemptOf(jobId: string): AttemptName {
  const { activityKey, attempt } = readJobId(jobId);
  return { activityKey, attempt };
}

function crashOf(jobId: string, isRepeatable: boolean): AttemptReport {
  return { kind: "AttemptInterrupted", ...attemptOf(jobId), crashed: true, isRepeatable };
}
