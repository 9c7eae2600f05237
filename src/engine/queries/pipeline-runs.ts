// Runs are listed by when they were created. One starts, changes and ends later, but only while it is going.
// So a query by any of those times reads a range of the listing, and the runs that were going at its edge.
import { formatInstant, parseInstantMs } from "../../values/timestamp.ts";
import { isCanceling, readRun, type RunHead } from "../runs/run-head.ts";
import { AFTER_ALL, type Store } from "../storage/store.ts";
import { type Fields, indexesFor, type Page, type Query } from "./filters.ts";
import {
  BRIEF_MS,
  createdAtOf,
  indexOn,
  indexPrefix,
  LASTING,
  OPEN,
  runPosition,
  statusIndex,
} from "./listings.ts";
import { PageDraft, pageOf, type Source } from "./pages.ts";
import {
  groupOf,
  type Listed,
  positionOf,
  readAt,
  readListing,
  readRows,
  type Walk,
} from "./read-listing.ts";
import { pipelineRunRecord, type PipelineRunRecord } from "./records.ts";

const LISTING = "pipelineRuns";

const FIELDS: Fields<PipelineRunRecord> = {
  updatedAt: (run) => run.lastUpdated,
  operands: {
    PipelineName: (run) => run.pipelineName,
    Status: (run) => run.status,
    RunStart: (run) => run.runStart,
    RunEnd: (run) => run.runEnd,
    RunGroupId: (run) => run.runGroupId,
    LatestOnly: (run) => String(run.isLatest),
    TriggeredByName: (run) => run.invokedBy.name,
  },
};

/** The one that is likely to have the fewest runs comes first. */
const INDEXES = {
  Status: statusIndex,
  TriggeredByName: (name: string) => (/^manual$/i.test(name) ? undefined : indexOn("TriggeredByName", name)),
  PipelineName: (name: string) => indexOn("PipelineName", name),
};

type Run = Listed<PipelineRunRecord>;

export function queryPipelineRuns(store: Store, asked: Query): Promise<Page<PipelineRunRecord>> {
  // `LatestOnly` false asks for every run, not for the superseded ones.
  const filters = asked.filters?.filter(
    ({ operand, values }) => !/^latestOnly$/i.test(operand) || values.some((value) => /^true$/i.test(value)),
  );
  const query = { ...asked, filters };
  const groupIds = indexesFor(query, { RunGroupId: (id) => id.toLowerCase() });
  if (groupIds) return pageOf(query, FIELDS, () => groupRuns(store, groupIds));
  if (/^run(start|end)$/i.test(query.orderBy?.[0]?.orderBy ?? "")) return pageByTime(store, query);
  return pageOf(query, FIELDS, (after) => newestRuns(store, query, { after }));
}

/** The newest in an index. Unlike a page, it reads no more runs than it gives. */
export async function newestIn(store: Store, index: string, limit: number): Promise<PipelineRunRecord[]> {
  const from = indexPrefix(index);
  const pointers = await store.scan(LISTING, { from, before: from + AFTER_ALL, limit });
  const positions = pointers.map(({ key }) => positionOf(key.slice(from.length)));
  return (await completed(store, await readAt(store, LISTING, positions))).map(({ record }) => record);
}

export async function latestRerun(store: Store, groupId: string): Promise<PipelineRunRecord | undefined> {
  return (await newestIn(store, indexOn("RunGroupId", groupId), 1))[0];
}

async function* groupRuns(store: Store, groupIds: string[]): Source<PipelineRunRecord> {
  const runs = (await Promise.all(groupIds.map((id) => groupOf(store, id)))).flat();
  yield await completed(store, await readAt(store, LISTING, runs.map(runPosition).sort()));
}

async function* newestRuns(
  store: Store,
  query: Query,
  { after, untilMs = Infinity }: Walk,
): Source<PipelineRunRecord> {
  const { updatedAfterMs, updatedBeforeMs = Infinity } = query;
  const sinceMs = updatedAfterMs === undefined ? 0 : updatedAfterMs - BRIEF_MS;
  yield* walk(store, query, { after, sinceMs, untilMs: Math.min(untilMs, updatedBeforeMs) });
  if (updatedAfterMs !== undefined) yield* goingAt(store, updatedAfterMs, { after, untilMs: sinceMs - 1 });
}

async function* walk(store: Store, query: Query, range: Walk): Source<PipelineRunRecord> {
  const parts = readListing<PipelineRunRecord>(store, LISTING, {
    ...range,
    indexes: indexesFor(query, INDEXES),
  });
  for await (const part of parts) yield await completed(store, part);
}

