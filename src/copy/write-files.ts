// The writing half of a transfer whose sink is files.
import { Readable } from "node:stream";
import { fileNotFound, type WriteOptions } from "../connectors/file-store.ts";
import { nameOf } from "../connectors/paths.ts";
import type { PackedFile } from "../formats/compression/compression.ts";
import type { Codec } from "../formats/format.ts";
import { memoryBytesOf, type RowBatch } from "../rows/batch.ts";
import { observed, splitRows, withFirst } from "../rows/streams.ts";
import { required } from "../values/errors.ts";
import { formatInstant } from "../values/timestamp.ts";
import { Verifier } from "./consistency.ts";
import { inputsOf, rowsOf, sourceFilesOf, type Job } from "./job.ts";
import { partName } from "./names.ts";
import type { Plan } from "./plan.ts";
import { unpackedPath, type OpenFile } from "./reading.ts";
import { bytesIn, LARGE_BYTES } from "./schedule.ts";
import { isPlainCopy, LAST_MODIFIED } from "./settings.ts";
import { hasSizes } from "./source.ts";

const MAX_HELD_BYTES = LARGE_BYTES / 2;

/** A file of the sink, before any compression. `writer` says in messages what it is made from. */
type Content = PackedFile & { writer: string };

/** Streams the sources into the sink, holding only a few chunks at a time. */
export async function writeFiles(job: Job, plan: Plan): Promise<void> {
  if (isPlainCopy(job.settings)) return copyPlainFile(job, plan);
  const { names, sink } = plan;
  const { compression } = sink.content;
  if (compression && names.sharesArchive) {
    const path = plan.claim(names.storedName(""), "The archive", job.transfer);
    return write(job, plan, path, compression.pack(contentsOf(job, plan)));
  }
  for await (const { path, chunks, writer } of contentsOf(job, plan)) {
    const stored = compression?.pack(Readable.from([{ path: nameOf(path), chunks }])) ?? chunks;
    await write(job, plan, plan.claim(names.storedName(path), writer, job.transfer), stored);
  }
}

/** For a transfer that was done before a restart: reads its archive's names, so that no other takes them. */
export async function claimAgain(job: Job, plan: Plan): Promise<void> {
  for await (const { path, address } of sourceFilesOf(job))
    plan.claim(plan.names.firstStoredName(plan.relativePathOf(path)), address, job.transfer);
}

/** Inside the service, where the stores can do that and nothing needs to see the bytes. */
async function copyPlainFile(job: Job, plan: Plan): Promise<void> {
  const { totals, attempt, report, settings } = job;
  const [origin, file] = [required(job.origin, "the source"), required(job.transfer.sources[0], "the file")];
  const { store } = origin;
  if (store && file.version === "") throw fileNotFound(store.address(file.path));
  const path = plan.pathOf(plan.names.firstStoredName(plan.relativePathOf(file.path)));
  report.readingFile(file);
  const countBytes = (count: number): void => {
    totals.dataRead += count;
    totals.dataWritten += count;
  };
  const from = store && !settings.verifies ? { store, file, countBytes } : undefined;
  if (from && (await plan.store.copyFrom?.(from, path, attempt, optionsOf(job, plan))))
    noteWritten(job, path);
  else {
    const chunks = observed(origin.read(file, attempt.signal), ({ length }) => (totals.dataRead += length));
    await write(job, plan, path, chunks, store && file);
  }
  totals.filesRead++;
}

async function* contentsOf(job: Job, plan: Plan): AsyncGenerator<Content> {
  const { source } = job.settings;
  const files = sourceFilesOf(job);
  const nameFor = (path: string): string => plan.names.contentName(plan.relativePathOf(path));
  if ("table" in source) yield* encoded(job, plan, files, nameFor(""), source.table.address);
  else if (plan.sink.behavior === "MergeFiles") {
    const first = unpackedPath(job.transfer.sources[0]?.path ?? "", source.content.compression);
    yield* encoded(job, plan, files, nameFor(first), "The merge");
  } else for await (const file of files) yield* encoded(job, plan, [file], nameFor(file.path), file.address);
}

