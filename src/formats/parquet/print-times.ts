// Stored dates and times as canonical text, straight into bytes.
import type { TimeUnit } from "hyparquet";
import { COLON, MINUS, POINT, SPACE } from "../../rows/ascii.ts";
import { dateOf, DAY_SECONDS, daysOf, JULIAN_DAY_OF_1970, NANOS_PER } from "./clock.ts";
import { MILLION, putDigits, putWhole, QUADS, WORD, type Printer } from "./print-numbers.ts";

const FIRST_DAY = daysOf(1, 1, 1);
const LAST_DAY = daysOf(9999, 12, 31);

/** The result of `splitCount`, kept here so that no object is made for each value. */
const split = { seconds: 0, nanos: 0 };

/** Splits a 64-bit count of units, exactly. `nanos` is never negative. */
function splitCount(view: DataView, at: number, unitNanos: number): void {
  const top = view.getInt32(at + 4, true);
  if (top >= 0 && top < 2 ** 20) {
    const count = top * WORD + view.getUint32(at, true);
    const perSecond = 1e9 / unitNanos;
    split.seconds = Math.floor(count / perSecond);
    split.nanos = (count - split.seconds * perSecond) * unitNanos;
    return;
  }
  const topMillions = Math.floor(top / MILLION);
  const low = (top - topMillions * MILLION) * WORD + view.getUint32(at, true);
  const lowMillions = Math.floor(low / MILLION);
  // A million units are `unitNanos` milliseconds.
  const millis = (topMillions * WORD + lowMillions) * unitNanos;
  const restNanos = (low - lowMillions * MILLION) * unitNanos;
  const wholeSeconds = Math.floor(millis / 1000);
  const restSeconds = Math.floor(restNanos / 1e9);
  split.seconds = wholeSeconds + restSeconds;
  split.nanos = (millis - 1000 * wholeSeconds) * MILLION + restNanos - 1e9 * restSeconds;
}

/** `01:02:03`, for the pairs 1, 2 and 3. */
function putPairs(
  out: DataView,
  to: number,
  first: number,
  second: number,
  third: number,
  mark: number,
): number {
  const middle = QUADS[second] ?? 0;
  out.setInt32(to, ((QUADS[first] ?? 0) >> 16) | (mark << 16) | ((middle >> 16) << 24), true);
  out.setInt32(to + 4, (middle >> 24) | (mark << 8) | ((QUADS[third] ?? 0) & ~0xffff), true);
  return to + 8;
}

function putClock(out: DataView, to: number, seconds: number): number {
  const minutes = (seconds / 60) | 0;
  const hours = (minutes / 60) | 0;
  return putPairs(out, to, hours, minutes - 60 * hours, seconds - 60 * minutes, COLON);
}

function putFraction(out: DataView, to: number, nanos: number): number {
  out.setUint8(to, POINT);
  const ticks = (nanos / 100) | 0;
  return 100 * ticks === nanos ? putDigits(out, to + 1, ticks, 7) : putDigits(out, to + 1, nanos, 9);
}

function putDateTime(out: DataView, to: number, seconds: number, nanos: number): number {
  const days = Math.floor(seconds / DAY_SECONDS);
  if (days < FIRST_DAY || days > LAST_DAY) return -1;
  const date = dateOf(days | 0);
  const year = (date / 10_000) | 0;
  out.setInt32(to, QUADS[year] ?? 0, true);
  out.setUint8(putPairs(out, to + 2, year, ((date / 100) | 0) % 100, date % 100, MINUS), SPACE);
  return putFraction(out, putClock(out, to + 11, (seconds - days * DAY_SECONDS) | 0), nanos | 0);
}

function putTimeSpan(out: DataView, to: number, seconds: number, nanos: number): number {
  // Some writers end a day at 24:00:00, but none has negative times.
  if (seconds < 0) return -1;
  const days = Math.floor(seconds / DAY_SECONDS);
  if (days > 0) {
    to = putWhole(out, to, days, 1);
    out.setUint8(to++, POINT);
  }
  const end = putClock(out, to, (seconds - days * DAY_SECONDS) | 0);
  return nanos === 0 ? end : putFraction(out, end, nanos | 0);
}

export const printDate: Printer = (view, at, _length, out, to) =>
  putDateTime(out, to, view.getInt32(at, true) * DAY_SECONDS, 0);

export function timestampPrinter(unit: TimeUnit): Printer {
  const unitNanos = NANOS_PER[unit];
  return (view, at, _length, out, to) => {
    splitCount(view, at, unitNanos);
    return putDateTime(out, to, split.seconds, split.nanos);
  };
}

/** Nanoseconds into the day, then the Julian day. */
export const printInt96: Printer = (view, at, _length, out, to) => {
  splitCount(view, at, 1);
  const days = view.getInt32(at + 8, true) - JULIAN_DAY_OF_1970;
  return putDateTime(out, to, days * DAY_SECONDS + split.seconds, split.nanos);
};

export function timePrinter(unit: TimeUnit): Printer {
  const unitNanos = NANOS_PER[unit];
  return (view, at, length, out, to) => {
    if (length === 4) return putMillis(out, to, view.getInt32(at, true));
    splitCount(view, at, unitNanos);
    return putTimeSpan(out, to, split.seconds, split.nanos);
  };
}

/** Months, which have no fixed length, then days and milliseconds. */
export const printInterval: Printer = (view, at, _length, out, to) => {
  const millis = view.getUint32(at + 4, true) * DAY_SECONDS * 1000 + view.getUint32(at + 8, true);
  return view.getUint32(at, true) === 0 && Number.isSafeInteger(millis) ? putMillis(out, to, millis) : -1;
};

function putMillis(out: DataView, to: number, millis: number): number {
  return putTimeSpan(out, to, Math.floor(millis / 1000), (millis % 1000) * MILLION);
}
