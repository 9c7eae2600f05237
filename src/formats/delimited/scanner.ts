import { LINE_FEED, SPACE } from "../../rows/ascii.ts";
import {
  FIELDS_PER_BATCH,
  MAX_COLUMNS,
  MAX_ROW_BYTES,
  unclearedBounds,
  type RowBatch,
} from "../../rows/batch.ts";
import { WORD_BYTES } from "../../rows/words.ts";
import { CommonRows, type Room } from "./common-rows.ts";
import type { Dialect } from "./dialect.ts";
import { END, startsAt, Tokens } from "./tokens.ts";

/** Follows the text in every buffer that is scanned, so that inner loops need no test for its end. */
export const PADDING = Buffer.concat([Buffer.of(END)], 1 + 2 * WORD_BYTES);
const MIN_ROWS = 16;

export type FaultKind = "tooLong" | "tooWide" | "unclosedQuote" | "textAfterQuote" | "cutOff";

export interface RowFault {
  kind: FaultKind;
  line: number;
  /** Where the row starts in the buffer, and where it ends or stops making sense. */
  start: number;
  end: number;
  /** Whether the row's end is certain, so that scanning can go on. */
  isPassed: boolean;
}

export interface ScannedRows extends Omit<RowBatch, "columns" | "placeOf"> {
  firstLine: number;
  /** How far each row is from `firstLine`. */
  lineOffsets: Int32Array;
  next: number;
  /** Whether the buffer has no further whole row. */
  needsMore: boolean;
  /** The bad row that comes after these. */
  fault?: RowFault;
}

/** Finds the fields of one file's rows. A null field's start is stored as its bitwise complement. */
export class Scanner {
  /** Of the next row, from 1. */
  line = 1;
  shortRows = { count: 0, firstLine: 0 };
  /** Those with a row after them. */
  innerBlankLines = 0;
  #blankLines = 0;
  readonly tokens: Tokens;
  readonly #common: CommonRows | undefined;
  #linesToSkip: number;
  /** The first row's number of fields; 0 until it is read. */
  #width = 0;
  // These two keep the room that is made for a batch near what it will need.
  #rowBytesGuess = 1;
  #rowsSinceFault = Infinity;
  // What scanning the current row found.
  #fieldCount = 0;
  #innerLineFeeds = 0;
  #hasRowEnd = false;
  #isEndCertain = true;
  #fault: FaultKind | undefined;
  #escapedSlots: number[] = [];

  constructor(dialect: Dialect, linesToSkip: number) {
    this.tokens = new Tokens(dialect);
    this.#common = CommonRows.suits(dialect, this.tokens) ? new CommonRows(dialect, this.tokens) : undefined;
    this.#linesToSkip = linesToSkip;
  }

