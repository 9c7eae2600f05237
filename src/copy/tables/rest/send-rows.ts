// A REST sink: rows as JSON arrays, one request after another.
import { promisify } from "node:util";
import { pause } from "../../../connectors/http/retries.ts";
import { collect } from "../../../connectors/http/transport.ts";
import type { Codec } from "../../../formats/format.ts";
import type { RowBatch } from "../../../rows/batch.ts";
import { DataError, wordedError } from "../../../rows/data-error.ts";
import { observed, splitRows } from "../../../rows/streams.ts";
import { UserError } from "../../../values/errors.ts";
import type { TableJob } from "../table.ts";
import { JSON_TYPE, openResource, type RestSettings } from "./settings.ts";

const MAX_BODY_MB = 32;

interface SinkSettings extends RestSettings {
  address: string;
  rowsPerRequest: number;
  isGzipped: boolean;
}

/** Resolves to the number of rows that the service accepted. `codec` writes one array. */
export async function sendRows(
  batches: AsyncIterable<RowBatch>,
  settings: SinkSettings,
  codec: Codec,
  job: TableJob,
): Promise<number> {
  const { method, timeoutMs, isGzipped } = settings;
  const { signal } = job.attempt;
  const { endpoint, link, headers } = await openResource(settings, job.attempt);
  const publicHeaders = { "Content-Type": JSON_TYPE, ...(isGzipped && { "Content-Encoding": "gzip" }) };
  let [accepted, pending] = [0, 0];
  let isSending = false;
  try {
    for await (const run of splitRows(batches, settings.rowsPerRequest)) {
      const counted = observed(run, ({ rowCount }) => (pending += rowCount));
      const json = await collect(codec.write(counted, settings.address), MAX_BODY_MB * 2 ** 20);
      if (!json) throw tooLarge(settings);
      if (pending === 0) continue;
      const body = isGzipped ? await promisify((await import("node:zlib")).gzip)(json) : json;
      if (accepted > 0) await pause(settings.intervalMs, signal);
      isSending = true;
      const call = { method, link, headers, publicHeaders, body, timeoutMs, signal, mustDeliver: true };
      (await endpoint.call(call)).discard();
      job.countBytes(body.length);
      [accepted, pending, isSending] = [accepted + pending, 0, false];
    }
    return accepted;
  } catch (error) {
    if (signal.aborted || !(error instanceof UserError)) throw error;
    const next = isSending ? ` The request that failed held the next ${pending}.` : "";
    throw withNote(error, `Rows that the service had accepted: ${accepted}.${next}`);
  }
}

function withNote(error: UserError, note: string): UserError {
  const withoutData = error instanceof DataError ? `${error.withoutData}\n${note}` : undefined;
  return wordedError(error.code, `${error.message}\n${note}`, withoutData);
}

function tooLarge({ address, rowsPerRequest }: SinkSettings): UserError {
  return new UserError(
    "LimitExceeded",
    `A request of up to ${rowsPerRequest} rows to ${address} passes the limit of ${MAX_BODY_MB} MB. Lower writeBatchSize.`,
  );
}
