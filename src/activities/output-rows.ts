// Rows in an activity's output, as the values that expressions read.
import { valueBytesIn, type Column, type RowBatch } from "../rows/batch.ts";
import { typedValueAt } from "../rows/to-value.ts";
import { STRING } from "../rows/types.ts";
import { setProperty, type ValueObject } from "../values/value.ts";

const MAX_ROWS = 100_000;
const MAX_BYTES = 16 * 1024 * 1024;
/** The quotes, colon and comma round each value in JSON. */
const PUNCTUATION_BYTES = 6;

export const OUTPUT_LIMIT = `${MAX_ROWS.toLocaleString("en-US")} rows or ${MAX_BYTES / 2 ** 20} MiB`;

/** Measures an output before it is built. Each `admit` gives whether all so far fits. */
export class OutputSize {
  #rowCount = 0;
  #bytes = 0;

  get isOverLimit(): boolean {
    return this.#rowCount > MAX_ROWS || this.#bytes > MAX_BYTES;
  }

  admit(text: string): boolean {
    this.#bytes += Buffer.byteLength(text) + PUNCTUATION_BYTES;
    return !this.isOverLimit;
  }

  admitRows(batch: RowBatch): boolean {
    let repeatedBytes = 0;
    for (const column of batch.columns) {
      const constant = "constant" in column ? column.constant : null;
      repeatedBytes += Buffer.byteLength(column.name + (constant ?? "")) + PUNCTUATION_BYTES;
    }
    this.#rowCount += batch.rowCount;
    this.#bytes += valueBytesIn(batch) + repeatedBytes * Math.max(1, batch.rowCount);
    return !this.isOverLimit;
  }
}

/** For `treatDecimalAsString`. */
export function withDecimalsAsText(columns: readonly Column[]): Column[] {
  return columns.map((column) => (column.type.name === "Decimal" ? { ...column, type: STRING } : column));
}

export function objectAt(
  batch: RowBatch,
  row: number,
  columns: readonly Column[],
  object: ValueObject = {},
): ValueObject {
  for (const column of columns) setProperty(object, column.name, typedValueAt(batch, row, column));
  return object;
}
