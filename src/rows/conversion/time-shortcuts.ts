import { viewOf } from "../words.ts";
import type { Culture } from "../../values/cultures.ts";
import { datePattern, type Specifier } from "../../values/date-pattern.ts";
import type { ColumnType } from "../types.ts";
import {
  COLON,
  copyBytes,
  FOUR_ZEROS,
  fourDigits,
  hasShape,
  isDigit,
  MINUS,
  SPACE,
  twoDigits,
  wordOf,
} from "../ascii.ts";
import { MAX_SHORTCUT_BYTES, UNUSUAL, type Shortcut, type Style } from "./conversion.ts";
import { isRealClock, PLACES, type TimeReader } from "./time-readers.ts";

export const CANONICAL_LENGTH = 27;
const OFFSET_LENGTH = "+00:00".length;
/** The earliest time, eight bytes to a number. Text never makes a NaN, whose bits could change. */
const [BLANK_0 = 0, BLANK_8 = 0, BLANK_16 = 0, BLANK_24 = 0] = [0, 8, 16, 24].map((at) =>
  viewOf(Buffer.from("0001-01-01 00:00:00.0000000 +00:")).getFloat64(at, true),
);
const FIRST_DAY = wordOf("01");
const PLUS = wordOf("+");
const UPPER_Z = wordOf("Z");
const MONTH_DAYS = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** Takes what one of the readers reads, then `Z` or an offset that changes no digit. */
export function timeShortcut(readers: TimeReader[], to: ColumnType, style: Style): Shortcut {
  const hasOffset = to.name === "DateTimeOffset";
  const isDate = !hasOffset && to.isDate === true;
  const length = hasOffset ? CANONICAL_LENGTH + 1 + OFFSET_LENGTH : CANONICAL_LENGTH;
  // A column is mostly written one way, so the reader that last fitted goes first.
  let current = 0;
  return (bytes, start, end, room, at) => {
    let zone = -1;
    for (let tries = 0; zone < 0 && tries < readers.length; tries++) {
      if (tries > 0) current = (current + 1) % readers.length;
      room.setFloat64(at, BLANK_0, true);
      room.setFloat64(at + 8, BLANK_8, true);
      room.setFloat64(at + 16, BLANK_16, true);
      room.setFloat64(at + 24, BLANK_24, true);
      room.setInt32(at + 32, FOUR_ZEROS);
      zone = readers[current]?.(bytes, start, end, room, at) ?? -1;
    }
    if (zone < 0 || !isRealDate(room, at) || !isRealClock(room, at + 11)) return UNUSUAL;
    if (isDate && !dropTime(room, at) && !style.allowsTruncation) return UNUSUAL;
    if (zone === end || (zone === end - 1 && bytes.getUint8(zone) === UPPER_Z)) return at + length;

    const offset = bytes.getUint8(zone) === SPACE ? zone + 1 : zone;
    if (offset + OFFSET_LENGTH !== end || !isOffset(bytes, offset)) return UNUSUAL;
    if (twoDigits(bytes, offset + 1) + twoDigits(bytes, offset + 4) === 0) return at + length;
    // In the first and last centuries, an offset can move the instant out of range.
    const century = twoDigits(room, at);
    if (!hasOffset || century === 0 || century === 99) return UNUSUAL;
    return copyBytes(bytes, offset, end, room, at + CANONICAL_LENGTH + 1);
  };
}

/** For formats whose every byte is fixed, or is one byte of the canonical text. */
export function formatShortcut(format: string, culture: Culture): Shortcut | undefined {
  const { tokens, isUtc } = datePattern(format, culture);
  // A fixed byte is stored negated, to tell it from a place.
  const list = tokens.flatMap((token) =>
    typeof token === "string" ? [...Buffer.from(token)].map((byte) => ~byte) : placesOf(token),
  );
  if (isUtc || list.length > MAX_SHORTCUT_BYTES || !list.every((place) => place !== undefined))
    return undefined;
  const places = Int16Array.from(list);
  return (bytes, start, _end, room, at) => {
    for (let index = 0; index < places.length; index++) {
      const place = places[index] ?? 0;
      room.setUint8(at + index, place < 0 ? ~place : bytes.getUint8(start + place));
    }
    return at + places.length;
  };
}

function placesOf({ letter, count }: Specifier): number[] | undefined {
  const first = letter === "y" && count === 2 ? 2 : PLACES[letter];
  const isFixedWidth = letter === "f" || count === 2 || (letter === "y" && count === 4);
  return first !== undefined && isFixedWidth
    ? Array.from({ length: count }, (_, index) => first + index)
    : undefined;
}

function isRealDate(text: DataView, at: number): boolean {
  const year = fourDigits(text, at);
  const month = twoDigits(text, at + 5);
  const day = twoDigits(text, at + 8);
  if (year === 0 || day === 0 || month > 12) return false;
  if (day <= (MONTH_DAYS[month] ?? 0)) return true;
  return month === 2 && day === 29 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
}

/** Sets the time to midnight, and tells whether it was so already. */
function dropTime(room: DataView, at: number): boolean {
  const day = room.getUint16(at + 8);
  room.setUint16(at + 8, FIRST_DAY);
  const wasMidnight =
    room.getFloat64(at + 8, true) === BLANK_8 &&
    room.getFloat64(at + 16, true) === BLANK_16 &&
    room.getFloat64(at + 24, true) === BLANK_24;
  room.setFloat64(at + 8, BLANK_8, true);
  room.setFloat64(at + 16, BLANK_16, true);
  room.setFloat64(at + 24, BLANK_24, true);
  room.setUint16(at + 8, day);
  return wasMidnight;
}

function isOffset(bytes: DataView, at: number): boolean {
  const sign = bytes.getUint8(at);
  const hasDigits = hasShape(bytes.getInt32(at + 1), 0xff00, COLON << 8) && isDigit(bytes.getUint8(at + 5));
  return (
    (sign === PLUS || sign === MINUS) &&
    hasDigits &&
    twoDigits(bytes, at + 1) < 14 &&
    twoDigits(bytes, at + 4) < 60
  );
}
