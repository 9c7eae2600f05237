// How a trigger's runs ended, in brief, so that a year can be shown without reading a row for each run.
import type { Trigger } from "../definitions/trigger-model.ts";
import { spanOf } from "./coverage.ts";
import { nextOccurrence } from "./schedule.ts";
import { outcomeOf, type TriggerRun } from "./trigger-runs.ts";
import type { Window } from "./windows.ts";

export const RECENT_COUNT = 10;

/** Consecutive windows or occurrences with one outcome. An occurrence reaches to the next. */
export interface Stretch extends Window {
  status: TriggerRun["status"];
  /** Occurrences fell where the time leaves this remainder by this gap. An edited schedule's may lie between. */
  gapMs?: number;
  remainderMs?: number;
}

export interface RecentOutcome {
  /** A window's start, an occurrence's time, or when an event fired. */
  atMs: number;
  /** A trigger is not told how the runs of an event ended, so those are only `Fired`. */
  status: TriggerRun["status"] | "Fired";
}

export function stretchOf(trigger: Trigger | undefined, run: TriggerRun): Stretch {
  const { startMs, endMs } = spanOf(run.firing);
  const status = outcomeOf(run);
  if (run.firing.window) return { startMs, endMs, status };
  const nextMs = trigger?.type === "ScheduleTrigger" ? nextOccurrence(trigger.recurrence, startMs) : endMs;
  const gapMs = (nextMs ?? endMs) - startMs;
  return { startMs, endMs: startMs + gapMs, status, gapMs, remainderMs: startMs % gapMs };
}

export function speaksFor({ gapMs, remainderMs }: Stretch, timeMs: number): boolean {
  return gapMs === undefined || timeMs % gapMs === remainderMs;
}

/** The position of the first stretch that ends after this time. */
export function firstEndingAfter(stretches: readonly Stretch[], timeMs: number): number {
  let [low, high] = [0, stretches.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((stretches[middle]?.endMs ?? Infinity) > timeMs) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Lays `fresh` over a list that is in order of time, and joins it to neighbours that are alike. */
export function paint(stretches: Stretch[], fresh: Stretch): void {
  const from = firstEndingAfter(stretches, fresh.startMs - 1);
  let before = from;
  while ((stretches[before]?.startMs ?? Infinity) <= fresh.endMs) before++;
  const touched = stretches.slice(from, before);
  const [first, last] = [touched[0], touched.at(-1)];
  const isAlike = ({ status, gapMs, remainderMs }: Stretch): boolean =>
    status === fresh.status && gapMs === fresh.gapMs && remainderMs === fresh.remainderMs;

  const joined = { ...fresh };
  const pieces = [joined];
  if (first && first.startMs < fresh.startMs) {
    if (isAlike(first)) joined.startMs = first.startMs;
    else pieces.unshift({ ...first, endMs: fresh.startMs });
  }
  if (last && last.endMs > fresh.endMs) {
    if (isAlike(last)) joined.endMs = last.endMs;
    else pieces.push({ ...last, startMs: fresh.endMs });
  }
  stretches.splice(from, touched.length, ...pieces);
}

/** The latest few, oldest first. A further attempt at a window or an occurrence takes the place of the last. */
export function withRecent(recent: readonly RecentOutcome[], runs: readonly TriggerRun[]): RecentOutcome[] {
  const timed = new Map<number, RecentOutcome["status"]>();
  const fired: RecentOutcome[] = [];
  for (const run of runs) {
    if (run.firing.scheduledAtMs !== undefined) timed.set(spanOf(run.firing).startMs, outcomeOf(run));
    else fired.push({ atMs: run.createdAtMs, status: run.status === "Failed" ? "Failed" : "Fired" });
  }
  return [
    ...recent.filter(({ atMs }) => !timed.has(atMs)),
    ...[...timed].map(([atMs, status]) => ({ atMs, status })),
    ...fired,
  ]
    .sort((a, b) => a.atMs - b.atMs)
    .slice(-RECENT_COUNT);
}
