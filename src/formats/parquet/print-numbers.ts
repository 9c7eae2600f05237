// Stored numbers as canonical text, straight into bytes.
import { parseFloat16 } from "hyparquet/src/convert.js";
import { MINUS, POINT, ZERO } from "../../rows/ascii.ts";
import { floatText } from "../../rows/conversion/floats.ts";

/**
 * Writes the value that has `length` bytes at `at`. Gives the text's end, or -1 if the value has no text.
 * It may write a few bytes past that end.
 */
export type Printer = (view: DataView, at: number, length: number, out: DataView, to: number) => number;

export const WORD = 2 ** 32;
/** The largest power of ten whose product with a 32-bit word is exact. */
export const MILLION = 1e6;
/** All are exact. */
export const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
export const MAX_DECIMAL_DIGITS = 153;
/** Enough for those digits. */
export const MAX_DECIMAL_BYTES = 64;
/** Below this, no two decimal numbers are the same double. */
const DISTINCT_LIMIT = 1e15;

const words = new Uint32Array(MAX_DECIMAL_BYTES / 4);
const millions = new Int32Array(MAX_DECIMAL_BYTES / 2);

/** The four digits of each number below 10,000, as a little-endian word. */
export const QUADS = new Int32Array(10_000).map((_, value) => {
  const digit = (power: number): number => ZERO + (Math.floor(value / power) % 10);
  return digit(1000) | (digit(100) << 8) | (digit(10) << 16) | (digit(1) << 24);
});

/** Exactly `count` digits, from 1 to 9. */
export function putDigits(out: DataView, to: number, value: number, count: number): number {
  const end = to + count;
  if (count <= 4) {
    out.setInt32(to, (QUADS[value] ?? 0) >> (32 - 8 * count), true);
    return end;
  }
  const upper = (value / 10_000) | 0;
  if (count === 9) {
    out.setUint8(to, ZERO + ((upper / 10_000) | 0));
    out.setInt32(to + 1, QUADS[upper % 10_000] ?? 0, true);
  } else {
    out.setInt32(to, (QUADS[upper] ?? 0) >> (64 - 8 * count), true);
  }
  out.setInt32(end - 4, QUADS[value - 10_000 * upper] ?? 0, true);
  return end;
}

/** At least `minDigits` digits of a safe integer that is not negative. */
export function putWhole(out: DataView, to: number, value: number, minDigits: number): number {
  if (value >= 1e9 || minDigits > 9) {
    const high = Math.floor(value / 1e9);
    return putDigits(out, putWhole(out, to, high, minDigits - 9), (value - high * 1e9) | 0, 9);
  }
  // The count of bits gives that of digits, or one less.
  const estimate = (1233 * (32 - Math.clz32(value))) >> 12;
  const count = estimate + Number(value >= (POWERS_OF_TEN[estimate] ?? 0));
  return putDigits(out, to, value | 0, Math.max(count, minDigits, 1));
}

function putScaled(out: DataView, to: number, unscaled: number, scale: number): number {
  if (unscaled < 0) out.setUint8(to++, MINUS);
  const size = Math.abs(unscaled);
  if (scale === 0) return putWhole(out, to, size, 1);
  const power = POWERS_OF_TEN[Math.min(scale, 22)] ?? 1;
  const whole = Math.floor(size / power);
  const point = putWhole(out, to, whole, 1);
  out.setUint8(point, POINT);
  return putWhole(out, point + 1, size - whole * power, scale);
}

/** Two's complement, in place. The lowest word comes first. */
export function negate(value: Uint32Array, count: number): void {
  for (let index = 0, carry = 1; index < count; index++) {
    value[index] = ~(value[index] ?? 0) + carry;
    if (value[index] !== 0) carry = 0;
  }
}

