// What a SQL Server and the local database both provide. Values are canonical text (rows/types.ts) both ways.
import type { Column, RowBatch, SkipRow } from "../../rows/batch.ts";
import type { ColumnType } from "../../rows/types.ts";
import type { WriteGuard } from "../file-store.ts";

/** Unquoted. With no schema, the user's default one is meant. */
export interface SqlName {
  schema?: string;
  name: string;
}

export interface SqlParameter {
  /** Without its `@`. */
  name: string;
  type: ColumnType;
  value: string | null;
  /** Its value comes back in the `end` event. */
  isOutput?: boolean;
}

/** A timer counts no further, so a longer time-out is none. */
export const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export const ISOLATION_LEVELS = [
  "ReadCommitted",
  "ReadUncommitted",
  "RepeatableRead",
  "Serializable",
  "Snapshot",
] as const;

/** `text` is T-SQL, and may hold several batches with `GO` between them. */
export type SqlCommand = ({ text: string } | { procedure: SqlName }) & {
  parameters?: readonly SqlParameter[];
  isolationLevel?: (typeof ISOLATION_LEVELS)[number];
  timeoutMs?: number;
  /** How long it waits for each of a server's locks before it fails with error 1222. */
  lockWaitMs?: number;
  /** Whether it may be sent again after a passing fault that leaves its outcome unknown. */
  isRepeatable?: boolean;
};

export type SqlEvent =
  /** A result set gives at least one batch, even with no rows. They are counted from 0. */
  | { kind: "rows"; resultSet: number; batch: RowBatch }
  /** From PRINT. */
  | { kind: "message"; text: string }
  | { kind: "end"; rowsAffected: number; outputs: SqlParameter[] };

export interface TableDescription {
  /** Each has its `sqlType`. */
  columns: readonly Column[];
  primaryKey: readonly string[];
}

export type LoadTarget =
  | { kind: "insert"; table: SqlName; autoCreate: boolean }
  /** With no keys, the primary key. Of several rows with one key, the last wins. */
  | { kind: "upsert"; table: SqlName; autoCreate: boolean; keys: readonly string[]; interimSchema?: string }
  | {
      kind: "procedure";
      procedure: SqlName;
      tableType: SqlName;
      tableParameter: string;
      parameters: readonly SqlParameter[];
    };

export type TableTarget = Exclude<LoadTarget, { kind: "procedure" }>;
export type ProcedureTarget = Extract<LoadTarget, { kind: "procedure" }>;

export interface Load {
  target: LoadTarget;
  preCopyScript?: string;
  /**
   * Called once: with all the target's columns, or with none when the table is to be made from the rows.
   * Values for columns that the server fills itself, such as computed ones, are dropped.
   */
  rowsFor(target?: readonly Column[]): AsyncIterable<RowBatch>;
  /** Fails if the source cannot be read. Called before `rowsFor`, where a script cannot be undone. */
  startSource?: () => Promise<void>;
  /** The rows come from this database, perhaps from the target, which stays unlocked until all have come. */
  isFromSameDatabase?: boolean;
  /** Takes inserted rows whose primary key is already taken. */
  skipRow?: SkipRow;
  /** Rows for each call of a procedure. */
  batchRows?: number;
  locksTable?: boolean;
  timeoutMs?: number;
}

/** Every failure that is not a bug of ours is a `UserError` that holds no secret. An abort reaches the server. */
export interface SqlDatabase {
  /** For messages: the server and the database, or the file. */
  address: string;
  /** Streams with backpressure. Stopping early cancels the command. */
  run(command: SqlCommand, signal: AbortSignal): AsyncIterable<SqlEvent>;
  /** Of a table or view. Undefined if there is none. */
  describe(table: SqlName, signal: AbortSignal): Promise<TableDescription | undefined>;
  /** One transaction, script included, that commits only after the lease is confirmed. Gives the rows written. */
  load(load: Load, guard: WriteGuard): Promise<number>;
}
