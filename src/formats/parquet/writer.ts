import { setImmediate as nextTurn } from "node:timers/promises";
import type { RowGroup, SchemaElement } from "hyparquet";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import { memoryBytesOf, sliceRows, type RowBatch } from "../../rows/batch.ts";
import { DataError } from "../../rows/data-error.ts";
import { ahead } from "../../values/ahead.ts";
import { bufferOf } from "../../rows/words.ts";
import { CellMaker } from "./cells.ts";
import { ChunkWriter, type StoredChunk } from "./chunk-writer.ts";
import type { WriteCodec } from "./compression.ts";
import { batchRowsFor } from "./fields.ts";
import { MAGIC } from "./footer.ts";
import { inferStorage, type Inferred } from "./inference.ts";
import { MAX_STATISTIC_BYTES } from "./statistics.ts";
import { storageOf } from "./write-types.ts";

const GROUP_ROWS = 262_144;
/** Of values before encoding. It bounds the memory of this writer, and of whoever reads the file. */
const GROUP_BYTES = 32 * 1024 * 1024;
/** What is seen before a column of JSON gets its type. */
const SAMPLE = { rows: 10_000, bytes: 16 * 1024 * 1024 };
/** Smaller parts of the file are joined before they are given. */
const PIECE_BYTES = 64 * 1024;

export async function* writeRows(
  batches: AsyncIterable<RowBatch>,
  codec: WriteCodec,
  address: string,
): AsyncGenerator<Buffer> {
  let writer: FileWriter | undefined;
  const leading: RowBatch[] = [];
  const held = { rows: 0, bytes: 0 };
  for await (const batch of batches) {
    leading.push(batch);
    if (!writer && batch.columns.some(({ type }) => type.name === "Any")) {
      held.rows += batch.rowCount;
      held.bytes += memoryBytesOf(batch);
      if (held.rows < SAMPLE.rows && held.bytes < SAMPLE.bytes) continue;
    }
    writer ??= new FileWriter(leading, codec, address);
    yield* writer.write(leading.splice(0));
  }
  writer ??= new FileWriter(leading, codec, address);
  yield* writer.write(leading);
  yield* writer.finish();
}

class FileWriter {
  readonly #columns: (Inferred & { name: string; writer: ChunkWriter })[];
  readonly #cellMaker = new CellMaker();
  readonly #groups: RowGroup[] = [];
  /** Not yet given. */
  #parts: Uint8Array[] = [Buffer.from(MAGIC)];
  #offset = MAGIC.length;
  #filling = { rows: 0, bytes: 0 };
  /** The row group before this one, until its pages are compressed. */
  #previous: Promise<void> | undefined;

  constructor(leading: readonly RowBatch[], codec: WriteCodec, address: string) {
    const names = new Set<string>();
    this.#columns = (leading[0]?.columns ?? []).map(({ name, type }, index, { length }) => {
      if (names.has(name)) {
        const fix = "Give each its own name in the mapping.";
        throw new DataError(
          "DuplicateColumnName",
          (data) => `${address} cannot be written: two columns are called "${data(name)}". ${fix}`,
        );
      }
      names.add(name);
      const inferred = type.name === "Any" ? inferStorage(leading, index) : { storage: storageOf(type) };
      return { ...inferred, name, writer: new ChunkWriter(name, inferred.storage, codec, length) };
    });
  }

  async *write(batches: readonly RowBatch[]): AsyncGenerator<Buffer> {
    const stepRows = 2 * batchRowsFor(this.#columns.length);
    for (const batch of batches) {
      for (let row = 0; row < batch.rowCount && this.#columns.length > 0;) {
        const end = Math.min(batch.rowCount, row + stepRows, row + GROUP_ROWS - this.#filling.rows);
        this.#add(sliceRows(batch, row, end));
        row = end;
        if (this.#filling.rows === GROUP_ROWS || this.#filling.bytes >= GROUP_BYTES) await this.#endGroup();
        yield* joinSmall(this.#parts.splice(0));
        await nextTurn();
      }
    }
  }

  async *finish(): AsyncGenerator<Buffer> {
    if (this.#filling.rows > 0) await this.#endGroup();
    await this.#previous;
    const fields = this.#columns.map(({ name, storage }): SchemaElement => ({
      ...storage.element,
      name,
      repetition_type: "OPTIONAL",
    }));
    const footer = new ByteWriter();
    const metadata = {
      version: 1,
      // Spark warns of a name with no version.
      created_by: "millrace version 1",
      schema: [{ name: "schema", num_children: fields.length }, ...fields],
      num_rows: this.#groups.reduce((sum, group) => sum + group.num_rows, 0n),
      row_groups: this.#groups,
      metadata_length: 0,
    };
    writeMetadata(footer, metadata as Parameters<typeof writeMetadata>[1], MAX_STATISTIC_BYTES);
    yield* joinSmall([...this.#parts, footer.getBytes(), Buffer.from(MAGIC)]);
  }

  #add(batch: RowBatch): void {
    for (const [index, column] of this.#columns.entries()) {
      const cells = this.#cellMaker.cellsOf(batch, index, column);
      // Nulls take memory too.
      this.#filling.bytes += Math.max(column.writer.add(cells), 4 * batch.rowCount);
    }
    this.#filling.rows += batch.rowCount;
  }

  async #endGroup(): Promise<void> {
    await this.#previous;
    const rowCount = this.#filling.rows;
    this.#filling = { rows: 0, bytes: 0 };
    const chunks: Promise<StoredChunk>[] = [];
    for (const { writer } of this.#columns) {
      chunks.push(ahead(writer.finish()));
      await nextTurn();
    }
    this.#previous = ahead(Promise.all(chunks).then((stored) => this.#placeGroup(stored, rowCount)));
  }

  #placeGroup(chunks: readonly StoredChunk[], rowCount: number): void {
    const start = this.#offset;
    const columns = chunks.map((chunk) => {
      const metadata = chunk.metadataAt(this.#offset);
      this.#parts.push(...chunk.parts);
      this.#offset += Number(metadata.total_compressed_size);
      return { file_offset: 0n, meta_data: metadata };
    });
    this.#groups.push({
      columns,
      num_rows: BigInt(rowCount),
      total_byte_size: columns.reduce((sum, column) => sum + column.meta_data.total_uncompressed_size, 0n),
      file_offset: BigInt(start),
      total_compressed_size: BigInt(this.#offset - start),
    });
  }
}

function* joinSmall(parts: readonly Uint8Array[]): Generator<Buffer> {
  const small: Uint8Array[] = [];
  for (const part of parts) {
    if (part.length < PIECE_BYTES) {
      small.push(part);
      continue;
    }
    if (small.length > 0) yield Buffer.concat(small.splice(0));
    yield bufferOf(part);
  }
  if (small.length > 0) yield Buffer.concat(small);
}
