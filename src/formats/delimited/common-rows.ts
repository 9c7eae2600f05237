import { LINE_FEED, RETURN } from "../../rows/ascii.ts";
import { MAX_ROW_BYTES } from "../../rows/batch.ts";
import { rowEndsOf, type Dialect } from "./dialect.ts";
import type { Tokens } from "./tokens.ts";
import { firstIn, maskOf, maskOfControls, repeated, viewOf, WORD_BYTES } from "../../rows/words.ts";

/** Where a batch's rows are recorded. It has a line offset for each row that fits. */
export interface Room {
  bounds: Int32Array;
  lineOffsets: Int32Array;
  width: number;
}

/** The next row: its place in the bytes, in the batch, and in lines from the batch's start. */
interface Cursor {
  at: number;
  rowCount: number;
  lineOffset: number;
}

/**
 * Scans the rows that nearly every file is made of, a word at a time: whole, of the right width, and in a
 * dialect of single bytes. It leaves any other row untouched for the `Scanner`, which has all the rules.
 */
export class CommonRows {
  readonly #tokens: Tokens;
  readonly #delimiter: number;
  /** -1 for none. */
  readonly #quote: number;
  readonly #escape: number;
  readonly #takesLineFeed: boolean;
  /** For each escape in the row, its value's slot and its place. */
  readonly #escapes: number[] = [];

  static suits(dialect: Dialect, tokens: Tokens): boolean {
    const { quote, escape } = dialect;
    const hasPlainMarks =
      /^[!-~]?$/.test(quote) && /^[!-~]?$/.test(escape) && (quote !== "" || escape === "");
    return hasPlainMarks && tokens.simpleDelimiter > 0 && rowEndsOf(dialect).includes("\r\n");
  }

  constructor(dialect: Dialect, tokens: Tokens) {
    this.#tokens = tokens;
    this.#delimiter = tokens.simpleDelimiter;
    this.#quote = dialect.quote.codePointAt(0) ?? -1;
    this.#escape = dialect.escape.codePointAt(0) ?? this.#quote;
    this.#takesLineFeed = rowEndsOf(dialect).includes("\n");
  }

  /**
   * Takes rows from the cursor on, until the batch is full or it meets one that it cannot take. They must end by
   * `limit`, and the text must be followed by two words of NULs.
   */
  scan(bytes: Buffer, limit: number, { bounds, lineOffsets, width }: Room, cursor: Cursor): void {
    const view = viewOf(bytes);
    const tokens = this.#tokens;
    const delimiter = this.#delimiter | 0;
    const quote = this.#quote | 0;
    const escape = this.#escape | 0;
    const delimiters = repeated(delimiter);
    const quotes = repeated(quote);
    const escapeMarks = repeated(escape);
    const longestNull = tokens.longestNull | 0;
    let from = cursor.at | 0;
    let rowCount = cursor.rowCount | 0;
    let lineOffset = cursor.lineOffset | 0;
    rows: while (rowCount < lineOffsets.length && from < limit) {
      const firstSlot = Math.imul(rowCount, width) << 1;
      const lastSlot = (firstSlot + ((width - 1) << 1)) | 0;
      let escapeCount = 0;
      let lineFeeds = 1;
      let at = from;
      let stop: number;
      for (let slot = firstSlot; ; slot = (slot + 2) | 0) {
        let start = at;
        let word = view.getInt32(at, true);
        let mask: number;
        if ((word & 0xff) === quote) {
          for (start = at = (at + 1) | 0; ; at = (at + 1) | 0) {
            for (; ; at = (at + WORD_BYTES) | 0) {
              word = view.getInt32(at, true);
              mask = maskOf(word, quotes) | maskOf(word, escapeMarks) | maskOfControls(word);
              if (mask !== 0) break;
            }
            at = (at + firstIn(mask)) | 0;
            const pair = view.getUint16(at, true);
            const mark = pair & 0xff;
            stop = pair >> 8;
            if (mark === quote ? stop === quote : mark === escape && (stop === quote || stop === escape)) {
              this.#escapes[escapeCount++] = slot;
              this.#escapes[escapeCount++] = at++;
            } else if (mark === quote) break;
            else if (mark === LINE_FEED) lineFeeds++;
            else if (at > limit) break rows;
          }
          bounds[slot] = start;
          bounds[(slot + 1) | 0] = at;
          at = (at + 1) | 0;
        } else {
          while ((mask = maskOf(word, delimiters) | maskOfControls(word)) === 0) {
            at = (at + WORD_BYTES) | 0;
            word = view.getInt32(at, true);
          }
          const offset = firstIn(mask);
          at = (at + offset) | 0;
          stop = (word >> (offset << 3)) & 0xff;
          const isNull = ((at - start) | 0) <= longestNull && tokens.isNull(bytes, start, at);
          bounds[slot] = isNull ? ~start : start;
          bounds[(slot + 1) | 0] = at;
        }
        if (slot === lastSlot) break;
        if (stop !== delimiter) break rows;
        at = (at + 1) | 0;
      }

      const isBlank = at === from;
      if (stop === RETURN && bytes[(at + 1) | 0] === LINE_FEED) at = (at + 2) | 0;
      else if (stop === LINE_FEED && this.#takesLineFeed) at = (at + 1) | 0;
      else break;
      if (isBlank || at > limit || at - from > MAX_ROW_BYTES) break;
      if (escapeCount > 0) this.#removeEscapes(bytes, bounds, escapeCount);
      lineOffsets[rowCount++] = lineOffset;
      lineOffset = (lineOffset + lineFeeds) | 0;
      from = at;
    }
    cursor.at = from;
    cursor.rowCount = rowCount;
    cursor.lineOffset = lineOffset;
  }

  #removeEscapes(bytes: Buffer, bounds: Int32Array, count: number): void {
    const escapes = this.#escapes;
    let removed = 0;
    for (let index = 0; index < count; index += 2) {
      const slot = escapes[index] ?? 0;
      const isLastOfValue = index + 2 === count || escapes[index + 2] !== slot;
      const end = (isLastOfValue ? bounds[slot + 1] : escapes[index + 3]) ?? 0;
      removed++;
      for (let at = (escapes[index + 1] ?? 0) + 1; at < end; at++) bytes[at - removed] = bytes[at] ?? 0;
      if (!isLastOfValue) continue;
      bounds[slot + 1] = end - removed;
      removed = 0;
    }
  }
}
