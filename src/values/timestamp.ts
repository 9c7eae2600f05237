import { UTC, type TimeZone } from "./time-zones.ts";

/** A wall-clock reading, exact to 100 ns. Both counts are whole numbers, so nothing is rounded. */
export interface Timestamp {
  /** Milliseconds from 1970-01-01, counted as if the clock were on UTC. */
  localMs: number;
  /** 100 ns ticks past that millisecond: 0 to 9,999. */
  extraTicks: number;
  /** How far the clock is ahead of UTC. Undefined when the text named no zone. */
  offsetMs: number | undefined;
}

interface CalendarFields {
  year: number;
  /** From 1. */
  month: number;
  day: number;
  hour: number;
  minute: number;
  second: number;
  /** The digits after the point. */
  fraction: string;
}

export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;
const YEAR_1_MS = -62_135_596_800_000;
const YEAR_10000_MS = 253_402_300_800_000;

const ISO_LIKE =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[T ](\d\d?):(\d\d?)(?::(\d\d?)(?:[.,](\d+))?)?)? ?(Z|[+-]\d\d?(?::?\d\d)?)?$/i;

/** Whether it lies in .NET's years, 1 to 9999. */
export function isInRange({ localMs }: Timestamp): boolean {
  return localMs >= YEAR_1_MS && localMs < YEAR_10000_MS;
}

export function timestampAt(utcMs: number): Timestamp {
  return { localMs: Math.floor(utcMs), extraTicks: 0, offsetMs: 0 };
}

/** Undefined if there is no such date, time or offset. `suffix` is `Z`, `+hh:mm` or a shorter form of it. */
export function timestampFrom(fields: CalendarFields, suffix?: string): Timestamp | undefined {
  const { year, month, day, hour, minute, second, fraction } = fields;
  const date = new Date(0);
  // Unlike Date.UTC, this does not read the years below 100 as 19xx.
  date.setUTCFullYear(year, month - 1, day);
  const offsetMs = suffix === undefined ? undefined : parseOffsetMs(suffix);
  const isRealDate = date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  if (!isRealDate || hour > 23 || minute > 59 || second > 59 || Number.isNaN(offsetMs)) return undefined;

  const ticks = Number(fraction.slice(0, 7).padEnd(7, "0"));
  const localMs = date.setUTCHours(hour, minute, second, Math.floor(ticks / 10_000));
  const timestamp = { localMs, extraTicks: ticks % 10_000, offsetMs };
  return isInRange(timestamp) ? timestamp : undefined;
}

function parseOffsetMs(suffix: string): number {
  const [, sign, hours = 0, minutes = 0] = /^([+-])(\d\d?):?(\d\d)?$/.exec(suffix) ?? [];
  const offsetMs = Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS;
  if (Number(minutes) > 59 || offsetMs > 14 * HOUR_MS) return NaN;
  return sign === "-" ? 0 - offsetMs : offsetMs;
}

export function fieldsOf({ localMs, extraTicks }: Timestamp): CalendarFields & { weekday: number } {
  const date = new Date(localMs);
  return {
    year: date.getUTCFullYear(),
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    hour: date.getUTCHours(),
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
    fraction: String(date.getUTCMilliseconds() * 10_000 + extraTicks).padStart(7, "0"),
    weekday: date.getUTCDay(),
  };
}

/** Reads ISO 8601, and its looser forms: a date alone, no seconds, a space for the `T`. */
export function parseTimestamp(text: string): Timestamp | undefined {
  const match = ISO_LIKE.exec(text.trim());
  if (!match) return undefined;
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = match
    .slice(1, 7)
    .map((digits) => Number(digits ?? 0));
  return timestampFrom({ year, month, day, hour, minute, second, fraction: match[7] ?? "" }, match[8]);
}

/** The same instant on UTC's clock. A reading that names no zone is taken to be in `zone`. */
export function toUtc({ localMs, extraTicks, offsetMs }: Timestamp, zone: TimeZone = UTC): Timestamp {
  const utcMs = offsetMs === undefined ? zone.toUtcMs(localMs) : localMs - offsetMs;
  return { localMs: utcMs, extraTicks, offsetMs: 0 };
}

/** .NET's count of 100 ns from 0001-01-01. */
export function ticksOf({ localMs, extraTicks }: Timestamp): bigint {
  return BigInt(localMs - YEAR_1_MS) * 10_000n + BigInt(extraTicks);
}

/** Keeps the day of the month, or takes the last day of a month that is too short. */
export function addMonthsMs(ms: number, months: number): number {
  const date = new Date(ms);
  const day = date.getUTCDate();
  date.setUTCMonth(date.getUTCMonth() + months, day);
  return date.getUTCDate() === day ? date.getTime() : date.setUTCDate(0);
}

/** As ADF writes times: `2026-01-15T09:30:00.0000000Z`. */
export function formatInstant(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, -1)}0000Z`;
}

/** Whole milliseconds. Text with no suffix is read in `zone`. */
export function parseInstantMs(text: string, zone: TimeZone = UTC): number | undefined {
  const timestamp = parseTimestamp(text);
  return timestamp && toUtc(timestamp, zone).localMs;
}
