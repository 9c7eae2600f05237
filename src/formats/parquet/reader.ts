import { setImmediate as nextTurn } from "node:timers/promises";
import type { SchemaTree } from "hyparquet";
import { MAX_ROW_BYTES, rowText, sliceRows } from "../../rows/batch.ts";
import type { Column, RowBatch } from "../../rows/batch.ts";
import { DataError } from "../../rows/data-error.ts";
import { ANY, Kind } from "../../rows/types.ts";
import { required } from "../../values/errors.ts";
import type { InputFile, Ranges, ReadRequest } from "../format.ts";
import { ByteSink } from "./bytes.ts";
import { ChunkSource } from "./chunk-bytes.ts";
import { readFailure, StoreFailure } from "./faults.ts";
import {
  batchRowsFor,
  deepen,
  flatReader,
  isFlat,
  leavesOf,
  neededFields,
  TOP,
  type FieldReader,
  type OpenLeaf,
} from "./fields.ts";
import { chunkOf, readFooter, type Chunk, type Footer } from "./footer.ts";
import { LeafReader } from "./leaf-reader.ts";
import { NestedReader } from "./nested.ts";
import { OpenPages, Pages } from "./pages.ts";
import { readingOf } from "./read-types.ts";
import { BAD } from "./values.ts";

/** Shared equally among the columns, so most batches are far smaller. */
const BATCH_BYTES = 8 * 1024 * 1024;
/** While the open pages take less, the next ones are fetched and decompressed in the background. */
const READ_AHEAD_BYTES = 48 * 1024 * 1024;

interface Decoded {
  batch: RowBatch;
  /** Set if any row may be bad. */
  faultOf?: (row: number) => DataError | undefined;
}

export async function* readRows(file: InputFile, request: ReadRequest): AsyncGenerator<RowBatch> {
  for await (const { batch, faultOf } of decode(await file.ranges(), file.address, request)) {
    let start = 0;
    for (let row = 0; faultOf && row < batch.rowCount; row++) {
      const fault = faultOf(row);
      if (!fault) continue;
      yield sliceRows(batch, start, row);
      if (!file.skipRow) throw fault;
      file.skipRow(fault, rowText(batch, row));
      start = row + 1;
    }
    yield start === 0 ? batch : sliceRows(batch, start, batch.rowCount);
    await nextTurn();
  }
}

async function* decode(ranges: Ranges, address: string, request: ReadRequest): AsyncGenerator<Decoded> {
  const read = (start: number, end: number): Promise<Buffer> =>
    ranges.read(start, end).catch((cause: unknown) => Promise.reject(new StoreFailure("", { cause })));
  try {
    const footer = await readFooter({ size: ranges.size, read });
    if (footer.fields.length > 0) yield* new Table(footer, address, request).read();
  } catch (error) {
    throw readFailure(address, error);
  }
}

class Table {
  readonly #address: string;
  readonly #rowCount: number;
  readonly #columns: Column[];
  readonly #fields: { name: string; reader: FieldReader }[];
  readonly #source: ChunkSource;
  readonly #open = new OpenPages();
  readonly #batchRows: number;

