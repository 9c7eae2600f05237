// Sources and sinks that hold rows and no files: databases and REST services.
import type { Section } from "../../connectors/section.ts";
import type { ResolvedLinkedService } from "../../definitions/resolve.ts";
import type { ReadRequest, Shape } from "../../formats/format.ts";
import type { Column, RowBatch, SkipRow } from "../../rows/batch.ts";
import type { Attempt } from "../attempt.ts";
import type { DatasetView } from "../dataset.ts";

/** What one end of a copy needs to know of the other, in case both are in one SQL database. */
export interface SqlEnd {
  service: ResolvedLinkedService;
  /** A source's query, or a sink's `preCopyScript`. */
  text?: string;
}

/** What one copy or lookup lends to a table. */
export interface TableJob {
  attempt: Attempt;
  skipRow?: SkipRow;
  /** The user's `parallelCopies`, if set. */
  parallelCopies?: number;
  /** Adds to the output's `dataRead` for a source, and `dataWritten` for a sink. */
  countBytes(count: number): void;
  /** Absent for a Lookup. */
  copy?: {
    sqlSource?: SqlEnd;
    sqlSink?: SqlEnd;
    /** Sets the output's `usedParallelCopies`. */
    countReaders(count: number): void;
  };
}

interface SinkJob extends TableJob {
  /** Waits for the source's first batch, before `rowsFor`, so that a source that cannot be read fails now. */
  startSource: () => Promise<void>;
}

export interface TableSource {
  shape: Shape;
  /** For messages. It holds no secret. */
  address: string;
  /** Names a sink file that has no name of its own: `dbo.Orders`. Absent for a query. */
  fileStem?: string;
  /** Whether reading again after a crash does no harm. */
  isRepeatable: boolean;
  sql?: SqlEnd;
  /** As `Codec.read`. Stopping early ends the work at the server. */
  read(job: TableJob, request: ReadRequest): AsyncIterable<RowBatch>;
}

export interface TableSink {
  shape: Shape;
  address: string;
  /**
   * Whether writing again after a crash leaves the same result. If not, it is still tried again as long as
   * it has not confirmed its lease, which it must do before anything takes effect.
   */
  isRepeatable: boolean;
  sql?: SqlEnd;
  /**
   * Calls `rowsFor` once. Given the table's columns, the rows come under those names and converted to those
   * types; a column that nothing fills is left out. Resolves to the number of rows taken, less any skipped.
   */
  write(rowsFor: (target?: readonly Column[]) => AsyncIterable<RowBatch>, job: SinkJob): Promise<number>;
}

/** Gives undefined if the table does not exist. */
export type TableDescriber = (attempt: Attempt) => Promise<readonly Column[] | undefined>;

/** `settings` is the activity's source or sink. Reading them serves `validate` too, and contacts nothing. */
export interface TableStore {
  /** The linked service types it serves. */
  types: readonly string[];
  source(dataset: DatasetView, settings: Section): TableSource;
  sink(dataset: DatasetView, settings: Section): TableSink;
  /** For GetMetadata and Validation. */
  describe?(dataset: DatasetView): TableDescriber;
}
