import * as Byte from "./bytes.ts";
import { Collection, type Rest } from "./collection.ts";
import { CONTEXT_BYTES, Fault, isSyntaxKind } from "./fault.ts";
import { RowMaker } from "./row-maker.ts";
import type { Rows } from "./rows.ts";
import type { Selection } from "./selection.ts";
import { Window } from "./window.ts";

/** A skipped line costs far more than a good one, and a scan must not hold up the event loop. */
const FAULTS_PER_SCAN = 128;
const NO_BYTES = Buffer.alloc(0);

interface ScanOptions {
  isSampling: boolean;
  /** Takes a line of JSON lines that is not JSON, in place of a fault being thrown. */
  skipLine?: (fault: Fault, text: string) => void;
}

/** Why a scan stopped: there is more in this window, a new window must be loaded, or the file is done. */
export type Stop = "paused" | "wantsText" | "done";

/** Finds the records in a file's text, a window at a time, whether they are in one array or follow each other. */
export class Scanner {
  readonly window = new Window();
  readonly rows: Rows;
  readonly collection: Collection | undefined;
  layout: "unknown" | "sequence" | "array" = "unknown";
  recordCount = 0;
  /** What the next window starts with. */
  rest: Rest = { texts: [], line: 1 };
  readonly #maker: RowMaker;
  readonly #overlap: number;
  readonly #maxRecordBytes: number;
  readonly #skipLine: ScanOptions["skipLine"];
  /** Everything before here is done with. */
  #at = 0;
  #line = 1;
  #rewrittenEnd = 0;
  #isArrayClosed = false;
  #isJsonLines = false;

