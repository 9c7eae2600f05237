// The least and greatest value of a column chunk, where they are cheap to find and certain.
import type { Statistics } from "hyparquet";
import type { Dictionary } from "./dictionary.ts";
import { WORD } from "./print-numbers.ts";
import type { Storage } from "./write-types.ts";

export const MAX_STATISTIC_BYTES = 64;
const MAX_COMPARED_TEXTS = 4096;

type Extremes = Pick<Statistics, "min_value" | "max_value">;

export class NumberRange {
  readonly #storage: Storage;
  #min = Infinity;
  #max = -Infinity;

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  /** Takes values as a page holds them. A NaN spoils the range for good, as it must. */
  include(view: DataView, length: number): void {
    const { element, width, isUnsigned } = this.#storage;
    if (width !== 4 && width !== 8) return;
    const isFloat = element.type === "FLOAT" || element.type === "DOUBLE";
    let min = this.#min;
    let max = this.#max;
    for (let at = 0; at < length; at += width) {
      let value: number;
      if (isFloat) {
        value = width === 4 ? view.getFloat32(at, true) : view.getFloat64(at, true);
      } else {
        value = isUnsigned ? view.getUint32(at + width - 4, true) : view.getInt32(at + width - 4, true);
        if (width === 8) value = value * WORD + view.getUint32(at, true);
      }
      // Few values move an end, and comparing is quicker than these calls.
      if (value >= min && value <= max) continue;
      min = Math.min(min, value);
      max = Math.max(max, value);
    }
    [this.#min, this.#max] = [min, max];
  }

  get extremes(): Extremes {
    const [min, max, { element }] = [this.#min, this.#max, this.#storage];
    if (!(min <= max)) return {};
    if (element.type === "FLOAT" || element.type === "DOUBLE")
      return { min_value: min || -0, max_value: max || 0 };
    if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max)) return {};
    // The library takes a decimal's bigint as unscaled.
    const isPlain = element.type === "INT32" && element.converted_type !== "DECIMAL";
    return isPlain ? { min_value: min, max_value: max } : { min_value: BigInt(min), max_value: BigInt(max) };
  }
}

export function textExtremes({ entries: { bytes }, spans, count }: Dictionary): Extremes {
  if (count > MAX_COMPARED_TEXTS) return {};
  let min = bytes.subarray(spans[0], spans[1]);
  let max = min;
  for (let at = 2; at < spans.length; at += 2) {
    const text = bytes.subarray(spans[at], spans[at + 1]);
    if (Buffer.compare(text, min) < 0) min = text;
    if (Buffer.compare(text, max) > 0) max = text;
  }
  if (Math.max(min.length, max.length) > MAX_STATISTIC_BYTES) return {};
  // Copies, because the footer outlives the dictionary.
  return { min_value: new Uint8Array(min), max_value: new Uint8Array(max) };
}
