import { EN_US, findCulture, type Culture } from "../../values/cultures.ts";
import { formatDate } from "../../values/date-format.ts";
import { parseDate, parseDateExactly } from "../../values/date-parse.ts";
import { required } from "../../values/errors.ts";
import {
  DAY_MS,
  fieldsOf,
  isInRange,
  parseTimestamp,
  toUtc,
  type Timestamp,
} from "../../values/timestamp.ts";
import type { ColumnType } from "../types.ts";
import { ZERO } from "../ascii.ts";
import {
  BadValue,
  CHECK_TYPE,
  KEPT,
  overflow,
  permitLoss,
  UNUSUAL,
  type Conversion,
  type Style,
} from "./conversion.ts";
import { refuseSlips, withDayHours } from "./format-slips.ts";
import { CANONICAL_LENGTH, formatShortcut, timeShortcut } from "./time-shortcuts.ts";
import { readIso, readersFor } from "./time-readers.ts";
import { describeType } from "./type-names.ts";

const CANONICAL = "yyyy-MM-dd HH:mm:ss.fffffff";
const FINER_THAN_TICKS = /:\d\d?[.,]\d{7}0*[1-9]/;
/** Trying other settings is slow, and a log of skipped rows gains nothing from more. */
const MAX_ADVISED_FAULTS = 100;
const WELL_KNOWN_CULTURES = ["en-US", "en-GB", "de-DE", "fr-FR", "es-ES", "it-IT", "nl-NL", "pt-BR"];
const WELL_KNOWN_FORMATS = [
  ...["yyyyMMdd", "yyyyMMddHHmmss", "yyyyMMddTHHmmss", "yyyyMMddTHHmmssK", "yyyyMMdd HH:mm:ss"],
  ...["ddMMyyyy", "MMddyyyy", "ddMMMyyyy", "yyyy-MM-dd-HH.mm.ss.FFFFFFF", "yyyy-MM-dd HH:mm:ss:fff"],
];
/** What no format reads. */
const HABITS: [sign: RegExp, advice: string][] = [
  [/^\d{5}(?:\.\d+)?$/, "If it is a spreadsheet's day number, format the cells as dates there."],
  [/^1\d{9}(?:\d{3})?$/, "If it counts seconds or milliseconds since 1970, give the column the type Int64."],
  [/^\d\d?:\d\d(?::[\d.]+)?$/, "It has no date. For a time of day, give the column the type TimeSpan."],
  [/^\d{4}-(?:00-00|02-(?:29|3\d)|(?:0[469]|11)-31)(?: 00:00:00)?$/, `There is no such day. ${CHECK_TYPE}`],
];

export function timeFromText(to: ColumnType, style: Style): Conversion {
  const { format, culture } = style;
  if (format !== undefined) refuseSlips(format);
  const dayFormat = format && withDayHours(format);
  let faults = 0;
  return {
    convert(text) {
      if (dayFormat) refuseAfternoon(text, dayFormat, culture);
      const time = format === undefined ? readFreely(text, culture) : parseDateExactly(text, format, culture);
      if (time) return fitTime(time, text, to, style);
      const how = format === undefined ? `the culture ${culture.name}` : `the format "${format}"`;
      const advice = ++faults <= MAX_ADVISED_FAULTS ? adviceFor(text, to, style) : CHECK_TYPE;
      throw new BadValue(`cannot be read as ${describeType(to)} in ${how}`, advice);
    },
    shortcut: timeShortcut(readersFor(style), to, style),
  };
}

/** A culture's own forms may have words or marks that others lack, as in `2026年1月15日` and `15.1.2026 9.30`. */
function readFreely(text: string, culture: Culture): Timestamp | undefined {
  let time = parseDate(text, culture);
  if (time || culture === EN_US) return time;
  for (const format of ["g", "G", "D", culture.patterns.D.replace("dddd", "")])
    time ??= parseDateExactly(text, format, culture);
  return time;
}

