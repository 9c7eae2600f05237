// The reading half of a transfer, which file sinks and table sinks share.
import type { RowBatch, SkipRow } from "../rows/batch.ts";
import { observed } from "../rows/streams.ts";
import { required } from "../values/errors.ts";
import type { Attempt } from "./attempt.ts";
import type { Destination, Input, Translator } from "./mapping/translator.ts";
import type { Transfer } from "./plan.ts";
import { inputOf, openFiles, withAddedColumns, type OpenFile } from "./reading.ts";
import type { Report } from "./report.ts";
import type { CopySettings } from "./settings.ts";
import type { Origin, SourceList } from "./source-files.ts";
import type { TableJob } from "./tables/table.ts";
import type { Totals } from "./totals.ts";

/** One transfer in progress. Its totals grow as data moves. */
export interface Job {
  settings: CopySettings;
  /** Absent when the source is a table. */
  origin: Origin | undefined;
  list: SourceList;
  /** Absent for a binary copy. */
  translator: Translator | undefined;
  report: Report;
  /** Its signal also aborts when another transfer fails. */
  attempt: Attempt;
  transfer: Transfer;
  totals: Totals;
}

export async function* sourceFilesOf(job: Job): AsyncGenerator<OpenFile> {
  const { settings, origin, transfer, totals, report } = job;
  if (!origin || "table" in settings.source) return;
  const reading = {
    signal: job.attempt.signal,
    warn: (message: string) => report.warn(message),
    countBytes: (count: number) => (totals.dataRead += count),
    skipRow: skipper(job, { isCountedAsRead: false }),
  };
  for (const file of transfer.sources) {
    report.readingFile(file);
    yield* openFiles(origin, [file], settings.source.content.compression, reading);
    totals.filesRead++;
  }
}

/** The rows of these files, or of the source table, as they are read. */
export function inputsOf(job: Job, files: AsyncIterable<OpenFile> | OpenFile[]): AsyncGenerator<Input> {
  const { settings, totals, report } = job;
  const { source } = settings;
  const translator = required(job.translator, "the translator");
  const counted = (batches: AsyncIterable<RowBatch>): AsyncIterable<RowBatch> =>
    observed(logged(batches), ({ rowCount }) => (totals.rowsRead += rowCount));
  // A file's chunks too, since a stretch of rows that are all skipped gives no batch.
  async function* logged<T>(items: AsyncIterable<T>): AsyncGenerator<T> {
    for await (const item of items) {
      yield item;
      await report.log?.flushIfFull();
    }
  }
  async function* inputs(): AsyncGenerator<Input> {
    if ("table" in source) {
      const batches = counted(source.table.read(tableJob(job, "dataRead"), translator.request));
      yield withAddedColumns(source, { address: source.table.address, batches });
      return;
    }
    for await (const file of files) {
      const { address, batches } = inputOf(
        source,
        { ...file, chunks: logged(file.chunks) },
        job.list,
        translator.request,
      );
      yield { address, batches: counted(batches) };
    }
  }
  return inputs();
}

/** Mapped and converted. */
export function rowsOf(
  job: Job,
  inputs: AsyncIterable<Input>,
  destination: Omit<Destination, "skipRow">,
): AsyncGenerator<RowBatch> {
  const translator = required(job.translator, "the translator");
  const skipRow = skipper(job, { isCountedAsRead: true });
  const batches = translator.translate(inputs, { ...destination, skipRow });
  return observed(batches, ({ rowCount }) => (job.totals.rowsCopied += rowCount));
}

export function tableJob(job: Job, bytes: "dataRead" | "dataWritten"): TableJob {
  const { source, sink } = job.settings;
  return {
    attempt: job.attempt,
    parallelCopies: job.settings.parallelCopies,
    skipRow: skipper(job, { isCountedAsRead: bytes === "dataWritten" }),
    countBytes: (count) => (job.totals[bytes] += count),
    copy: {
      sqlSource: "table" in source ? source.table.sql : undefined,
      sqlSink: "table" in sink ? sink.table.sql : undefined,
      countReaders: (count) => (job.report.tableReaders = count),
    },
  };
}

function skipper({ settings, totals, report }: Job, row: { isCountedAsRead: boolean }): SkipRow | undefined {
  if (!settings.skipsRows) return undefined;
  return (fault, text) => {
    if (!row.isCountedAsRead) totals.rowsRead++;
    totals.rowsSkipped++;
    report.skippedRow(fault, text);
  };
}
