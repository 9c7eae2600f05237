import { copyBytes, FOUR_ZEROS, MINUS, POINT, scanned, scanNumber, ZERO } from "../ascii.ts";
import { KEPT, MAX_SHORTCUT_BYTES, UNUSUAL, type Shortcut } from "./conversion.ts";

/** Below 0.0001 a float is written with an exponent. */
const MAX_FLOAT_ZEROS = 3;

/** The plain numbers that a type takes with nothing lost. */
export interface NumberShape {
  /** The largest part before the point. */
  maxWhole: string;
  isSigned: boolean;
  minPlaces: number;
  maxPlaces: number;
  /** For a float, which keeps no zeros at the end: the most digits in all. */
  floatDigits?: number;
}

/** -1, which no byte is, for a separator of several. */
export function separatorByte(separator: string): number {
  return Buffer.byteLength(separator) === 1 ? separator.charCodeAt(0) : -1;
}

/** Takes a minus, digits, and the separator with more digits. */
export function numberShortcut(shape: NumberShape, separator: string): Shortcut {
  const { maxWhole, isSigned, minPlaces, maxPlaces, floatDigits = 0 } = shape;
  const point = separatorByte(separator);
  const sparePlaces = floatDigits > 0 ? 0 : maxPlaces;
  return (bytes, start, end, room, at) => {
    if (!scanNumber(bytes, start, end, point)) return UNUSUAL;
    const { isNegative, wholeEnd } = scanned;
    const first = isNegative ? start + 1 : start;
    if (wholeEnd === first) return UNUSUAL;

    const wholeStart = skipZeros(bytes, first, wholeEnd - 1);
    const wholeDigits = wholeEnd - wholeStart;
    if (wholeDigits >= maxWhole.length && exceeds(bytes, wholeStart, wholeDigits, maxWhole)) return UNUSUAL;
    const fraction = wholeEnd + 1;
    let { places } = scanned;
    while (places > sparePlaces && bytes.getUint8(wholeEnd + places) === ZERO) places--;
    if (places > maxPlaces || (floatDigits > 0 && wholeDigits + places > floatDigits)) return UNUSUAL;
    if (isNegative && !isSigned) return UNUSUAL;
    if (bytes.getUint8(wholeStart) === ZERO) {
      const zeros = skipZeros(bytes, fraction, fraction + places) - fraction;
      if ((isNegative && zeros === places) || (floatDigits > 0 && zeros > MAX_FLOAT_ZEROS)) return UNUSUAL;
    }

    const isWhole = places === 0 && wholeEnd === end;
    const hasRightEnd = isWhole || (places > 0 && fraction + places === end && point === POINT);
    if (wholeStart === first && places >= minPlaces && hasRightEnd) return KEPT;
    let to = at;
    if (isNegative) room.setUint8(to++, MINUS);
    to = copyBytes(bytes, wholeStart, wholeEnd, room, to);
    if (places === 0 && minPlaces === 0) return to;
    room.setUint8(to++, POINT);
    to = copyBytes(bytes, fraction, fraction + places, room, to);
    const last = to + Math.max(minPlaces - places, 0);
    for (; to < last; to += 4) room.setInt32(to, FOUR_ZEROS);
    return last;
  };
}

/** Puts the separator in place of the point. */
export function pointShortcut(separator: string): Shortcut | undefined {
  const point = separatorByte(separator);
  if (point < 0) return undefined;
  return (bytes, start, end, room, at) => {
    if (end - start > MAX_SHORTCUT_BYTES) return UNUSUAL;
    let to = at;
    for (let from = start; from < end; from++)
      room.setUint8(to++, bytes.getUint8(from) === POINT ? point : bytes.getUint8(from));
    return to;
  };
}

function skipZeros(bytes: DataView, start: number, end: number): number {
  let at = start;
  while (at < end && bytes.getUint8(at) === ZERO) at++;
  return at;
}

/** For a number with at least as many digits as the limit. */
function exceeds(bytes: DataView, start: number, length: number, limit: string): boolean {
  if (length > limit.length) return true;
  for (let index = 0; index < length; index++) {
    const difference = bytes.getUint8(start + index) - limit.charCodeAt(index);
    if (difference !== 0) return difference > 0;
  }
  return false;
}
