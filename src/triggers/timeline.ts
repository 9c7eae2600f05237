// A trigger's timetable laid over its history: what has become of each window or occurrence.
import type { ScheduleTrigger, Trigger, TumblingWindowTrigger } from "../definitions/trigger-model.ts";
import { overlap, type Part, partsOf, spanOf } from "./coverage.ts";
import { type Firing, occurrenceFiring, windowFiring } from "./firings.ts";
import { nextOccurrence } from "./schedule.ts";
import type { TriggerRun } from "./trigger-runs.ts";
import type { TriggerState } from "./trigger-step.ts";
import { windowFrom } from "./windows.ts";

export type TimedTrigger = ScheduleTrigger | TumblingWindowTrigger;

export function isTimed(trigger: Trigger): trigger is TimedTrigger {
  return trigger.type === "ScheduleTrigger" || trigger.type === "TumblingWindowTrigger";
}

export interface Timeline<T extends TimedTrigger = TimedTrigger> {
  trigger: T;
  state: TriggerState;
  /** The latest ended attempts at firings of this one's type, from it on, in order of key. */
  readRuns(from: Firing, limit: number): Promise<TriggerRun[]>;
}

/** Its status and run are those of its worst part. After an edit, that run's window may have other bounds. */
export interface Standing extends Pick<Part, "status" | "run"> {
  firing: Firing;
  /** Just one, unless the trigger was edited. */
  parts: Part[];
  /** The attempts that overlap it. Of those under one key, the latest comes first. */
  attempts: TriggerRun[];
}

const FIRST_READ = 8;
const LARGEST_READ = 1000;
const WORST_FIRST = ["Inprogress", "Waiting", "Failed", "Cancelled", "NotRun", "Skipped", "Succeeded"];

/** The first window that starts at or after `fromMs`, or the first such occurrence. */
export function firingFrom(trigger: TimedTrigger, fromMs: number): Firing | undefined {
  if (trigger.type === "TumblingWindowTrigger") {
    const window = windowFrom(trigger, fromMs);
    return window && windowFiring(window);
  }
  const scheduledAtMs = nextOccurrence(trigger.recurrence, fromMs - 1);
  return scheduledAtMs === undefined ? undefined : occurrenceFiring(scheduledAtMs);
}

export function dueAtMs(trigger: TimedTrigger, { scheduledAtMs = 0 }: Firing): number {
  return scheduledAtMs + (trigger.type === "TumblingWindowTrigger" ? trigger.delayMs : 0);
}

export function worseOf(one: Standing["status"], other: Standing["status"]): Standing["status"] {
  return WORST_FIRST.indexOf(other) < WORST_FIRST.indexOf(one) ? other : one;
}

/** The trigger will not come back to anything before this time. */
export function passedMsOf({ trigger, state }: Pick<Timeline, "trigger" | "state">): number {
  return trigger.type === "TumblingWindowTrigger"
    ? (state.windowCursorMs ?? -Infinity)
    : Math.max((state.scheduleCursorMs ?? -Infinity) + 1, state.startedAtMs ?? -Infinity);
}

/** The windows that lie within the two times, or the occurrences from one to the other. Oldest first. */
export async function* standings(timeline: Timeline, fromMs: number, toMs: number): AsyncGenerator<Standing> {
  const { trigger, state } = timeline;
  const readEnded = endedRunReader(timeline);
  const passedMs = passedMsOf(timeline);
  const untouchedFromMs = Math.max(passedMs, state.backfilledUntilMs ?? -Infinity);

  let firing = firingFrom(trigger, fromMs);
  while (firing && (firing.scheduledAtMs ?? 0) <= toMs) {
    const span = spanOf(firing);
    const isRelevant = (run: TriggerRun): boolean =>
      run.firing.triggerType === trigger.type && overlap(spanOf(run.firing), span);
    const open = state.open.filter(isRelevant);
    // Waiting windows ask at every commit, and mostly about those that the header alone can answer for.
    const isKnown =
      span.startMs >= untouchedFromMs ||
      open.some((run) => run.firing.key === firing?.key && spanOf(run.firing).startMs === span.startMs);
    const ended = isKnown ? [] : await readEnded(firing);
    const runs = [...open, ...ended.flatMap((run) => [run, ...(run.replaced ?? [])]).filter(isRelevant)];
    const parts = partsOf(span, runs, passedMs);
    const { status, run } = parts.reduce((worst, part) =>
      worseOf(worst.status, part.status) === worst.status ? worst : part,
    );
    yield { firing, status, run, parts, attempts: runs };
    firing = firingFrom(trigger, span.endMs);
  }
}

/** Gives the ended runs that may overlap each firing, when asked about them in order. */
function endedRunReader(timeline: Timeline): (firing: Firing) => Promise<TriggerRun[]> {
  let runs: TriggerRun[] = [];
  let [hasMore, limit] = [true, FIRST_READ];
  const endOf = (run: TriggerRun | undefined): number => (run ? spanOf(run.firing).endMs : -Infinity);
  return async (firing) => {
    const { startMs, endMs } = spanOf(firing);
    // Runs are keyed by their ends, and one that ends here or later cannot have started in time.
    const beyondMs = endMs + ((firing.window && timeline.state.longestWindowMs) ?? endMs - startMs);
    while (runs[0] && endOf(runs[0]) <= startMs) runs.shift();
    while (hasMore && endOf(runs.at(-1)) < beyondMs) {
      const afterMs = Math.max(endOf(runs.at(-1)), startMs);
      const from = firing.window
        ? windowFiring({ startMs: afterMs, endMs: afterMs + 1 })
        : occurrenceFiring(afterMs);
      const read = await timeline.readRuns(from, limit);
      runs = runs.concat(read);
      [hasMore, limit] = [read.length >= limit, Math.min(limit * 4, LARGEST_READ)];
    }
    const beyond = runs.findIndex((run) => endOf(run) >= beyondMs);
    return beyond < 0 ? runs : runs.slice(0, beyond);
  };
}
