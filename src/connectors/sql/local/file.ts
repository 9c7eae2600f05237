// DuckDB lets one process at a time open a file, so it is held only while in use.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { link, mkdir, realpath, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { DuckDBConnection, DuckDBInstance, DuckDBResult } from "@duckdb/node-api";
import { messageOf, UserError } from "../../../values/errors.ts";
import { decodeEntry, type Catalog, type RowSize } from "./catalog.ts";
import { answerCall, CALLBACK } from "./values/callbacks.ts";

export const CATALOG_TABLE = "millrace_catalog";

/** Long enough to span the gap between one activity and the next. */
const LINGER_MS = 250;
const RETRY_MS = 50;
const MAX_WAIT_SECONDS = 120;
/** As worded on Linux and macOS, and on Windows. */
const IN_USE = /Could not set lock|already open in|used by another process/i;
const LEAST_MEMORY_MB = 96;
const MOST_MEMORY_MB = 4000;
const SETTINGS = {
  // A background thread that waited for a callback could block a synchronous call for ever.
  threads: "1",
  memory_limit: `${LEAST_MEMORY_MB}MB`,
  enable_external_access: "false",
  autoinstall_known_extensions: "false",
  autoload_known_extensions: "false",
  allowed_configs: "[memory_limit]",
  lock_configuration: "true",
};

export async function rowsChangedBy(running: Promise<DuckDBResult>): Promise<number> {
  const result = await running;
  result.closeSync();
  return result.rowsChanged;
}

/** One open file, which all the sessions of this process share. */
export class OpenFile {
  readonly instance: DuckDBInstance;
  /** As last committed. */
  catalog: Catalog;
  #memoryMb = LEAST_MEMORY_MB;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(instance: DuckDBInstance, catalog: Catalog) {
    this.instance = instance;
    this.catalog = catalog;
  }

  /**
   * DuckDB fills whatever memory it is allowed, and moves the rest to disk. But it cannot work with less than
   * some blocks for each column and some thousands of whole rows.
   */
  async makeRoomFor({ columns, rowBytes = 0 }: RowSize, connection: DuckDBConnection): Promise<void> {
    const wantedMb = Math.min(
      LEAST_MEMORY_MB + 3 * columns.length + Math.ceil(rowBytes / 40),
      MOST_MEMORY_MB,
    );
    if (wantedMb <= this.#memoryMb) return;
    this.#memoryMb = wantedMb;
    await rowsChangedBy(connection.run(`SET memory_limit = '${wantedMb}MB'`));
  }

  /** Writers take turns, so DuckDB never finds a conflict. Gives the function that ends the turn. */
  async takeTurn(signal: AbortSignal): Promise<() => void> {
    const before = this.#lastTurn;
    let endTurn = (): void => {};
    this.#lastTurn = Promise.all([before, new Promise<void>((resolve) => (endTurn = resolve))]).then(
      () => {},
    );
    try {
      await unlessAborted(before, signal);
      return endTurn;
    } catch (error) {
      endTurn();
      throw error;
    }
  }
}

function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** DuckDB cannot open a file that it was killed while creating, so the file gets its name only when whole. */
async function create(path: string): Promise<void> {
  const { DuckDBInstance } = await import("@duckdb/node-api");
  await mkdir(dirname(path), { recursive: true });
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    (await DuckDBInstance.create(draft, SETTINGS)).closeSync();
    await link(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    await rm(draft, { force: true });
  }
}

async function open(path: string): Promise<OpenFile> {
  const { DuckDBInstance, DuckDBScalarFunction, INTEGER, VARCHAR } = await import("@duckdb/node-api");
  const instance = await DuckDBInstance.create(path, SETTINGS);
  const connection = await instance.connect();
  try {
    connection.registerScalarFunction(
      DuckDBScalarFunction.create({
        name: CALLBACK,
        parameterTypes: [INTEGER],
        varArgsType: VARCHAR,
        returnType: VARCHAR,
        specialHandling: true,
        mainFunction: answerCall,
      }),
    );
    await rowsChangedBy(
      connection.run(`CREATE TABLE IF NOT EXISTS ${CATALOG_TABLE} (key VARCHAR, entry VARCHAR)`),
    );
    const result = await connection.run(`FROM ${CATALOG_TABLE}`);
    const rows = (await result.getRows()) as [string, string][];
    result.closeSync();
    const file = new OpenFile(instance, new Map(rows.map(([key, entry]) => [key, decodeEntry(entry)])));
    for (const entry of file.catalog.values())
      if (entry.kind === "table") await file.makeRoomFor(entry, connection);
    return file;
  } catch (error) {
    instance.closeSync();
    throw error;
  } finally {
    connection.closeSync();
  }
}

interface Holding {
  file: Promise<OpenFile>;
  users: number;
  stopLingering?: () => void;
}

/** By real path: a process's second opening of a file would pass the lock, and corrupt it. */
const holdings = new Map<string, Holding>();

function linger(path: string, holding: Holding, file: OpenFile): void {
  const close = (): void => {
    holding.stopLingering?.();
    holdings.delete(path);
    file.instance.closeSync();
  };
  const timer = setTimeout(close, LINGER_MS).unref();
  process.once("exit", close);
  holding.stopLingering = () => {
    clearTimeout(timer);
    process.off("exit", close);
  };
}

async function hold(givenPath: string): Promise<HeldFile> {
  if (!existsSync(givenPath)) await create(givenPath);
  const path = await realpath(givenPath);
  const holding = holdings.get(path) ?? { file: open(path), users: 0 };
  holdings.set(path, holding);
  holding.stopLingering?.();
  holding.users++;
  try {
    const file = await holding.file;
    return { file, release: () => void (--holding.users === 0 && linger(path, holding, file)) };
  } catch (error) {
    if (holdings.get(path) === holding) holdings.delete(path);
    throw error;
  }
}

export interface HeldFile {
  file: OpenFile;
  release(): void;
}

/** Creates the file if it is missing, and waits while another process has it. */
export async function holdFile(path: string, signal: AbortSignal): Promise<HeldFile> {
  const deadlineMs = performance.now() + MAX_WAIT_SECONDS * 1000;
  for (;;) {
    signal.throwIfAborted();
    try {
      return await hold(path);
    } catch (error) {
      const isInUse = IN_USE.test(messageOf(error));
      if (!isInUse || performance.now() > deadlineMs) {
        const cause = isInUse
          ? `Another process has held it for ${MAX_WAIT_SECONDS} seconds.`
          : messageOf(error);
        throw new UserError(
          "SqlConnectionFailed",
          `The local SQL database ${path} cannot be opened. ${cause}`,
        );
      }
    }
    await sleep(RETRY_MS);
  }
}
