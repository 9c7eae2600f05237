// One column of a batch, as the bytes that Parquet stores.
import { valueAt, type Column, type RowBatch } from "../../rows/batch.ts";
import { DataError } from "../../rows/data-error.ts";
import { required } from "../../values/errors.ts";
import { quote } from "../../values/text.ts";
import { viewOf } from "../../rows/words.ts";
import { ByteSink } from "./bytes.ts";
import type { Inferred } from "./inference.ts";
import { BINARY } from "./write-types.ts";

/** The first value's start and end are at `slot` of `bounds`, and each next pair `stride` further. */
export interface Cells {
  view: DataView;
  bounds: Int32Array;
  slot: number;
  stride: number;
  count: number;
  /** Set if the values follow one another from the start of `view`. */
  packedBytes: number | undefined;
}

/** Its results are good until the next call. */
export class CellMaker {
  readonly #out = new ByteSink();
  #bounds = new Int32Array(0);

  cellsOf(batch: RowBatch, index: number, inferred: Inferred): Cells {
    const column = required(batch.columns[index], "a column");
    const { storage, kind } = inferred;
    const { parser, width } = storage;
    const { bytes, bounds, slot: first, stride } = textsOf(batch, column);
    const count = batch.rowCount;
    if (!parser && storage !== BINARY)
      return { view: viewOf(bytes), bounds, slot: first, stride, count, packedBytes: undefined };

    if (this.#bounds.length < 2 * count) this.#bounds = new Int32Array(2 * count);
    const [out, stored, text] = [this.#out, this.#bounds, viewOf(bytes)];
    const ready = batch.stored?.[index];
    if (ready) {
      let packedBytes: number | undefined = ready.length;
      for (let row = 0, slot = first; row < count; row++, slot += stride) {
        const isNull = (bounds[slot] ?? -1) < 0;
        if (isNull) packedBytes = undefined;
        stored[2 * row] = isNull ? -1 : row * width;
        stored[2 * row + 1] = (row + 1) * width;
      }
      return { view: viewOf(ready), bounds: stored, slot: 0, stride: 2, count, packedBytes };
    }

    const kinds = kind === undefined || "constant" in column ? undefined : batch.kinds;
    out.length = 0;
    out.reserve(count * width);
    let to = 0;
    for (let row = 0, slot = first; row < count; row++, slot += stride) {
      const start = bounds[slot] ?? -1;
      const end = bounds[slot + 1] ?? -1;
      stored[row << 1] = start < 0 ? -1 : to;
      if (start < 0) continue;
      if (!parser) {
        out.reserve(end - start);
        to = out.length += out.bytes.write(bytes.toString("latin1", start, end), to, "base64");
      } else if (kinds?.[slot >> 1] === kind && parser(text, start, end, out.view, to)) {
        to = (to + width) | 0;
      } else {
        throw misfit(batch, row, column, inferred);
      }
      stored[(row << 1) | 1] = to;
    }
    return { view: out.view, bounds: stored, slot: 0, stride: 2, count, packedBytes: to };
  }
}

function textsOf(
  batch: RowBatch,
  column: Column,
): { bytes: Buffer; bounds: Int32Array; slot: number; stride: number } {
  if ("field" in column) {
    return { bytes: batch.bytes, bounds: batch.bounds, slot: 2 * column.field, stride: 2 * batch.fieldCount };
  }
  const bytes = Buffer.from(column.constant ?? "");
  return {
    bytes,
    bounds: Int32Array.of(column.constant === null ? -1 : 0, bytes.length),
    slot: 0,
    stride: 0,
  };
}

function misfit(batch: RowBatch, row: number, column: Column, { storage, kind }: Inferred): DataError {
  const fix =
    kind === undefined
      ? "without loss. In the mapping, give the sink column a type that holds it, such as another precision and scale, or String."
      : ", the type that the first rows suggested. In the mapping, give the column a type, such as Double, Decimal or String.";
  const value = valueAt(batch, row, column) ?? "";
  return new DataError(
    "ParquetValueDoesNotFit",
    (data) =>
      `${batch.placeOf(row)}: ${data(quote(value))} in column "${column.name}" cannot be stored as ` +
      `Parquet's ${storage.label}${kind === undefined ? " " : ""}${fix}`,
  );
}
