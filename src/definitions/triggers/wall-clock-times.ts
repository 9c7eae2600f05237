import { addMonthsMs, DAY_MS, HOUR_MS, MINUTE_MS } from "../../values/timestamp.ts";
import type { Recurrence } from "../trigger-model.ts";
import { daysInMonth, END_OF_TIME_MS, floorTo, monthOf, startOfMonthMs } from "./calendar.ts";

/** Times of day repeat within 1,440 periods and the calendar within 4,800 months: no first match comes later. */
const MAX_EMPTY_PERIODS = 4800;

/** A recurrence as numbered periods: each minute, hour, day, week or month that its interval selects. */
interface Periods {
  /** The last period that begins at or before this time. */
  indexAt(localMs: number): number;
  /** Where each minute, hour or day of the period that fires begins, in order. */
  slotsOf(index: number): number[];
  /** How long after the beginning of a slot it fires, in order. */
  offsetsMs: number[];
}

/**
 * The times that a recurrence names, in order, from `fromLocalMs` on. It knows nothing of zones or of
 * `endMs`: every time here is a wall-clock time, written as if it were UTC.
 */
export function* wallClockTimes(
  recurrence: Recurrence,
  startLocalMs: number,
  fromLocalMs: number,
): Generator<number, undefined> {
  const periods = knownPeriodsOf(recurrence, startLocalMs);
  const earliestMs = Math.max(startLocalMs, fromLocalMs);
  let index = periods.indexAt(earliestMs);
  for (let emptyPeriods = 0; emptyPeriods <= MAX_EMPTY_PERIODS; emptyPeriods++, index++) {
    for (const slotMs of periods.slotsOf(index)) {
      for (const offsetMs of periods.offsetsMs) {
        const localMs = slotMs + offsetMs;
        if (localMs >= END_OF_TIME_MS) return;
        if (localMs < earliestMs) continue;
        emptyPeriods = 0;
        yield localMs;
      }
    }
  }
}

const known = new WeakMap<Recurrence, { startMs: number; periods: Periods }>();

/** A year's heat map asks ten thousand times, and listing a day's times costs more than finding the next. */
function knownPeriodsOf(recurrence: Recurrence, startMs: number): Periods {
  const last = known.get(recurrence);
  if (last?.startMs === startMs) return last.periods;
  const periods = periodsOf(recurrence, startMs);
  known.set(recurrence, { startMs, periods });
  return periods;
}

function periodsOf(recurrence: Recurrence, startMs: number): Periods {
  const { frequency, interval, minutes, hours } = recurrence;
  const start = new Date(startMs);
  const startDayMs = floorTo(startMs, DAY_MS);
  const inHourMs = minutes ? scaled(minutes, MINUTE_MS) : [startMs - floorTo(startMs, HOUR_MS)];
  const defaultHours = minutes ? range(24) : [start.getUTCHours()];
  const inDayMs = (): number[] =>
    scaled(hours ?? defaultHours, HOUR_MS).flatMap((hourMs) => inHourMs.map((ms) => hourMs + ms));
  const isListedHour = (slotMs: number): boolean => hours?.includes(new Date(slotMs).getUTCHours()) ?? true;

  const evenly = (
    originMs: number,
    unitMs: number,
    slotsFrom: (ms: number) => number[],
  ): Omit<Periods, "offsetsMs"> => ({
    indexAt: (localMs: number) => Math.floor((localMs - originMs) / (unitMs * interval)),
    slotsOf: (index: number) => slotsFrom(originMs + index * unitMs * interval),
  });

  switch (frequency) {
    case "Minute": {
      const isListed = (ms: number): boolean =>
        isListedHour(ms) && (minutes?.includes(new Date(ms).getUTCMinutes()) ?? true);
      return { ...evenly(startMs, MINUTE_MS, (ms) => [ms].filter(isListed)), offsetsMs: [0] };
    }
    case "Hour": {
      const originMs = floorTo(startMs, HOUR_MS);
      return { ...evenly(originMs, HOUR_MS, (ms) => [ms].filter(isListedHour)), offsetsMs: inHourMs };
    }
    case "Day":
      return { ...evenly(startDayMs, DAY_MS, (ms) => [ms]), offsetsMs: inDayMs() };
    case "Week": {
      // Weeks begin on Sunday, which matters only when the interval leaves some out.
      const sundayMs = startDayMs - start.getUTCDay() * DAY_MS;
      const daysMs = scaled(recurrence.weekDays ?? [start.getUTCDay()], DAY_MS);
      const slotsFrom = (weekMs: number): number[] => daysMs.map((dayMs) => weekMs + dayMs);
      return { ...evenly(sundayMs, 7 * DAY_MS, slotsFrom), offsetsMs: inDayMs() };
    }
    case "Month":
    case "Year": {
      const months = frequency === "Year" ? interval * 12 : interval;
      const startMonth = monthOf(startMs);
      return {
        indexAt: (localMs) => Math.floor((monthOf(localMs) - startMonth) / months),
        slotsOf: (index) => daysOfMonth(recurrence, startDayMs, startMonth + index * months),
        offsetsMs: inDayMs(),
      };
    }
  }
}

/** A listed day that the month lacks is skipped. With no list, a start on the 31st means every month's end. */
function daysOfMonth(recurrence: Recurrence, startDayMs: number, month: number): number[] {
  const { monthDays, monthlyOccurrences } = recurrence;
  if (month >= monthOf(END_OF_TIME_MS)) return [END_OF_TIME_MS];
  if (!monthDays && !monthlyOccurrences) return [addMonthsMs(startDayMs, month - monthOf(startDayMs))];

  const length = daysInMonth(month);
  const firstMs = startOfMonthMs(month);
  const firstWeekDay = new Date(firstMs).getUTCDay();
  const isListed = (daysBefore: number): boolean => {
    const daysAfter = length - 1 - daysBefore;
    const ordinals = [undefined, Math.floor(daysBefore / 7) + 1, -Math.floor(daysAfter / 7) - 1];
    const weekDay = (firstWeekDay + daysBefore) % 7;
    return Boolean(
      monthDays?.some((day) => day === daysBefore + 1 || day === -daysAfter - 1) ||
      monthlyOccurrences?.some(({ day, occurrence }) => day === weekDay && ordinals.includes(occurrence)),
    );
  };
  return range(length)
    .filter(isListed)
    .map((daysBefore) => firstMs + daysBefore * DAY_MS);
}

function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

function scaled(counts: number[], unitMs: number): number[] {
  return [...new Set(counts)].sort((a, b) => a - b).map((count) => count * unitMs);
}
