// Tells from its bytes that a value of a load needs no conversion. Most need none, as the Copy has given them the target's types.
import { fourDigits, isDigit, POINT, scanned, scanNumber, twoDigits, ZERO } from "../../../../rows/ascii.ts";
import type { SqlType } from "../../types.ts";
import { familyOf, isMoney, isUnicode, shapeOf } from "./families.ts";

/** If so, DuckDB's cast of the text gives what `conversion` would. In doubt it is not so. */
export type Fits = (text: DataView, start: number, end: number) => boolean;

/** Places in `2026-01-15 09:30:00.0000000`. */
const [HOURS_AT, FRACTION_AT] = [11, 20];
const FIRST_DATETIME_YEAR = 1753;
/** What the milliseconds of a `datetime` end in. */
const BEATS = [0, 3, 7];
const CANONICAL_TIME_LENGTH = 27;
const MAX_FLOAT_DIGITS = 30;

const never: Fits = () => false;

function numberFits(to: SqlType): Fits {
  const { precision, scale } = shapeOf(to);
  // The range of these ends short of their last digit.
  const wholeDigits = precision - scale - (familyOf(to) === "integer" || isMoney(to) ? 1 : 0);
  const isSigned = to.base !== "tinyint";
  return (text, start, end) =>
    scanNumber(text, start, end, POINT) &&
    scanned.places <= scale &&
    scanned.digitCount - scanned.places <= wholeDigits &&
    (isSigned || !scanned.isNegative);
}

const floatFits: Fits = (text, start, end) =>
  scanNumber(text, start, end, POINT) &&
  scanned.digitCount <= MAX_FLOAT_DIGITS &&
  (scanned.unscaled > 0 || !scanned.isNegative);

/** For a time type that keeps no digit from `place` on. */
function timeFits(place: number): Fits {
  return (text, start, end) => {
    for (let at = start + place; at < end; at++)
      if (text.getUint8(at) !== ZERO && isDigit(text.getUint8(at))) return false;
    return end - start === CANONICAL_TIME_LENGTH;
  };
}

const isWholeMs = timeFits(FRACTION_AT + 3);
const datetimeFits: Fits = (text, start, end) =>
  isWholeMs(text, start, end) &&
  fourDigits(text, start) >= FIRST_DATETIME_YEAR &&
  BEATS.includes(twoDigits(text, start + FRACTION_AT + 1) % 10);

/** Text never has more UTF-16 units than bytes. */
function textFits(to: SqlType): Fits {
  const { length = Infinity } = to;
  const isPadded = /^n?char$/.test(to.base);
  if (isUnicode(to) && !isPadded) return (_, start, end) => end - start <= length;
  return (text, start, end) => {
    for (let at = start; at < end; at++) if (text.getInt8(at) < 0) return false;
    return isPadded ? end - start === length : end - start <= length;
  };
}

export function fitting(from: SqlType, to: SqlType): Fits {
  const family = familyOf(to);
  if (family === "text" && familyOf(from) === "text") return textFits(to);
  if (from.base !== to.base) return never;
  if (family === "integer" || family === "decimal") return numberFits(to);
  if (family === "float") return floatFits;
  if (family === "bit" || family === "guid") return () => true;
  if (to.base === "date") return timeFits(HOURS_AT);
  if (to.base === "datetime") return datetimeFits;
  return to.base === "datetime2" ? timeFits(FRACTION_AT + (to.scale ?? 7)) : never;
}
