import { setImmediate as nextTurn } from "node:timers/promises";
import { required } from "../../values/errors.ts";
import {
  rowText,
  spanOf,
  unclearedBounds,
  valueAt,
  type Column,
  type RowBatch,
  type SkipRow,
} from "../batch.ts";
import type { DataError } from "../data-error.ts";
import { GrowingBytes } from "../growing-bytes.ts";
import { viewOf } from "../words.ts";
import {
  BadValue,
  KEPT,
  MAX_SHORTCUT_BYTES,
  SHORTCUT_ROOM_BYTES,
  UNUSUAL,
  type Conversion,
  type Shortcut,
} from "./conversion.ts";
import { conversionError } from "./convert.ts";
import { settleConstant, type Route } from "./route.ts";

/** Values take the general path at a few microseconds each, and bad ones at a hundred times that. */
const SLOW_VALUES_PER_TURN = 2048;
const BAD_ROW_WEIGHT = 64;
const KINDS = 4;

/** One batch on its way. Positions in `bounds` count from `low`, and those past `high` are in the room. */
interface Work {
  batch: RowBatch;
  view: DataView;
  low: number;
  high: number;
  bounds: Int32Array;
  kinds: Uint8Array | undefined;
  /** The source's row for each row that is done. */
  rows: Int32Array;
  rowCount: number;
  nextRow: number;
  slowValues: number;
}

/** Converts the batches of one input, one at a time. */
export class Converter {
  readonly #columns: readonly Column[];
  /** The routes that get a field in the result. None if no value needs a look. */
  readonly #routes: Route[] = [];
  /** Each route's field in the source, or -1 for a bad constant. */
  readonly #fields: Int32Array;
  /** For each route and kind. */
  readonly #shortcuts: (Shortcut | undefined)[];
  /** Where changed values gather. */
  readonly #room = new GrowingBytes();

