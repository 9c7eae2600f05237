import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import Database from "libsql";
import { errorCodeOf, messageOf, UserError } from "../values/errors.ts";
import { StateUnavailable } from "./unavailable.ts";

const SCHEMA_VERSION = 1;
const SCHEMA = `
  CREATE TABLE IF NOT EXISTS state.entries (
    part TEXT NOT NULL, key TEXT NOT NULL, version TEXT NOT NULL, value TEXT NOT NULL,
    UNIQUE (part, key));
  CREATE TABLE IF NOT EXISTS state.messages (
    id INTEGER PRIMARY KEY, queue TEXT NOT NULL, visible_at_ms REAL NOT NULL,
    delivery_count INTEGER NOT NULL DEFAULT 0, receipt TEXT, body TEXT NOT NULL);
  CREATE INDEX IF NOT EXISTS state.messages_by_time ON messages (queue, visible_at_ms);
  CREATE TABLE IF NOT EXISTS state.payloads (name TEXT PRIMARY KEY, text TEXT NOT NULL);
  PRAGMA state.user_version = ${SCHEMA_VERSION};`;

/** The size of write-ahead log at which it is folded into the main file. */
export const MAX_LOG_BYTES = 4 * 1024 * 1024;
export const LOCK_WAIT_MS = 30_000;

/** Opens the SQLite file, or creates it, as the schema `state`. */
export function openStateFile(file: string): Database.Database {
  // libsql keeps its main file open until every statement is garbage-collected, which on Windows
  // pins the folder. An attached file closes when it is detached.
  const database = new Database(":memory:", { timeout: LOCK_WAIT_MS });
  try {
    // State holds secure parameters, so a new folder is private.
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    database.prepare("ATTACH ? AS state").run([file]);
  } catch (error) {
    throw storageError(file, error);
  }
  try {
    prepareFile(database, file);
    return database;
  } catch (error) {
    closeStateFile(database);
    throw error instanceof UserError ? error : storageError(file, error);
  }
}

export function closeStateFile(database: Database.Database): void {
  if (database.inTransaction) database.exec("ROLLBACK");
  database.exec("DETACH state");
  database.close();
}

function prepareFile(database: Database.Database, file: string): void {
  const [version] = database.prepare("PRAGMA state.user_version").raw().get([]) as [number];
  if (version > SCHEMA_VERSION) {
    throw new UserError(
      "StateTooNew",
      `${file} was written by a newer Millrace (state format ${version}; this one reads ${SCHEMA_VERSION}). ` +
        "Upgrade Millrace, or choose another folder with --home.",
    );
  }
  database.exec(`
    PRAGMA state.synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA state.cache_size = -16000;
    PRAGMA state.journal_size_limit = ${MAX_LOG_BYTES};
    PRAGMA wal_autocheckpoint = 0;`);
  if (version === SCHEMA_VERSION) return;
  enterWalMode(database);
  database.exec(`BEGIN IMMEDIATE; ${SCHEMA} COMMIT;`);
}

/** When two processes make this change together, SQLite fails one at once instead of letting it wait. */
function enterWalMode(database: Database.Database): void {
  const deadlineMs = performance.now() + LOCK_WAIT_MS;
  for (;;) {
    try {
      database.exec("PRAGMA state.journal_mode = WAL");
      return;
    } catch (error) {
      if (!isLocked(error) || performance.now() > deadlineMs) throw error;
    }
  }
}

/** Says which file failed, and what to do about it. */
export function storageError(file: string, error: unknown): UserError {
  const message = `Cannot use the state in ${file}: ${messageOf(error)}. ${fixFor(errorCodeOf(error))}`;
  return new StateUnavailable(message, error);
}

function fixFor(code = ""): string {
  if (/^SQLITE_BUSY/.test(code)) return "Another process has kept it locked; resume or stop that process.";
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return "Restore the file, or choose another folder with --home.";
  return "Check that the disk has free space and the folder is writable, or choose another with --home.";
}

export function isLocked(error: unknown): boolean {
  return errorCodeOf(error)?.startsWith("SQLITE_BUSY") === true;
}
