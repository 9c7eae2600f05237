import type { RowBatch } from "../../rows/batch.ts";
import { Kind } from "../../rows/types.ts";
import { CHUNK_BYTES, type ByteOutput } from "../byte-output.ts";
import { firstIn, maskOf, maskOfControls, repeated, viewOf, WORD_BYTES } from "../../rows/words.ts";
import { writtenRowEndOf, type Dialect } from "./dialect.ts";
import { Tokens } from "./tokens.ts";

/** For a value's quotes, its delimiter, and the ends of words that are written past them. */
const SPARE_BYTES = 4 * WORD_BYTES;

/** Which of a column's values are quoted. */
export const Quotes = { whereNeeded: 0, always: 1, byKind: 2 } as const;
const ALWAYS = Quotes.always;

/** One batch, ready to be written. */
export interface Layout {
  batch: RowBatch;
  source: DataView;
  /** For each column, the field that holds its values, or -1. */
  fields: Int32Array;
  quotes: Uint8Array;
}

/** The next value to write. Those before it in its row each have a delimiter after them. */
interface Cursor {
  row: number;
  index: number;
}

export function isQuoted(quotes: number | undefined, kinds: Uint8Array | undefined, cell: number): boolean {
  if (quotes !== Quotes.byKind) return quotes === Quotes.always;
  const kind = kinds?.[cell];
  return kind !== Kind.number && kind !== Kind.boolean;
}

/** Writes the values that nearly every file is made of, a word at a time. `Quoting` has the rules for the rest. */
export class CommonValues {
  readonly #tokens: Tokens;
  readonly #delimiterWord: number;
  readonly #rowEndWord: number;
  readonly #rowEndLength: number;
  readonly #hasEmptyNull: boolean;
  // Each of these is one byte, repeated.
  readonly #delimiters: number;
  readonly #quotes: number;
  readonly #escapes: number;
  /** Whether a value that cannot be copied bare is sure to need quotes, and there are quotes to give it. */
  readonly #quotesAnyOther: boolean;

  static suits(dialect: Dialect): boolean {
    const { quote, escape, columnDelimiter } = dialect;
    return (
      [quote, escape].every((mark) => Buffer.byteLength(mark) <= 1) &&
      Buffer.byteLength(columnDelimiter) <= WORD_BYTES &&
      /^[\r\n]{1,2}$/.test(writtenRowEndOf(dialect))
    );
  }

  constructor(dialect: Dialect) {
    const { quote, escape, columnDelimiter } = dialect;
    const patternOf = (text: string): number => repeated(Buffer.from(text)[0] ?? 0);
    this.#tokens = new Tokens(dialect);
    this.#delimiterWord = wordOf(columnDelimiter);
    this.#rowEndWord = wordOf(writtenRowEndOf(dialect));
    this.#rowEndLength = writtenRowEndOf(dialect).length;
    this.#hasEmptyNull = dialect.nullValues[0] === "";
    this.#delimiters = patternOf(columnDelimiter);
    this.#quotes = patternOf(quote || escape);
    this.#escapes = patternOf(escape || quote);
    this.#quotesAnyOther = quote !== "" && columnDelimiter < "\x80";
  }

  /** Writes on from the cursor, until the batch ends, a chunk is full, or it meets a value that it cannot write. */
  write({ batch, source, fields, quotes }: Layout, cursor: Cursor, output: ByteOutput): void {
    const { bytes, bounds, kinds, rowCount, fieldCount } = batch;
    const tokens = this.#tokens;
    const delimiterLength = tokens.delimiter.length | 0;
    const delimiterWord = this.#delimiterWord | 0;
    const quoteMarks = this.#quotes | 0;
    const escapeMarks = this.#escapes | 0;
    const target = output.view;
    const sourceLimit = (bytes.length - WORD_BYTES) | 0;
    const targetLimit = (output.bytes.length - SPARE_BYTES) | 0;
    const columnCount = fields.length;
    let to = output.length | 0;
    let row = cursor.row | 0;
    let index = cursor.index | 0;
    rows: for (; row < rowCount && (index > 0 || to < CHUNK_BYTES); row++, index = 0) {
      const firstCell = Math.imul(row, fieldCount);
      for (; index < columnCount; index++) {
        const field = fields[index] ?? -1;
        if (field < 0) break rows;
        const cell = (firstCell + field) | 0;
        const start = bounds[cell << 1] ?? -1;
        const end = bounds[(cell << 1) | 1] ?? -1;
        const length = (end - start) | 0;
        if (start >= 0) {
          if (end > sourceLimit || ((to + (length << 1)) | 0) > targetLimit) break rows;
          let next = -1;
          const rule = quotes[index];
          if (rule !== ALWAYS && !isQuoted(rule, kinds, cell)) {
            if (length <= tokens.longestNull && (length === 0 || tokens.isNull(bytes, start, end)))
              break rows;
            next = copyBare(source, start, end, target, to, this.#delimiters, quoteMarks);
            if (next < 0 && !this.#quotesAnyOther) break rows;
          }
          to = next >= 0 ? next : copyQuoted(source, start, end, target, to, quoteMarks, escapeMarks);
        } else if (!this.#hasEmptyNull || to > targetLimit) break rows;
        target.setInt32(to, delimiterWord, true);
        to = (to + delimiterLength) | 0;
      }
      to = (to - delimiterLength) | 0;
      target.setInt32(to, this.#rowEndWord, true);
      to = (to + this.#rowEndLength) | 0;
    }
    output.length = to;
    cursor.row = row;
    cursor.index = index;
  }
}

function wordOf(text: string): number {
  return viewOf(Buffer.concat([Buffer.from(text)], WORD_BYTES)).getInt32(0, true);
}

/** Gives the place after the value, or -1 if it holds a delimiter, a quote or a control character. */
function copyBare(
  source: DataView,
  start: number,
  end: number,
  target: DataView,
  from: number,
  delimiters: number,
  quotes: number,
): number {
  const shift = (from - start) | 0;
  for (let at = start; at < end; at = (at + WORD_BYTES) | 0) {
    const word = source.getInt32(at, true);
    target.setInt32((at + shift) | 0, word, true);
    const mask = maskOf(word, delimiters) | maskOf(word, quotes) | maskOfControls(word);
    if (mask !== 0 && ((at + firstIn(mask)) | 0) < end) return -1;
  }
  return (end + shift) | 0;
}

/** Gives the place after the closing quote. */
function copyQuoted(
  source: DataView,
  start: number,
  end: number,
  target: DataView,
  from: number,
  quotes: number,
  escapes: number,
): number {
  target.setInt8(from, quotes);
  let shift = (from + 1 - start) | 0;
  for (let at = start; at < end; at = (at + WORD_BYTES) | 0) {
    const word = source.getInt32(at, true);
    target.setInt32((at + shift) | 0, word, true);
    const mask = maskOf(word, quotes) | maskOf(word, escapes);
    if (mask === 0) continue;
    const offset = firstIn(mask);
    at = (at + offset) | 0;
    if (at >= end) break;
    target.setInt16((at + shift) | 0, ((word >> (offset << 3)) << 8) | (escapes & 0xff), true);
    shift = (shift + 1) | 0;
    at = (at + 1 - WORD_BYTES) | 0;
  }
  target.setInt8((end + shift) | 0, quotes);
  return (end + shift + 1) | 0;
}
