// The values of a page, whatever its encoding, laid out in one of two plain ways.
import { isAscii, isUtf8 } from "node:buffer";
import type { DataReader, Encoding } from "hyparquet";
import { alpDecodeDouble, alpDecodeFloat } from "hyparquet/src/alp.js";
import { deltaBinaryUnpack } from "hyparquet/src/delta.js";
import { byteStreamSplit } from "hyparquet/src/encoding.js";
import { bufferOf, viewOf } from "../../rows/words.ts";
import { ByteSink } from "./bytes.ts";
import { unsupportedFeature } from "./faults.ts";
import { checkPageSize } from "./pages.ts";
import type { Reading } from "./read-types.ts";

/** In place of a value's start: it has no canonical text. */
export const BAD = -2;

export interface Values {
  view: DataView;
  count: number;
  /** Each value's start and end. Without them, all values have the column's width. */
  spans?: Int32Array;
  /** Whether the bytes are canonical text already. */
  isText: boolean;
  /** The most bytes that a value has. */
  longest: number;
  /** Set if a span is `BAD`. */
  hasBad?: boolean;
  /** Set if rows pick from them in any order. */
  isDictionary?: boolean;
}

/** `count` leaves out nulls. It may change `bytes`. */
export function decodeValues(bytes: Buffer, encoding: Encoding, count: number, reading: Reading): Values {
  const { width } = reading;
  if (!(count >= 0)) throw new RangeError();
  checkPageSize(count * (width || 4));
  const reader = { view: viewOf(bytes), offset: 0 };
  if (count === 0) return fixed(bytes, count, reading);
  switch (encoding) {
    case "PLAIN":
      return width === 0
        ? varying(bytes, plainSpans(reader.view, count), reading)
        : fixed(bytes, count, reading);
    case "DELTA_BINARY_PACKED": {
      const integers = width === 4 ? new Int32Array(count) : new BigInt64Array(count);
      deltaBinaryUnpack(reader, count, integers);
      return fixed(bufferOf(integers), count, reading);
    }
    case "DELTA_LENGTH_BYTE_ARRAY": {
      const spans = spansOf(readLengths(reader, count));
      return varying(bytes.subarray(reader.offset), spans, reading);
    }
    case "DELTA_BYTE_ARRAY":
      return varying(...joinPrefixes(reader, count), reading);
    case "BYTE_STREAM_SPLIT":
      return fixed(joinStreams(reader, count, width), count, reading);
    case "ALP":
      return fixed(bufferOf((width === 4 ? alpDecodeFloat : alpDecodeDouble)(reader, count)), count, reading);
    default:
      throw unsupportedFeature(`it uses the encoding ${encoding}`, "Have it written with another.");
  }
}

function fixed(bytes: Buffer, count: number, reading: Reading): Values {
  if (count * reading.width > bytes.length) throw new Error("a page has too few values");
  if (reading.printer) return { view: viewOf(bytes), count, isText: false, longest: reading.width };
  return varying(bytes, spansOf(new Int32Array(count).fill(reading.width)), reading);
}

function varying(bytes: Buffer, spans: Int32Array, { printer, width }: Reading): Values {
  const length = spans.at(-1) ?? 0;
  const count = spans.length / 2;
  if (length > bytes.length) throw new Error("a value runs past the end of its page");
  let longest = 0;
  for (let at = 0; at < spans.length; at += 2) {
    const size = (spans[at + 1] ?? 0) - (spans[at] ?? 0);
    if (width > 0 && size !== width) throw new Error("a value has the wrong length");
    if (size > longest) longest = size;
  }
  const hasBad = !printer && !isAllText(bytes.subarray(0, length), spans);
  for (let at = 0; hasBad && at < spans.length; at += 2) {
    if (!isUtf8(bytes.subarray(spans[at], spans[at + 1]))) spans.fill(BAD, at, at + 2);
  }
  return { view: viewOf(bytes), count, spans, isText: !printer, longest, hasBad };
}

function isAllText(bytes: Buffer, spans: Int32Array): boolean {
  if (isAscii(bytes)) return true;
  // Valid as a whole, a character could still be split between two values.
  for (let at = 0; at < spans.length; at += 2) {
    const start = spans[at] ?? 0;
    if (start < bytes.length && ((bytes[start] ?? 0) & 0xc0) === 0x80) return false;
  }
  return isUtf8(bytes);
}

/** Blanks the length before each value, so that the page can be checked as one text. */
function plainSpans(view: DataView, count: number): Int32Array {
  const size = view.byteLength;
  if (4 * count > size) throw new Error("a page has too few values");
  const spans = new Int32Array(2 * count);
  for (let slot = 0, at = 0; slot < spans.length; slot += 2) {
    const length = view.getInt32(at, true);
    if (length < 0 || length > size - at) throw new Error("a value runs past the end of its page");
    if (length > 0x7f) view.setInt32(at, 0);
    spans[slot] = at + 4;
    spans[slot + 1] = at += 4 + length;
  }
  return spans;
}

function readLengths(reader: DataReader, count: number): Int32Array {
  const lengths = new Int32Array(count);
  deltaBinaryUnpack(reader, count, lengths);
  return lengths;
}

function spansOf(lengths: Int32Array): Int32Array {
  const spans = new Int32Array(2 * lengths.length);
  let end = 0;
  for (let index = 0; index < lengths.length; index++) {
    const length = lengths[index] ?? 0;
    if (length < 0) throw new RangeError();
    spans[2 * index] = end;
    spans[2 * index + 1] = end += length;
  }
  checkPageSize(end);
  return spans;
}

/** Each value starts with some of the one before. */
function joinPrefixes(reader: DataReader, count: number): [Buffer, Int32Array] {
  const prefixes = readLengths(reader, count);
  const suffixes = readLengths(reader, count);
  const spans = spansOf(suffixes.map((suffix, index) => suffix + (prefixes[index] ?? 0)));
  const out = new ByteSink(spans.at(-1));
  for (let index = 0, previous = 0, at = reader.offset; index < count; index++) {
    const [prefix, suffix, start] = [prefixes[index] ?? 0, suffixes[index] ?? 0, out.length];
    if (prefix < 0 || suffix < 0 || previous + prefix > start) throw new RangeError();
    if (at + suffix > reader.view.byteLength) throw new RangeError();
    out.append(out.view, previous, previous + prefix);
    out.append(reader.view, at, (at += suffix));
    previous = start;
  }
  return [out.content, spans];
}

function joinStreams(reader: DataReader, count: number, width: number): Buffer {
  // The library makes an object for each value of a width that no number has.
  const type = width === 4 ? "INT32" : width === 8 ? "INT64" : "FIXED_LEN_BYTE_ARRAY";
  const values = byteStreamSplit(reader, count, type, width);
  return Array.isArray(values) ? Buffer.concat(values as Uint8Array[]) : bufferOf(values);
}
