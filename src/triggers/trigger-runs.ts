import { digest } from "../values/digest.ts";
import type { Firing } from "./firings.ts";

export interface StartedRun {
  /** Among the trigger's pipelines. */
  position: number;
  pipelineName: string;
  runId: string;
  /** For a window or an occurrence, once the run has ended. */
  outcome?: "Succeeded" | "Failed" | "Cancelled";
}

/** One attempt at a firing. `Inprogress` is ADF's spelling. */
export interface TriggerRun {
  firing: Firing;
  /** From 1; retries and reruns count up. */
  attempt: number;
  /** `Batched` is only the receipt of an event that runs as part of a batch. */
  status: "Waiting" | "Inprogress" | "Succeeded" | "Failed" | "Cancelled" | "Missed" | "Batched";
  createdAtMs: number;
  pipelineRuns: StartedRun[];
  /** Why it failed, or what it waits for. */
  message?: string;
  backfillId?: string;
  /** For a window: retries spent since it was first run or rerun, and when the next may start. */
  retriesUsed?: number;
  notBeforeMs?: number;
  /** For a retry: when the first try was created. */
  openedAtMs?: number;
  /** Attempts under the same key from before an edit of size, which reach further back than this one. */
  replaced?: TriggerRun[];
  /** It has been reported as overdue. */
  isOverdue?: boolean;
}

export function newTriggerRun(firing: Firing, attempt: number, nowMs: number): TriggerRun {
  return { firing, attempt, status: "Waiting", createdAtMs: nowMs, pipelineRuns: [] };
}

/** It takes the row of `latest`, so it keeps what that says of time which it does not cover itself. */
export function attemptAfter(latest: TriggerRun | undefined, firing: Firing, nowMs: number): TriggerRun {
  const run = newTriggerRun(firing, (latest?.attempt ?? 0) + 1, nowMs);
  const replaced = (latest ? [{ ...latest, replaced: undefined }, ...(latest.replaced ?? [])] : []).filter(
    ({ firing: { window } }) => window && firing.window && window.startMs < firing.window.startMs,
  );
  return replaced.length > 0 ? { ...run, replaced } : run;
}

export function isOpen({ status }: TriggerRun): boolean {
  return status === "Waiting" || status === "Inprogress";
}

/** How its pipelines did. A schedule's trigger run succeeds as soon as they start, which says nothing of that. */
export function outcomeOf({ status, pipelineRuns }: TriggerRun): TriggerRun["status"] {
  const outcomes = pipelineRuns.map(({ outcome }) => outcome);
  if (outcomes.includes(undefined)) return "Inprogress";
  if (status !== "Succeeded" && status !== "Inprogress") return status;
  return outcomes.includes("Failed") ? "Failed" : outcomes.includes("Cancelled") ? "Cancelled" : "Succeeded";
}

/** It spells out the firing, so a rerun needs no index to find it. */
export function triggerRunId(triggerName: string, { firing, attempt }: TriggerRun): string {
  return `${idPrefix(triggerName)}_${firing.key}_${attempt}`;
}

/** Undefined for another trigger's id, although this one may have a firing of the same key. */
export function readTriggerRunId(
  triggerName: string,
  id: string,
): { firingKey: string; attempt: number } | undefined {
  const [, prefix, firingKey = "", attempt] = /^(\w{8})_([\w-]{1,64})_([1-9]\d{0,8})$/.exec(id) ?? [];
  return prefix === idPrefix(triggerName) ? { firingKey, attempt: Number(attempt) } : undefined;
}

/** `prefix` stands for the trigger, and `firing` is the same for every attempt at one of its firings. */
export function splitTriggerRunId(id: string): { prefix: string; firing: string; attempt: number } {
  const cut = id.lastIndexOf("_");
  return { prefix: id.slice(0, 8), firing: id.slice(0, cut), attempt: Number(id.slice(cut + 1)) };
}

function idPrefix(triggerName: string): string {
  return digest(triggerName.toLowerCase()).slice(0, 8);
}