  /**
   * Takes whole rows from `from` on, and removes their escapes in place. The first row comes alone.
   */
  scan(bytes: Buffer, from: number, isLast: boolean): ScannedRows {
    const end = bytes.length - PADDING.length;
    // Closer to the end than this, a token may be cut in two, so nothing found there is believed.
    const settled = isLast ? end : end - this.tokens.lookahead;
    const room = this.#makeRoom(end - from);
    const { bounds, lineOffsets, width } = room;
    const common = this.#width === 0 ? undefined : this.#common;
    const firstLine = this.line;
    const cursor = { at: from, rowCount: 0, lineOffset: 0 };
    let fault: RowFault | undefined;
    while (!fault) {
      if (this.#blankLines === 0) common?.scan(bytes, settled, room, cursor);
      const { at, rowCount, lineOffset } = cursor;
      if (at === end || rowCount === lineOffsets.length) break;
      const firstSlot = 2 * width * rowCount;
      const blankLength = this.#blankLineAt(bytes, at);
      const isSkipped = blankLength > 0 || this.#linesToSkip > 0;
      const next = isSkipped ? this.#lineEnd(bytes, at) : this.#scanRow(bytes, at, bounds, firstSlot, width);
      const kind = next - at > MAX_ROW_BYTES ? "tooLong" : isSkipped ? undefined : this.#faultOfRow();
      if (next > settled && kind !== "tooLong") break;
      const line = firstLine + lineOffset;
      if (kind !== undefined) {
        fault = { kind, line, start: at, end: next, isPassed: kind !== "tooLong" && this.#isEndCertain };
      } else if (!isSkipped) {
        this.#finishRow(bytes, bounds, firstSlot, line);
        lineOffsets[cursor.rowCount++] = lineOffset;
      } else if (blankLength === 0) this.#linesToSkip--;
      else if (this.#width > 0) this.#blankLines++;
      cursor.lineOffset += 1 + (isSkipped ? 0 : this.#innerLineFeeds);
      cursor.at = next;
    }
    const { at: next, rowCount } = cursor;
    this.line += cursor.lineOffset;
    this.#rowsSinceFault = fault ? 0 : 2 * this.#rowsSinceFault + rowCount;
    if (rowCount > 0) this.#rowBytesGuess = Math.max(1, (0.9 * (next - from)) / rowCount);
    const needsMore = !fault && (next === end || rowCount < lineOffsets.length);
    return {
      bytes,
      bounds,
      rowCount,
      fieldCount: this.#width,
      firstLine,
      lineOffsets,
      next,
      needsMore,
      fault,
    };
  }

  #makeRoom(byteCount: number): Room {
    const width = this.#width || Math.min(MAX_COLUMNS, byteCount + 1);
    const expectedRows = Math.ceil(byteCount / this.#rowBytesGuess);
    const maxRows =
      this.#width === 0
        ? 1
        : Math.min(Math.floor(FIELDS_PER_BATCH / width), expectedRows, this.#rowsSinceFault + MIN_ROWS);
    return { bounds: unclearedBounds(width * maxRows), lineOffsets: new Int32Array(maxRows), width };
  }

  /** Its length, or 0. A line of spaces is blank too, unless it could be the value of a lone column. */
  #blankLineAt(bytes: Buffer, from: number): number {
    let at = from;
    while (bytes[at] === SPACE && this.#width > 1 && this.tokens.plainStops[SPACE] === 0) at++;
    const length = this.tokens.rowEndAt(bytes, at);
    return length > 0 || bytes[at] === END ? at + length - from : 0;
  }

  /** Skipped lines are not rows, so a stray quote in a title does no harm. */
  #lineEnd(bytes: Buffer, from: number): number {
    for (let at = from; ; at++) {
      if (this.tokens.plainStops[bytes[at] ?? END] === 0) continue;
      const length = this.tokens.rowEndAt(bytes, at);
      if (length > 0 || bytes[at] === END) return at + length;
    }
  }

  /** Gives the place after the row, or where its fault is. */
  #scanRow(bytes: Buffer, from: number, bounds: Int32Array, firstSlot: number, width: number): number {
    const tokens = this.tokens;
    const { quote, simpleDelimiter, plainStops, longestNull } = tokens;
    const quoteByte = quote[0] ?? -1;
    const slotLimit = firstSlot + 2 * width;
    let at = from;
    let slot = firstSlot;
    this.#innerLineFeeds = 0;
    this.#fault = undefined;
    this.#isEndCertain = true;
    if (this.#escapedSlots.length > 0) this.#escapedSlots = [];

    for (;;) {
      if (slot === slotLimit) {
        // The rest is read only to find the row's end.
        this.#fault = "tooWide";
        slot = firstSlot;
      }
      const start = at;
      if (bytes[at] === quoteByte && startsAt(bytes, at, quote)) {
        at = this.#closingQuote(bytes, at + quote.length, slot);
        if (bytes[at] === END) return this.#fail("unclosedQuote", at, false);
        bounds[slot++] = start + quote.length;
        bounds[slot++] = at;
        at += quote.length;
      } else {
        while (plainStops[bytes[at] ?? END] === 0) at++;
        if (bytes[at] !== simpleDelimiter) at = this.#plainEnd(bytes, at, slot);
        const isNull = at - start <= longestNull && tokens.isNull(bytes, start, at);
        bounds[slot++] = isNull ? ~start : start;
        bounds[slot++] = at;
      }

      if (bytes[at] === simpleDelimiter) {
        at++;
        continue;
      }
      const rowEndLength = tokens.rowEndAt(bytes, at);
      if (rowEndLength > 0 || bytes[at] === END) {
        this.#fieldCount = (slot - firstSlot) / 2;
        this.#hasRowEnd = rowEndLength > 0;
        return at + rowEndLength;
      }
      if (!startsAt(bytes, at, tokens.delimiter))
        return this.#fail("textAfterQuote", this.#lineEnd(bytes, at), this.#innerLineFeeds === 0);
      at += tokens.delimiter.length;
    }
  }

  #closingQuote(bytes: Buffer, from: number, slot: number): number {
    const tokens = this.tokens;
    const { quotedStops, quote, simpleDelimiter } = tokens;
    for (let at = from; ; at++) {
      while (quotedStops[bytes[at] ?? END] === 0) at++;
      if (bytes[at] === END || (bytes[at + 1] === simpleDelimiter && bytes[at] === quote[0])) return at;
      const markLength = tokens.escapeAt(bytes, at);
      if (markLength > 0) {
        this.#noteEscape(slot);
        at += markLength;
      } else if (startsAt(bytes, at, quote)) return at;
      if (bytes[at] === LINE_FEED) this.#innerLineFeeds++;
    }
  }

  #plainEnd(bytes: Buffer, from: number, slot: number): number {
    const tokens = this.tokens;
    for (let at = from; ; at++) {
      while (tokens.plainStops[bytes[at] ?? END] === 0) at++;
      if (bytes[at] === END || tokens.rowEndAt(bytes, at) > 0 || startsAt(bytes, at, tokens.delimiter))
        return at;
      const markLength = tokens.quote.length === 0 ? tokens.escapeAt(bytes, at) : 0;
      if (markLength === 0) continue;
      this.#noteEscape(slot);
      at += markLength;
      if (bytes[at] === LINE_FEED) this.#innerLineFeeds++;
    }
  }

  #noteEscape(slot: number): void {
    if (this.#escapedSlots.at(-1) !== slot) this.#escapedSlots.push(slot);
  }

  #fail(kind: FaultKind, at: number, isEndCertain: boolean): number {
    this.#fault = kind;
    this.#isEndCertain = isEndCertain;
    return at;
  }

  #faultOfRow(): FaultKind | undefined {
    return this.#fault ?? (this.#fieldCount < this.#width && !this.#hasRowEnd ? "cutOff" : undefined);
  }

  /** Only now may the bytes change: a row that was cut short is scanned again. */
  #finishRow(bytes: Buffer, bounds: Int32Array, firstSlot: number, line: number): void {
    this.#width ||= this.#fieldCount;
    this.innerBlankLines += this.#blankLines;
    this.#blankLines = 0;
    if (this.#fieldCount < this.#width) {
      bounds.fill(-1, firstSlot + 2 * this.#fieldCount, firstSlot + 2 * this.#width);
      if (this.shortRows.count++ === 0) this.shortRows.firstLine = line;
    }
    for (const slot of this.#escapedSlots) {
      const start = bounds[slot] ?? -1;
      if (start >= 0) bounds[slot + 1] = this.#unescape(bytes, start, bounds[slot + 1] ?? start);
    }
  }

  /** Gives the value's new end. */
  #unescape(bytes: Buffer, start: number, end: number): number {
    const tokens = this.tokens;
    let to = start;
    for (let at = start; at < end; at++) {
      if (tokens.quotedStops[bytes[at] ?? END] !== 0) at += tokens.escapeAt(bytes, at);
      bytes[to++] = bytes[at] ?? END;
    }
    return to;
  }
}
