import type { TumblingWindowTrigger } from "../definitions/trigger-model.ts";
import { HOUR_MS } from "../values/timestamp.ts";
import { type Part, spanOf } from "./coverage.ts";
import { windowFiring } from "./firings.ts";
import { openRun } from "./open-runs.ts";
import { standings, type Timeline } from "./timeline.ts";
import { newTriggerRun, type TriggerRun } from "./trigger-runs.ts";
import { earliest, type TriggerState, type TriggerStep } from "./trigger-step.ts";
import { countDueWindows, type Window, windowAt, windowDueAtMs, windowFrom } from "./windows.ts";

const MAX_PASSED_OVER_PER_COMMIT = 5000;

type Windows = Timeline<TumblingWindowTrigger>;

/**
 * Opens due windows, oldest first, within `maxConcurrency`. One that waits for a retry or a dependency keeps
 * its place, so later ones never get far ahead of it. Gives when to look again.
 */
export async function openDueWindows(step: TriggerStep<TumblingWindowTrigger>): Promise<number | undefined> {
  const { trigger, state, nowMs } = step;
  if (state.startedAtMs === undefined) return undefined;
  // A rerun ahead of the cursor takes no place, since it may be waiting for the window that needs one.
  const placed = state.open.filter(
    ({ backfillId, firing }) => backfillId === undefined && spanOf(firing).startMs < cursorOf(trigger, state),
  );
  for (let free = trigger.maxConcurrency - placed.length; free > 0; free--) {
    const window = await moveToNextWindow(step);
    if (window === "NotThereYet") return nowMs;
    if (!window) return undefined;
    if (windowDueAtMs(trigger, window) > nowMs) return windowDueAtMs(trigger, window);
    state.windowCursorMs = window.endMs;
    openRun(state, newTriggerRun(windowFiring(window), 1, nowMs));
  }
  return undefined;
}

/** Moves the cursor past what has been run ahead of it, and gives the first span that has not. */
async function moveToNextWindow(windows: Windows): Promise<Window | "NotThereYet" | undefined> {
  let passed = 0;
  for await (const { startMs, endMs, run } of partsAhead(windows)) {
    if (!run) return { startMs, endMs };
    windows.state.windowCursorMs = endMs;
    if (++passed === MAX_PASSED_OVER_PER_COMMIT) return "NotThereYet";
  }
  return nextWindow(windows.trigger, windows.state);
}

/** From the cursor on, for as far as there may be runs. */
async function* partsAhead(windows: Windows): AsyncGenerator<Part> {
  const { trigger, state } = windows;
  const fromMs = cursorOf(trigger, state);
  const untilMs = state.backfilledUntilMs ?? fromMs;
  if (untilMs <= fromMs) return;
  const [first, last] = [windowAt(trigger, fromMs), windowAt(trigger, untilMs - 1)];
  for await (const { parts } of standings(windows, first.startMs, last.endMs)) {
    yield* parts.filter(({ endMs }) => endMs > fromMs);
  }
}

export function hasRunsAhead(trigger: TumblingWindowTrigger, state: TriggerState): boolean {
  return (state.backfilledUntilMs ?? -Infinity) > cursorOf(trigger, state);
}

/** The windows that are due and still to run. `ran` is what runs cover, in order of time. */
export function backlogOf(
  trigger: TumblingWindowTrigger,
  state: TriggerState,
  ran: readonly Window[],
  nowMs: number,
): { count: number; oldestStartMs?: number } {
  const dueUntilMs = Math.min(nowMs - trigger.delayMs, trigger.endMs ?? Infinity);
  const backlog: { count: number; oldestStartMs?: number } = { count: 0 };
  let fromMs = cursorOf(trigger, state);
  for (const { startMs: toMs, endMs } of [...ran, { startMs: Infinity, endMs: Infinity }]) {
    if (toMs > fromMs) {
      const untilMs = Math.min(nowMs, toMs + trigger.delayMs);
      // After an edit of size, a gap may end inside a window.
      const endsShort = toMs <= dueUntilMs && windowAt(trigger, toMs).startMs < toMs;
      backlog.count += countDueWindows(trigger, windowAt(trigger, fromMs), untilMs) + Number(endsShort);
      if (backlog.count > 0) backlog.oldestStartMs ??= fromMs;
    }
    fromMs = Math.max(fromMs, endMs);
  }
  return backlog;
}

function cursorOf(trigger: TumblingWindowTrigger, { windowCursorMs }: TriggerState): number {
  return Math.max(windowCursorMs ?? trigger.startMs, trigger.startMs);
}

function nextWindow(trigger: TumblingWindowTrigger, state: TriggerState): Window | undefined {
  const fromMs = cursorOf(trigger, state);
  const { startMs, endMs } = windowAt(trigger, fromMs);
  if (startMs === fromMs) return windowFrom(trigger, fromMs);
  // After an edit the new boundaries may miss the cursor. One short window bridges the gap.
  return endMs <= (trigger.endMs ?? Infinity) ? { startMs: fromMs, endMs } : undefined;
}

/**
 * For a hand-over: windows that have ended by then are not run. The one that holds that time runs whole.
 * An earlier time than before brings back what was skipped, so that a slip can be put right.
 */
export function skipWindowsUntil(trigger: TumblingWindowTrigger, state: TriggerState, fromMs: number): void {
  const { windowCursorMs = -Infinity, backfilledUntilMs = -Infinity } = state;
  state.windowCursorMs = windowAt(trigger, fromMs).startMs;
  if (windowCursorMs > state.windowCursorMs)
    state.backfilledUntilMs = Math.max(backfilledUntilMs, windowCursorMs);
}

function allowedMsOf(trigger: TumblingWindowTrigger): number {
  return trigger.overdueAfterMs ?? HOUR_MS;
}

/** Never, for a backfill's. */
export function overdueAtMsOf(trigger: TumblingWindowTrigger, run: TriggerRun): number {
  if (run.backfillId !== undefined) return Infinity;
  return (run.openedAtMs ?? run.createdAtMs) + allowedMsOf(trigger);
}

/** Tells once of each window that is not done in time. A blocked trigger opens none, so its next one counts. */
export async function reportOverdue(step: TriggerStep<TumblingWindowTrigger>): Promise<number | undefined> {
  const { trigger, state, nowMs } = step;
  if (!step.watchesOverdue || state.startedAtMs === undefined) return undefined;
  let nextMs: number | undefined;
  for (const run of state.open) {
    const { window } = run.firing;
    if (!window || run.isOverdue) continue;
    const overdueAtMs = overdueAtMsOf(trigger, run);
    if (overdueAtMs > nowMs || !step.hasRoom()) nextMs = earliest(nextMs, overdueAtMs);
    else {
      run.isOverdue = true;
      step.alert({ kind: "windowOverdue", window, message: run.message ?? "Its pipeline is still running." });
    }
  }

  const window = step.isBlocked ? await moveToNextWindow(step) : undefined;
  if (window === "NotThereYet") return nowMs;
  if (!window || window.endMs === state.overdueUntilMs) return nextMs;
  const overdueAtMs = windowDueAtMs(trigger, window) + allowedMsOf(trigger);
  if (overdueAtMs > nowMs) return earliest(nextMs, overdueAtMs);
  state.overdueUntilMs = window.endMs;
  step.alert({ kind: "windowOverdue", window, message: "It cannot start until the definitions are mended." });
  return nextMs;
}
