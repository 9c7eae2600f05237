// The writers that can run on either thread. Their settings are plain data.
import type { RowBatch } from "../../rows/batch.ts";
import { lazy } from "../lazy.ts";

const WRITERS = {
  delimited: lazy(async () => (await import("../delimited/writer.ts")).writeRows),
  json: lazy(async () => (await import("../json/writer.ts")).writeJson),
  parquet: lazy(async () => (await import("../parquet/writer.ts")).writeRows),
};

type WriterName = keyof typeof WRITERS;

export type Order = {
  [Name in WriterName]: {
    writer: Name;
    settings: Parameters<Awaited<ReturnType<(typeof WRITERS)[Name]>>>[1];
    address: string;
  };
}[WriterName];

export async function* writeHere(batches: AsyncIterable<RowBatch>, order: Order): AsyncGenerator<Buffer> {
  const write = await WRITERS[order.writer]();
  yield* write(batches, order.settings as never, order.address);
}
