// From stored files to the files inside them, and on to rows.
import { posix } from "node:path";
import { insidePrefix, joinPath, parentOf } from "../connectors/paths.ts";
import type { Compression } from "../formats/compression/compression.ts";
import type { InputFile, Ranges, ReadRequest } from "../formats/format.ts";
import { Spool } from "../formats/spool.ts";
import type { Column, SkipRow } from "../rows/batch.ts";
import { observed, withColumns } from "../rows/streams.ts";
import { STRING } from "../rows/types.ts";
import { required } from "../values/errors.ts";
import type { Attempt } from "./attempt.ts";
import { withAdditionalColumns } from "./mapping/additional-columns.ts";
import type { Input } from "./mapping/translator.ts";
import { partitionsOf } from "./partitions.ts";
import type { FileSource, Source } from "./source.ts";
import type { FileReader, SourceFile, SourceList } from "./source-files.ts";

/** Below this, one request for the whole file costs less than several for parts. An unknown size counts as 0. */
export const MIN_RANGED_BYTES = 4 * 1024 * 1024;

export interface Reading {
  signal: AbortSignal;
  warn(message: string): void;
  countBytes(count: number): void;
  skipRow?: SkipRow;
}

/** For an activity that counts nothing and skips nothing. */
export function readingFor(attempt: Attempt): Reading {
  return { signal: attempt.signal, warn: (message) => attempt.warn(message), countBytes: () => undefined };
}

/** A stored file, or a file inside it. It can be read until the next is asked for. */
export interface OpenFile extends InputFile {
  stored: SourceFile;
  /** From the store's root, as if it were unpacked where it lies. */
  path: string;
}

export async function* openFiles(
  origin: FileReader,
  files: readonly SourceFile[],
  compression: Compression | undefined,
  reading: Reading,
): AsyncGenerator<OpenFile> {
  for (const stored of files) {
    const address = origin.address(stored.path);
    const chunks = observed(origin.read(stored, reading.signal), ({ length }) => reading.countBytes(length));
    const ranges = stored.size >= MIN_RANGED_BYTES ? rangesOf(origin, stored, reading) : undefined;
    for await (const file of lent({ stored, path: stored.path, address, chunks }, reading, ranges)) {
      if (compression) yield* unpacked(file, compression, reading);
      else yield file;
    }
  }
}

export function rangesOf(
  origin: FileReader,
  file: SourceFile,
  reading: Pick<Reading, "signal" | "countBytes">,
): Ranges {
  return {
    size: file.size,
    async read(start, end) {
      const pieces: Buffer[] = [];
      for await (const piece of origin.read(file, reading.signal, { start, end })) {
        reading.countBytes(piece.length);
        pieces.push(piece);
      }
      return Buffer.concat(pieces);
    },
  };
}

async function* unpacked(
  file: OpenFile,
  compression: Compression,
  reading: Reading,
): AsyncGenerator<OpenFile> {
  const { stored } = file;
  const folder = compression.keepsNameAsFolder ? file.path : parentOf(file.path);
  for await (const { path, chunks } of compression.unpack(file)) {
    yield* compression.isArchive
      ? lent({ stored, chunks, path: joinPath(folder, path), address: `${file.address}/${path}` }, reading)
      : lent({ stored, chunks, path: unpackedPath(file.path, compression), address: file.address }, reading);
  }
}

/** Gives the file once, and frees what reading it needed. */
async function* lent(
  file: Pick<OpenFile, "stored" | "path" | "address" | "chunks">,
  reading: Reading,
  ranges?: Ranges,
): AsyncGenerator<OpenFile> {
  const spool = new Spool(
    `${file.address} must be kept whole to be read from its end`,
    "Copy it to a storage account first, as Binary and uncompressed, and read it there.",
  );
  let filling: Promise<Ranges> | undefined;
  try {
    yield {
      ...file,
      ranges: async () => ranges ?? (filling ??= spool.fill(file.chunks)),
      warn: (message) => reading.warn(message),
      skipRow: reading.skipRow,
    };
  } finally {
    await spool.close();
  }
}

/** `a.csv.gz` holds `a.csv`. */
export function unpackedPath(path: string, compression: Compression | undefined): string {
  const extension = compression?.extension;
  if (extension === undefined || !path.toLowerCase().endsWith(extension)) return path;
  return posix.basename(path).length > extension.length ? path.slice(0, -extension.length) : path;
}

/** One file's rows, with the columns that its folders and the source add. */
export function inputOf(source: FileSource, file: OpenFile, list: SourceList, request: ReadRequest): Input {
  const { folder, base } = source.dataset.location;
  const start = [folder, base].map(insidePrefix).find((prefix) => file.path.startsWith(prefix)) ?? "";
  const partitions = [...partitionsOf(source, file.stored.path, list.root)];
  const addPartitions = (columns: readonly Column[]): Column[] => [
    ...columns,
    // Some writers keep the partition's column in the file too.
    ...partitions
      .filter(([name]) => !columns.some((column) => column.name === name))
      .map(([name, constant]) => ({ name, type: STRING, constant })),
  ];
  const batches = required(source.content.codec, "the source's format").read(file, request);
  return withAddedColumns(
    source,
    { address: file.address, batches },
    file.path.slice(start.length),
    addPartitions,
  );
}

/** `relativePath` is what `$$FILEPATH` gives. */
export function withAddedColumns(
  { additionalColumns }: Source,
  { address, batches }: Input,
  relativePath = "",
  addOwn = (columns: readonly Column[]): readonly Column[] => columns,
): Input {
  const extend = (columns: readonly Column[]): readonly Column[] =>
    withAdditionalColumns(addOwn(columns), additionalColumns, { address, relativePath });
  return { address, batches: withColumns(batches, extend) };
}
