// Stands in for a worker, for the runs of one backfill or one firing, and their children, only.
import type { Engine } from "../engine/engine.ts";
import type { PipelineRunRecord } from "../engine/queries/records.ts";
import { isRunId } from "../engine/runs/run-head.ts";
import type { Observer } from "../engine/runtime.ts";
import { UserError } from "../values/errors.ts";
import { dig } from "../values/value.ts";

const TEND_EVERY_MS = 1000;

/** A backfill by its id, or the runs of one firing. */
export type TriggerWork = { triggerName: string } & ({ id: string } | { runIds: string[] });

export class WorkDriver {
  readonly #engine: Engine;
  readonly #work: TriggerWork;
  readonly #report: (error: unknown) => void;
  /** Runs that belong to the work and have not been seen to end. */
  readonly #unfinished = new Set<string>();
  readonly #driven = new Set<string>();
  #tending: Promise<void>;
  #nextTending: NodeJS.Timeout | undefined;
  #isStopped = false;

  constructor(engine: Engine, work: TriggerWork, observer: Observer | undefined) {
    this.#engine = engine;
    this.#work = work;
    this.#report = (error) => observer?.trouble?.("Driving runs", error);
    this.#tending = this.#keepTending();
  }

  /** Hears each message that this process sends. Some are for other runs, such as those of a chaining trigger. */
  async overhear(message: string, delayMs = 0): Promise<void> {
    const { runId } = JSON.parse(message) as { runId?: string };
    if (runId === undefined || !(await this.#owns(runId))) return;
    this.#unfinished.add(runId);
    setTimeout(() => this.#wake(runId), delayMs).unref();
  }

  /** A child that its parent does not wait for can outlast the work. */
  async hasUnfinishedRuns(): Promise<boolean> {
    if (this.#driven.size > 0) return true;
    for (const runId of this.#unfinished) if ((await this.#read(runId))?.runEnd === null) return true;
    return false;
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    clearTimeout(this.#nextTending);
    await this.#tending;
  }

  async #keepTending(): Promise<void> {
    await this.#tend().catch(this.#report);
    if (this.#isStopped) return;
    this.#nextTending = setTimeout(() => void (this.#tending = this.#keepTending()), TEND_EVERY_MS);
  }

  /** Covers what sends no message here: retries, long waits, and whatever another process has dropped. */
  async #tend(): Promise<void> {
    // Unlike settling alone, a visit also sends the errands that a killed command left.
    await this.#engine.triggers.visit(this.#work.triggerName, 0);
    for (const runId of await this.#openRunIds()) this.#unfinished.add(runId);
    for (const runId of this.#unfinished) await this.#tendRun(runId);
  }

  async #tendRun(runId: string): Promise<void> {
    if (this.#driven.has(runId)) return;
    const run = await this.#read(runId);
    if (!run) return;
    // Also one that has ended, since it may not have told its trigger or its parent yet.
    this.#wake(runId);
    if (run.runEnd !== null) return void this.#unfinished.delete(runId);
    const { value: calls } = await this.#engine.queries.activityRuns(runId, {
      filters: [
        { operand: "ActivityType", operator: "Equals", values: ["ExecutePipeline"] },
        { operand: "Status", operator: "Equals", values: ["InProgress"] },
      ],
      pageSize: Infinity,
    });
    for (const { output } of calls) {
      const childId = dig(output, "pipelineRunId");
      if (isRunId(childId)) this.#unfinished.add(childId);
    }
  }

  #wake(runId: string): void {
    if (this.#isStopped) return;
    const handled = this.#engine.handleMessage({ runId }).catch(this.#report);
    // A wake for a run that is being driven here returns at once.
    if (this.#driven.has(runId)) return;
    this.#driven.add(runId);
    void handled.then(() => this.#driven.delete(runId));
  }

  /** Undefined for a run whose start is still on its way. */
  #read(runId: string): Promise<PipelineRunRecord | undefined> {
    return this.#engine.queries.pipelineRun(runId).catch((error: unknown) => {
      if (error instanceof UserError && error.code === "PipelineRunNotFound") return undefined;
      throw error;
    });
  }

  async #owns(runId: string): Promise<boolean> {
    if (this.#unfinished.has(runId) || this.#driven.has(runId)) return true;
    const parentId = (await this.#read(runId))?.invokedBy.pipelineRunId;
    return parentId === undefined ? (await this.#openRunIds()).includes(runId) : this.#owns(parentId);
  }

  async #openRunIds(): Promise<string[]> {
    if ("runIds" in this.#work) return this.#work.runIds;
    const { triggerName, id } = this.#work;
    return (await this.#engine.triggers.timetables.backfillStatus(triggerName, id)).pipelineRunIds;
  }
}
