import type { PipelineRunRecord } from "../engine/queries/records.ts";

/** The engine limits the depth of calls, but a pipeline that calls itself twice would take for ever to reach it. */
const FREE_DEPTH = 8;
const MAX_DEEP_RUNS = 1000;

/** Which runs have started which. */
export class Family {
  readonly #children = new Map<string, string[]>();
  readonly #depths = new Map<string, number>();
  #deepCount = 0;

  /** Gives a sentence once, when the calls seem endless. */
  add({ runId, pipelineName, invokedBy: { pipelineRunId: parent } }: PipelineRunRecord): string | undefined {
    if (parent === undefined || this.#depths.has(runId)) return undefined;
    const depth = (this.#depths.get(parent) ?? 0) + 1;
    this.#depths.set(runId, depth);
    const siblings = this.childrenOf(parent);
    siblings.push(runId);
    this.#children.set(parent, siblings);
    if (depth <= FREE_DEPTH || ++this.#deepCount !== MAX_DEEP_RUNS) return undefined;
    const limit = `the limit of ${MAX_DEEP_RUNS} runs more than ${FREE_DEPTH} calls deep`;
    return `"${pipelineName}" probably calls itself without end, and was stopped at ${limit}.`;
  }

  /** Oldest first. */
  childrenOf(runId: string): string[] {
    return this.#children.get(runId) ?? [];
  }

  /** Says whether the limit had been reached. */
  restartCount(): boolean {
    const wasReached = this.#deepCount >= MAX_DEEP_RUNS;
    this.#deepCount = 0;
    return wasReached;
  }
}
