// One connection to the file, for one command or load.
import type { DuckDBConnection, DuckDBDataChunk, DuckDBPreparedStatement } from "@duckdb/node-api";
import type { RowBatch } from "../../../rows/batch.ts";
import { messageOf, required, UserError } from "../../../values/errors.ts";
import { MAX_TIMEOUT_MS } from "../database.ts";
import { SQL_ERROR } from "../errors.ts";
import { encodeEntry, keyOf, type Catalog, type Entry, type RowSize } from "./catalog.ts";
import { BIND_A_SERVER, overflow, sqlError } from "./errors.ts";
import { INTERRUPT_EVERY_MS, stopAtExit } from "./exit.ts";
import { CATALOG_TABLE, holdFile, rowsChangedBy, type HeldFile } from "./file.ts";
import { batchesIn, packedSelect, rowAt, type Row } from "./results.ts";
import { CALLBACK, callbackFailure, keepCallbacks } from "./values/callbacks.ts";
import { LONG_TEXT } from "./values/families.ts";
import { divideByZero } from "./values/numbers.ts";
import { constant, type Operand } from "./values/operands.ts";

const INTEGER_NAMES: Record<string, string> = {
  UINT8: "tinyint",
  INT16: "smallint",
  INT32: "int",
  INT64: "bigint",
};

function failureOf(error: unknown): unknown {
  const [message = ""] = messageOf(error).split("\n");
  if (/^Invalid Input Error: Division by zero/.test(message)) return divideByZero();
  if (/^(?:Out of Range|Conversion) Error/.test(message)) {
    return overflow(INTEGER_NAMES[/U?INT\d+/.exec(message)?.[0] ?? ""] ?? "numeric");
  }
  if (/More than one row returned by a subquery/.test(message))
    return sqlError(512, "A subquery that is used as an expression returned more than 1 value.");
  if (/^Binder Error: .*must appear in the GROUP BY/.test(message))
    return sqlError(8120, "A column is in neither an aggregate function nor GROUP BY.");
  return (
    callbackFailure(message) ??
    new UserError(
      SQL_ERROR,
      `The local SQL database could not run a statement (${message}). ${BIND_A_SERVER}`,
    )
  );
}

export class Session {
  readonly signal: AbortSignal;
  rowsAffected = 0;
  /** `@@ROWCOUNT`. */
  lastRowCount = 0;
  /** `@@TRANCOUNT`. */
  transactionDepth = 0;
  /** Set while a load owns the outermost transaction. */
  isLoading = false;
  readonly #held: HeldFile;
  readonly #connection: DuckDBConnection;
  readonly #dropCallbacks = keepCallbacks();
  readonly #timeOut = new AbortController();
  readonly #prepared: DuckDBPreparedStatement[] = [];
  #timer?: NodeJS.Timeout;
  #transaction?: { catalog: Catalog; endTurn(): void };