/** Of the runs in `range`, newest first: those that are open, and those that were going at `atMs` and not brief. */
async function* goingAt(store: Store, atMs: number, range: Walk): Source<PipelineRunRecord> {
  const untilMs = Math.min(atMs, range.untilMs ?? atMs);
  const lasting = Number.isFinite(atMs) ? LASTING : [];
  const walks = lasting.map(({ index, longestMs }): Walk => ({
    ...range,
    indexes: [index],
    sinceMs: atMs - longestMs,
    untilMs,
  }));
  const positions = new Set<string>();
  async function collect(one: Walk): Promise<void> {
    for await (const rows of readRows(store, LISTING, one))
      for (const { key, record } of rows)
        if ((record.endedAtMs ?? atMs) >= atMs) positions.add(positionOf(key));
  }
  // Open ones first, so that a run which ends meanwhile is seen in one index or the other.
  await collect({ ...range, indexes: [OPEN] });
  await Promise.all(walks.map(collect));
  for (const left = [...positions].sort(); left.length > 0;)
    yield await completed(store, await readAt(store, LISTING, left.splice(0, 100)));
}

async function pageByTime(store: Store, query: Query): Promise<Page<PipelineRunRecord>> {
  const { orderBy = [], updatedAfterMs = 0, updatedBeforeMs } = query;
  const draft = new PageDraft(query, FIELDS);
  const isAscending = orderBy[0]?.order === "ASC";
  const offerGoingAt = async (atMs: number): Promise<void> => {
    // Open runs have no end, so by that they rank together, whenever they were created.
    const untilMs = /end$/i.test(orderBy[0]?.orderBy ?? "") ? undefined : atMs + BRIEF_MS;
    for await (const part of goingAt(store, atMs, { untilMs })) draft.offer(part);
  };
  // The same margin allows for a run that started on a worker whose clock is behind its creator's.
  const sinceMs = Math.max(draft.after ? timeOf(draft.after) : 0, updatedAfterMs);
  const source = isAscending
    ? walk(store, query, { sinceMs: sinceMs - BRIEF_MS, untilMs: updatedBeforeMs, isOldestFirst: true })
    : newestRuns(store, query, { untilMs: draft.after && timeOf(draft.after) + BRIEF_MS });
  if (isAscending) await offerGoingAt(sinceMs);

  for await (const part of source) {
    draft.offer(part);
    const last = part.at(-1);
    if (!last) continue;
    // But for those going at this time, all runs that rank before it have been read.
    const edgeMs = createdAtOf(last.position) + (isAscending ? -BRIEF_MS : BRIEF_MS + 1);
    const edge = [`${formatInstant(edgeMs - 1).toLowerCase()}~`, ...orderBy.map(() => last.position)];
    const overflowMs = draft.overflow && timeOf(draft.overflow);
    const isFull = overflowMs !== undefined && overflowMs < edgeMs === isAscending;
    if (!isFull && !(draft.hasLookedAt() && draft.isAhead(edge))) continue;
    if (!isAscending) await offerGoingAt(isFull ? overflowMs : edgeMs);
    return draft.page(edge);
  }
  if (!isAscending && draft.after) await offerGoingAt(-Infinity);
  return draft.page();
}

function timeOf([text = ""]: string[]): number {
  const timeMs = parseInstantMs(text.replace("~", "").toUpperCase()) ?? -Infinity;
  return text.endsWith("~") ? timeMs + 1 : timeMs;
}

/** Only an ended run has its record in the listing. */
async function completed(store: Store, part: Listed<Partial<PipelineRunRecord>>[]): Promise<Run[]> {
  const runs = part.map(async ({ position, record }): Promise<Run | []> => {
    if (record.status !== undefined) return { position, record: record as PipelineRunRecord };
    const head = record.runId === undefined ? undefined : await readRun(store, record.runId);
    // A try with an idempotency key that lost, or was cut off, leaves an entry under its own time.
    if (!head || head.header.isExpired || head.request.createdAtMs !== createdAtOf(position)) return [];
    return { position, record: { ...recordOf(head), isLatest: record.isLatest ?? true } };
  });
  return (await Promise.all(runs)).flat();
}

export function recordOf(head: RunHead): PipelineRunRecord {
  const { progress, cancelledBy } = head.header;
  const status = isCanceling(head, progress.status) ? "Canceling" : progress.status;
  return pipelineRunRecord(head.request, { ...progress, cancelledBy, status });
}
