// The thread runs the compiled code, which `npm test` builds first.
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { Section } from "../../src/connectors/section.ts";
import { readDialect } from "../../src/formats/delimited/dialect.ts";
import { storageOf } from "../../src/formats/parquet/write-types.ts";
import { writeOnThread } from "../../src/formats/writing/thread.ts";
import { writeHere, type Order } from "../../src/formats/writing/writers.ts";
import { sliceRows, type RowBatch } from "../../src/rows/batch.ts";
import { BatchBuilder } from "../../src/rows/builder.ts";
import { DEFAULT_STYLE } from "../../src/rows/conversion/conversion.ts";
import { conversionBetween } from "../../src/rows/conversion/convert.ts";
import { Storer } from "../../src/rows/conversion/storer.ts";
import { STRING } from "../../src/rows/types.ts";
import { required } from "../../src/values/errors.ts";
import { codec } from "./codec.ts";
import { duckReads } from "./parquet-support.ts";

const section = new Section({ firstRowAsHeader: true }, () => ({ file: "D", path: "$" }));
const dialect = readDialect({
  dataset: section,
  user: section,
  isLegacy: false,
  role: "sink",
  declaredColumns: [],
});
const ORDERS: Order[] = [
  { writer: "delimited", settings: { dialect, quotesAll: true }, address: "out" },
  { writer: "json", settings: "arrayOfObjects", address: "out" },
  { writer: "parquet", settings: "SNAPPY", address: "out" },
];

const CSV = Buffer.from(
  `id,note,gap\n${Array.from({ length: 90_000 }, (_, id) => `${id},"say ""${"é".repeat(id % 40)}""",\n`).join("")}`,
);

/** Batches that own their memory. */
function scanned(): AsyncIterable<RowBatch> {
  async function* chunks() {
    yield Buffer.from(CSV);
  }
  return codec({ firstRowAsHeader: true }).read({ address: "in", chunks: chunks(), warn() {} }, {});
}

/** Batches that share one large buffer. */
async function* sliced(
  type = { name: "String" },
  valueOf = (row: number) => (row % 7 ? `${row}`.repeat(20) : null),
) {
  const builder = new BatchBuilder([{ name: "n", type, field: 0 }], (line) => `in, line ${line}`);
  for (let row = 0; row < 30_000; row++) builder.add([valueOf(row)], row + 2);
  const whole = builder.take();
  for (let row = 0; row < whole.rowCount; row += 1000) yield sliceRows(whole, row, row + 1000);
}

test.each(ORDERS)("$writer files come out the same on the second thread, several at once", async (order) => {
  const sources = [scanned, sliced, async function* () {}];
  const written = await Promise.all(sources.map((source) => buffer(writeOnThread(source(), order))));
  for (const [index, source] of sources.entries())
    expect(written[index].equals(await buffer(writeHere(source(), order)))).toBe(true);
  expect(written[0].length).toBeGreaterThan(100_000);
});

test("values that are already stored reach the second thread, whole or in slices", async () => {
  const type = { name: "Int32" } as const;
  const conversions = [conversionBetween(STRING, type, DEFAULT_STYLE)];
  const route = { source: { name: "id", type: STRING, field: 0 }, sink: { name: "id", type }, conversions };
  async function* stored() {
    const storer = new Storer([route], storageOf);
    let count = 0;
    for await (const text of scanned()) {
      const batch = required(storer.store(text), "the stored batch");
      const half = batch.rowCount >> 1;
      yield* count++ % 2 ? [sliceRows(batch, 0, half), sliceRows(batch, half, batch.rowCount)] : [batch];
    }
  }
  const file = await buffer(writeOnThread(stored(), ORDERS[2]));
  expect(await duckReads(file, "SELECT sum(id) FROM FILE")).toEqual([[String(89_999 * 45_000)]]);
});

test("a bad value's error names its place, with and without the data", async () => {
  const batches = sliced({ name: "Decimal", precision: 3, scale: 0 }, (row) =>
    row === 25_123 ? "98765" : "1",
  );
  const error = await buffer(writeOnThread(batches, ORDERS[2])).catch((thrown) => thrown);
  expect(error).toMatchObject({
    code: "ParquetValueDoesNotFit",
    message: expect.stringMatching(/^in, line 25125: "98765"/),
  });
  expect(error.withoutData).toMatch(/^in, line 25125: \*+ in column/);
});

test("a source that fails, or a sink that stops, ends one file and leaves the thread usable", async () => {
  let closedCount = 0;
  async function* failing() {
    try {
      yield* scanned();
      throw new Error("broken source");
    } finally {
      closedCount++;
    }
  }
  await expect(buffer(writeOnThread(failing(), ORDERS[0]))).rejects.toThrow("broken source");
  for await (const chunk of writeOnThread(failing(), ORDERS[0])) if (chunk.length > 0) break;
  expect(closedCount).toBe(2);
  expect(String(await buffer(writeOnThread(sliced(), ORDERS[0])))).toMatch(/^n\r\n\r\n"1{20}"/);
});
