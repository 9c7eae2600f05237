import type { TumblingWindowTrigger, WindowDependency } from "../definitions/trigger-model.ts";
import { overlap, spanOf } from "./coverage.ts";
import { type Standing, standings, type Timeline } from "./timeline.ts";
import { type Window, windowAt } from "./windows.ts";
import { timeText } from "./wording.ts";

/** An upstream window that has not succeeded, or an upstream trigger that cannot be read. */
export interface Obstacle {
  triggerName: string;
  window?: Window;
  status: Standing["status"] | "Unreadable" | "AfterEnd";
}

interface Dependent extends Timeline<TumblingWindowTrigger> {
  upstream(name: string): Promise<Timeline | undefined>;
}

/**
 * What keeps `window` from starting: each upstream window that overlaps a dependency's range and has not
 * succeeded. Time before the upstream's start, and windows that a hand-over skipped, count as met.
 */
export async function* obstaclesTo(dependent: Dependent, window: Window): AsyncGenerator<Obstacle> {
  for (const dependency of dependent.trigger.dependsOn) {
    const { triggerName = dependent.trigger.name } = dependency;
    const upstream = dependency.triggerName === undefined ? dependent : await dependent.upstream(triggerName);
    if (upstream?.trigger.type !== "TumblingWindowTrigger") {
      yield { triggerName, status: "Unreadable" };
      continue;
    }
    yield* obstaclesIn({ ...upstream, trigger: upstream.trigger }, rangeOf(dependency, window));
  }
}

async function* obstaclesIn(
  upstream: Timeline<TumblingWindowTrigger>,
  range: Window,
): AsyncGenerator<Obstacle> {
  const { name: triggerName, startMs, endMs = Infinity } = upstream.trigger;
  if (range.endMs <= startMs) return;
  // Time after the upstream's end has no data, so it must not pass for met.
  const endless = { ...upstream, trigger: { ...upstream.trigger, endMs: undefined } };
  const [first, last] = [
    windowAt(endless.trigger, range.startMs),
    windowAt(endless.trigger, range.endMs - 1),
  ];
  // The last one is usually what is awaited, and asking about it first spares reading a long range.
  for (const [fromMs, toMs] of [
    [last.startMs, last.endMs],
    [first.startMs, last.startMs],
  ] as const) {
    for await (const { firing, parts } of standings(endless, fromMs, toMs)) {
      for (const { status, run, ...part } of parts) {
        if (status === "Succeeded" || status === "Skipped" || !overlap(part, range)) continue;
        const isAfterEnd = status === "NotRun" && spanOf(firing).endMs > endMs;
        yield { triggerName, window: run?.firing.window ?? part, status: isAfterEnd ? "AfterEnd" : status };
      }
    }
  }
}

function rangeOf({ offsetMs, sizeMs }: WindowDependency, window: Window): Window {
  const startMs = window.startMs + offsetMs;
  return { startMs, endMs: startMs + (sizeMs ?? window.endMs - window.startMs) };
}

const STATES: Partial<Record<Obstacle["status"], string>> = {
  NotRun: "has not run yet",
  AfterEnd: 'lies beyond its "endTime"',
  Waiting: "is waiting",
  Inprogress: "is running",
  Failed: "failed and must be rerun",
  Cancelled: "was cancelled and must be rerun",
};

export function describeObstacle({ triggerName, window, status }: Obstacle): string {
  if (!window) return `It waits for the trigger "${triggerName}", whose definition cannot be read.`;
  const start = timeText(window.startMs);
  return `It waits for the window of "${triggerName}" that starts at ${start}, which ${STATES[status] ?? status}.`;
}
