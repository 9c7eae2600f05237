// A query's rows as batches. Each string that DuckDB hands over costs a call, so a row comes as one, with its values' lengths.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { DuckDBBlobVector, DuckDBDataChunk, DuckDBIntegerVector } from "@duckdb/node-api";
import {
  FIELDS_PER_BATCH,
  unclearedBounds,
  valueAt,
  type Column,
  type RowBatch,
} from "../../../rows/batch.ts";
import { GrowingBytes } from "../../../rows/growing-bytes.ts";
import { columnTypeOf, type SqlType } from "../types.ts";
import { canonicalReader } from "./values/families.ts";
import type { Operand } from "./values/operands.ts";

export type Row = (string | null)[];

const FULL_BATCH_BYTES = 1024 * 1024;

export function resultColumns(columns: readonly { name?: string; type: SqlType }[]): Column[] {
  return columns.map(({ name = "", type }, field) => ({ name, type: columnTypeOf(type), field }));
}

export function rowAt(batch: RowBatch, row: number): Row {
  return batch.columns.map((column) => valueAt(batch, row, column));
}

/** `SELECT outputs rest`, in the form that `batchesIn` reads. */
export function packedSelect(outputs: readonly Operand[], rest: string): string {
  const texts = outputs.map(({ sql }, field) => `CAST(${sql} AS VARCHAR) AS c${field}`);
  const names = outputs.map((_, field) => `c${field}`);
  const lengths = names.map((name) => `CAST(coalesce(strlen(${name}), -1) AS INTEGER)`);
  return `SELECT ${lengths.join(", ")}, encode(concat(${names.join(", ")})) FROM (SELECT ${texts.join(", ")} ${rest})`;
}

/** Respells the values that DuckDB does not write as canonical text. They are all ASCII. */
function respell(text: GrowingBytes, bounds: Int32Array, outputs: readonly Operand[]): void {
  let spelt: string | undefined;
  for (const [field, { type }] of outputs.entries()) {
    const read = canonicalReader(type);
    if (!read) continue;
    spelt ??= text.content.toString("latin1");
    let changes = "";
    for (let slot = 2 * field; slot < bounds.length; slot += 2 * outputs.length) {
      const start = bounds[slot] ?? -1;
      if (start < 0) continue;
      const given = spelt.slice(start, bounds[slot + 1]);
      const canonical = read(given);
      if (canonical === given) continue;
      bounds[slot] = text.length + changes.length;
      changes += canonical;
      bounds[slot + 1] = text.length + changes.length;
    }
    text.reserve(changes.length);
    text.length += text.bytes.write(changes, text.length, "latin1");
  }
}

/** As many rows from `first` on as a batch should hold. */
function unpack(
  chunk: DuckDBDataChunk,
  first: number,
  outputs: readonly Operand[],
): Pick<RowBatch, "rowCount" | "bytes" | "bounds"> {
  const lengths = outputs.map((_, field) => chunk.getColumnVector(field) as DuckDBIntegerVector);
  const packed = chunk.getColumnVector(outputs.length) as DuckDBBlobVector;
  const most = Math.min(packed.itemCount - first, Math.ceil(FIELDS_PER_BATCH / outputs.length));
  const room = unclearedBounds(most * outputs.length);
  const text = new GrowingBytes(4 * room.length);
  let [row, slot] = [first, 0];
  for (; row < first + most && text.length < FULL_BATCH_BYTES; row++) {
    const bytes = packed.getItemBytes(row) ?? [];
    text.reserve(bytes.length);
    text.bytes.set(bytes, text.length);
    for (const vector of lengths) {
      const length = vector.getItem(row) ?? -1;
      room[slot++] = length < 0 ? -1 : text.length;
      room[slot++] = text.length += Math.max(length, 0);
    }
  }
  const bounds = room.subarray(0, slot);
  respell(text, bounds, outputs);
  return { rowCount: row - first, bytes: text.content, bounds };
}

/** Gives at least one batch, even of no rows. */
export async function* batchesIn(
  chunks: AsyncIterable<DuckDBDataChunk>,
  outputs: readonly Operand[],
): AsyncGenerator<RowBatch> {
  const shape = { columns: resultColumns(outputs), fieldCount: outputs.length };
  let count = 0;
  for await (const chunk of chunks) {
    for (let first = 0; first < chunk.rowCount;) {
      if (first > 0) await nextTurn();
      const [rows, before] = [unpack(chunk, first, outputs), count];
      first += rows.rowCount;
      count += rows.rowCount;
      yield { ...shape, ...rows, placeOf: (row) => `row ${before + row + 1} of the query` };
    }
  }
  if (count === 0)
    yield {
      ...shape,
      rowCount: 0,
      bytes: Buffer.alloc(0),
      bounds: new Int32Array(),
      placeOf: () => "the query",
    };
}
