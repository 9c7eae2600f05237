import type { Section } from "../connectors/section.ts";
import type { RowBatch, SkipRow } from "../rows/batch.ts";
import type { StoredForms } from "../rows/stored-form.ts";

export interface Ranges {
  size: number;
  /** From `start` up to `end`. Each call may be a request to a remote store. */
  read(start: number, end: number): Promise<Buffer>;
}

/** A reader takes either the chunks or the ranges. Nothing is read until it does. */
export interface InputFile {
  /** For messages. */
  address: string;
  chunks: AsyncIterable<Buffer>;
  /** For a format whose index is at its end. */
  ranges(): Promise<Ranges>;
  warn(message: string): void;
  skipRow?: SkipRow;
}

/** What the mapping wants of a source. */
export interface ReadRequest {
  /**
   * For a hierarchical source: one column for each, in this order and with the path as its name.
   * `$` is the whole record. Without paths, the columns are the records' own properties.
   */
  paths?: readonly string[];
  /** The array that gives one row for each element. Paths with no `$` start at the element. */
  collectionReference?: string;
  /** A column that is not needed must still be listed, but may be left unread, as nulls. `index` is from 0. */
  needs?: (name: string, index: number) => boolean;
}

/**
 * "text" holds only strings, so typed values are written in the mapping's formats. "typed" keeps each
 * column's type. "hierarchical" is made of records, whose values are found and placed by path.
 */
export type Shape = "text" | "typed" | "hierarchical";

/** A format with one dataset's settings applied. */
export interface Codec {
  shape: Shape;
  /** Equal for two codecs whose files look alike. Then a copy keeps its source's extension. */
  layout: string;
  /** With its dot. */
  extension: string;
  /** What reading or writing one large file may hold. */
  memoryMb: number;
  /** Present if a file says what reading it will hold, which may be more. */
  memoryMbFor?: (file: Ranges, request: ReadRequest) => Promise<number>;
  /** A file that has columns gives at least one batch, even with no rows. Rows before a bad one come first. */
  read(file: InputFile, request: ReadRequest): AsyncIterable<RowBatch>;
  /**
   * The first batch's columns name the file's; later ones have the same names and types. There may be no batch.
   * `isLarge` says that the file is worth a second thread.
   */
  write(batches: AsyncIterable<RowBatch>, address: string, isLarge?: boolean): AsyncIterable<Buffer>;
  /** Present if `write` takes batches with `stored` values. */
  loadStoredForms?: () => Promise<StoredForms>;
}

export interface FormatSettings {
  /** The dataset's `typeProperties`, or a legacy dataset's `format`. */
  dataset: Section;
  isLegacy: boolean;
  /** The source, sink or activity that holds `formatSettings`. */
  user: Section;
  role: "source" | "sink";
  /** From the dataset's `schema` or `structure`; empty where a column has no name. */
  declaredColumns: readonly string[];
}

/** A kind of file that holds rows. Binary files have no format. */
export interface Format {
  /** The dataset's type. */
  type: string;
  /** The `format.type` of a legacy dataset. */
  legacyType?: string;
  /** The keys that it reads in the dataset and in `formatSettings`, so that near misses can be reported. */
  keys: readonly string[];
  /** Set if `compressionCodec` is the format's own affair, and not a wrapper round the file. */
  compressesItself?: boolean;
  /** Runs for every `validate`, so it loads nothing heavy. */
  configure(settings: FormatSettings): Codec;
}