  constructor(selection: Selection, { isSampling, skipLine }: ScanOptions) {
    this.#maker = new RowMaker(this.window, selection, isSampling);
    this.rows = this.#maker.rows;
    this.collection = selection.hasCollection
      ? new Collection(this.window, selection, this.#maker)
      : undefined;
    this.#overlap = selection.overlap;
    this.#maxRecordBytes = selection.maxRecordBytes;
    this.#skipLine = skipLine;
  }

  load(chunks: readonly Buffer[], isLast: boolean): void {
    const { window, collection, rest } = this;
    window.load(collection?.stream?.pinned ?? NO_BYTES, [...rest.texts, ...chunks], this.#overlap);
    window.isLast = isLast;
    collection?.resume();
    this.#at = window.start;
    this.#line = rest.line;
    this.rest = { texts: [], line: rest.line };
  }

  scan(): Stop {
    const { lexer, isLast } = this.window;
    this.rows.makeRoom(lexer.end);
    for (let faults = 0; faults < FAULTS_PER_SCAN; faults++) {
      try {
        return this.#scanRows();
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        // Near the end, the window may have cut the record, or the text that tells the cause.
        const isNearEnd = isSyntaxKind(error.kind) && error.at + CONTEXT_BYTES > lexer.end;
        if (isNearEnd && !isLast) {
          if (this.collection?.beginStream(this.#at, this.#line)) continue;
          return this.#keepCutRecord();
        }
        if (!this.#canSkip(error)) throw error;
        const lineEnd = this.#lineEnd();
        if (lineEnd === lexer.end && !isLast) return this.#keepCutRecord();
        this.#skipLine?.(this.#ofOwnLine(error, lineEnd), lexer.bytes.toString("utf8", this.#at, lineEnd));
        this.#at = lineEnd;
        this.window.rewrittenEnd = this.#rewrittenEnd;
      }
    }
    return "paused";
  }

  #scanRows(): Stop {
    const { collection, rows, window } = this;
    const { lexer } = window;
    while (!rows.isFull) {
      if (collection?.hasElement) {
        collection.nextElement();
        if (collection.stream && !collection.hasElement) return this.#keep(collection.restOfStream());
        continue;
      }
      lexer.line = this.#line;
      this.#at = lexer.space(this.#at);
      this.#line = lexer.line;
      if (this.#at === lexer.end) return window.isLast ? "done" : this.#keep({ texts: [], line: this.#line });
      if (this.#isArrayClosed) lexer.fail("afterArray", this.#at);
      if (this.layout === "unknown") this.#begin();
      else this.#record();
    }
    return "paused";
  }

  #begin(): void {
    const { lexer } = this.window;
    if (lexer.bytes[this.#at] === Byte.OPEN_ARRAY) {
      this.#moveTo(lexer.first(this.#at, Byte.CLOSE_ARRAY, 0));
      this.layout = "array";
    } else {
      this.#isJsonLines =
        Boolean(this.#skipLine) && looksLikeLines(lexer.bytes.subarray(this.#at, lexer.end));
      this.layout = "sequence";
    }
  }

  #record(): void {
    const { collection } = this;
    const { lexer } = this.window;
    const at = this.#at;
    const line = this.#line;
    this.#rewrittenEnd = this.window.rewrittenEnd;
    (collection?.rootRow ?? this.rows).clear();
    const end = (collection ?? this.#maker).extractor.extract(at);
    const next = this.layout === "array" ? lexer.next(end, Byte.CLOSE_ARRAY) : this.#afterRecord(end);
    if (lexer.line !== line) this.#isJsonLines = false;
    if (!collection) this.#checkLength(end);
    this.#moveTo(next);
    this.recordCount++;
    if (collection) collection.open(at, line);
    else this.#maker.finish(at, line);
  }

  /** A record ends its line, unless another object or array follows it there. */
  #afterRecord(end: number): number {
    const { lexer, isLast } = this.window;
    const { bytes } = lexer;
    let at = end;
    while (bytes[at] === Byte.SPACE || bytes[at] === Byte.TAB) at++;
    const byte = bytes[at];
    if (byte === Byte.LINE_FEED || byte === Byte.RETURN || (at === lexer.end && isLast)) return at;
    const opens = byte === Byte.OPEN_OBJECT || byte === Byte.OPEN_ARRAY;
    const closed = bytes[end - 1] === Byte.CLOSE_OBJECT || bytes[end - 1] === Byte.CLOSE_ARRAY;
    return opens && closed ? at : lexer.fail("afterRecord", at);
  }

  /** Takes a position as the lexer's `first` and `next` give it. */
  #moveTo(next: number): void {
    this.#isArrayClosed = next < 0;
    this.#at = next < 0 ? ~next : next;
    this.#line = this.window.lexer.line;
  }

  #keepCutRecord(): Stop {
    const { collection } = this;
    const { bytes, end } = this.window.lexer;
    if (collection?.hasElement) {
      collection.checkCutElement();
      return this.#keep(collection.restOfStream());
    }
    this.#checkLength(end);
    return this.#keep({ texts: [bytes.subarray(this.#at, end)], line: this.#line });
  }

  #keep(rest: Rest): Stop {
    this.rest = rest;
    return "wantsText";
  }

  #checkLength(end: number): void {
    if (end - this.#at <= this.#maxRecordBytes) return;
    throw new Fault("tooLong", this.#at, this.#line, String(this.#maxRecordBytes));
  }

  /** Elsewhere there is no telling where the next record starts. A streamed record has given rows already. */
  #canSkip({ kind }: Fault): boolean {
    return this.#isJsonLines && isSyntaxKind(kind) && !this.collection?.stream;
  }

  /** A line that stops short is only found out on a later one. */
  #ofOwnLine(fault: Fault, lineEnd: number): Fault {
    return fault.at < lineEnd ? fault : new Fault("shortLine", lineEnd, this.#line);
  }

  #lineEnd(): number {
    const { bytes, end } = this.window.lexer;
    let at = this.#at;
    while (at < end && bytes[at] !== Byte.LINE_FEED && bytes[at] !== Byte.RETURN) at++;
    return at;
  }
}

/** There are several lines, the first does not end by opening something, and one is a whole object. */
function looksLikeLines(text: Buffer): boolean {
  const lines = text
    .toString("latin1")
    .trimEnd()
    .split(/[\r\n]/)
    .map((line) => line.trimEnd());
  const isObject = (line: string): boolean => line.startsWith("{") && line.endsWith("}");
  return lines.length > 1 && !/[{[]$/.test(lines[0] ?? "") && lines.some(isObject);
}