  constructor(routes: readonly Route[]) {
    const settled = routes.map(settleConstant);
    const converts = settled.some(({ conversions }) => conversions.some(Boolean));
    this.#columns = settled.map((route): Column => {
      const { source, sink, conversions } = route;
      if ("constant" in source && !conversions[0]) return { ...sink, constant: source.constant };
      return { ...sink, field: "field" in source && !converts ? source.field : this.#routes.push(route) - 1 };
    });
    this.#fields = Int32Array.from(this.#routes, ({ source }) => ("field" in source ? source.field : -1));
    this.#shortcuts = this.#routes.flatMap(({ conversions }) =>
      Array.from({ length: KINDS }, (_, kind) => {
        const conversion = conversionOf(conversions, kind);
        return conversion && (conversion.shortcut ?? alwaysUnusual);
      }),
    );
  }

  /** Gives one batch, which ends before a bad row unless that is skipped. */
  async *convert(batch: RowBatch, skipRow?: SkipRow): AsyncGenerator<RowBatch> {
    if (this.#routes.length === 0) {
      yield { ...batch, columns: this.#columns };
      return;
    }
    const work = this.#begin(batch);
    while (work.nextRow < batch.rowCount) {
      const fault = this.#convertRows(work);
      if (fault && !skipRow) {
        if (work.rowCount > 0) yield this.#finish(work);
        throw fault;
      }
      if (fault) skipRow?.(fault, rowText(batch, work.nextRow++));
      if (work.slowValues < SLOW_VALUES_PER_TURN) continue;
      work.slowValues = 0;
      await nextTurn();
    }
    yield this.#finish(work);
  }

  #begin(batch: RowBatch): Work {
    const { rowCount } = batch;
    const valueCount = rowCount * this.#routes.length;
    this.#room.length = 0;
    return {
      batch,
      view: viewOf(batch.bytes),
      ...(batch.isSoleOwner ? { low: 0, high: batch.bytes.length } : spanOf(batch)),
      bounds: unclearedBounds(valueCount),
      kinds: this.#columns.some(({ type }) => type.name === "Any") ? new Uint8Array(valueCount) : undefined,
      rows: new Int32Array(rowCount),
      rowCount: 0,
      nextRow: 0,
      slowValues: 0,
    };
  }

  /** Goes on until the batch ends, a row is bad, or others need a turn. */
  #convertRows(work: Work): DataError | undefined {
    const { batch, view, bounds, kinds, low, high } = work;
    const { bounds: sourceBounds, kinds: sourceKinds, fieldCount, rowCount } = batch;
    const fields = this.#fields;
    const shortcuts = this.#shortcuts;
    const room = this.#room;
    const rowBytes = fields.length * MAX_SHORTCUT_BYTES + SHORTCUT_ROOM_BYTES;
    for (; work.nextRow < rowCount && work.slowValues < SLOW_VALUES_PER_TURN; work.nextRow++) {
      const first = work.nextRow * fieldCount;
      let at = room.length;
      room.reserve(rowBytes);
      for (let index = 0, value = work.rowCount * fields.length; index < fields.length; index++, value++) {
        const field = fields[index] ?? -1;
        let start = field < 0 ? 0 : (sourceBounds[2 * (first + field)] ?? -1);
        const end = field < 0 ? 0 : (sourceBounds[2 * (first + field) + 1] ?? 0);
        const kind = sourceKinds === undefined ? 0 : (sourceKinds[first + field] ?? 0);
        const shortcut = shortcuts[KINDS * index + kind];
        let result = KEPT;
        if (shortcut !== undefined && start >= 0)
          result = start < end ? shortcut(view, start, end, room.view, at) : UNUSUAL;
        if (result === UNUSUAL) {
          const outcome = this.#convertText(work, index, kind);
          if (outcome === null) start = -1;
          else if (typeof outcome !== "string") return outcome;
          else {
            room.length = at;
            room.reserve(Buffer.byteLength(outcome) + rowBytes);
            result = at + room.bytes.write(outcome, at);
          }
        }
        bounds[2 * value] = start < 0 ? -1 : (result < 0 ? start : high + at) - low;
        bounds[2 * value + 1] = (result < 0 ? end : high + result) - low;
        if (result >= 0) at = result;
        if (kinds !== undefined) kinds[value] = kind;
      }
      room.length = at;
      work.rows[work.rowCount++] = work.nextRow;
    }
    return undefined;
  }

  #convertText(work: Work, index: number, kind: number): string | null | DataError {
    const { source, conversions } = required(this.#routes[index], "a route");
    const row = work.nextRow;
    const text = valueAt(work.batch, row, source) ?? "";
    work.slowValues++;
    try {
      return required(conversionOf(conversions, kind), "a conversion").convert(text);
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
      work.slowValues += BAD_ROW_WEIGHT;
      return conversionError(
        (data) => `${work.batch.placeOf(row)}, column "${data(source.name)}"`,
        text,
        error,
      );
    }
  }

  #finish({ batch, low, high, bounds, kinds, rows, rowCount }: Work): RowBatch {
    const fieldCount = this.#routes.length;
    const { placeOf } = batch;
    const kept = batch.bytes.subarray(low, high);
    const changed = this.#room.content;
    return {
      columns: this.#columns,
      rowCount,
      fieldCount,
      bytes: changed.length === 0 ? kept : Buffer.concat([kept, changed]),
      bounds: bounds.subarray(0, 2 * rowCount * fieldCount),
      kinds: kinds?.subarray(0, rowCount * fieldCount),
      placeOf: (row) => placeOf(rows[row] ?? 0),
      isSoleOwner: changed.length > 0 || batch.isSoleOwner,
    };
  }
}

function conversionOf(conversions: Route["conversions"], kind: number): Conversion | undefined {
  return conversions[kind < conversions.length ? kind : 0];
}

const alwaysUnusual: Shortcut = () => UNUSUAL;
