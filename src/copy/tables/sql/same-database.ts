// A Copy within one database reads on one connection while its load holds locks on another. The server
// cannot see that the load waits for those rows, so it would never end that wait as a deadlock.
import type { SqlDatabase } from "../../../connectors/sql/database.ts";
import { ServerError } from "../../../connectors/sql/server/errors.ts";
import { Spool } from "../../../formats/spool.ts";
import type { RowBatch } from "../../../rows/batch.ts";
import { bufferOf } from "../../../rows/words.ts";
import { UserError } from "../../../values/errors.ts";
import type { Attempt } from "../../attempt.ts";
import type { SqlEnd } from "../table.ts";
import { tableInCommon } from "./changes.ts";

/** How long a source waits for a lock that the preCopyScript of its own Copy may hold. */
export const LOCK_WAIT_MS = 30_000;
const LOCK_TIMED_OUT = 1222;
const MOVE_SCRIPT = "Run the script in a Script activity before the Copy.";

export async function isIn(
  database: SqlDatabase,
  end: SqlEnd | undefined,
  attempt: Attempt,
): Promise<boolean> {
  const other = end && (await attempt.connections.database(end.service, attempt));
  return other?.address.toLowerCase() === database.address.toLowerCase();
}

/** In ADF the source would see the changes. Here it would wait for them, or read the rows from before. */
export function refuseScriptOnSource(script: string, query: string): void {
  const table = tableInCommon(script, query);
  if (table === undefined) return;
  throw new UserError(
    "SourceLocked",
    `The preCopyScript changes ${table}, which the source reads. The script commits with the load, ` +
      `so the source cannot see its changes. Nothing was changed. ${MOVE_SCRIPT}`,
  );
}

/** For a source that was given `LOCK_WAIT_MS`. */
export function withLockExplained(error: unknown): unknown {
  if (!(error instanceof ServerError && error.numbers.includes(LOCK_TIMED_OUT))) return error;
  return new UserError(
    "SourceLocked",
    `SQL error ${LOCK_TIMED_OUT}: The source waited ${LOCK_WAIT_MS / 1000} seconds for a lock, most likely ` +
      `one that this Copy's preCopyScript holds until the load commits. ${MOVE_SCRIPT}`,
  );
}

/** Gives the first batch only when the last has been read. */
export async function* readToEndFirst(batches: AsyncIterable<RowBatch>): AsyncGenerator<RowBatch> {
  const spool = new Spool(
    "Rows for a procedure in the source's own database are all read before its first call",
    "Copy fewer at once, or copy them into a table and then call a procedure.",
  );
  const kept: (Pick<RowBatch, "columns" | "rowCount" | "fieldCount"> & { valueBytes: number })[] = [];
  async function* packed(): AsyncGenerator<Buffer> {
    for await (const { columns, rowCount, fieldCount, bytes, bounds } of batches) {
      kept.push({ columns, rowCount, fieldCount, valueBytes: bytes.length });
      yield bufferOf(bounds.subarray(0, 2 * rowCount * fieldCount));
      yield bytes;
    }
  }
  try {
    const file = await spool.fill(packed());
    let [at, rowsSoFar] = [0, 0];
    for (const { valueBytes, ...shape } of kept) {
      const bounds = new Int32Array(2 * shape.rowCount * shape.fieldCount);
      bufferOf(bounds).set(await file.read(at, (at += bounds.byteLength)));
      const bytes = await file.read(at, (at += valueBytes));
      const firstRow = rowsSoFar + 1;
      rowsSoFar += shape.rowCount;
      yield { ...shape, bounds, bytes, placeOf: (row) => `The source's row ${firstRow + row}` };
    }
  } finally {
    await spool.close();
  }
}