  constructor(footer: Footer, address: string, request: ReadRequest) {
    const needed = neededFields(footer.fields, request);
    const fieldNumbers = new Map(needed.map((tree, field) => [tree, field]));
    const chunks = locateChunks(footer, needed);
    this.#address = address;
    this.#rowCount = footer.groups.reduce((sum, group) => sum + Number(group.num_rows), 0);
    this.#source = new ChunkSource(footer.data, [...chunks.values()]);
    this.#batchRows = batchRowsFor(chunks.size);
    this.#columns = footer.fields.map((tree) => {
      const field = fieldNumbers.get(tree);
      const type = isFlat(tree) ? readingOf(tree.element).type : ANY;
      return { name: tree.element.name, type, ...(field === undefined ? { constant: null } : { field }) };
    });
    const openLeaf: OpenLeaf = (tree, depth, capacity) => {
      const reading = readingOf(tree.element);
      const pages = new Pages(this.#source, required(chunks.get(tree), "a column"), depth, this.#open);
      return new LeafReader(pages, reading, depth, capacity);
    };
    this.#fields = needed.map((tree) => ({
      name: tree.element.name,
      reader: isFlat(tree)
        ? flatReader(openLeaf(tree, deepen(TOP, tree.element), this.#batchRows))
        : new NestedReader(tree, openLeaf),
    }));
  }

  async *read(): AsyncGenerator<Decoded> {
    try {
      let [firstRow, lastBytes] = [0, 0];
      do {
        const rowCount = firstRow < this.#rowCount ? await this.#prepare(this.#rowCount - firstRow) : 0;
        const decoded = this.#take(firstRow, rowCount, new ByteSink(lastBytes + (lastBytes >> 3)));
        [firstRow, lastBytes] = [firstRow + rowCount, decoded.batch.bytes.length];
        yield decoded;
      } while (firstRow < this.#rowCount);
    } finally {
      this.#source.close();
    }
  }

  /** A batch ends where any column's page does. */
  async #prepare(rowsLeft: number): Promise<number> {
    const [wanted, budgetBytes] = [Math.min(rowsLeft, this.#batchRows), BATCH_BYTES / this.#fields.length];
    const counts = await Promise.all(this.#fields.map(({ reader }) => reader.prepare(wanted, budgetBytes)));
    if (counts.includes(0)) throw new Error("a column has fewer values than there are rows");
    if (this.#open.bytes < READ_AHEAD_BYTES) for (const { reader } of this.#fields) reader.readAhead();
    return Math.min(wanted, ...counts);
  }

  #take(firstRow: number, rowCount: number, out: ByteSink): Decoded {
    const [address, fieldCount] = [this.#address, this.#fields.length];
    const bounds = new Int32Array(2 * rowCount * fieldCount);
    const results = this.#fields.map(({ reader }, field) =>
      reader.take(rowCount, { out, bounds, slot: 2 * field, stride: 2 * fieldCount }),
    );
    const hasJson = this.#columns.some(({ type }) => type === ANY);
    const batch: RowBatch = {
      columns: this.#columns,
      rowCount,
      fieldCount,
      bytes: out.content,
      isSoleOwner: true,
      bounds,
      kinds: hasJson ? new Uint8Array(rowCount * fieldCount).fill(Kind.json) : undefined,
      placeOf: (row) => `${address}, row ${firstRow + row + 1}`,
    };
    const isSound = out.length <= MAX_ROW_BYTES && !results.includes(false);
    return { batch, faultOf: isSound ? undefined : (row) => this.#faultOf(batch, row) };
  }

  #faultOf(batch: RowBatch, row: number): DataError | undefined {
    const bounds = sliceRows(batch, row, row + 1).bounds;
    let bytes = 0;
    for (const [field, { name, reader }] of this.#fields.entries()) {
      const [start = -1, end = -1] = bounds.subarray(2 * field);
      if (start >= 0) bytes += end - start;
      if (start !== BAD) continue;
      const fix = "Leave the column out of the mapping, or set enableSkipIncompatibleRow.";
      const message = `${batch.placeOf(row)}: the value in column "${name}" ${reader.fault}. ${fix}`;
      return new DataError("ParquetInvalidValue", () => message);
    }
    if (bytes <= MAX_ROW_BYTES) return undefined;
    const message = `${batch.placeOf(row)} is longer than the limit of ${MAX_ROW_BYTES / 2 ** 20} MiB.`;
    return new DataError("LimitExceeded", () => message);
  }
}

/** For each stored column below the needed fields, its chunk in every row group. */
function locateChunks({ fields, groups, data }: Footer, needed: SchemaTree[]): Map<SchemaTree, Chunk[]> {
  const wanted = new Set(needed.flatMap(leavesOf));
  const chunks = new Map<SchemaTree, Chunk[]>();
  for (const [index, leaf] of fields.flatMap(leavesOf).entries()) {
    if (!wanted.has(leaf)) continue;
    const own = groups.map((group) => chunkOf(group, index, leaf, data.size));
    const hasOneForEachRow = own.every(({ valueCount }, at) => valueCount === Number(groups[at]?.num_rows));
    if (leaf.path.length === 1 && isFlat(leaf) && !hasOneForEachRow) {
      throw new Error("a column does not have one value for each row");
    }
    chunks.set(leaf, own);
  }
  return chunks;
}
