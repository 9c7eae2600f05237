// What passes between the main thread and the writing one.
import type { MessagePort } from "node:worker_threads";
import { spanOf, type RowBatch } from "../../rows/batch.ts";
import { DataError, wordedError } from "../../rows/data-error.ts";
import { messageOf, UserError } from "../../values/errors.ts";
import type { Order } from "./writers.ts";

/** Smaller buffers may be slices of Node's shared pool, which cannot be handed over. */
const MIN_HANDED_OVER_BYTES = 64 * 1024;
const MAX_UNTRIMMED_BYTES = 1024 * 1024;

export interface Start {
  order: Order;
  port: MessagePort;
}

/** `columns` come only when they change. Null ends the batches. */
export type Sent =
  | (Pick<RowBatch, "rowCount" | "fieldCount" | "bounds" | "kinds" | "stored"> & {
      bytes: Uint8Array;
      columns?: RowBatch["columns"];
    })
  | null;

export type Reply =
  | { kind: "taken" }
  | { kind: "chunk"; bytes: Uint8Array }
  | { kind: "done" }
  | { kind: "failed"; code?: string; message: string; withoutData?: string };

/** The view itself if its memory can be handed over, and otherwise a copy. */
export function loose(view: Uint8Array, isSoleOwner: boolean | undefined): Uint8Array {
  return isSoleOwner && view.length >= MIN_HANDED_OVER_BYTES ? view : new Uint8Array(view);
}

export function send(port: MessagePort, batch: RowBatch, withColumns: boolean): void {
  const { rowCount, fieldCount, isSoleOwner } = batch;
  const used = batch.bounds.subarray(0, 2 * rowCount * fieldCount);
  const bounds = isSoleOwner ? used : used.slice();
  let whole = batch.bytes;
  // Many batches can share one large buffer.
  if (!isSoleOwner && whole.length > MAX_UNTRIMMED_BYTES) {
    const { low, high } = spanOf(batch);
    whole = whole.subarray(low, high);
    for (let slot = 0; slot < bounds.length; slot++) bounds[slot] = (bounds[slot] ?? 0) - low;
  }
  const bytes = loose(whole, isSoleOwner);
  const kinds = batch.kinds?.slice(0, rowCount * fieldCount);
  const stored = batch.stored?.map((values) => (isSoleOwner ? values : values?.slice()));
  const sent: Sent = {
    rowCount,
    fieldCount,
    bytes,
    bounds,
    kinds,
    stored,
    columns: withColumns ? batch.columns : undefined,
  };
  const handedOver = [bytes, bounds, ...(stored ?? [])].flatMap((view) => view?.buffer ?? []);
  port.postMessage(sent, handedOver as ArrayBuffer[]);
}

/** Only the main thread knows where a row came from, so a message holds this mark until it gets there. */
export function placeMark(batchNumber: number, row: number): string {
  return `\uFFFF${batchNumber}:${row}\uFFFF`;
}

export function failureOf(error: unknown): Reply {
  return {
    kind: "failed",
    message: messageOf(error),
    code: error instanceof UserError ? error.code : undefined,
    withoutData: error instanceof DataError ? error.withoutData : undefined,
  };
}

export function errorOf(
  { code, message, withoutData }: Extract<Reply, { kind: "failed" }>,
  placeOf: (batchNumber: number, row: number) => string,
): Error {
  const placed = (text: string): string =>
    text.replace(/\uFFFF(\d+):(\d+)\uFFFF/, (_, batchNumber, row) =>
      placeOf(Number(batchNumber), Number(row)),
    );
  if (code === undefined) return new Error(placed(message));
  return wordedError(code, placed(message), withoutData && placed(withoutData));
}
