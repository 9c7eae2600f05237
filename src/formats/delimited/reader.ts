import { setImmediate as nextTurn } from "node:timers/promises";
import { countLineFeeds, InvalidBytes, toUtf8 } from "../encoding.ts";
import type { InputFile } from "../format.ts";
import { MAX_ROW_BYTES, type Column, type RowBatch } from "../../rows/batch.ts";
import { STRING } from "../../rows/types.ts";
import {
  diagnoseEncoding,
  diagnoseHeader,
  diagnoseLayout,
  diagnoseRow,
  layoutAdvice,
  rowError,
  type FirstRow,
} from "./diagnosis.ts";
import type { Dialect } from "./dialect.ts";
import { PADDING, Scanner, type RowFault, type ScannedRows } from "./scanner.ts";
import { startsAt } from "./tokens.ts";

const SHOWN_BYTES = 1024;

interface ReadSettings {
  dialect: Dialect;
  skipLineCount: number;
  /** Names for a headerless file's columns, in place of `Prop_0` and so on. */
  positionalNames: readonly string[];
  expectsOneColumn: boolean;
}

export function readRows(file: InputFile, settings: ReadSettings): AsyncIterable<RowBatch> {
  return new Reader(file, settings).read();
}

class Reader {
  readonly #file: InputFile;
  readonly #settings: ReadSettings;
  readonly #scanner: Scanner;
  #held: Buffer[] = [];
  #heldBytes = 0;
  #firstRow: FirstRow | undefined;
  #columns: Column[] = [];

  constructor(file: InputFile, settings: ReadSettings) {
    this.#file = file;
    this.#settings = settings;
    this.#scanner = new Scanner(settings.dialect, settings.skipLineCount);
  }

  async *read(): AsyncGenerator<RowBatch> {
    const { dialect } = this.#settings;
    let bytesWanted = 0;
    try {
      for await (const chunk of toUtf8(this.#file, dialect.encoding)) {
        this.#held.push(chunk);
        this.#heldBytes += chunk.length;
        if (this.#heldBytes < bytesWanted) continue;
        yield* this.#drain(false);
        // An unfinished row is scanned again from its start; doubling keeps the total work linear.
        bytesWanted = Math.min(2 * this.#heldBytes, MAX_ROW_BYTES + 1);
      }
    } catch (error) {
      if (!(error instanceof InvalidBytes)) throw error;
      yield* this.#drain(false);
      const linesHeld = countLineFeeds(this.#held);
      throw rowError(this.#file.address, this.#scanner.line + linesHeld, diagnoseEncoding(dialect));
    }
    yield* this.#drain(true);
    this.#warnOfRepairs();
  }

  #warnOfRepairs(): void {
    const { innerBlankLines, shortRows } = this.#scanner;
    if (innerBlankLines > 0 && this.#columns.length === 1 && this.#settings.dialect.nullValues.includes("")) {
      this.#file.warn(
        `${this.#file.address}: ${innerBlankLines} blank line(s) between rows were skipped. With one column they may ` +
          "have been nulls; to keep those, write and read the file with a nullValue that is not empty.",
      );
    }
    const { count, firstLine } = shortRows;
    if (count === 0) return;
    this.#file.warn(
      `${this.#file.address}: ${count} row(s) had fewer than ${this.#columns.length} columns ` +
        `and were padded with nulls, the first on line ${firstLine}.`,
    );
  }

  /** Gives the whole rows among the held bytes, and keeps the rest. */
  async *#drain(isLast: boolean): AsyncGenerator<RowBatch> {
    const bytes = Buffer.concat([...this.#held, PADDING]);
    const end = bytes.length - PADDING.length;
    let at = 0;
    for (let isGoing = true; isGoing;) {
      const rows = this.#scanner.scan(bytes, at, isLast);
      const isSoleOwner = at === 0 && rows.needsMore;
      at = rows.next;
      isGoing = !rows.needsMore;
      if (!isGoing) {
        const rest = bytes.subarray(at, end);
        [this.#held, this.#heldBytes] = [[at > 0 ? Buffer.from(rest) : rest], rest.length];
      }
      if (rows.rowCount > 0)
        yield this.#firstRow ? { ...this.#batchOf(rows), isSoleOwner } : this.#begin(rows);
      if (rows.fault) this.#reject(bytes, rows.fault);
    }
    await nextTurn();
  }

  #batchOf({ bytes, bounds, rowCount, fieldCount, firstLine, lineOffsets }: ScannedRows): RowBatch {
    const placeOf = (row: number): string =>
      `${this.#file.address}, line ${firstLine + (lineOffsets[row] ?? 0)}`;
    return { columns: this.#columns, bytes, bounds, rowCount, fieldCount, placeOf };
  }

  #reject(bytes: Buffer, { kind, line, start, end, isPassed }: RowFault): void {
    const { address, skipRow } = this.#file;
    const text = bytes.toString("utf8", start, isPassed ? end : Math.min(start + SHOWN_BYTES, end));
    const error = rowError(address, line, diagnoseRow(kind, text, this.#firstRow, this.#settings.dialect));
    // Where the row's end is in doubt, so is every row after it.
    if (!skipRow || !isPassed || !this.#firstRow) throw error;
    skipRow(error, text.replace(/\r?\n$/, ""));
  }

  /** Takes the columns from the first row. */
  #begin(rows: ScannedRows): RowBatch {
    const { dialect, positionalNames, expectsOneColumn } = this.#settings;
    const first = (this.#firstRow = this.#textOf(rows));
    const line = rows.firstLine + (rows.lineOffsets[0] ?? 0);
    const advice = layoutAdvice(first, dialect, expectsOneColumn);
    if (dialect.hasHeader) {
      const fault = advice ? diagnoseLayout(first, dialect, advice) : diagnoseHeader(first, dialect);
      if (fault) throw rowError(this.#file.address, line, fault);
    } else if (advice) {
      // Data, unlike a header, may really hold anything. It is not quoted, as it may be secure.
      this.#file.warn(`${this.#file.address}, line ${line}: The first row may be misread. ${advice}`);
    }
    this.#columns = first.values.map((value, field) => ({
      name: (dialect.hasHeader ? value : positionalNames[field]) || `Prop_${field}`,
      type: STRING,
      field,
    }));
    return this.#batchOf({ ...rows, rowCount: dialect.hasHeader ? 0 : 1 });
  }

  #textOf({ bytes, bounds, fieldCount }: ScannedRows): FirstRow {
    const { quote } = this.#scanner.tokens;
    const row: FirstRow = { values: [], bareValues: [] };
    for (let slot = 0; slot < 2 * fieldCount; slot += 2) {
      const stored = bounds[slot] ?? 0;
      const start = stored < 0 ? ~stored : stored;
      const value = bytes.toString("utf8", start, bounds[slot + 1]);
      row.values.push(value);
      if (!startsAt(bytes, start - quote.length, quote)) row.bareValues.push(value);
    }
    return row;
  }
}
