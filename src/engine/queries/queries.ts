import { hasEnded, type RunStatus } from "../../pipelines/model.ts";
import { requireRun } from "../runs/run-head.ts";
import type { Store } from "../storage/store.ts";
import { queryActivityRuns } from "./activity-runs.ts";
import { type EventQuery, type EventRecord, queryEvents } from "./events.ts";
import { type Fields, indexesFor, inSourceOrder, type Page, type Query } from "./filters.ts";
import { indexOn, OPEN, statusIndex, supersededRunEntry } from "./listings.ts";
import { pageOf, type Source } from "./pages.ts";
import { latestRerun, newestIn, queryPipelineRuns, recordOf } from "./pipeline-runs.ts";
import { readListing } from "./read-listing.ts";
import type { ActivityRunRecord, PipelineRunRecord, TriggerRunRecord } from "./records.ts";
import { unresolvedFirings, type UnresolvedGroups, unresolvedRuns } from "./unresolved.ts";

const TRIGGER_RUN_FIELDS: Fields<TriggerRunRecord> = {
  updatedAt: (run) => run.triggerRunTimestamp,
  operands: {
    TriggerName: (run) => run.triggerName,
    Status: (run) => run.status,
    TriggerRunTimestamp: (run) => run.triggerRunTimestamp,
  },
};

const TRIGGER_RUN_INDEXES = {
  Status: statusIndex,
  TriggerName: (name: string) => indexOn("TriggerName", name),
};

/** Reads runs. It changes nothing, and needs no worker. A page may be short, or empty, and still have a token. */
export class Queries {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async pipelineRun(runId: string): Promise<PipelineRunRecord> {
    const head = await requireRun(this.#store, runId);
    const { listing, key } = supersededRunEntry(head.request);
    return { ...recordOf(head), isLatest: (await this.#store.get(listing, key)) === undefined };
  }

  /** Newest first, unless the query orders them. */
  pipelineRuns(query: Query = {}): Promise<Page<PipelineRunRecord>> {
    return queryPipelineRuns(this.#store, query);
  }

  latestRuns(pipelineName: string, limit: number): Promise<PipelineRunRecord[]> {
    return newestIn(this.#store, indexOn("PipelineName", pipelineName), limit);
  }

  /** When each of a trigger's newest runs started, and how it or its latest rerun is doing. */
  async triggeredRuns(triggerName: string, limit: number): Promise<{ at: string; status: RunStatus }[]> {
    const runs = await newestIn(this.#store, indexOn("TriggeredByName", triggerName), limit);
    // The index also has the children of an activity that bears this name.
    const own = runs.filter(({ invokedBy }) => invokedBy.pipelineRunId === undefined);
    return Promise.all(
      own.map(async (run) => {
        const rerun = run.isLatest ? undefined : await latestRerun(this.#store, run.runGroupId);
        return { at: run.runStart, status: (rerun ?? run).status };
      }),
    );
  }

  async openRuns(limit: number): Promise<PipelineRunRecord[]> {
    return (await newestIn(this.#store, OPEN, limit)).filter(({ status }) => !hasEnded(status));
  }

  unresolvedRuns(sinceMs: number): Promise<UnresolvedGroups<PipelineRunRecord>> {
    return unresolvedRuns(this.#store, sinceMs);
  }

  unresolvedFirings(
    status: "Failed" | "Missed",
    sinceMs: number,
  ): Promise<UnresolvedGroups<TriggerRunRecord>> {
    return unresolvedFirings(this.#store, status, sinceMs);
  }

  triggerRuns(asked: Query = {}): Promise<Page<TriggerRunRecord>> {
    const query = inSourceOrder(asked, "TriggerRunTimestamp", "DESC");
    const { updatedAfterMs: sinceMs, updatedBeforeMs: untilMs, isReversed: isOldestFirst } = query;
    const found = indexesFor(query, TRIGGER_RUN_INDEXES);
    // A trigger run joins the index of its trigger only when it ends.
    const indexes = found && [...new Set([OPEN, ...found])];
    return pageOf(query, TRIGGER_RUN_FIELDS, (after) => {
      const walk = { sinceMs, untilMs, after, isOldestFirst, indexes };
      return readListing(this.#store, "triggerRuns", walk) as Source<TriggerRunRecord>;
    });
  }

  events(query: EventQuery = {}): Promise<Page<EventRecord>> {
    return queryEvents(this.#store, query);
  }

  /** Oldest first, unless the query orders them. */
  activityRuns(runId: string, query: Query = {}): Promise<Page<ActivityRunRecord>> {
    return queryActivityRuns(this.#store, runId, query);
  }
}