/** .NET would read 12:30 as half past midnight. */
function refuseAfternoon(text: string, dayFormat: string, culture: Culture): void {
  const time = parseDateExactly(text, dayFormat, culture);
  if (!time || fieldsOf(time).hour < 12) return;
  throw new BadValue(
    "has an hour that hh cannot place without AM or PM",
    `For a 24-hour clock, change the format to "${dayFormat}".`,
  );
}

/** Undefined where every value stays as it is. */
export function timeFromTime(from: ColumnType, to: ColumnType, style: Style): Conversion | undefined {
  if (from.name !== to.name || (to.isDate && !from.isDate)) {
    return {
      convert: (text) => fitTime(timeIn(text), text, to, style),
      shortcut: timeShortcut([readIso], to, style),
    };
  }
  if (!from.isFinerThanMicros || from.name !== "DateTime") return undefined;
  // SQL holds seven places. A file holds what the first of the merged files needed.
  if (to.sqlType !== undefined) return from.sqlType === undefined ? keepPlaces(7, style) : undefined;
  return to.isFinerThanMicros ? undefined : keepPlaces(6, style);
}

export function timeToText(from: ColumnType, { format, culture }: Style): Conversion | undefined {
  if (format === undefined) return undefined;
  refuseSlips(format);
  return {
    convert(text) {
      const time = timeIn(text);
      return formatDate(from.isUtc ? toUtc(time) : time, format, culture);
    },
    shortcut: formatShortcut(format, culture),
  };
}

function timeIn(canonical: string): Timestamp {
  return required(parseTimestamp(canonical), "the time in a canonical text");
}

function fitTime(time: Timestamp, text: string, to: ColumnType, style: Style): string {
  if (FINER_THAN_TICKS.test(text)) permitLoss(style, "its digits past 100 ns");
  if (!isInRange(toUtc(time))) throw overflow(describeType(to));
  if (to.name === "DateTimeOffset") return formatDate(time, `${CANONICAL} zzz`);
  if (time.offsetMs) permitLoss(style, `its offset as ${describeType(to)}`);
  if (!to.isDate) return formatDate(toUtc(time), CANONICAL);
  if (time.localMs % DAY_MS !== 0 || time.extraTicks !== 0) permitLoss(style, "its time of day as a date");
  return formatDate(time, "yyyy-MM-dd 00:00:00.0000000");
}

function keepPlaces(places: 6 | 7, style: Style): Conversion {
  const length = CANONICAL_LENGTH - 7 + places;
  return {
    convert(text) {
      if (/[1-9]/.test(text.slice(length))) permitLoss(style, `its digits past ${places} places`);
      return text.slice(0, length).padEnd(CANONICAL_LENGTH, "0");
    },
    shortcut: (bytes, start, end) =>
      end - start === CANONICAL_LENGTH && (places === 7 || bytes.getUint8(end - 1) === ZERO) ? KEPT : UNUSUAL,
  };
}

function adviceFor(text: string, to: ColumnType, { format, culture }: Style): string {
  const setting = `the mapping's format, or ${to.name === "DateTime" ? "dateTimeFormat" : "dateTimeOffsetFormat"},`;
  if (format !== undefined && parseDate(text, culture)) return `Change or remove ${setting} to read it.`;
  const known = WELL_KNOWN_FORMATS.find((one) => parseDateExactly(text, one));
  if (known) return `If it is written as ${known}, set ${setting} to "${known}".`;
  const habit = HABITS.find(([sign]) => sign.test(text));
  if (habit) return habit[1];
  const readers = WELL_KNOWN_CULTURES.map(findCulture).filter((one) => parseDate(text, one));
  const other = readers.find(({ dateSeparator }) => text.includes(dateSeparator)) ?? readers[0];
  if (!other) return `Set ${setting} to the way it is written. ${CHECK_TYPE}`;
  const also = format === undefined ? "" : " and remove the format";
  return `If it is written as in ${other.name}, set culture to "${other.name}"${also}.`;
}
