// A timetable laid over stretches of outcomes. It costs what it shows, however many firings those stand for.
import { floorTo } from "../definitions/triggers/calendar.ts";
import { firstBoundaryFrom } from "../definitions/triggers/window-boundaries.ts";
import { DAY_MS, HOUR_MS } from "../values/timestamp.ts";
import { firstEndingAfter, speaksFor, type Stretch } from "./outcomes.ts";
import { latestOccurrence, nextOccurrence } from "./schedule.ts";
import { passedMsOf, type Standing, type TimedTrigger, type Timeline, worseOf } from "./timeline.ts";
import { upcomingFirings } from "./upcoming.ts";
import { type Window, windowAt, windowFrom } from "./windows.ts";

/** A week of minutes, with an hour to spare for a clock change. */
const MAX_CELLS = 10_140;
export const MAX_MAPPED_DAYS = 10_000;
/** So many firings tell whether a range is sure to hold too many, at a fraction of the cost of finding out. */
const SAMPLED_CELLS = 1500;

export interface History extends Pick<Timeline, "trigger" | "state"> {
  stretches: readonly Stretch[];
}

/** `Upcoming` has not run and is not due. */
export type CellStatus = Standing["status"] | "Upcoming";

export interface HeatMap {
  /** Where there are too many firings, a cell is all those of an hour or a day, and shows the worst. */
  cellIs: "firing" | "hour" | "day";
  /** Cells that are alike: the start of the first, the time from one to the next, how many, and their status. */
  cells: [startMs: number, stepMs: number, count: number, status: CellStatus][];
}

/** Of the firings that start in the range, which does not hold its end. */
export function heatMap(history: History, range: Window, nowMs: number): HeatMap {
  const { trigger } = history;
  const single = cellsIn(trigger, range, 1);
  const group = range.endMs - range.startMs < MAX_CELLS * HOUR_MS ? "hour" : "day";
  const spans = single ?? cellsIn(trigger, range, group === "hour" ? HOUR_MS : DAY_MS) ?? [];
  const statusesIn = statusReader(history, nowMs);
  const cells: HeatMap["cells"] = [];
  for (const { startMs, endMs } of spans) {
    const isMoment = single && trigger.type === "ScheduleTrigger";
    const found = statusesIn(startMs, isMoment ? startMs + 1 : endMs);
    const due = found.filter((status) => status !== "Upcoming");
    const worst = due.length > 0 ? due.reduce(worseOf) : "Upcoming";
    const status = !single && due.includes("Failed") ? "Failed" : worst;
    const last = cells.at(-1);
    if (last?.[1] === endMs - startMs && last[3] === status) last[2]++;
    else cells.push([startMs, endMs - startMs, 1, status]);
  }
  return { cellIs: single ? "firing" : group, cells };
}

/** The first firing that starts at or after this time. Infinity if there is none. */
function startFrom(trigger: TimedTrigger, fromMs: number): number {
  if (trigger.type === "ScheduleTrigger") return nextOccurrence(trigger.recurrence, fromMs - 1) ?? Infinity;
  return windowFrom(trigger, fromMs)?.startMs ?? Infinity;
}

/** Each reaches from its first firing to the next cell's. Undefined if there are too many. */
function cellsIn(trigger: TimedTrigger, range: Window, unitMs: number): Window[] | undefined {
  const cells: Window[] = [];
  for (let startMs = startFrom(trigger, range.startMs); startMs < range.endMs;) {
    if (unitMs === 1 && isCrowded(cells, startMs, range)) return undefined;
    const nextMs = startFrom(trigger, floorTo(startMs, unitMs) + unitMs);
    cells.push({ startMs, endMs: nextMs < Infinity ? nextMs : lastEndMs(trigger, startMs) });
    startMs = nextMs;
  }
  return cells;
}

function lastEndMs(trigger: TimedTrigger, startMs: number): number {
  if (trigger.type === "TumblingWindowTrigger") return windowAt(trigger, trigger.endMs ?? startMs).startMs;
  return (latestOccurrence(trigger.recurrence, startMs, Infinity) ?? startMs) + 1;
}

function isCrowded(cells: Window[], reachedMs: number, range: Window): boolean {
  if (cells.length !== SAMPLED_CELLS) return cells.length >= MAX_CELLS;
  const firstMs = cells[0]?.startMs ?? range.startMs;
  return (SAMPLED_CELLS * (range.endMs - firstMs)) / (reachedMs - firstMs) > 3 * MAX_CELLS;
}

/** Gives the statuses within each span, when asked about them in order. */
function statusReader(history: History, nowMs: number): (fromMs: number, toMs: number) => CellStatus[] {
  const { trigger, stretches } = history;
  const passedMs = passedMsOf(history);
  const [next] = upcomingFirings(trigger, nowMs, 1);
  const upcomingMs = next?.window?.startMs ?? next?.dueAtMs ?? Infinity;
  let position: number | undefined;
  return (fromMs, toMs) => {
    const statuses: CellStatus[] = [];
    position ??= firstEndingAfter(stretches, fromMs);
    for (let atMs = fromMs; atMs < toMs;) {
      while ((stretches[position]?.endMs ?? Infinity) <= atMs) position++;
      const stretch = stretches[position];
      const isWithin = stretch !== undefined && stretch.startMs <= atMs;
      const untilMs = Math.min(toMs, isWithin ? stretch.endMs : (stretch?.startMs ?? toMs));
      if (isWithin && speaksFor(stretch, atMs)) statuses.push(stretch.status);
      else if (untilMs <= passedMs) statuses.push("Skipped");
      else statuses.push(atMs < upcomingMs ? "NotRun" : "Upcoming");
      atMs = untilMs;
    }
    return statuses;
  };
}

/** How many firings last ended as Failed. */
export function countFailed({ trigger, stretches }: History): number {
  const countIn = ({ startMs, endMs, gapMs = 1 }: Stretch): number => {
    if (trigger.type === "ScheduleTrigger") return Math.ceil((endMs - startMs) / gapMs);
    return firstBoundaryFrom(trigger, endMs) - firstBoundaryFrom(trigger, windowAt(trigger, startMs).startMs);
  };
  return stretches.reduce((count, one) => (one.status === "Failed" ? count + countIn(one) : count), 0);
}

/** The starts of the nearest failed firings strictly before and after a time. */
export function failuresAround(history: History, atMs: number): { previousMs?: number; nextMs?: number } {
  const { trigger } = history;
  const startBefore = (beforeMs: number, { startMs }: Stretch): number =>
    trigger.type === "ScheduleTrigger"
      ? (latestOccurrence(trigger.recurrence, startMs - 1, beforeMs - 1) ?? Infinity)
      : windowAt(trigger, beforeMs - 1).startMs;

  const failed = history.stretches.filter(({ status }) => status === "Failed");
  const found: { previousMs?: number; nextMs?: number } = {};
  for (const stretch of failed.filter(({ startMs }) => startMs < atMs).reverse()) {
    const startMs = startBefore(Math.min(atMs, stretch.endMs), stretch);
    if (startMs < atMs && speaksFor(stretch, startMs)) found.previousMs = startMs;
    if (found.previousMs !== undefined) break;
  }
  for (const stretch of failed.filter(({ endMs }) => endMs > atMs)) {
    // After an edit of size, a failure may begin inside a window.
    const holding = trigger.type === "ScheduleTrigger" ? stretch : windowAt(trigger, stretch.startMs);
    const startMs = startFrom(trigger, Math.max(atMs + 1, holding.startMs));
    if (startMs < stretch.endMs && speaksFor(stretch, startMs)) return { ...found, nextMs: startMs };
  }
  return found;
}
