// Ways to fold time into lanes, such as days, each of slots, such as hours. All times here are on the wall clock.
import { DAY_MS, HOUR_MS, isoOf, MINUTE_MS } from "../wall-clock.ts";

const WEEK_MS = 7 * DAY_MS;
/** 1970 began on a Thursday, and weeks here begin on Monday. */
const FIRST_MONDAY_MS = 4 * DAY_MS;
const WEEK_DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

export interface Calendar {
  slotCount: number;
  laneOf(wallMs: number): number;
  slotOf(wallMs: number): number;
  laneStartMs(lane: number): number;
  laneLabel: (startMs: number) => string;
  /** Evenly along a lane. */
  slotLabels: string[];
}

const twoDigits = (count: number): string => String(count).padStart(2, "0");
const sequence = (length: number): number[] => Array.from({ length }, (_, position) => position);

function dateLabel(wallMs: number): string {
  const date = new Date(wallMs);
  return `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}`;
}

export function monthLabel(wallMs: number): string {
  const date = new Date(wallMs);
  return date.getUTCMonth() === 0 ? String(date.getUTCFullYear()) : (MONTHS[date.getUTCMonth()] ?? "");
}

function even(laneMs: number, slotMs: number, originMs = 0): Omit<Calendar, "laneLabel" | "slotLabels"> {
  const slotCount = Math.ceil(laneMs / slotMs);
  const laneOf = (wallMs: number): number => Math.floor((wallMs - originMs) / laneMs);
  const laneStartMs = (lane: number): number => originMs + lane * laneMs;
  const slotOf = (wallMs: number): number =>
    Math.floor(((wallMs - laneStartMs(laneOf(wallMs))) * slotCount) / laneMs);
  return { slotCount, laneOf, slotOf, laneStartMs };
}

function years(byMonth: boolean): Calendar {
  const laneOf = (wallMs: number): number => new Date(wallMs).getUTCFullYear();
  const laneStartMs = (year: number): number => new Date(0).setUTCFullYear(year);
  return {
    slotCount: byMonth ? 12 : 53,
    laneOf,
    slotOf: (wallMs) =>
      byMonth ? new Date(wallMs).getUTCMonth() : Math.floor((wallMs - laneStartMs(laneOf(wallMs))) / WEEK_MS),
    laneStartMs,
    laneLabel: (startMs) => String(laneOf(startMs)),
    slotLabels: MONTHS,
  };
}

/** `gapMs` is the shortest time from one cell to the next. A clock change takes an hour off a day or a week. */
export function calendarFor(gapMs: number, dayCount: number): Calendar {
  if (gapMs > 6 * DAY_MS) return years(gapMs > 27 * DAY_MS);
  if (gapMs > 22 * HOUR_MS)
    return { ...even(WEEK_MS, DAY_MS, FIRST_MONDAY_MS), laneLabel: dateLabel, slotLabels: WEEK_DAYS };
  if (gapMs < HOUR_MS && (dayCount === 1 || (gapMs < 5 * MINUTE_MS && dayCount <= 7))) {
    return {
      ...even(HOUR_MS, Math.max(gapMs, MINUTE_MS)),
      laneLabel: (startMs) =>
        dayCount > 1 && startMs % DAY_MS === 0 ? dateLabel(startMs) : isoOf(startMs).slice(11, 16),
      slotLabels: sequence(12).map((step) => `:${twoDigits(step * 5)}`),
    };
  }
  const weekDay = (wallMs: number): string => WEEK_DAYS[(new Date(wallMs).getUTCDay() + 6) % 7] ?? "";
  return {
    ...even(DAY_MS, Math.max(gapMs, 5 * MINUTE_MS)),
    laneLabel: (startMs) => (dayCount > 7 ? dateLabel(startMs) : `${weekDay(startMs)} ${dateLabel(startMs)}`),
    slotLabels: sequence(24).map((hour) => `${twoDigits(hour)}:00`),
  };
}
