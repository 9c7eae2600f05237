// Readers move a time's digits to their places in the canonical text. Whether it is a real time is judged afterwards.
import type { Culture } from "../../values/cultures.ts";
import { datePattern, type Specifier } from "../../values/date-pattern.ts";
import { COLON, copyBytes, hasShape, POINT, skipDigits, SPACE, twoDigits, wordOf, ZERO } from "../ascii.ts";
import type { Style } from "./conversion.ts";

/** `room` holds the earliest time from `at`. Gives where in `bytes` it stopped, or -1 for text of another shape. */
export type TimeReader = (bytes: DataView, start: number, end: number, room: DataView, at: number) => number;

/** Where each specifier's digits start in the canonical text. */
export const PLACES: Partial<Record<string, number>> = { y: 0, M: 5, d: 8, H: 11, m: 14, s: 17, f: 20 };
const HOUR = 11;
const AM = wordOf("AM");
const PM = wordOf("PM");
const UPPER_T = wordOf("T");
const NUMERIC_DATE = /^(?:dd?\\?[./-]MM?|MM?\\?[./-]dd?)\\?[./-]yyyy$/;

/** Takes a date, or a date and a time with seconds. It leaves any zone. */
export const readIso: TimeReader = (bytes, start, end, room, at) => {
  if (end - start < 10) return -1;
  const year = bytes.getInt32(start);
  const month = bytes.getInt32(start + 4);
  const day = bytes.getUint16(start + 8);
  const isDate =
    hasShape(year, 0, 0) && hasShape(month, 0xff0000ff, 0x2d00002d) && hasShape(day, 0xffff0000, 0);
  if (!isDate) return -1;
  room.setInt32(at, year);
  room.setInt32(at + 4, month);
  room.setUint16(at + 8, day);
  const gap = end - start < 19 ? 0 : bytes.getUint8(start + 10);
  if (gap !== SPACE && gap !== UPPER_T) return start + 10;

  if (!hasClock(bytes, start + HOUR)) return -1;
  room.setInt32(at + HOUR, bytes.getInt32(start + HOUR));
  room.setInt32(at + HOUR + 4, bytes.getInt32(start + HOUR + 4));
  if (end - start < 21 || bytes.getUint8(start + 19) !== POINT) return start + 19;
  const fractionEnd = skipDigits(bytes, start + 20, Math.min(end, start + 27));
  copyBytes(bytes, start + 20, fractionEnd, room, at + 20);
  return fractionEnd > start + 20 ? fractionEnd : -1;
};

/** Whether eight bytes look like `09:30:00`. */
export function hasClock(bytes: DataView, at: number): boolean {
  return (
    hasShape(bytes.getInt32(at), 0xff00, COLON << 8) &&
    hasShape(bytes.getInt32(at + 4), 0xff0000, COLON << 16)
  );
}

export function isRealClock(bytes: DataView, at: number): boolean {
  return twoDigits(bytes, at) < 24 && twoDigits(bytes, at + 3) < 60 && twoDigits(bytes, at + 6) < 60;
}

/** With no format: ISO 8601, and the culture's own short forms. */
export function readersFor({ format, culture }: Style): TimeReader[] {
  if (format !== undefined) return compile(format, culture) ?? [];
  const date = culture.patterns.d;
  const times = NUMERIC_DATE.test(date) ? ["", " H\\:mm\\:ss", " h\\:mm\\:ss tt", " H\\:mm"] : [];
  return [readIso, ...times.flatMap((time) => compile(date + time, culture) ?? [])];
}

/** A fixed byte, digits that end at `placeEnd` in the canonical text, or AM or PM. */
interface Piece {
  kind: "byte" | "digits" | "period";
  byte: number;
  least: number;
  most: number;
  placeEnd: number;
}

/** All pieces have every field, since a loop over objects of one shape is quicker. */
const PERIOD: Piece = { kind: "period", byte: 0, least: 0, most: 0, placeEnd: 0 };

/** For formats made of numbers, fixed text and AM or PM. */
function compile(format: string, culture: Culture): [TimeReader] | undefined {
  const { tokens } = datePattern(format, culture);
  const letters = tokens.flatMap((token) => (typeof token === "string" ? [] : token.letter));
  const isTwelveHour = letters.includes("h");
  const places = letters.map((letter) => (letter === "h" ? "H" : letter));
  const text = tokens.map((token) => (typeof token === "string" ? token : "0")).join("");
  if (new Set(places).size < places.length || text !== text.trim()) return undefined;
  if (isTwelveHour !== letters.includes("t") || (isTwelveHour && culture.dayPeriods.join() !== "AM,PM"))
    return undefined;
  const pieces = tokens.flatMap((token) =>
    typeof token === "string"
      ? [...Buffer.from(token)].map((byte): Piece => ({ ...PERIOD, kind: "byte", byte }))
      : pieceOf(token),
  );
  return pieces.every((piece) => piece !== undefined) ? [readerOf(pieces)] : undefined;
}

function pieceOf({ letter, count }: Specifier): Piece | undefined {
  if (letter === "t") return count === 2 ? PERIOD : undefined;
  const place = PLACES[letter === "h" ? "H" : letter];
  if (place === undefined || (letter === "y" ? count !== 4 : letter !== "f" && count > 2)) return undefined;
  const most = letter === "y" || letter === "f" ? count : 2;
  return { ...PERIOD, kind: "digits", least: count, most, placeEnd: place + most };
}

function readerOf(pieces: Piece[]): TimeReader {
  return (bytes, start, end, room, at) => {
    let from = start;
    let period: number | undefined;
    for (const piece of pieces) {
      if (piece.kind === "byte") {
        if (from >= end || bytes.getUint8(from++) !== piece.byte) return -1;
      } else if (piece.kind === "period") {
        period = from + 2 > end ? 0 : bytes.getUint16(from);
        if (period !== AM && period !== PM) return -1;
        from += 2;
      } else {
        const last = skipDigits(bytes, from, Math.min(end, from + piece.most));
        const count = last - from;
        if (count < piece.least) return -1;
        copyBytes(bytes, from, last, room, at + piece.placeEnd - count);
        from = last;
      }
    }
    return from === end && (period === undefined || toDayHour(room, at + HOUR, period === PM)) ? end : -1;
  };
}

function toDayHour(room: DataView, at: number, isAfternoon: boolean): boolean {
  const written = twoDigits(room, at);
  const hour = (written % 12) + (isAfternoon ? 12 : 0);
  room.setUint8(at, ZERO + Math.floor(hour / 10));
  room.setUint8(at + 1, ZERO + (hour % 10));
  return written <= 12;
}
