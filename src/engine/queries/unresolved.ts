// What failed and has not been made good since. It reads pointers, and the records only of what it shows.
import { splitTriggerRunId } from "../../triggers/trigger-runs.ts";
import type { Store } from "../storage/store.ts";
import { indexOn, indexPrefix, newestFirst, REDONE, type Listing, type RunHint } from "./listings.ts";
import { positionOf, readAt } from "./read-listing.ts";
import type { PipelineRunRecord, TriggerRunRecord } from "./records.ts";

const MAX_POINTERS = 5000;
const RUNS_SHOWN = 5;
/** Further groups give only their newest, so that a wide outage does not make each poll dear. */
const GROUPS_IN_FULL = 20;

export interface Unresolved<T> {
  count: number;
  /** The newest few, newest first. */
  latest: T[];
}

export interface UnresolvedGroups<T> {
  groups: Unresolved<T>[];
  /** There was more than can be read at once, so the oldest are not counted. */
  isPartial: boolean;
}

type Pointer<T> = T & { position: string; id: string };

/** By pipeline. A run, its reruns and the other attempts at its firing count once, as the last that failed. */
export async function unresolvedRuns(
  store: Store,
  sinceMs: number,
): Promise<UnresolvedGroups<PipelineRunRecord>> {
  const [failed, redone] = await Promise.all([
    pointers<RunHint>(store, "pipelineRuns", indexOn("Status", "Failed"), sinceMs),
    pointers<RunHint>(store, "pipelineRuns", REDONE, sinceMs),
  ]);
  const failedById = new Map(failed.map((run) => [run.id, run]));
  // A rerun by hand knows its firing only through the first run of its group.
  const workOf = ({ groupId, firing }: RunHint): string =>
    firing ?? failedById.get(groupId)?.firing ?? groupId;
  const lastOfWork = new Map<string, Pointer<RunHint>>();
  for (const run of [...failed, ...redone].sort((a, b) => (a.position < b.position ? 1 : -1)))
    lastOfWork.set(workOf(run), run);
  const standing = failed.filter(
    (run) => lastOfWork.get(workOf(run)) === run && !failedById.has(run.parentRunId ?? ""),
  );
  const groups = await grouped<PipelineRunRecord, RunHint>(
    store,
    "pipelineRuns",
    standing,
    ({ pipelineName }) => pipelineName.toLowerCase(),
    RUNS_SHOWN,
  );
  return { groups, isPartial: failed.length === MAX_POINTERS };
}

/** By trigger: the firings whose last attempt has this status. */
export async function unresolvedFirings(
  store: Store,
  status: "Failed" | "Missed",
  sinceMs: number,
): Promise<UnresolvedGroups<TriggerRunRecord>> {
  const [found, redone] = await Promise.all([
    pointers<object>(store, "triggerRuns", indexOn("Status", status), sinceMs),
    pointers<object>(store, "triggerRuns", REDONE, sinceMs),
  ]);
  const lastAttempts = new Map<string, number>();
  for (const { firing, attempt } of redone.map(({ id }) => splitTriggerRunId(id)))
    lastAttempts.set(firing, Math.max(attempt, lastAttempts.get(firing) ?? 0));
  const standing = found
    .map((pointer) => ({ ...pointer, ...splitTriggerRunId(pointer.id) }))
    .filter(({ firing, attempt }) => attempt >= (lastAttempts.get(firing) ?? 0));
  const groups = await grouped<TriggerRunRecord, { prefix: string }>(
    store,
    "triggerRuns",
    standing,
    ({ prefix }) => prefix,
    1,
  );
  return { groups, isPartial: found.length === MAX_POINTERS };
}

/** Newest first. */
async function pointers<T>(
  store: Store,
  listing: Listing,
  index: string,
  sinceMs: number,
): Promise<Pointer<T>[]> {
  const from = indexPrefix(index);
  const rows = await store.scan<T>(listing, {
    from,
    before: from + newestFirst(sinceMs - 1),
    limit: MAX_POINTERS,
  });
  return rows.map(({ key, record }) => {
    const position = positionOf(key.slice(from.length));
    return { ...record, position, id: position.slice(position.indexOf("|") + 1) };
  });
}

async function grouped<Listed, Hint>(
  store: Store,
  listing: Listing,
  standing: Pointer<Hint>[],
  keyOf: (hint: Hint) => string,
  shown: number,
): Promise<Unresolved<Listed>[]> {
  const positionsByKey = new Map<string, string[]>();
  for (const pointer of standing) {
    const positions = positionsByKey.get(keyOf(pointer)) ?? [];
    positionsByKey.set(keyOf(pointer), positions);
    positions.push(pointer.position);
  }
  const groups = [...positionsByKey.values()].map(async (positions, rank) => {
    const listed = await readAt<Listed>(
      store,
      listing,
      positions.slice(0, rank < GROUPS_IN_FULL ? shown : 1),
    );
    return { count: positions.length, latest: listed.map(({ record }) => record as Listed) };
  });
  // Retention may have removed a run between the two reads.
  return (await Promise.all(groups)).filter(({ latest }) => latest.length > 0);
}