/** Prints `words`, by long division. */
function putWords(out: DataView, to: number, count: number, isNegative: boolean, scale: number): number {
  if (isNegative) {
    negate(words, count);
    out.setUint8(to++, MINUS);
  }
  let groups = 0;
  for (let top = count - 1; top >= 0;) {
    let rest = 0;
    for (let index = top; index >= 0; index--) {
      const part = rest * WORD + (words[index] ?? 0);
      const quotient = Math.floor(part / MILLION);
      words[index] = quotient;
      rest = part - quotient * MILLION;
    }
    millions[groups++] = rest;
    while (top >= 0 && words[top] === 0) top--;
  }
  let end = putWhole(out, to, millions[--groups] ?? 0, scale + 1 - 6 * groups);
  while (groups > 0) end = putDigits(out, end, millions[--groups] ?? 0, 6);
  if (scale === 0) return end;
  for (let at = end; at > end - scale; at--) out.setUint8(at, out.getUint8(at - 1));
  out.setUint8(end - scale, POINT);
  return end + 1;
}

/** For INT32 and INT64, as integers or as decimals. */
export function integerPrinter(isSigned: boolean, scale: number): Printer {
  return (view, at, length, out, to) => {
    const top = isSigned ? view.getInt32(at + length - 4, true) : view.getUint32(at + length - 4, true);
    if (length === 4) return putScaled(out, to, top, scale);
    const low = view.getUint32(at, true);
    if (Math.abs(top) < 2 ** 20) return putScaled(out, to, top * WORD + low, scale);
    words[0] = low;
    words[1] = top;
    return putWords(out, to, 2, top < 0, scale);
  };
}

/** For decimals in byte arrays, which have their highest byte first. */
export function wideDecimalPrinter(scale: number): Printer {
  return (view, at, length, out, to) => {
    if (length === 0 || length > MAX_DECIMAL_BYTES) return -1;
    const count = (length + 3) >> 2;
    for (let index = 0; index < count - 1; index++)
      words[index] = view.getUint32(at + length - 4 * index - 4);
    let top = view.getInt8(at);
    for (let byte = 1; byte < length - 4 * (count - 1); byte++) top = (top << 8) | view.getUint8(at + byte);
    words[count - 1] = top;
    return putWords(out, to, count, top < 0, scale);
  };
}

function putFloatText(out: DataView, to: number, value: number, isSingle: boolean): number {
  const text = Object.is(value, -0) ? "-0" : floatText(value, isSingle);
  for (let index = 0; index < text.length; index++) out.setUint8(to + index, text.charCodeAt(index));
  return to + text.length;
}

export const printDouble: Printer = (view, at, _length, out, to) => {
  const value = view.getFloat64(at, true);
  const size = Math.abs(value);
  // Most doubles in tables began as short decimals, and arithmetic finds those much sooner.
  const power = size < 1e7 ? 1e8 : 1e2;
  const unscaled = Math.floor(value * power + 0.5);
  if (!(size >= 1e-4 && size * power < DISTINCT_LIMIT && unscaled / power === value)) {
    return putFloatText(out, to, value, false);
  }
  let end = putScaled(out, to, unscaled, size < 1e7 ? 8 : 2);
  while (out.getUint8(end - 1) === ZERO) end--;
  return out.getUint8(end - 1) === POINT ? end - 1 : end;
};

function putSingle(out: DataView, to: number, value: number): number {
  const size = Math.abs(value);
  for (let scale = 0; scale <= 12 && size >= 1e-4 && size < 2 ** 24; scale++) {
    const power = POWERS_OF_TEN[scale] ?? 1;
    const unscaled = Math.round(size * power);
    if (Math.fround(unscaled / power) === size) return putScaled(out, to, Math.sign(value) * unscaled, scale);
  }
  return putFloatText(out, to, value, true);
}

export const printSingle: Printer = (view, at, _length, out, to) =>
  putSingle(out, to, view.getFloat32(at, true));

export const printHalf: Printer = (view, at, length, out, to) =>
  putSingle(out, to, parseFloat16(new Uint8Array(view.buffer, view.byteOffset + at, length)) ?? NaN);
