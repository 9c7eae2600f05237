import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import type { FileStore, WriteGuard } from "../connectors/file-store.ts";
import { joinPath } from "../connectors/paths.ts";
import type { Attempt } from "./attempt.ts";
import type { LogPlace } from "./log-settings.ts";

const FULL_LENGTH = 8 * 1024 * 1024;
/** A spreadsheet would run such a cell as a formula. */
const FORMULA = /^[=+\-@\t\r]/;

/** An activity's log: CSV files in one folder, each written whole. */
export class Log {
  readonly folder: string;
  readonly #store: FileStore;
  readonly #header: string;
  readonly #guard: WriteGuard;
  #lines: string[] = [];
  #length = 0;
  #writing: Promise<void> | undefined;

  /** In `subfolders` of the place, and there in a folder of the activity run's own. */
  static async open(
    place: LogPlace,
    subfolders: string[],
    columns: readonly string[],
    attempt: Attempt,
  ): Promise<Log> {
    const store = await attempt.connections.fileStore(place.service, attempt);
    return new Log(store, joinPath(place.folder, ...subfolders, attempt.activityRunId), columns, attempt);
  }

  private constructor(store: FileStore, folder: string, columns: readonly string[], guard: WriteGuard) {
    this.folder = folder;
    this.#store = store;
    this.#header = columns.join(",");
    this.#guard = guard;
  }

  add(...cells: string[]): void {
    const asText = (cell: string): string => (FORMULA.test(cell) ? JSON.stringify(cell) : cell);
    const line = cells.map((cell) => `"${asText(cell).replaceAll('"', '""')}"`).join(",");
    this.#lines.push(line);
    this.#length += line.length;
  }

  /** Call between pieces of work, so that the log is never all in memory. */
  async flushIfFull(): Promise<void> {
    if (this.#length >= FULL_LENGTH) await this.flush();
  }

  /** Resolves once every line so far is stored. The first call writes a file even with no lines. */
  flush(): Promise<void> {
    if (this.#writing && this.#lines.length === 0) return this.#writing;
    const content = Buffer.from([this.#header, ...this.#lines, ""].join("\r\n"));
    [this.#lines, this.#length] = [[], 0];
    const write = (): Promise<void> =>
      this.#store.write(joinPath(this.folder, `${randomUUID()}.csv`), Readable.from([content]), this.#guard);
    return (this.#writing = this.#writing?.then(write) ?? write());
  }
}

/** The log of failed work is still of use, but the first failure is the one to report. */
export async function flushingAfter<T>(log: Log | undefined, work: Promise<T>): Promise<T> {
  const result = await work.catch(async (error: unknown) => {
    await log?.flush().catch(() => undefined);
    throw error;
  });
  await log?.flush();
  return result;
}
