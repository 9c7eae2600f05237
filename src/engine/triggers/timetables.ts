// Windows and occurrences as users see and steer them: what became of each, and backfills.
import { setImmediate } from "node:timers/promises";
import { type Backfill, type BackfillRequest, candidates } from "../../triggers/backfills.ts";
import { spanOf } from "../../triggers/coverage.ts";
import { holdUpOf, standstillOf } from "../../triggers/open-runs.ts";
import {
  dueAtMs,
  type Standing,
  standings,
  type TimedTrigger,
  type Timeline,
} from "../../triggers/timeline.ts";
import type { TriggerRun } from "../../triggers/trigger-runs.ts";
import type { TriggerState } from "../../triggers/trigger-step.ts";
import { describeObstacle, type Obstacle, obstaclesTo } from "../../triggers/window-dependencies.ts";
import { UserError } from "../../values/errors.ts";
import { formatInstant } from "../../values/timestamp.ts";
import { recordOf } from "../queries/pipeline-runs.ts";
import { groupOf } from "../queries/read-listing.ts";
import { isRunId, readRun } from "../runs/run-head.ts";
import type { Runtime } from "../runtime.ts";
import type { Ledger } from "../storage/ledger.ts";
import { partitionOf } from "../storage/subjects.ts";
import { findStartable, findTimed, findTrigger } from "./find-trigger.ts";
import { launchedRunId } from "./launch.ts";
import {
  type BackfillRecord,
  backfillRecord,
  type FiringDetails,
  type FiringRecord,
  firingRecord,
  MAX_REASONS,
} from "./timetable-records.ts";
import { isBlocked, shouldRun, timelineReader } from "./trigger-ledger.ts";
import { BACKFILLS, getRow, storedTimeline } from "./trigger-rows.ts";

const MAX_BACKFILL_FIRINGS = 1_000_000;
export const MAX_BACKFILL_CONCURRENCY = 50;
const MAX_ACTIVE_BACKFILLS = 10;
/** Windows that have not been opened are explained in full only this far, since each takes reads. */
const MAX_EXPLAINED_AHEAD = 100;
const MAX_ATTEMPTS_SHOWN = 10;
/** A plan of a million firings lets other work in this often. */
const PLANNED_PER_TURN = 5000;

export class Timetables {
  readonly #runtime: Runtime;
  readonly #ledger: Ledger<TriggerState>;

  constructor(runtime: Runtime, ledger: Ledger<TriggerState>) {
    this.#runtime = runtime;
    this.#ledger = ledger;
  }

