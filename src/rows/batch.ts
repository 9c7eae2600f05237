import type { DataError } from "./data-error.ts";
import { Kind, type ColumnType } from "./types.ts";

export const MAX_COLUMNS = 32_768;
/** Of one row, in any format. A JSON record that is read whole may be larger. */
export const MAX_ROW_BYTES = 16 * 1024 * 1024;
/** About how many values a batch holds: enough to spread its costs, and few enough to stay in the cache. */
export const FIELDS_PER_BATCH = 65_536;

/** Takes its values from one field of each row, or has the same value in all. */
export type Column = {
  name: string;
  type: ColumnType;
  /** Where a hierarchical sink puts it, such as `$['a']['b']`. Otherwise it is a property called `name`. */
  path?: string;
} & ({ field: number } | { constant: string | null });

/**
 * Rows as UTF-8 text with no quoting left in it. Mapping replaces `columns` and shares the rest,
 * so a value is copied only when it is written, and becomes a string only when it is asked for.
 * A batch is its taker's to keep: whoever gave it does not change it or reuse its memory.
 */
export interface RowBatch {
  /** The same array for every batch of one file or result set. */
  columns: readonly Column[];
  rowCount: number;
  fieldCount: number;
  bytes: Buffer;
  /** The start and end in `bytes` of each field, row after row. A negative start means null. */
  bounds: Int32Array;
  /** The `Kind` of each field, row after row, if a column's type is "Any". A workbook marks its String cells that hold numbers. */
  kinds?: Uint8Array;
  /**
   * Only for a sink that has `StoredForms`. By column: each row's value as that sink stores it, with a gap for a null.
   * The text of such a column is then as the source had it, and tells only which values are null.
   */
  stored?: (Uint8Array | undefined)[];
  /** Where a row came from, for messages: `lake/in/a.csv, line 12`. */
  placeOf: (row: number) => string;
  /** Nothing else uses the memory under `bytes`, `bounds` and `stored`, so another thread can have it without a copy. */
  isSoleOwner?: boolean;
}

/** Present where bad rows are to be left out. Takes the fault that would have been thrown, and the row as text. */
export type SkipRow = (fault: DataError, row: string) => void;

export function valueAt(batch: RowBatch, row: number, column: Column): string | null {
  if ("constant" in column) return column.constant;
  const slot = 2 * (row * batch.fieldCount + column.field);
  const start = batch.bounds[slot] ?? -1;
  return start < 0 ? null : batch.bytes.toString("utf8", start, batch.bounds[slot + 1]);
}

export function kindAt({ kinds, fieldCount }: RowBatch, row: number, column: Column): number {
  return ("field" in column ? kinds?.[row * fieldCount + column.field] : undefined) ?? Kind.string;
}

/** For whoever fills every slot, so that clearing them first would be wasted. */
export function unclearedBounds(valueCount: number): Int32Array {
  return new Int32Array(Buffer.allocUnsafeSlow(2 * valueCount * Int32Array.BYTES_PER_ELEMENT).buffer);
}

/** The rows from `start` up to `end`, sharing the batch's memory. */
export function sliceRows(batch: RowBatch, start: number, end: number): RowBatch {
  const { fieldCount } = batch;
  return {
    ...batch,
    isSoleOwner: false,
    rowCount: end - start,
    bounds: batch.bounds.subarray(2 * start * fieldCount, 2 * end * fieldCount),
    kinds: batch.kinds?.subarray(start * fieldCount, end * fieldCount),
    stored: batch.stored?.map((values) => {
      const width = (values?.length ?? 0) / batch.rowCount;
      return values?.subarray(start * width, end * width);
    }),
    placeOf: (row) => batch.placeOf(start + row),
  };
}

/** For a log of skipped rows. */
export function rowText(batch: RowBatch, row: number): string {
  return batch.columns.map((column) => JSON.stringify(valueAt(batch, row, column))).join(",");
}

/** The part of its bytes that a batch uses. Several batches may share one large chunk. */
export function spanOf({ bytes, bounds, rowCount, fieldCount }: RowBatch): { low: number; high: number } {
  let low = bytes.length;
  let high = 0;
  for (let slot = 0; slot < 2 * rowCount * fieldCount; slot += 2) {
    const start = bounds[slot] ?? -1;
    if (start < 0) continue;
    const end = bounds[slot + 1] ?? 0;
    if (start < low) low = start;
    if (end > high) high = end;
  }
  return { low: Math.min(low, high), high };
}

/** The size of its values as text. A batch's bytes may hold more, or be shared with other batches. */
export function valueBytesIn({ columns, bounds, rowCount, fieldCount }: RowBatch): number {
  let total = 0;
  for (const column of columns) {
    if (!("field" in column)) continue;
    for (let row = 0, slot = 2 * column.field; row < rowCount; row++, slot += 2 * fieldCount) {
      const start = bounds[slot] ?? -1;
      if (start >= 0) total += (bounds[slot + 1] ?? start) - start;
    }
  }
  return total;
}

/** About what holding it costs. */
export function memoryBytesOf({ bytes, bounds }: RowBatch): number {
  return bytes.length + bounds.byteLength;
}
