// Canonical dates and times as stored ones, straight from bytes.
import type { TimeUnit } from "hyparquet";
import { COLON, fourDigits, POINT, scanned, scanNumber, twoDigits } from "../../rows/ascii.ts";
import type { Parser } from "../../rows/stored-form.ts";
import { bufferOf } from "../../rows/words.ts";
import { DAY_SECONDS, daysOf, JULIAN_DAY_OF_1970, NANOS_PER } from "./clock.ts";
import { MILLION, POWERS_OF_TEN, WORD } from "./print-numbers.ts";

const DATE_LENGTH = "2026-01-15 ".length;
const CLOCK_LENGTH = "09:30:00".length;

/** The result of `readClock` and `readDateTime`, kept here so that no object is made for each value. */
const time = { days: 0, seconds: 0, nanos: 0 };

/** The fraction that starts after its point. Nearly every one has seven places. */
function nanosAt(bytes: DataView, start: number, places: number): number {
  if (places === 7) return 100_000 * fourDigits(bytes, start) + 100 * (fourDigits(bytes, start + 3) % 1000);
  scanNumber(bytes, start, start + places, POINT);
  return (scanned.unscaled * (POWERS_OF_TEN[9 - places] ?? 1)) | 0;
}

/** False for anything but a time of day. */
function readClock(bytes: DataView, start: number, end: number): boolean {
  const places = Math.max(0, end - start - CLOCK_LENGTH - 1);
  if (end - start < CLOCK_LENGTH || places > 9 || bytes.getUint8(start + 2) !== COLON) return false;
  time.seconds =
    3600 * twoDigits(bytes, start) + 60 * twoDigits(bytes, start + 3) + twoDigits(bytes, start + 6);
  time.nanos = nanosAt(bytes, end - places, places);
  return true;
}

function readDateTime(bytes: DataView, start: number, end: number): boolean {
  const year = fourDigits(bytes, start);
  time.days = daysOf(year, twoDigits(bytes, start + 5), twoDigits(bytes, start + 8));
  return readClock(bytes, start + DATE_LENGTH, end);
}

/** Stores the seconds and `time.nanos` as a 64-bit count of units, if that is whole and fits. */
function putCount(out: DataView, to: number, seconds: number, unitNanos: number): boolean {
  if (time.nanos !== 0 && time.nanos % unitNanos !== 0) return false;
  // In nanoseconds, the count is taken from milliseconds, so that each product below is exact.
  const isNanos = unitNanos === 1;
  const factor = isNanos ? MILLION : 1e9 / unitNanos;
  const large = isNanos ? 1000 * seconds : seconds;
  const high = Math.floor(large / WORD);
  const low = (large - high * WORD) * factor + time.nanos / unitNanos;
  const carry = Math.floor(low / WORD);
  const top = high * factor + carry;
  out.setUint32(to, low - carry * WORD, true);
  out.setInt32(to + 4, top, true);
  return top === (top | 0);
}

export const parseDate: Parser = (bytes, start, end, out, to) => {
  const isMidnight = readDateTime(bytes, start, end) && time.seconds === 0 && time.nanos === 0;
  out.setInt32(to, time.days, true);
  return isMidnight;
};

export const parseInt96: Parser = (bytes, start, end, out, to) => {
  if (!readDateTime(bytes, start, end)) return false;
  out.setInt32(to + 8, time.days + JULIAN_DAY_OF_1970, true);
  // A day's nanoseconds are few enough to be exact.
  const nanos = time.seconds * 1e9 + time.nanos;
  out.setUint32(to, nanos >>> 0, true);
  out.setUint32(to + 4, (nanos / WORD) | 0, true);
  return true;
};

export function timestampParser(unit: TimeUnit): Parser {
  const unitNanos = NANOS_PER[unit];
  return (bytes, start, end, out, to) =>
    readDateTime(bytes, start, end) && putCount(out, to, time.days * DAY_SECONDS + time.seconds, unitNanos);
}

export function timeParser(unit: TimeUnit): Parser {
  const unitNanos = NANOS_PER[unit];
  const readTime = (bytes: DataView, start: number, end: number): boolean => {
    if (readClock(bytes, start, end)) return true;
    [time.seconds, time.nanos] = [DAY_SECONDS, 0];
    return bufferOf(bytes).toString("latin1", start, end) === "1.00:00:00";
  };
  return (bytes, start, end, out, to) => {
    if (!readTime(bytes, start, end)) return false;
    if (unit !== "MILLIS") return putCount(out, to, time.seconds, unitNanos);
    out.setInt32(to, 1000 * time.seconds + time.nanos / unitNanos, true);
    return time.nanos % unitNanos === 0;
  };
}
