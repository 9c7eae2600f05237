// A load's rows as a JSON array of arrays of text, which DuckDB takes in one call where its appender needs one for each value.
import { setImmediate as nextTurn } from "node:timers/promises";
import { SPACE, wordOf } from "../../../rows/ascii.ts";
import { rowText, valueAt, type RowBatch, type SkipRow } from "../../../rows/batch.ts";
import { DataError } from "../../../rows/data-error.ts";
import { GrowingBytes } from "../../../rows/growing-bytes.ts";
import { viewOf } from "../../../rows/words.ts";
import { required, UserError } from "../../../values/errors.ts";
import type { Conversion } from "./values/conversions.ts";
import type { Fits } from "./values/fitting.ts";

/** How one column's values become the target's. */
interface Route {
  fits: Fits;
  convert: Conversion;
}

const [QUOTE, BACKSLASH, COMMA] = [wordOf('"'), wordOf("\\"), wordOf(",")];
const [OPENING, CLOSING, NULL] = [wordOf("["), wordOf("]"), wordOf("null")];
/** More than the marks round a value, or a null, can take. */
const SPARE_BYTES = 8;
/** A constant may hold one, and DuckDB refuses its escape. */
const LONE_SURROGATE = /\p{Surrogate}/gu;
const TURN_MS = 10;
const ROWS_BETWEEN_CLOCKS = 8;

function faultAt(place: string, error: unknown): DataError {
  if (!(error instanceof UserError)) throw error;
  const hidden = error instanceof DataError ? error.withoutData : error.message;
  return new DataError(error.code, (data) => `${place}: ${data("?") === "?" ? error.message : hidden}`);
}

/** Writes nothing, and says so, if the text would need an escape. */
function writePlain(json: GrowingBytes, text: DataView, start: number, end: number): boolean {
  json.reserve(end - start + SPARE_BYTES);
  const { bytes } = json;
  let to = json.length;
  bytes[to++] = QUOTE;
  for (let from = start; from < end; from++) {
    const byte = text.getUint8(from);
    if (byte < SPACE || byte === QUOTE || byte === BACKSLASH) return false;
    bytes[to++] = byte;
  }
  bytes[to++] = QUOTE;
  json.length = to;
  return true;
}

function writeValue(json: GrowingBytes, value: string | null): void {
  const written = JSON.stringify(value && value.replace(LONE_SURROGATE, "\ufffd"));
  json.reserve(3 * written.length + SPARE_BYTES);
  json.length += json.bytes.write(written, json.length);
}

export class JsonRows {
  readonly #routes: readonly Route[];
  /** Each row has a comma before it. */
  readonly #json = new GrowingBytes();

  constructor(routes: readonly Route[]) {
    this.#routes = routes;
  }

  get byteCount(): number {
    return this.#json.length;
  }

  async add(batch: RowBatch, skipRow?: SkipRow): Promise<void> {
    const text = viewOf(batch.bytes);
    const fields = batch.columns.map((column) => ("field" in column ? column.field : -1));
    for (let row = 0; row < batch.rowCount; await nextTurn()) {
      const endMs = performance.now() + TURN_MS;
      for (; row < batch.rowCount && (row % ROWS_BETWEEN_CLOCKS > 0 || performance.now() < endMs); row++) {
        const before = this.#json.length;
        try {
          this.#addRow(batch, row, text, fields);
        } catch (error) {
          const fault = faultAt(batch.placeOf(row), error);
          if (!skipRow) throw fault;
          skipRow(fault, rowText(batch, row));
          this.#json.length = before;
        }
      }
    }
  }

  #addRow(batch: RowBatch, row: number, text: DataView, fields: readonly number[]): void {
    const json = this.#json;
    const { bounds, fieldCount } = batch;
    json.reserve(SPARE_BYTES);
    json.bytes[json.length++] = COMMA;
    for (let index = 0; index < fields.length; index++) {
      json.bytes[json.length++] = index === 0 ? OPENING : COMMA;
      const { fits, convert } = required(this.#routes[index], "a route");
      const field = fields[index] ?? -1;
      if (field >= 0) {
        const start = bounds[2 * (row * fieldCount + field)] ?? -1;
        const end = bounds[2 * (row * fieldCount + field) + 1] ?? 0;
        if (start < 0) {
          json.reserve(SPARE_BYTES);
          json.length = json.bytes.writeInt32BE(NULL, json.length);
          continue;
        }
        if (fits(text, start, end) && writePlain(json, text, start, end)) continue;
      }
      const value = valueAt(batch, row, required(batch.columns[index], "a column"));
      writeValue(json, value === null ? null : convert(value));
    }
    json.bytes[json.length++] = CLOSING;
  }

  /** The rows added since the last time. */
  take(): Buffer {
    const json = Buffer.concat([
      Uint8Array.of(OPENING),
      this.#json.content.subarray(1),
      Uint8Array.of(CLOSING),
    ]);
    this.#json.length = 0;
    return json;
  }
}
