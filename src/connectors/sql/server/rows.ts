// A load's batches, as the protocol's rows.
import {
  rowText,
  sliceRows,
  valueAt,
  type Column,
  type RowBatch,
  type SkipRow,
} from "../../../rows/batch.ts";
import { BadValue } from "../../../rows/conversion/conversion.ts";
import { conversionError } from "../../../rows/conversion/convert.ts";
import { DataError } from "../../../rows/data-error.ts";
import { required, UserError } from "../../../values/errors.ts";
import { SQL_ERROR } from "../errors.ts";
import { declarationFor, parseSqlType } from "../types.ts";
import { columnNamed, type TableColumn } from "./describe.ts";
import { ByteWriter } from "./tds/bytes.ts";
import { interimTypeOf, isWritable, type WireType } from "./tds/wire-types.ts";
import { valueWriter, type ValueWriter } from "./tds/write-values.ts";

/** A type such as `xml` or `text` is sent as one that the server can make it from. */
export function asSent(column: TableColumn): TableColumn {
  if (isWritable(column.type)) return column;
  const { base, collation } = column.type;
  const declaration =
    { xml: "nvarchar(max)", sql_variant: "nvarchar(4000)" }[base] ??
    declarationFor(interimTypeOf(column.type));
  const type: WireType = { ...required(parseSqlType(declaration), "a stand-in type"), collation };
  return { ...column, type };
}

interface Field {
  column: TableColumn;
  source: Column;
  write: ValueWriter;
}

/** The rows that a load takes, with a look at the first batch to see which columns they fill. */
export class Intake {
  /** Of the rows sent so far. */
  rowCount = 0;
  readonly #batches: AsyncIterator<RowBatch, unknown>;
  readonly #skipRow: SkipRow | undefined;
  readonly #out = new ByteWriter();
  #next: RowBatch | undefined;

  constructor(batches: AsyncIterable<RowBatch>, skipRow: SkipRow | undefined) {
    this.#batches = batches[Symbol.asyncIterator]();
    this.#skipRow = skipRow;
  }

  /** Undefined if the source gives no batch at all. */
  async columns(): Promise<readonly Column[] | undefined> {
    return (await this.#peek())?.columns;
  }

  async hasRows(): Promise<boolean> {
    while ((await this.#peek())?.rowCount === 0) this.#next = undefined;
    return this.#next !== undefined;
  }

  /** Those of the target's that the rows fill, in the rows' order. */
  async filled(target: readonly TableColumn[], targetName: string): Promise<TableColumn[]> {
    return ((await this.columns()) ?? []).flatMap(({ name }) => {
      const column = columnNamed(target, name);
      if (column) return column.isGenerated ? [] : [column];
      throw new DataError(SQL_ERROR, (data) => `${targetName} has no column "${data(name)}".`);
    });
  }

  /** Each row is `token`, the values of `columns`, and with `isNumbered` its number as a bigint. */
  async *encode(
    columns: readonly TableColumn[],
    token: number,
    { maxRows = Infinity, isNumbered = false } = {},
  ): AsyncGenerator<Buffer> {
    const writers = columns.map((column) => ({ column, write: valueWriter(column.type) }));
    let [fields, given]: [Field[], readonly Column[]] = [[], []];
    let left = maxRows;
    while (left > 0 && (await this.hasRows())) {
      const batch = required(this.#next, "a batch");
      if (batch.columns !== given) {
        given = batch.columns;
        fields = writers.map((writer) => ({ ...writer, source: sourceOf(writer.column, batch) }));
      }
      const count = Math.min(left, batch.rowCount);
      for (let row = 0; row < count; row++) {
        if (this.#encodeRow(batch, row, fields, token) && isNumbered)
          this.#out.unsigned(8, 1).long(BigInt(this.rowCount));
      }
      left -= count;
      this.#next = sliceRows(batch, count, batch.rowCount);
      yield this.#out.take();
    }
  }

  async close(): Promise<void> {
    await this.#batches.return?.();
  }

  async #peek(): Promise<RowBatch | undefined> {
    if (this.#next) return this.#next;
    const step = await this.#batches.next();
    return (this.#next = step.done ? undefined : step.value);
  }

  /** False if the row is skipped. */
  #encodeRow(batch: RowBatch, row: number, fields: readonly Field[], token: number): boolean {
    const start = this.#out.length;
    this.#out.unsigned(token, 1);
    for (const { column, source, write } of fields) {
      const value = valueAt(batch, row, source);
      try {
        if (value === null && !column.isNullable) throw nullFault(batch.placeOf(row), column.name);
        write(value, this.#out);
      } catch (error) {
        const subject = (data: (text: string) => string): string =>
          `${batch.placeOf(row)}, column "${data(column.name)}"`;
        const fault = error instanceof BadValue ? conversionError(subject, value ?? "", error) : error;
        if (!this.#skipRow || !(fault instanceof DataError)) throw fault;
        this.#skipRow(fault, rowText(batch, row));
        this.#out.length = start;
        return false;
      }
    }
    this.rowCount++;
    return true;
  }
}

function sourceOf({ name }: TableColumn, batch: RowBatch): Column {
  const source = columnNamed(batch.columns, name);
  if (source) return source;
  throw new UserError(
    SQL_ERROR,
    `${batch.placeOf(0)} has no value for the column "${name}", which earlier rows fill.`,
  );
}

/** The server's number for it, with the place that the server could not name. */
function nullFault(place: string, name: string): DataError {
  return new DataError(
    SQL_ERROR,
    (data) => `${place}: SQL error 515: The column "${data(name)}" does not allow nulls.`,
  );
}
