// Work takes no virtual time, so a loop that never waits would keep the clock from ever moving.
import type { ActivityRunRecord } from "../../engine/queries/records.ts";

/** Events that follow from events, at one instant, are not counted until their chain is this long. */
const FREE_LINKS = 5;
export const MAX_FIRINGS_IN_CHAINS = 500;
const MAX_ACTIVITY_RUNS_IN_UNTIL = 20_000;

/** Counts what happens at one instant. */
export class LoopGuard {
  readonly untilLimit: number;
  #links = 0;
  readonly #firings = new Map<string, number>();
  /** The Untils in progress, by pipeline run. */
  readonly #untils = new Map<string, Set<string>>();
  readonly #activityRuns = new Map<string, number>();

  constructor(untilLimit = MAX_ACTIVITY_RUNS_IN_UNTIL) {
    this.untilLimit = untilLimit;
  }

  /** For when the clock moves, or something from outside starts a new chain. */
  reset(): void {
    this.#links = 0;
    this.#firings.clear();
    this.#activityRuns.clear();
  }

  /** The events that follow were raised by the runs that the earlier ones started. */
  addLink(): void {
    this.#links++;
  }

  /** Says yes once, when the trigger reaches the limit. */
  isEndlessChain(triggerName: string): boolean {
    return this.#links > FREE_LINKS && count(this.#firings, triggerName) === MAX_FIRINGS_IN_CHAINS;
  }

  /** Says yes once, when the activity's pipeline run reaches the limit. */
  isEndlessUntil({ pipelineRunId, activityRunId, activityType, activityRunEnd }: ActivityRunRecord): boolean {
    if (activityType === "Until") {
      const untils = this.#untils.get(pipelineRunId) ?? new Set();
      if (activityRunEnd === null) this.#untils.set(pipelineRunId, untils.add(activityRunId));
      else if (untils.delete(activityRunId) && untils.size === 0) this.#untils.delete(pipelineRunId);
    }
    if (activityRunEnd === null || !this.#untils.has(pipelineRunId)) return false;
    return count(this.#activityRuns, pipelineRunId) === this.untilLimit;
  }
}

function count(counts: Map<string, number>, key: string): number {
  const total = (counts.get(key) ?? 0) + 1;
  counts.set(key, total);
  return total;
}
