import { statSync } from "node:fs";
import type Database from "libsql";
import {
  closeStateFile,
  isLocked,
  LOCK_WAIT_MS,
  MAX_LOG_BYTES,
  openStateFile,
  storageError,
} from "./embedded-file.ts";

const MEASURE_LOG_EVERY_MS = 10;
/** SQLite waits for a lock with the whole process standing still, so a long wait is made of short ones. */
const LOCK_TRY_MS = 100;
const LOCK_PAUSE_MS = 10;

type Argument = string | number;

/** A prepared statement whose rows are arrays of the type `Columns`. */
export interface Statement<Columns> {
  first(...values: Argument[]): Columns | undefined;
  all(...values: Argument[]): Columns[];
  /** Gives how many rows it changed. */
  run(...values: Argument[]): number;
}

interface PendingChange {
  /** Runs the change's statements, and returns the way to acknowledge it. */
  apply(): () => void;
  reject(error: Error): void;
}

/**
 * A SQLite file whose changes are grouped: all those asked for in one turn of the event loop share a
 * transaction and a sync. No transaction outlasts a turn, so a read never sees part of one.
 */
export class EmbeddedStore {
  readonly #file: string;
  readonly #database: Database.Database;
  readonly #commit: Statement<never>;
  #pending: PendingChange[] = [];
  #pendingNeedsSync = false;
  #isSyncing = true;
  #logMeasuredAtMs = -Infinity;

  constructor(file: string) {
    this.#file = file;
    this.#database = openStateFile(file);
    this.#database.exec(`PRAGMA busy_timeout = ${LOCK_TRY_MS}`);
    this.#commit = this.prepare("COMMIT");
  }

  prepare<Columns = never>(sql: string): Statement<Columns> {
    const statement = this.#database.prepare(sql);
    if (statement.reader) statement.raw();
    return {
      first: (...values) => statement.get(values) as Columns | undefined,
      all: (...values) => statement.all(values) as Columns[],
      run: (...values) => statement.run(values).changes,
    };
  }

  read<T>(query: () => T): Promise<T> {
    try {
      this.#checkOpen();
      return Promise.resolve(query());
    } catch (error) {
      return Promise.reject(storageError(this.#file, error));
    }
  }

  /** Resolves once the change is on the disk. */
  changeDurably<T>(change: () => T): Promise<T> {
    this.#pendingNeedsSync = true;
    return this.change(change);
  }

  /** Resolves once other processes see the change. A power cut may still undo it. */
  change<T>(change: () => T): Promise<T> {
    return new Promise((resolve, reject) => {
      const apply = (): (() => void) => {
        const result = change();
        return () => resolve(result);
      };
      if (this.#pending.push({ apply, reject }) === 1) setImmediate(() => this.#flush());
    });
  }

  close(): void {
    if (!this.#database.open) return;
    this.#database.exec(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}`);
    this.#flush(-Infinity);
    closeStateFile(this.#database);
  }

  #checkOpen(): void {
    if (!this.#database.open) throw new Error("it has been closed");
  }

  #flush(giveUpAtMs = performance.now() + LOCK_WAIT_MS): void {
    const group = this.#pending;
    const needsSync = this.#pendingNeedsSync;
    if (group.length === 0) return;
    this.#pending = [];
    this.#pendingNeedsSync = false;
    try {
      this.#checkOpen();
      this.#foldLongLog();
      this.#setSyncing(needsSync);
      for (const acknowledge of this.#transact(group)) acknowledge();
    } catch (error) {
      if (isLocked(error) && performance.now() < giveUpAtMs) {
        [this.#pending, this.#pendingNeedsSync] = [group, needsSync];
        setTimeout(() => this.#flush(giveUpAtMs), LOCK_PAUSE_MS);
        return;
      }
      const failure = storageError(this.#file, error);
      for (const change of group) change.reject(failure);
    }
  }

  #transact(group: PendingChange[]): (() => void)[] {
    // Not prepared: libsql leaves a statement that met a lock active, which freezes what later reads see.
    this.#database.exec("BEGIN IMMEDIATE");
    try {
      const acknowledgements = group.map((change) => change.apply());
      this.#commit.run();
      return acknowledgements;
    } finally {
      // After some errors, a full disk among them, SQLite has rolled back already.
      if (this.#database.inTransaction) this.#database.exec("ROLLBACK");
    }
  }

  #setSyncing(isSyncing: boolean): void {
    if (isSyncing === this.#isSyncing) return;
    this.#database.exec(`PRAGMA state.synchronous = ${isSyncing ? "FULL" : "NORMAL"}`);
    this.#isSyncing = isSyncing;
  }

  /**
   * SQLite's automatic checkpoints run beside other processes' writes, which before version 3.51.3
   * can lose commits (sqlite.org/wal.html#the_wal_reset_bug). A FULL one holds the write lock.
   */
  #foldLongLog(): void {
    if (performance.now() - this.#logMeasuredAtMs < MEASURE_LOG_EVERY_MS) return;
    this.#logMeasuredAtMs = performance.now();
    const logBytes = statSync(`${this.#file}-wal`, { throwIfNoEntry: false })?.size ?? 0;
    if (logBytes > MAX_LOG_BYTES) this.#database.exec("PRAGMA state.wal_checkpoint(FULL)");
  }
}
