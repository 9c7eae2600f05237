// Canonical text as stored numbers, straight from bytes.
import { POINT, scanned, scanNumber, ZERO } from "../../rows/ascii.ts";
import type { StoredForm } from "../../rows/stored-form.ts";
import { bufferOf, viewOf } from "../../rows/words.ts";
import { Decimal } from "../../values/decimal.ts";
import { compareNumbers, digitsOf, formatDigits } from "../../values/numbers.ts";
import { MAX_DECIMAL_BYTES, MILLION, negate, POWERS_OF_TEN, WORD } from "./print-numbers.ts";

type NumberForm = Required<StoredForm>;

/** So many digits always make a safe integer, and survive a double. */
const SAFE_DIGITS = 15;

const words = new Uint32Array(MAX_DECIMAL_BYTES / 4);

/** Multiplies `words` by at most a million, and adds to them. False if they overflow. */
function multiplyAdd(count: number, factor: number, addend: number): boolean {
  let carry = addend;
  for (let index = 0; index < count; index++) {
    const product = (words[index] ?? 0) * factor + carry;
    carry = Math.floor(product / WORD);
    words[index] = product - carry * WORD;
  }
  return carry === 0;
}

/** Multiplies `words` by 10^zeros. False if they overflow. */
function shift(count: number, zeros: number): boolean {
  for (let left = zeros; left > 0; left -= 6)
    if (!multiplyAdd(count, POWERS_OF_TEN[Math.min(left, 6)] ?? 1, 0)) return false;
  return true;
}

/** Puts the size of the scanned number times 10^places in `words`, or gives false if that is not whole or too large. */
function scaleDigits(text: DataView, start: number, end: number, places: number, count: number): boolean {
  let zeros = places - scanned.places;
  for (; zeros < 0; zeros++) if (text.getUint8(--end) !== ZERO) return false;
  for (let index = 0; index < count; index++) words[index] = 0;
  let group = 0;
  let factor = 1;
  for (let at = start; at < end; at++) {
    const digit = text.getUint8(at) - ZERO;
    if (digit < 0) continue;
    group = group * 10 + digit;
    if ((factor *= 10) < MILLION) continue;
    if (!multiplyAdd(count, factor, group)) return false;
    group = 0;
    factor = 1;
  }
  return multiplyAdd(count, factor, group) && shift(count, zeros);
}

function wordsOf(value: bigint, count: number): Uint32Array {
  return Uint32Array.from({ length: count }, (_, index) =>
    Number(BigInt.asUintN(32, value >> BigInt(32 * index))),
  );
}

function exceeds(limit: Uint32Array): boolean {
  let index = limit.length - 1;
  while (index > 0 && words[index] === limit[index]) index--;
  return (words[index] ?? 0) > (limit[index] ?? 0);
}

/** Stores `words` with the scanned sign. Above 8 bytes, the highest comes first. */
function putWords(out: DataView, to: number, width: number, count: number): true {
  if (scanned.isNegative) negate(words, count);
  if (width <= 8) {
    out.setUint32(to, words[0] ?? 0, true);
    if (width === 8) out.setUint32(to + 4, words[1] ?? 0, true);
    return true;
  }
  let byte = 0;
  for (; byte + 4 <= width; byte += 4) out.setUint32(to + width - 4 - byte, words[byte >> 2] ?? 0);
  for (; byte < width; byte++)
    out.setUint8(to + width - 1 - byte, (words[byte >> 2] ?? 0) >>> (8 * (byte & 3)));
  return true;
}

/** For integers and decimals, which are stored times 10^places. */
export function exactForm(width: number, places: number, min: bigint, max: bigint): NumberForm {
  const count = Math.max(2, (width + 3) >> 2);
  const [lowest, highest] = [wordsOf(-min, count), wordsOf(max, count)];
  const [least, greatest] = [Number(min), Number(max)];
  const putInRange = (out: DataView, to: number): boolean =>
    !exceeds(scanned.isNegative ? lowest : highest) && putWords(out, to, width, count);

  const putScanned: NumberForm["putScanned"] = (out, to) => {
    const zeros = places - scanned.places;
    if (zeros < 0 || scanned.digitCount > SAFE_DIGITS) return false;
    if (width > 8 || scanned.digitCount + zeros > SAFE_DIGITS) {
      for (let index = 2; index < count; index++) words[index] = 0;
      words[0] = scanned.unscaled;
      words[1] = scanned.unscaled / WORD;
      return shift(count, zeros) && putInRange(out, to);
    }
    const size = scanned.unscaled * (POWERS_OF_TEN[zeros] ?? 1);
    const value = scanned.isNegative ? -size : size;
    out.setInt32(to, value, true);
    if (width === 8) out.setInt32(to + 4, Math.floor(value / WORD), true);
    return value >= least && value <= greatest;
  };
  const parser: NumberForm["parser"] = (text, start, end, out, to) => {
    if (scanNumber(text, start, end, POINT))
      return putScanned(out, to) || (scaleDigits(text, start, end, places, count) && putInRange(out, to));
    // Numbers from JSON can have an exponent.
    const written = bufferOf(text).toString("latin1", start, end);
    const plain = /^-?[\d.]+e[+-]?\d+$/i.test(written) ? formatDigits(digitsOf(written)) : "E";
    return !plain.includes("E") && parser(viewOf(Buffer.from(plain)), 0, plain.length, out, to);
  };
  return { width, parser, putScanned };
}

/** With `mustBeExact`, a number that a double would change is refused. */
export function floatForm(width: 4 | 8, mustBeExact = false): NumberForm {
  const put = (out: DataView, to: number, value: number): true => {
    if (width === 4) out.setFloat32(to, value, true);
    else out.setFloat64(to, value, true);
    return true;
  };
  const putScanned: NumberForm["putScanned"] = (out, to) => {
    const size = scanned.unscaled / (POWERS_OF_TEN[scanned.places] ?? 1);
    // A conversion drops the minus of a zero, and canonical text keeps it.
    if (scanned.digitCount > SAFE_DIGITS || (scanned.isNegative && size === 0)) return false;
    return put(out, to, scanned.isNegative ? -size : size);
  };
  const parser: NumberForm["parser"] = (text, start, end, out, to) => {
    if (scanNumber(text, start, end, POINT) && putScanned(out, to)) return true;
    const written = bufferOf(text).toString("latin1", start, end);
    const value = written === "" ? NaN : Number(written);
    if (!Number.isFinite(width === 4 ? Math.fround(value) : value) && written !== String(value)) return false;
    if (mustBeExact && written !== String(value) && compareNumbers(value, new Decimal(written)) !== 0)
      return false;
    return put(out, to, value);
  };
  return { width, parser, putScanned };
}
