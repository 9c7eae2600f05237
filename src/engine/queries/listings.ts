// Pipeline runs and trigger runs, newest first. Each stage of a run's life is a row of its own, next to the
// others, so that a late repeat of an early stage cannot overwrite a later one. An index is a range of pointers
// in the same partition and order, so it is written in the same call. A pointer is a hint: readers check the run.
import type { RunProgress, RunRequest } from "../../pipelines/model.ts";
import { isOpen, splitTriggerRunId, type TriggerRun } from "../../triggers/trigger-runs.ts";
import { digest, sortable } from "../../values/digest.ts";
import { datedOwner } from "../storage/dated-payloads.ts";
import { asPut, type Store } from "../storage/store.ts";
import { runPartition } from "../storage/subjects.ts";
import { pipelineRunRecord, triggerRunRecord } from "./records.ts";

export type Listing = "pipelineRuns" | "triggerRuns";

export interface ListingEntry {
  listing: Listing;
  key: string;
  /** Fields to lay over those of earlier stages. */
  record: object;
  indexes?: string[];
  /** Kept in its pointers. */
  hint?: RunHint;
  /** It leaves the index of open runs. */
  closes?: boolean;
  /** For a pipeline run that has ended. */
  ended?: { runId: string; atMs: number };
}

/** Enough to tell from pointers alone whether a failure has been made good. */
export interface RunHint {
  pipelineName: string;
  groupId: string;
  parentRunId?: string;
  /** For a run that a trigger started: the firing, and which of its pipelines. */
  firing?: string;
}

export const LATEST_MS = 10 ** 15 - 1;
/** The index of runs that have not ended. */
export const OPEN = "open";
/** The index of later attempts: pipeline runs among them that succeeded, and all trigger runs. */
export const REDONE = "redone";
/** A run that lasts no longer is found by reading this much further, and costs no pointer by its length. */
export const BRIEF_MS = 1000;
/** Any other is in the first of these that it fits, which tells how far back to look for those going at some time. */
export const LASTING = [1, 2, 3, 4, 5, Infinity].map((power) => {
  return { index: `lasting ${power}`, longestMs: BRIEF_MS * 16 ** power };
});

export function newestFirst(timeMs: number): string {
  return sortable(LATEST_MS - Math.min(Math.max(timeMs, 0), LATEST_MS));
}

export function createdAtOf(position: string): number {
  return LATEST_MS - Number(position.slice(0, 15));
}

export function indexOn(operand: string, value: string): string {
  const name = value.toLowerCase();
  return /^[\w -]{0,64}$/.test(name) ? `${operand}=${name}` : `${operand}:${digest(name)}`;
}

export function indexPrefix(index: string): string {
  return `x|${index}|`;
}

/** Most runs succeed, so the listing itself serves for those. */
export function statusIndex(status: string): string | undefined {
  if (/^succeeded$/i.test(status)) return undefined;
  return /^(queued|inprogress|canceling|waiting)$/i.test(status) ? OPEN : indexOn("Status", status);
}

export function runPosition({ runId, createdAtMs }: RunName): string {
  return `${newestFirst(createdAtMs)}|${runId}`;
}

export type RunName = Pick<RunRequest, "runId" | "createdAtMs">;

function runEntry(run: RunName, stage: number, record: object): ListingEntry {
  return { listing: "pipelineRuns", key: `${runPosition(run)}|${stage}`, record };
}

export function createdRunEntry(request: RunRequest): ListingEntry {
  const { runId, pipelineName, groupId, invoker } = request;
  const indexes = [OPEN, indexOn("PipelineName", pipelineName)];
  if (groupId !== runId) indexes.push(indexOn("RunGroupId", groupId));
  if (invoker.name !== "Manual") indexes.push(indexOn("TriggeredByName", invoker.name));
  return { ...runEntry(request, 0, { runId, pipelineName }), indexes };
}

export function endedRunEntry(request: RunRequest, progress: RunProgress): ListingEntry {
  const lastedMs = progress.updatedAtMs - request.createdAtMs;
  const lasting = lastedMs > BRIEF_MS ? LASTING.find(({ longestMs }) => lastedMs <= longestMs) : undefined;
  const { runId, groupId, pipelineName, parent, invoker } = request;
  const fired = invoker.type.endsWith("Trigger") ? splitTriggerRunId(invoker.id) : undefined;
  const isRedone = progress.status === "Succeeded" && (groupId !== runId || (fired?.attempt ?? 1) > 1);
  const firing = fired && `${fired.firing} ${pipelineName.toLowerCase()}`;
  const hint = { pipelineName, groupId, parentRunId: parent?.runId, firing };
  return {
    ...runEntry(request, 1, pipelineRunRecord(request, progress)),
    indexes: [statusIndex(progress.status) ?? [], lasting?.index ?? [], isRedone ? REDONE : []].flat(),
    hint: isRedone || progress.status === "Failed" ? hint : undefined,
    closes: true,
    ended: { runId, atMs: progress.updatedAtMs },
  };
}

export function supersededRunEntry(run: RunName): ListingEntry {
  return runEntry(run, 2, { isLatest: false });
}

export function triggerRunEntry(triggerName: string, run: TriggerRun): ListingEntry {
  const record = triggerRunRecord(triggerName, run);
  const stage = run.status === "Waiting" ? 0 : run.status === "Inprogress" ? 1 : 2;
  // Runs made in one millisecond are listed by what they are for, latest first as well.
  const order = newestFirst(run.createdAtMs) + newestFirst(run.firing.scheduledAtMs ?? 0);
  return {
    listing: "triggerRuns",
    key: `${order}|${record.triggerRunId}|${stage}`,
    record,
    indexes: [
      isOpen(run) ? OPEN : [indexOn("TriggerName", triggerName), statusIndex(run.status) ?? []].flat(),
      run.attempt > 1 ? REDONE : [],
    ].flat(),
    closes: !isOpen(run) && (run.firing.window !== undefined || run.backfillId !== undefined),
  };
}

function pointerKey(index: string, stageKey: string): string {
  return indexPrefix(index) + stageKey.slice(0, stageKey.lastIndexOf("|") + 1);
}

export async function list(store: Store, entry: ListingEntry): Promise<void> {
  const { listing, key, record, indexes = [], hint, closes, ended } = entry;
  const pointers = indexes.map((index) => ({
    key: pointerKey(index, key),
    record: { endedAtMs: ended?.atMs, ...hint },
  }));
  const puts = [{ key, record: { ...record, indexes } }, ...pointers].map(asPut);
  // A record too large for a row then goes when its run does.
  const payloadOwner = ended ? runPartition(ended.runId) : datedOwner(createdAtOf(key));
  const closing = { kind: "remove", key: pointerKey(OPEN, key) } as const;
  // A repeat finds that pointer gone, which is a conflict.
  if (closes && (await store.commit(listing, [...puts, closing], payloadOwner)) !== undefined) return;
  await store.commit(listing, puts, payloadOwner);
}

/** Pointers go first, since only the stages tell which there are. */
export async function unlist(
  store: Store,
  listing: Listing,
  stages: { key: string; indexes: string[] }[],
): Promise<void> {
  const pointers = new Map(
    stages.flatMap(({ key, indexes }) => indexes.map((index) => [index, pointerKey(index, key)])),
  );
  const open = pointers.get(OPEN);
  // Apart, because it is nearly always gone.
  if (pointers.delete(OPEN) && open !== undefined) await store.remove(listing, open);
  await store.removeAll(listing, [...pointers.values(), ...stages.map(({ key }) => key).reverse()]);
}