/** The one file that these sources make, or its parts. */
async function* encoded(
  job: Job,
  plan: Plan,
  files: AsyncIterable<OpenFile> | OpenFile[],
  name: string,
  writer: string,
): AsyncGenerator<Content> {
  const { content, maxRowsPerFile } = plan.sink;
  const { codec } = content;
  const targetOf = (path: string): string => plan.pathOf(plan.names.storedName(path));
  if (!codec) {
    yield { path: name, chunks: bytesOf(files), writer };
    return;
  }
  const isLarge = bytesIn(job.transfer.sources) >= LARGE_BYTES;
  let count = 0;
  const mapped = rowsOf(job, inputsOf(job, files), { loadStoredForms: codec.loadStoredForms });
  const warning = `${writer} has no columns, and some readers refuse a file with none. A mapping would give it some.`;
  const rows = codec.shape === "typed" ? warningIfNone(mapped, () => job.report.warn(warning)) : mapped;
  for await (const part of maxRowsPerFile ? splitRows(rows, maxRowsPerFile) : [rows]) {
    const path = maxRowsPerFile ? partName(name, count++) : name;
    const address = plan.store.address(targetOf(path));
    const chunks = hasSizes(job.settings.source)
      ? codec.write(part, address, isLarge)
      : writeUnsized(codec, part, address);
    yield { path, chunks, writer };
  }
  if (!plan.names.storesParts) return;
  const next = targetOf(partName(name, count));
  if (await plan.store.stat(next, job.attempt.signal)) {
    job.report.warn(
      `${plan.store.address(next)} is left from an earlier copy that had more parts. ` +
        "Delete such parts before the copy, or their rows will be read with the new ones.",
    );
  }
}

async function* warningIfNone(batches: AsyncIterable<RowBatch>, warn: () => void): AsyncGenerator<RowBatch> {
  let hasColumns = false;
  yield* observed(batches, ({ columns }) => (hasColumns ||= columns.length > 0));
  if (!hasColumns) warn();
}

/** Holds the first rows back, to see whether there are enough for a second thread. */
function writeUnsized(
  codec: Codec,
  batches: AsyncIterable<RowBatch>,
  address: string,
): AsyncIterable<Buffer> {
  return withFirst(batches, { sizeOf: memoryBytesOf, wantedSize: MAX_HELD_BYTES }, (_first, size, all) =>
    codec.write(all, address, size >= MAX_HELD_BYTES),
  );
}

async function* bytesOf(files: AsyncIterable<OpenFile> | OpenFile[]): AsyncGenerator<Buffer> {
  for await (const file of files) yield* file.chunks;
}

/** `original` is the file that the content should equal. */
async function write(
  job: Job,
  plan: Plan,
  path: string,
  content: AsyncIterable<Buffer>,
  original?: OpenFile["stored"],
): Promise<void> {
  const { totals, attempt, settings } = job;
  const verifier = settings.verifies ? new Verifier(plan.store, path) : undefined;
  const chunks = observed(
    verifier?.watch(content, original) ?? content,
    ({ length }) => (totals.dataWritten += length),
  );
  await plan.store.write(path, chunks, attempt, optionsOf(job, plan));
  await verifier?.checkStored(attempt.signal);
  noteWritten(job, path);
}

function noteWritten({ totals, report }: Job, path: string): void {
  totals.filesWritten++;
  report.handledFile("FileWrite", path, "Written whole.");
}

function optionsOf({ settings, transfer, origin }: Job, { sink }: Plan): WriteOptions {
  const { sources } = transfer;
  const valueOf = (written: string): string =>
    written === LAST_MODIFIED
      ? formatInstant(sources.reduce((latest, { modifiedMs }) => Math.max(latest, modifiedMs), 0))
      : written;
  const [file, store] = [sources.length === 1 ? sources[0] : undefined, origin?.store];
  return {
    blockBytes: sink.blockBytes,
    ...(sink.metadata.length > 0 && {
      metadata: Object.fromEntries(sink.metadata.map(([name, value]) => [name, valueOf(value)])),
    }),
    ...(settings.preservesAttributes && file && store && { attributesOf: { store, file } }),
  };
}
