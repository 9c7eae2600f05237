import { formatDate } from "../../values/date-format.ts";
import { parseDate, parseDateExactly } from "../../values/date-parse.ts";
import type { Culture } from "../../values/cultures.ts";
import { didYouMean } from "../../values/nearest-name.ts";
import { quote } from "../../values/text.ts";
import { findTimeZone, UTC, type TimeZone } from "../../values/time-zones.ts";
import { formatTimespan } from "../../values/timespan.ts";
import {
  addMonthsMs,
  DAY_MS,
  fieldsOf,
  HOUR_MS,
  isInRange,
  MINUTE_MS,
  ticksOf,
  timestampAt,
  toUtc,
  type Timestamp,
} from "../../values/timestamp.ts";
import { integer, property } from "../../values/value.ts";
import { fault } from "../errors.ts";
import type { Scope } from "../scope.ts";
import type { Arguments } from "./arguments.ts";
import { defineFunction, type ExpressionFunction } from "./function.ts";

const UNITS = {
  Second: (ms, count) => ms + count * 1000,
  Minute: (ms, count) => ms + count * MINUTE_MS,
  Hour: (ms, count) => ms + count * HOUR_MS,
  Day: (ms, count) => ms + count * DAY_MS,
  Week: (ms, count) => ms + count * 7 * DAY_MS,
  Month: addMonthsMs,
  Year: (ms, count) => addMonthsMs(ms, count * 12),
} satisfies Record<string, (ms: number, count: number) => number>;

function nowOf(scope: Scope): Timestamp {
  return scope.now ?? timestampAt(scope.nowMs);
}

/** A time with an offset is moved to UTC, as .NET does on a machine whose clock is UTC. */
function normalise(time: Timestamp): Timestamp {
  return time.offsetMs ? toUtc(time) : time;
}

function timeAt(args: Arguments, index: number, culture?: Culture): Timestamp {
  const text = args.string(index);
  const time = parseDate(text, culture);
  if (!time) throw args.mismatch(index, "a timestamp, such as 2026-01-15T09:30:00Z", quote(text));
  return normalise(time);
}

/** Writes a result in the optional format at `index`. */
function written(time: Timestamp, args: Arguments, index: number, culture?: Culture): string {
  if (!isInRange(time)) throw fault("The resulting time is outside the years 1 to 9999.");
  return formatDate(time, args.has(index) ? args.string(index) : "o", culture);
}

/** Moves a time by the count at `index`, in the unit that follows it. */
function moved(time: Timestamp, args: Arguments, index: number, direction: 1 | -1): Timestamp {
  const [count, unit] = [args.count(index), args.string(index + 1)];
  const move = property(UNITS, unit);
  if (move) return { ...time, localMs: move(time.localMs, direction * count) };
  const names = Object.keys(UNITS);
  throw fault(
    `The unit must be one of ${names.join(", ")}, but it is ${quote(unit)}.${didYouMean(unit, names)}`,
  );
}

function truncated(time: Timestamp, unitMs: number): Timestamp {
  return { ...time, localMs: Math.floor(time.localMs / unitMs) * unitMs, extraTicks: 0 };
}

function inZone(time: Timestamp, from: TimeZone, to: TimeZone): Timestamp {
  const utc = toUtc(time, from);
  return to === UTC
    ? utc
    : { ...utc, localMs: utc.localMs + to.offsetMsAt(utc.localMs), offsetMs: undefined };
}

function defineAddition(unit: keyof typeof UNITS, exampleResult: string): ExpressionFunction {
  return defineFunction({
    name: `add${unit}s`,
    parameters: ["timestamp", "count", "format?"],
    summary: `Adds ${unit.toLowerCase()}s to a time.`,
    examples: [[`add${unit}s('2026-12-31T23:59:00Z', 1, 's')`, exampleResult]],
    run(args) {
      const time = timeAt(args, 0);
      return written({ ...time, localMs: UNITS[unit](time.localMs, args.count(1)) }, args, 2);
    },
  });
}

