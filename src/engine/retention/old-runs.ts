// The listings are the list of what to remove: a pass reads only their part from before the floor.
import { MAX_BATCH_ROWS } from "../../backends/backend.ts";
import { hasEnded } from "../../pipelines/model.ts";
import { JOBS } from "../jobs/jobs.ts";
import { createdAtOf, type Listing, unlist } from "../queries/listings.ts";
import { groupOf, type ListedRun, readListing } from "../queries/read-listing.ts";
import { readRun, type RunHead } from "../runs/run-head.ts";
import { AFTER_ALL, asRemove, type Change } from "../storage/store.ts";
import { HEADER, REQUEST, runPartition } from "../storage/subjects.ts";
import type { Chore, Step } from "./step.ts";

const RUNS_AT_ONCE = 25;

type OldRun = ListedRun<{ isLatest: boolean }>;

function overListing(listing: Listing, expire: (step: Step, run: OldRun) => Promise<unknown>): Chore {
  return async (step, cursor) => {
    const walk = { untilMs: step.floorMs - 1, after: cursor || undefined };
    for await (const part of readListing<{ isLatest: boolean }>(step.runtime.store, listing, walk)) {
      while (part.length > 0) {
        const runs = part.splice(0, RUNS_AT_ONCE);
        await Promise.all(runs.map((run) => expire(step, run)));
        // One of these may be half removed.
        if (!step.hasTime()) return cursor;
        cursor = runs.at(-1)?.position ?? cursor;
      }
    }
    return undefined;
  };
}

/** What a trigger knows of each window, occurrence and event is in its own partition, and stays. */
export const expireTriggerRuns = overListing("triggerRuns", async ({ runtime }, { stages }) => {
  if (stages.some(({ key }) => key.endsWith("|2"))) await unlist(runtime.store, "triggerRuns", stages);
});

export const expirePipelineRuns = overListing("pipelineRuns", async (step, run) => {
  const { store, snapshots, clock } = step.runtime;
  const { position, stages } = run;
  const head = await readRun(store, position.slice(position.indexOf("|") + 1));
  if (head?.request.createdAtMs === createdAtOf(position)) {
    if (!hasEnded(head.header.progress.status)) return snapshots.keep(head.request.snapshotId, clock.now());
    const marked = await markExpired(step, head, run.record.isLatest === false);
    // For as long as it is shown, so are its definitions.
    if (!marked) return snapshots.keep(head.request.snapshotId, step.floorMs);
    if (!(await removeRun(step, marked, run))) return;
  }
  await unlist(store, "pipelineRuns", stages);
});

/**
 * Hides the run unless it is still needed, and then gives it as marked. Its parent is marked first: that may
 * send its start again, or a cancel, and a rerun of the parent takes the results of its children too.
 */
async function markExpired(step: Step, head: RunHead, mayHaveReruns: boolean): Promise<RunHead | undefined> {
  const { store } = step.runtime;
  if (head.header.isExpired) return head;
  if (await isNeeded(step, head, mayHaveReruns)) return undefined;
  const parent = head.request.parent && (await readRun(store, head.request.parent.runId));
  if (parent && !(await markExpired(step, parent, true))) return undefined;

  // These two outlast the run's payloads, so they lose whatever could be too large for a row.
  const header = { ...head.header, progress: { ...head.header.progress, error: undefined }, isExpired: true };
  const request = { ...head.request, parameters: {}, annotations: [], trigger: undefined };
  const version = await store.commit(runPartition(request.runId), [
    { kind: "replace", key: HEADER, record: header, version: head.version },
    { kind: "put", key: REQUEST, record: request },
  ]);
  if (version !== undefined) return { ...head, header, request, version };
  // A rerun has come first, or the removal of a child.
  const latest = await readRun(store, request.runId);
  return latest?.header.isExpired ? latest : undefined;
}

async function isNeeded(
  { runtime: { store }, floorMs }: Step,
  { header, request, outbox }: RunHead,
  mayHaveReruns: boolean,
): Promise<boolean> {
  if (!hasEnded(header.progress.status) || outbox.length > 0) return true;
  if (Math.max(header.progress.updatedAtMs, header.reusedAtMs ?? 0) >= floorMs) return true;
  // A rerun reads the earlier results each time it is picked up.
  const group = mayHaveReruns || header.reusedAtMs ? await groupOf(store, request.groupId) : [];
  for (const { runId } of group) {
    const other = await readRun(store, runId);
    if (other && (!hasEnded(other.header.progress.status) || other.outbox.length > 0)) return true;
  }
  return false;
}

/** Says whether all of it is gone. The marked header goes last, so that the run is never shown in part. */
async function removeRun(step: Step, head: RunHead, { stages }: OldRun): Promise<boolean> {
  const { store } = step.runtime;
  const partition = runPartition(head.request.runId);
  let version: string | undefined = head.version;
  async function commitMarked(changes: Change[]): Promise<boolean> {
    if (version === undefined) return false;
    const mark: Change = { kind: "replace", key: HEADER, record: head.header, version };
    version = await store.commit(partition, [mark, ...changes]);
    return version !== undefined;
  }

  // The record may be in one of the run's payloads. The first stage stays as the note that there is more to do.
  await unlist(
    store,
    "pipelineRuns",
    stages.filter(({ key }) => key.endsWith("|1")),
  );
  for (;;) {
    const found = await store.keys(partition, { from: "0", before: AFTER_ALL, limit: MAX_BATCH_ROWS - 1 });
    const keys = found.filter((key) => key !== HEADER && key !== REQUEST);
    for (const key of keys)
      if (key.startsWith(JOBS) && !(await removePartition(step, key.slice(JOBS.length)))) return false;
    if (keys.length > 0 && !(await commitMarked(keys.map(asRemove)))) return false;
    if (found.length < MAX_BATCH_ROWS - 1) break;
    if (!step.hasTime()) return false;
  }
  if (!(await removePayloads(step, partition))) return false;
  // Both or neither, since a header is never read without its request.
  await store.commit(partition, [HEADER, REQUEST].map(asRemove));
  return true;
}

/** Says whether all of it is gone. */
export async function removePartition(step: Step, partition: string): Promise<boolean> {
  const { store } = step.runtime;
  for (;;) {
    const keys = await store.keys(partition, { from: "0", before: AFTER_ALL, limit: MAX_BATCH_ROWS });
    await store.removeAll(partition, keys);
    if (keys.length < MAX_BATCH_ROWS) return removePayloads(step, partition);
    if (!step.hasTime()) return false;
  }
}

async function removePayloads(step: Step, partition: string): Promise<boolean> {
  while (!(await step.runtime.store.removePayloads(partition))) if (!step.hasTime()) return false;
  return true;
}
