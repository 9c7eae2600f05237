import type { ColumnType } from "./types.ts";

/** Stores the canonical text from `start` up to `end` at `to`. False if the stored type cannot hold it exactly. */
export type Parser = (text: DataView, start: number, end: number, out: DataView, to: number) => boolean;

/** How a sink that keeps types stores the values of one. */
export interface StoredForm {
  /** In bytes, or 0 if it varies. */
  width: number;
  /** Absent for what varies in width. */
  parser?: Parser;
  /** For a number: stores what `scanNumber` has just taken. False if that is too long, or does not fit. */
  putScanned?: (out: DataView, to: number) => boolean;
}

export type StoredForms = (type: ColumnType) => StoredForm;