export const DATE_FUNCTIONS = [
  defineFunction({
    name: "utcNow",
    parameters: ["format?"],
    summary: "The present time.",
    examples: [["utcNow()", "2026-01-15T09:30:00.1234567Z"]],
    run: (args, scope) => written(nowOf(scope), args, 0),
  }),
  defineFunction({
    name: "getFutureTime",
    parameters: ["count", "unit", "format?"],
    summary: "The present time plus some units.",
    examples: [["getFutureTime(2, 'Week', 'd')", "1/29/2026"]],
    run: (args, scope) => written(moved(nowOf(scope), args, 0, 1), args, 2),
  }),
  defineFunction({
    name: "getPastTime",
    parameters: ["count", "unit", "format?"],
    summary: "The present time less some units.",
    examples: [["getPastTime(1, 'month', 'yyyyMM')", "202512"]],
    run: (args, scope) => written(moved(nowOf(scope), args, 0, -1), args, 2),
  }),
  defineAddition("Second", "2026-12-31T23:59:01"),
  defineAddition("Minute", "2027-01-01T00:00:00"),
  defineAddition("Hour", "2027-01-01T00:59:00"),
  defineAddition("Day", "2027-01-01T23:59:00"),
  defineFunction({
    name: "addToTime",
    parameters: ["timestamp", "count", "unit", "format?"],
    summary: "Adds units to a time. A day that the month lacks becomes its last.",
    examples: [["addToTime('2028-01-31T09:00:05.7654321Z', 1, 'Month')", "2028-02-29T09:00:05.7654321Z"]],
    run: (args) => written(moved(timeAt(args, 0), args, 1, 1), args, 3),
  }),
  defineFunction({
    name: "subtractFromTime",
    parameters: ["timestamp", "count", "unit", "format?"],
    summary: "Takes units from a time.",
    examples: [["subtractFromTime('2028-02-29', 1, 'Year')", "2027-02-28T00:00:00.0000000"]],
    run: (args) => written(moved(timeAt(args, 0), args, 1, -1), args, 3),
  }),
  defineFunction({
    name: "startOfHour",
    parameters: ["timestamp", "format?"],
    summary: "The start of a time's hour.",
    examples: [["startOfHour(utcNow())", "2026-01-15T09:00:00.0000000Z"]],
    run: (args) => written(truncated(timeAt(args, 0), HOUR_MS), args, 1),
  }),
  defineFunction({
    name: "startOfDay",
    parameters: ["timestamp", "format?"],
    summary: "The start of a time's day.",
    examples: [["startOfDay('1969-07-20 20:17')", "1969-07-20T00:00:00.0000000"]],
    run: (args) => written(truncated(timeAt(args, 0), DAY_MS), args, 1),
  }),
  defineFunction({
    name: "startOfMonth",
    parameters: ["timestamp", "format?"],
    summary: "The start of a time's month.",
    examples: [["startOfMonth(utcNow())", "2026-01-01T00:00:00.0000000Z"]],
    run(args) {
      const day = truncated(timeAt(args, 0), DAY_MS);
      return written({ ...day, localMs: UNITS.Day(day.localMs, 1 - fieldsOf(day).day) }, args, 1);
    },
  }),
  defineFunction({
    name: "dayOfWeek",
    parameters: ["timestamp"],
    summary: "The day of the week, where Sunday is 0.",
    examples: [["dayOfWeek('2026-01-18')", 0]],
    run: (args) => fieldsOf(timeAt(args, 0)).weekday,
  }),
  defineFunction({
    name: "dayOfMonth",
    parameters: ["timestamp"],
    summary: "The day of the month.",
    examples: [["dayOfMonth('2026-01-18')", 18]],
    run: (args) => fieldsOf(timeAt(args, 0)).day,
  }),
  defineFunction({
    name: "dayOfYear",
    parameters: ["timestamp"],
    summary: "The day of the year, from 1.",
    examples: [["dayOfYear('2028-12-31T23:59:59Z')", 366]],
    run(args) {
      const { localMs } = timeAt(args, 0);
      return (localMs - new Date(localMs).setUTCMonth(0, 1)) / DAY_MS + 1;
    },
  }),
  defineFunction({
    name: "formatDateTime",
    parameters: ["timestamp", "format?", "locale?"],
    summary: "Writes a time in a .NET format.",
    examples: [
      ["formatDateTime('2026-01-15T01:30:00+02:00')", "2026-01-14T23:30:00.0000000Z"],
      ["formatDateTime('2026-03-05', 'd. MMMM', 'de-DE')", "5. März"],
    ],
    run: (args) => written(timeAt(args, 0), args, 1, args.culture(2)),
  }),
  defineFunction({
    name: "parseDateTime",
    parameters: ["text", "locale?", "format?"],
    summary: "Reads a time as a locale writes it, or in an exact format.",
    examples: [
      ["parseDateTime('05/03/2026', 'fr-FR')", "2026-03-05T00:00:00.0000000"],
      ["parseDateTime('20260305', 'en-US', 'yyyyMMdd')", "2026-03-05T00:00:00.0000000"],
    ],
    isExtra: true,
    run(args) {
      if (!args.has(2)) return written(timeAt(args, 0, args.culture(1)), args, args.length);
      const [text, format] = [args.string(0), args.string(2)];
      const time = parseDateExactly(text, format, args.culture(1));
      if (!time) throw args.mismatch(0, `a time in the format ${quote(format)}`, quote(text));
      return written(normalise(time), args, args.length);
    },
  }),
  defineFunction({
    name: "convertFromUtc",
    parameters: ["timestamp", "zone", "format?"],
    summary: "What a zone's clocks read at a UTC time.",
    examples: [
      ["convertFromUtc('2026-01-15T00:00:00Z', 'AUS Eastern Standard Time')", "2026-01-15T11:00:00.0000000"],
    ],
    run: (args) => written(inZone(timeAt(args, 0), UTC, findTimeZone(args.string(1))), args, 2),
  }),
  defineFunction({
    name: "convertToUtc",
    parameters: ["timestamp", "zone", "format?"],
    summary: "The UTC time at which a zone's clocks give a reading.",
    examples: [["convertToUtc('2026-07-01T12:00:00', 'GMT Standard Time')", "2026-07-01T11:00:00.0000000Z"]],
    run: (args) => written(inZone(timeAt(args, 0), findTimeZone(args.string(1)), UTC), args, 2),
  }),
  defineFunction({
    name: "convertTimeZone",
    parameters: ["timestamp", "from", "to", "format?"],
    summary: "What one zone's clocks read when another's give a reading.",
    examples: [
      ["convertTimeZone('2026-07-01 12:00', 'Tokyo Standard Time', 'Asia/Kolkata', 't')", "8:30 AM"],
    ],
    run(args) {
      const [from, to] = [findTimeZone(args.string(1)), findTimeZone(args.string(2))];
      return written(inZone(timeAt(args, 0), from, to), args, 3);
    },
  }),
  defineFunction({
    name: "ticks",
    parameters: ["timestamp"],
    summary: "How many 100 ns units have passed since 0001-01-01.",
    examples: [["ticks('1970-01-01T00:00:00.0000001Z')", 621355968000000001n]],
    run: (args) => integer(ticksOf(timeAt(args, 0))),
  }),
  defineFunction({
    name: "dateDifference",
    parameters: ["start", "end"],
    summary: "The span from one time to another.",
    examples: [
      ["dateDifference('2026-01-01', '2026-01-03T04:05:06')", "2.04:05:06"],
      ["dateDifference('2026-01-01T00:00:00.5', '2026-01-01')", "-00:00:00.5000000"],
    ],
    isExtra: true,
    run: (args) => formatTimespan(ticksOf(timeAt(args, 1)) - ticksOf(timeAt(args, 0))),
  }),
];