  private constructor(held: HeldFile, connection: DuckDBConnection, signal: AbortSignal) {
    this.#held = held;
    this.#connection = connection;
    this.signal = AbortSignal.any([signal, this.#timeOut.signal]);
  }

  static async open(path: string, signal: AbortSignal): Promise<Session> {
    const held = await holdFile(path, signal);
    try {
      return new Session(held, await held.file.instance.connect(), signal);
    } catch (error) {
      held.release();
      throw failureOf(error);
    }
  }

  /** Undoes any open transaction. */
  async close(): Promise<void> {
    this.limitTime(undefined);
    try {
      await this.rollBack();
    } finally {
      for (const statement of this.#prepared) statement.destroySync();
      this.#connection.closeSync();
      this.#dropCallbacks();
      this.#held.release();
    }
  }

  /** From now on, in place of any earlier limit. */
  limitTime(timeoutMs: number | undefined): void {
    clearTimeout(this.#timer);
    if (!timeoutMs || timeoutMs > MAX_TIMEOUT_MS) return;
    const message = `The SQL command timed out after ${timeoutMs / 1000} seconds.`;
    this.#timer = setTimeout(() => this.#timeOut.abort(new UserError("SqlTimeout", message)), timeoutMs);
  }

  get catalog(): Catalog {
    return this.#transaction?.catalog ?? this.#held.file.catalog;
  }

  async #interruptibly<T>(sql: string, work: () => Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    // An interrupt is lost if it comes before DuckDB has started, so it is repeated.
    const watch = setInterval(() => this.signal.aborted && this.#connection.interrupt(), INTERRUPT_EVERY_MS);
    const ended = stopAtExit(this.#connection, sql.includes(CALLBACK));
    try {
      return await work();
    } catch (error) {
      this.signal.throwIfAborted();
      throw failureOf(error);
    } finally {
      clearInterval(watch);
      ended();
    }
  }

  /** Gives the number of rows changed. */
  execute(sql: string): Promise<number> {
    return this.#interruptibly(sql, () => rowsChangedBy(this.#connection.run(sql)));
  }

  /** As `execute`, for a statement that is run many times with bytes as its one parameter. */
  async prepare(sql: string): Promise<(bytes: Uint8Array) => Promise<number>> {
    const statement = await this.#interruptibly(sql, () => this.#connection.prepare(sql));
    this.#prepared.push(statement);
    return (bytes) =>
      this.#interruptibly(sql, () => {
        statement.bindBlob(1, bytes);
        return rowsChangedBy(statement.run());
      });
  }

  async *#chunksOf(sql: string): AsyncGenerator<DuckDBDataChunk> {
    const result = await this.#interruptibly(sql, () => this.#connection.stream(sql));
    try {
      for (;;) {
        const chunk = await this.#interruptibly(sql, () => result.fetchChunk());
        if (!chunk || chunk.rowCount === 0) return;
        yield chunk;
      }
    } finally {
      result.closeSync();
    }
  }

  /** The rows of `SELECT outputs rest`. */
  stream(outputs: readonly Operand[], rest: string): AsyncIterable<RowBatch> {
    return batchesIn(this.#chunksOf(packedSelect(outputs, rest)), outputs);
  }

  async firstRow(outputs: readonly Operand[], rest: string): Promise<Row | undefined> {
    for await (const batch of this.stream(outputs, `${rest} LIMIT 1`))
      if (batch.rowCount > 0) return rowAt(batch, 0);
    return undefined;
  }

  async evaluate(operand: Operand): Promise<string | null> {
    return operand.value !== undefined ? operand.value : ((await this.firstRow([operand], ""))?.[0] ?? null);
  }

  makeRoomFor(size: RowSize): Promise<void> {
    return this.#held.file.makeRoomFor(size, this.#connection);
  }

  async begin(): Promise<void> {
    if (!this.#transaction) {
      const { file } = this.#held;
      const endTurn = await file.takeTurn(this.signal);
      this.#transaction = { catalog: file.catalog, endTurn };
      await this.execute("BEGIN");
    }
    this.transactionDepth++;
  }

  async commit(): Promise<void> {
    if (--this.transactionDepth > 0) return;
    this.signal.throwIfAborted();
    await rowsChangedBy(this.#connection.run("COMMIT")).catch((error: unknown) => {
      throw failureOf(error);
    });
    this.#held.file.catalog = this.catalog;
    this.#endTransaction();
  }

  async rollBack(): Promise<void> {
    // It fails only where DuckDB has ended the transaction itself.
    if (this.#transaction) await rowsChangedBy(this.#connection.run("ROLLBACK")).catch(() => {});
    this.#endTransaction();
  }

  #endTransaction(): void {
    this.#transaction?.endTurn();
    this.#transaction = undefined;
    this.transactionDepth = 0;
  }

  /** Any failure ends the session, and so undoes the work. */
  async atomically<T>(work: () => Promise<T>): Promise<T> {
    await this.begin();
    const result = await work();
    await this.commit();
    return result;
  }

  /** Adds or replaces an entry of the catalog, or with `isDropped` removes it. */
  async record(entry: Entry, isDropped = false): Promise<void> {
    const key = keyOf(entry.kind, entry);
    const text = (value: string): string => constant(value, LONG_TEXT).sql;
    const catalog = new Map(this.catalog);
    if (entry.kind === "table") await this.makeRoomFor(entry);
    await this.execute(`DELETE FROM ${CATALOG_TABLE} WHERE key = ${text(key)}`);
    if (isDropped) catalog.delete(key);
    else {
      await this.execute(`INSERT INTO ${CATALOG_TABLE} VALUES (${text(key)}, ${text(encodeEntry(entry))})`);
      catalog.set(key, entry);
    }
    required(this.#transaction, "a transaction").catalog = catalog;
  }
}
