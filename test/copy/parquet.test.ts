import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringifyJson } from "../../src/values/json.ts";
import { duckReads, duckWrites } from "../formats/parquet-support.ts";
import { csv, dataset, step, type Step } from "../support/activity-context.ts";

const parquet = (path: string, properties?: object) => dataset("Parquet", path, properties);
const bytesOf = (copy: Step, path: string) => readFileSync(join(copy.lake, path));
const typed = (types: Record<string, string>) => ({
  translator: {
    type: "TabularTranslator",
    typeConversion: true,
    mappings: Object.entries(types).map(([name, type]) => ({ source: { name }, sink: { name, type } })),
  },
});
const orders = () =>
  duckWrites(`SELECT 9007199254740993 AS id, 1.50::DECIMAL(9,2) AS "unit price", true AS paid,
    TIMESTAMPTZ '2026-01-15 09:30:00.5Z' AS "at", ['a', NULL] AS tags`);

test.each([
  [undefined, "SNAPPY"],
  ["Gzip", "GZIP"],
  ["none", "UNCOMPRESSED"],
])("CSV becomes typed Parquet with the codec %s", async (compressionCodec, codec) => {
  const copy = step(
    "Copy",
    [csv("in/"), parquet("out/", { compressionCodec })],
    typed({ id: "Int32", price: "Decimal", at: "DateTime" }),
    { "in/a.csv": "id,price,at\n7,2.5E-04,0001-01-01 00:00:01\n,,\n" },
  );
  expect(await copy.run()).toMatchObject({ rowsCopied: 2 });
  const file = bytesOf(copy, "out/a.parquet");
  expect(await duckReads(file, "FROM FILE")).toEqual([
    [7, "0.000250000000000000", "0001-01-01 00:00:01"],
    [null, null, null],
  ]);
  expect(await duckReads(file, "SELECT DISTINCT compression FROM parquet_metadata(FILE)")).toEqual([[codec]]);
});

test("Parquet becomes CSV, whatever codec its dataset names", async () => {
  const datasets = [
    parquet("in/a.parquet", { compressionCodec: "lzo" }),
    csv("out/a.csv", { quoteChar: "", escapeChar: "", columnDelimiter: "|" }),
  ];
  const copy = step("Copy", datasets, {}, { "in/a.parquet": await orders() });
  await copy.run();
  expect(copy.files()["out/a.csv"]).toBe(
    'id|unit price|paid|at|tags\r\n9007199254740993|1.50|True|2026-01-15 09:30:00.5000000|["a",null]\r\n',
  );
});

test("merged Parquet files keep their types", async () => {
  const file = await orders();
  const copy = step(
    "Copy",
    [parquet("in/"), parquet("out/all.parquet")],
    { sink: { storeSettings: { copyBehavior: "MergeFiles" } } },
    { "in/a.parquet": file, "in/b.parquet": file },
  );
  expect(await copy.run()).toMatchObject({ rowsCopied: 2 });
  const query = "SELECT DISTINCT typeof(COLUMNS(* EXCLUDE tags)), COLUMNS(* EXCLUDE tags)::VARCHAR FROM FILE";
  expect(await duckReads(bytesOf(copy, "out/all.parquet"), query)).toEqual(await duckReads(file, query));
});

test("a partition folder mapped to Int32 is an integer column", async () => {
  const source = { storeSettings: { enablePartitionDiscovery: true } };
  const copy = step(
    "Copy",
    [csv("in/"), parquet("out/a.parquet")],
    { source, ...typed({ id: "String", year: "Int32" }) },
    { "in/year=2026/a.csv": "id\nx\n" },
  );
  await copy.run();
  expect(await duckReads(bytesOf(copy, "out/a.parquet"), "FROM FILE")).toEqual([["x", 2026]]);
});

test("a decimal that does not fit leaves no file", async () => {
  const files = { "in/a.csv": "n\n1\n123456789012345678901\n" };
  const copy = step("Copy", [csv("in/a.csv"), parquet("out/a.parquet")], typed({ n: "Decimal" }), files);
  await expect(copy.run()).rejects.toThrow(/a\.csv, line 3.*123456789012345678901/);
  expect(copy.files()).toEqual(files);
});

test("Lookup gives exact, typed values, also through a legacy dataset", async () => {
  const legacy = {
    type: "AzureBlobFSFile",
    typeProperties: { folderPath: "in", fileName: "a.parquet", format: { type: "ParquetFormat" } },
  };
  for (const source of [parquet("in/a.parquet"), legacy]) {
    const { firstRow } = await step("Lookup", [source], {}, { "in/a.parquet": await orders() }).run();
    expect(stringifyJson(firstRow)).toBe(
      '{"id":9007199254740993,"unit price":1.50,"paid":true,"at":"2026-01-15T09:30:00.5Z","tags":["a",null]}',
    );
  }
});

test("a codec that cannot be written is reported", () => {
  const copy = step("Copy", [csv("in/a.csv"), parquet("out/", { compressionCodec: "lzo" })]);
  expect(copy.inspect()).toMatchObject([{ message: expect.stringContaining('the codec "lzo"') }]);
});

test("a wide file's footer sizes the request for memory, by the columns that are read", async () => {
  const columns = Array.from({ length: 50 }, (_, index) => `i || repeat('x', 1000) AS c${index}`);
  const files = {
    "in/a.parquet": await duckWrites(`SELECT ${columns} FROM range(2200) t(i)`, "DICTIONARY_SIZE_LIMIT 0"),
  };
  const askedMb = (activity: Step) =>
    activity.run({ withMemory: (sizeMb) => Promise.reject(sizeMb) }).catch(Number);
  const copy = (properties: object) => step("Copy", [parquet("in/"), csv("out/")], properties, files);
  expect((await askedMb(copy({}))) - (await askedMb(copy(typed({ c0: "String" }))))).toBeGreaterThan(20);
  expect(await askedMb(step("Lookup", [parquet("in/")], {}, files))).toBeGreaterThan(150);
});

test("typed parts are the same with an unusual value among their rows, and a bad one skipped", async () => {
  const rows = Array.from({ length: 9 }, (_, id) => `${id},${id % 2 ? "" : "2026-01-15T09:30:00"}\n`).join(
    "",
  );
  const properties = {
    ...typed({ id: "Int32", at: "DateTime" }),
    sink: { formatSettings: { maxRowsPerFile: 5 } },
    enableSkipIncompatibleRow: true,
  };
  const files = { "in/a.csv": `id,at\n${rows}`, "in/b.csv": `id,at\nx,\n${rows.replace("7", " 7 ")}` };
  const copy = step("Copy", [csv("in/"), parquet("out/")], properties, files);
  expect(await copy.run()).toMatchObject({ rowsCopied: 18, rowsSkipped: 1 });
  const second = bytesOf(copy, "out/a_00001.parquet");
  expect((await duckReads(second, "FROM FILE")).slice(0, 2)).toEqual([
    [5, null],
    [6, "2026-01-15 09:30:00"],
  ]);
  expect(second).toEqual(bytesOf(copy, "out/b_00001.parquet"));
});