  /** Oldest first. `nextFrom` is set if there are more than `limit`. */
  async firings(
    name: string,
    fromMs: number,
    toMs: number,
    limit: number,
  ): Promise<{ value: FiringRecord[]; nextFrom?: string }> {
    const timeline = await this.#timeline(name);
    const upstream = timelineReader(this.#runtime);
    const value: FiringRecord[] = [];
    let unopened = 0;
    for await (const standing of standings(timeline, fromMs, toMs)) {
      if (value.length === limit) return { value, nextFrom: formatInstant(spanOf(standing.firing).startMs) };
      const readsUpstream = (): boolean => standing.run !== undefined || unopened++ < MAX_EXPLAINED_AHEAD;
      const obstacles =
        this.#isAwaited(timeline, standing) && readsUpstream()
          ? await obstaclesOf(timeline, standing, upstream)
          : [];
      value.push(this.#explained(timeline, standing, obstacles));
    }
    return { value };
  }

  /** The window that starts at this time, or the occurrence at it. */
  async firing(name: string, startMs: number): Promise<FiringDetails> {
    const timeline = await this.#timeline(name);
    for await (const standing of standings(timeline, startMs, Infinity)) {
      if (spanOf(standing.firing).startMs !== startMs) break;
      const upstream = timelineReader(this.#runtime);
      const obstacles = this.#isAwaited(timeline, standing)
        ? await obstaclesOf(timeline, standing, upstream)
        : [];
      return {
        ...this.#explained(timeline, standing, obstacles),
        attempts: standing.run ? await this.#attempts(timeline.trigger, standing.run) : [],
        obstacles: obstacles.map(({ window, ...obstacle }) => ({
          ...obstacle,
          windowStart: window && formatInstant(window.startMs),
        })),
      };
    }
    const start = formatInstant(startMs);
    throw new UserError("WindowNotFound", `No window or occurrence of "${name}" starts at ${start}.`);
  }

  /** What a backfill would run: how many, and the first `limit` of them. */
  async plan(
    name: string,
    request: BackfillRequest,
    limit: number,
  ): Promise<{ count: number; value: FiringRecord[] }> {
    if (request.toMs < request.fromMs)
      throw new UserError("InvalidBackfill", "The range ends before it begins.");
    const timeline = await this.#timeline(name);
    const plan = { count: 0, value: [] as FiringRecord[] };
    let lookedAt = 0;
    for await (const { wanted } of candidates(timeline, {
      ...request,
      createdAtMs: this.#runtime.clock.now(),
    })) {
      if (++lookedAt > MAX_BACKFILL_FIRINGS) {
        throw new UserError(
          "InvalidBackfill",
          `The range holds more than the limit of ${MAX_BACKFILL_FIRINGS} firings. Split it.`,
        );
      }
      if (lookedAt % PLANNED_PER_TURN === 0) await setImmediate();
      for (const one of wanted)
        if (plan.count++ < limit) plan.value.push(firingRecord(timeline.trigger, one));
    }
    return plan;
  }

  /** It runs whether or not the trigger is started. Asking again with the same `id` adds nothing. */
  async backfill(
    name: string,
    request: BackfillRequest,
    id = this.#runtime.newGuid(),
  ): Promise<BackfillRecord> {
    const { store, deployment } = this.#runtime;
    const trigger = findStartable(deployment().factory, name);
    const { count: planned } = await this.plan(name, request, 0);
    await this.#ledger.update(trigger.name, async (transaction) => {
      const { state, nowMs } = transaction;
      if (
        state.backfills.some((other) => other.id === id) ||
        (await getRow(store, transaction, BACKFILLS + id))
      )
        return;
      if (state.backfills.length >= MAX_ACTIVE_BACKFILLS) {
        throw new UserError(
          "TooManyBackfills",
          `The trigger already has ${MAX_ACTIVE_BACKFILLS} backfills going, the limit.`,
        );
      }
      const counts = { planned, succeeded: 0, failed: 0, cancelled: 0 };
      state.backfills.push({ ...request, ...counts, id, createdAtMs: nowMs, cursorMs: request.fromMs });
    });
    return this.backfillStatus(name, id);
  }

  /** Those that are still going. */
  async backfills(name: string): Promise<BackfillRecord[]> {
    const trigger = findTrigger(this.#runtime.deployment().factory, name);
    const state = await this.#ledger.read(trigger.name);
    return state.backfills.map((backfill) => backfillRecord(trigger, state, backfill));
  }

  async backfillStatus(name: string, id: string): Promise<BackfillRecord> {
    const trigger = findTrigger(this.#runtime.deployment().factory, name);
    const state = await this.#ledger.read(trigger.name);
    const partition = partitionOf({ kind: "trigger", name: trigger.name });
    const backfill =
      state.backfills.find((active) => active.id === id) ??
      (isRunId(id)
        ? (await this.#runtime.store.get<Backfill>(partition, BACKFILLS + id))?.record
        : undefined);
    if (backfill) return backfillRecord(trigger, state, backfill);
    throw new UserError(
      "BackfillNotFound",
      `The trigger "${trigger.name}" has no backfill with the id "${id}".`,
    );
  }

  /** Nothing more of it starts, and its runs in progress are cancelled. */
  async cancelBackfill(name: string, id: string): Promise<void> {
    const { triggerName } = await this.backfillStatus(name, id);
    await this.#ledger.update(
      triggerName,
      (transaction) => {
        const { state, errands } = transaction;
        const backfill = state.backfills.find((active) => active.id === id);
        if (!backfill) return;
        Object.assign(backfill, { cursorMs: undefined, wasCancelled: true });
        const running = state.open.filter((run) => run.backfillId === id && run.status === "Inprogress");
        for (const { runId, outcome } of running.flatMap(({ pipelineRuns }) => pipelineRuns))
          if (!outcome) errands.push({ kind: "cancelRun", runId });
      },
      { alone: true },
    );
  }

  async #timeline(name: string): Promise<Timeline> {
    const trigger = findTimed(this.#runtime.deployment().factory, name);
    return storedTimeline(this.#runtime.store, trigger, await this.#ledger.read(trigger.name));
  }

  /** Only the latest attempt is stored. The ids of earlier runs follow from their numbers, and a rerun is in the group of one. */
  async #attempts(trigger: TimedTrigger, latest: TriggerRun): Promise<FiringDetails["attempts"]> {
    const { store } = this.#runtime;
    const numbers = Array.from(
      { length: Math.min(latest.attempt, MAX_ATTEMPTS_SHOWN) },
      (_, back) => latest.attempt - back,
    );
    const launched = numbers.flatMap((attempt) =>
      trigger.pipelines.map((_, position) =>
        launchedRunId(this.#runtime, trigger, { ...latest, attempt }, position),
      ),
    );
    const groups =
      latest.attempt > 1 ? await Promise.all(launched.map((runId) => groupOf(store, runId))) : [];
    const runIds = new Set([
      ...launched,
      ...[...latest.pipelineRuns, ...groups.flat()].map(({ runId }) => runId),
    ]);
    const heads = await Promise.all([...runIds].map((runId) => readRun(store, runId)));
    return numbers.flatMap((attempt) =>
      heads.flatMap((head) =>
        head?.request.awaitedBy?.attempt === attempt && !head.header.isExpired
          ? { attempt, run: recordOf(head) }
          : [],
      ),
    );
  }

  #isAwaited({ trigger }: Timeline, { status, firing }: Standing): boolean {
    const isDue = dueAtMs(trigger, firing) <= this.#runtime.clock.now();
    return status === "Waiting" || (status === "NotRun" && isDue && firing.window !== undefined);
  }

  #explained(timeline: Timeline, standing: Standing, obstacles: Obstacle[]): FiringRecord {
    const { trigger, state } = timeline;
    const record = firingRecord(trigger, standing);
    if (!this.#isAwaited(timeline, standing)) return record;
    const { deployment, clock } = this.#runtime;
    const moment = {
      trigger,
      state,
      nowMs: clock.now(),
      isBlocked: isBlocked(deployment().factory, trigger),
    };
    const turn = shouldRun(this.#runtime, trigger, state)
      ? "It waits for earlier windows, which go first."
      : "It waits for the trigger to be started.";
    const own = standing.run ? holdUpOf(moment, standing.run) : (standstillOf(moment) ?? turn);
    return { ...record, waitingFor: obstacles.map(describeObstacle).concat(own ?? []) };
  }
}

async function obstaclesOf(
  timeline: Timeline,
  { firing, run }: Standing,
  upstream: ReturnType<typeof timelineReader>,
): Promise<Obstacle[]> {
  const { trigger } = timeline;
  const { window } = run?.firing ?? firing;
  const obstacles: Obstacle[] = [];
  if (!window || trigger.type !== "TumblingWindowTrigger") return obstacles;
  for await (const obstacle of obstaclesTo({ ...timeline, trigger, upstream }, window))
    if (obstacles.push(obstacle) === MAX_REASONS) break;
  return obstacles;
}
