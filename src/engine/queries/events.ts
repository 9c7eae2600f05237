// Reads the log of events, and follows each that fired to its runs as they are now.
import type { TriggerRun } from "../../triggers/trigger-runs.ts";
import { EVENT_LOG, type Fate, type LoggedEvent } from "../events/event-log.ts";
import { readRun } from "../runs/run-head.ts";
import { AFTER_ALL, type Store } from "../storage/store.ts";
import { partitionOf } from "../storage/subjects.ts";
import { batchKeyOf, type BatchReceipt } from "../triggers/batches.ts";
import { FIRINGS } from "../triggers/trigger-rows.ts";
import type { Page } from "./filters.ts";
import { requireRowToken } from "./pages.ts";
import { latestRerun } from "./pipeline-runs.ts";
import type { PipelineRunRecord } from "./records.ts";

const PAGE_SIZE = 25;
/** A search that has read this many rows gives what it has, and a token. */
const ROWS_PER_SEARCH = 999;

export interface EventQuery {
  trigger?: string;
  outcome?: Fate["outcome"];
  /** Part of the subject, in any letter case. */
  search?: string;
  continuationToken?: string;
}

export interface FateRecord extends Fate {
  /** The latest for this event, or the rerun of one that did not succeed. None while it waits for its batch. */
  runs: Pick<PipelineRunRecord, "runId" | "pipelineName" | "status">[];
}

export interface EventRecord extends Omit<LoggedEvent, "fates" | "firingKey"> {
  id: string;
  fates: FateRecord[];
}

/** Newest first. A page may be short, or empty, and still have a token. */
export async function queryEvents(store: Store, query: EventQuery): Promise<Page<EventRecord>> {
  const { trigger, outcome, search = "", continuationToken: from = "0" } = query;
  requireRowToken(from);
  const isWanted = (fate: Fate): boolean =>
    (outcome === undefined || fate.outcome === outcome) &&
    (trigger === undefined || fate.triggerName?.toLowerCase() === trigger.toLowerCase());
  const limit = (trigger ?? outcome ?? search) ? ROWS_PER_SEARCH : PAGE_SIZE;
  const rows = await store.scan<LoggedEvent[]>(EVENT_LOG, { from, before: AFTER_ALL, limit: limit + 1 });

  const found: (LoggedEvent & { id: string })[] = [];
  let rowsUsed = 0;
  for (const { key, record } of rows.slice(0, limit)) {
    if (found.length >= PAGE_SIZE) break;
    rowsUsed++;
    for (const [position, event] of record.entries()) {
      const fates = event.fates.filter(isWanted);
      if (fates.length > 0 && event.subject.toLowerCase().includes(search.toLowerCase()))
        found.push({ ...event, fates, id: `${key}|${position}` });
    }
  }
  const follow = follower(store);
  const value = found.map(async ({ firingKey, fates, ...event }) => ({
    ...event,
    fates: await Promise.all(fates.map((fate) => follow(fate, firingKey))),
  }));
  return { value: await Promise.all(value), continuationToken: rows[rowsUsed]?.key };
}

type Followed = Pick<FateRecord, "runs" | "reason"> & { receipt?: BatchReceipt };

/** Reads each receipt and batch once, however many events share it. */
function follower(store: Store): (fate: Fate, firingKey: string | undefined) => Promise<FateRecord> {
  const known = new Map<string, Promise<Followed>>();
  async function read(partition: string, key: string): Promise<Followed> {
    const receipt = (await store.get<TriggerRun>(partition, key))?.record;
    const runs = (receipt?.pipelineRuns ?? []).map(async ({ runId, pipelineName }) => {
      const status = (await readRun(store, runId))?.header.progress.status ?? "Queued";
      const rerun = (status === "Failed" || status === "Cancelled") && (await latestRerun(store, runId));
      return { pipelineName, ...(rerun ? { runId: rerun.runId, status: rerun.status } : { runId, status }) };
    });
    return { receipt, runs: await Promise.all(runs), reason: receipt?.message };
  }
  function readOnce(partition: string, key: string): Promise<Followed> {
    const reading = known.get(partition + key) ?? read(partition, key);
    known.set(partition + key, reading);
    return reading;
  }
  return async (fate, firingKey) => {
    const { triggerName: name, outcome } = fate;
    if (name === undefined || !["Fired", "Batched", "Repeated"].includes(outcome))
      return { ...fate, runs: [] };
    const partition = partitionOf({ kind: "trigger", name });
    const own = await readOnce(partition, FIRINGS + firingKey);
    const batchKey = own.receipt && (await batchKeyOf(store, partition, own.receipt));
    const { runs, reason } = batchKey === undefined ? own : await readOnce(partition, batchKey);
    return { ...fate, runs, reason };
  };
}
