import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { duckReads, duckWrites } from "../formats/parquet-support.ts";
import { csv, dataset, step } from "../support/activity-context.ts";

const PEOPLE = { "src/in/eu/p.csv": "id, Name ,city\n1,Ada,\n2,Bo,Oslo\n" };
const PLAIN = { quoteChar: "", rowDelimiter: "\n" };
const MERGE = { sink: { storeSettings: { copyBehavior: "MergeFiles" } } };
const pair = (source: object, sink: object) => ({ source, sink });

async function convert(properties: object, from = {}, to = {}, files: Record<string, string> = PEOPLE) {
  const copying = step("Copy", [csv("src/in/", from), csv("out/x", { ...PLAIN, ...to })], properties, files);
  expect(copying.inspect()).toEqual([]);
  await copying.run();
  return copying.files()["out/x"];
}

describe("mapping", () => {
  test.each<[object, string]>([
    [
      {
        mappings: [
          pair({ name: "name", type: "String" }, { name: "who" }),
          pair({ name: "id" }, { name: "id" }),
        ],
      },
      "who,id\nAda,1\nBo,2\n",
    ],
    [
      { mappings: [pair({ ordinal: "1" }, { ordinal: 3 }), pair({ name: "city" }, { ordinal: 1 })] },
      "city,Prop_1,id\n,,1\nOslo,,2\n",
    ],
    [{ columnMappings: "city: town, id: n" }, "town,n\n,1\nOslo,2\n"],
    [{ columnMappings: { id: "n" } }, "n\n1\n2\n"],
    [{ type: "Expression", value: `@json('{"columnMappings": {"id": "n"}}')` }, "n\n1\n2\n"],
  ])("%j", async (translator, expected) => {
    expect(await convert({ translator })).toBe(expected);
  });

  test.each<[object, RegExp]>([
    [{ name: "cty" }, /p\.csv has no column "cty".*Did you mean "city"/],
    [{ ordinal: 4 }, /has no column 4/],
  ])("a missing column %j fails", async (source, message) => {
    await expect(convert({ translator: { mappings: [pair(source, { name: "x" })] } })).rejects.toThrow(
      message,
    );
  });

  test("an empty file still gives the mapped columns", async () => {
    const mappings = [pair({ name: "a" }, { name: "x", type: "Int32" }), pair({ ordinal: 2 }, { name: "y" })];
    expect(await convert({ translator: { mappings } }, {}, {}, { "src/in/p": "" })).toBe("x,y\n");

    const toParquet = [csv("src/p"), dataset("Parquet", "out/x")];
    const copying = step("Copy", toParquet, { translator: { mappings } }, { "src/p": "" });
    await copying.run();
    const written = readFileSync(join(copying.lake, "out/x"));
    expect(
      await duckReads(written, "SELECT column_name, column_type FROM (DESCRIBE FROM read_parquet(FILE))"),
    ).toEqual([
      ["x", "INTEGER"],
      ["y", "VARCHAR"],
    ]);
  });

  test("a loose name must be unique", async () => {
    const translator = { columnMappings: { Id: "x" } };
    await expect(convert({ translator }, {}, {}, { "src/in/p": "id,ID\n" })).rejects.toThrow(
      "several columns",
    );
  });

  test("additional columns come last, and can be mapped", async () => {
    const additionalColumns = [
      { name: "file", value: "$$FILEPATH" },
      { name: "again", value: "$$COLUMN:id" },
      { name: "sum", value: { type: "Expression", value: "@add(1, 2)" } },
      { name: "note", value: "a,b" },
    ];
    expect(await convert({ source: { additionalColumns } })).toBe(
      "id, Name ,city,file,again,sum,note\n1,Ada,,eu/p.csv,1,3,a\\,b\n2,Bo,Oslo,eu/p.csv,2,3,a\\,b\n",
    );
    expect(await convert({ source: { additionalColumns }, translator: { columnMappings: "sum: s" } })).toBe(
      "s\n3\n3\n",
    );
    await expect(convert({ source: { additionalColumns: [{ name: "id", value: "" }] } })).rejects.toThrow(
      "already has",
    );
  });
});

describe("merging", () => {
  test("lines columns up by name, under one header", async () => {
    const files = { "src/in/0": "", "src/in/1": "a,b\n1,2", "src/in/2": "B,a\n4,3\n", "src/in/3": "a,b\n" };
    expect(await convert(MERGE, {}, {}, files)).toBe("a,b\n1,2\n3,4\n");
  });

  test.each(["a\n3\n", "a,b,c\n3,4,5\n"])("refuses a file with other columns: %j", async (other) => {
    await expect(convert(MERGE, {}, {}, { "src/in/1": "a,b\n1,2\n", "src/in/2": other })).rejects.toThrow(
      "same columns",
    );
  });
});

const typed = (name: string, type: string, sink: object = {}) => pair({ name }, { name, type, ...sink });
const switchedOn = (typeConversionSettings: object) => ({ typeConversion: true, typeConversionSettings });

describe("types between text files", () => {
  const QUOTED = { quoteChar: '"', firstRowAsHeader: false };
  const files = { "src/in/p": "n,at,ok\n007.50,2026-01-15,true\n" };
  const all = (sinkType?: string) =>
    Object.entries({ n: "Decimal", at: "DateTime", ok: "Boolean" }).map(([name, type]) =>
      pair({ name, type }, { name, type: sinkType }),
    );

  test.each<[string, object, string]>([
    ["apply without typeConversion", { mappings: all() }, "7.50,2026-01-15 00:00:00.0000000,True\n"],
    [
      "become strings where the sink says so",
      { mappings: all("String") },
      '"7.50","2026-01-15 00:00:00.0000000","True"\n',
    ],
    ["leave a String as it is", { mappings: [typed("n", "nvarchar(2)")] }, '"007.50"\n'],
    ["write a Date without a time", { mappings: [typed("at", "Date")] }, "2026-01-15\n"],
    [
      "follow the sink's spelling",
      {
        mappings: [
          typed("n", "Decimal", { culture: "de-DE" }),
          typed("at", "DateTime", { format: "dd/MM/yy" }),
          typed("ok", "bit"),
        ],
        ...switchedOn({ treatBooleanAsNumber: true }),
      },
      '"7,50",15/01/26,1\n',
    ],
    [
      "ignore settings that are switched off",
      {
        mappings: [typed("ok", "Boolean")],
        typeConversion: false,
        typeConversionSettings: { treatBooleanAsNumber: true },
      },
      "True\n",
    ],
  ])("%s", async (_, translator, expected) => {
    expect(await convert({ translator }, {}, QUOTED, files)).toBe(expected);
  });

  test("small and long decimals keep every digit", async () => {
    const size = { precision: 18, scale: 8 };
    const mappings = [
      typed("n", "Decimal", size),
      pair({ name: "n", type: "Decimal" }, { name: "text", type: "String" }),
    ];
    const numbers = { "src/in/p": "n\n2.5E-04\n0.5\n-0.125\n3.3\n7.654321\n" };
    expect(await convert({ translator: { mappings } }, {}, {}, numbers)).toBe(
      "n,text\n0.00025000,0.00025\n0.50000000,0.5\n-0.12500000,-0.125\n3.30000000,3.3\n7.65432100,7.654321\n",
    );
  });

  test("a bad value names its place and the setting that reads it", async () => {
    const german = { "src/in/p": "n;m\n1;a\n1.234,5;b\n" };
    const mappings = [pair({ name: "n", type: "Decimal" }, { name: "n", culture: "en-US" })];
    await expect(convert({ translator: { mappings } }, { columnDelimiter: ";" }, {}, german)).rejects.toThrow(
      /in\/p, line 3, column "n": "1.234,5" cannot be read as Decimal .* set culture to "de-DE"/,
    );
    const translator = { mappings, ...switchedOn({ culture: "de-de" }) };
    expect(await convert({ translator }, { columnDelimiter: ";" }, {}, german)).toBe("n\n1\n1234.5\n");
  });

  test("a legacy structure types its columns", async () => {
    const legacy = (folderPath: string, schema: object[]) => ({
      type: "AzureBlob",
      typeProperties: { folderPath, fileName: "p", format: { type: "TextFormat" } },
      schema,
    });
    const from = legacy("src", [
      { name: "n", type: "Int32" },
      { name: "at", type: "Datetime", format: "ddMMyyyy" },
    ]);
    const to = legacy("out", [{ name: "at", type: "String", format: "MMMM", culture: "fr-fr" }]);
    const copying = step("Copy", [from, to], {}, { "src/p": "07,15012026\n" });
    await copying.run();
    expect(copying.files()["out/p"]).toBe("7,janvier\r\n");
  });
});

test("a partition mapped to Int32 is an integer column in Parquet", async () => {
  const source = { storeSettings: { enablePartitionDiscovery: true } };
  const translator = {
    mappings: [typed("month", "Int32"), typed("n", "Decimal", { precision: 12, scale: 8 })],
  };
  const parquet = dataset("Parquet", "out/x.parquet");
  const writing = step(
    "Copy",
    [csv("src/"), parquet],
    { source, translator },
    { "src/month=08/p": "n\n7.654321\n" },
  );
  await writing.run();
  const written = { "out/x.parquet": readFileSync(join(writing.lake, "out/x.parquet")) };
  const reading = step("Copy", [parquet, dataset("Json", "out/x.json")], {}, written);
  await reading.run();
  expect(reading.files()["out/x.json"]?.trim()).toBe('{"month":8,"n":7.65432100}');
});

test("text beside a nested Parquet column is converted", async () => {
  const files = { "src/p": await duckWrites("SELECT '007' AS n, [1] AS list") };
  const translator = { mappings: [typed("n", "Int32"), pair({ name: "list" }, {})] };
  const copying = step(
    "Copy",
    [dataset("Parquet", "src/p"), dataset("Json", "out/x")],
    { translator },
    files,
  );
  await copying.run();
  expect(copying.files()["out/x"]).toBe('{"n":7,"list":[1]}\n');
});

describe("records", () => {
  const ORDERS = {
    "src/a.json": '{"id":1,"lines":[{"sku":"a","n":1.50},{"sku":"b","n":2}]}\n{"id":2,"lines":[]}\n',
  };
  const TEXT = csv("out/x", PLAIN);
  const JSON_LINES = dataset("Json", "out/x");

  async function copy(to: typeof TEXT, properties: object, files: Record<string, string> = ORDERS) {
    const copying = step("Copy", [dataset("Json", "src/"), to], properties, files);
    expect(copying.inspect()).toEqual([]);
    await copying.run();
    return { text: copying.files()["out/x"]?.replaceAll("\r", ""), warnings: copying.context.warnings };
  }

  test.each([
    { mappings: [pair({ name: "id" }, {}), pair({ path: "['sku']" }, { name: "what" })] },
    { schemaMapping: { "$.id": "id", sku: "what" } },
  ])("a collection gives a row for each element: %j", async (translator) => {
    expect(await copy(TEXT, { translator: { ...translator, collectionReference: "$.lines" } })).toEqual({
      text: "id,what\n1,a\n1,b\n",
      warnings: [expect.stringMatching(/1 of 2 record/)],
    });
  });

  test.each([
    [{ name: "sku" }, "$.lines", "a path with no $"],
    [{ path: "['sku']" }, "", "set the translator's collectionReference"],
  ])("%j with the collection %j finds nothing, and says why", async (source, collectionReference, advice) => {
    const { warnings } = await copy(TEXT, {
      translator: { mappings: [pair(source, {})], collectionReference },
    });
    expect(warnings[0]).toContain(advice);
  });

  test("with no mapping they pass whole, with any additional columns", async () => {
    const additionalColumns = [{ name: "n", value: { type: "Expression", value: "@add(1, 2)" } }];
    expect((await copy(JSON_LINES, {})).text).toBe(ORDERS["src/a.json"]);
    expect((await copy(JSON_LINES, { source: { additionalColumns } })).text).toContain(
      '{"id":2,"lines":[],"n":3}',
    );
  });

  test.each([
    [false, '{"o":{"id":"2"},"lines":[],"file":"a.json"}'],
    [true, '{"o":{"id":"2"},"lines":"[]","file":"a.json"}'],
  ])("paths reshape them, with mapComplexValuesToString %s", async (mapComplexValuesToString, expected) => {
    const mappings = [
      pair({ path: "$.id" }, { path: "$.o.id", type: "String" }),
      pair({ path: "$['lines']" }, { path: "lines" }),
      pair({ path: "$['file']" }, { name: "file" }),
    ];
    const source = { additionalColumns: [{ name: "file", value: "$$FILEPATH" }] };
    const translator = { mappings, mapComplexValuesToString, collectionReference: "" };
    expect((await copy(JSON_LINES, { source, translator })).text).toContain(expected);
  });

  test("a merged file may lack a property, but not bring a new one", async () => {
    const files = { "src/0": "[]", "src/1": '{"a":1,"b":2}', "src/2": '{"b":3}' };
    expect((await copy(TEXT, MERGE, files)).text).toBe("a,b\n1,2\n,3\n");
    await expect(copy(TEXT, MERGE, { ...files, "src/3": '{"c":4}' })).rejects.toThrow(
      /has "c", which the first/,
    );
  });
});

describe("validate", () => {
  const one = (source: object, sink: object = { name: "x" }) => ({ mappings: [pair(source, sink)] });
  test.each<[object, string, string]>([
    [one({ name: "a", type: "Int23" }), "mappings[0].source.type", "no column type"],
    [one({ name: "a", type: "Guid" }, { type: "Int32" }), "mappings[0].sink.type", "cannot be converted"],
    [one({ name: "a", type: "Decimal", precision: 2, scale: 3 }), "mappings[0].source.type", "precision 2"],
    [
      one({ name: "a", type: "DateTime" }, { type: "String", format: "yyyy'" }),
      "mappings[0].sink.format",
      "never closed",
    ],
    [one({ name: "a", type: "DateTime", format: "dd/mm/yyyy" }), "mappings[0].source.format", "Write MM"],
    [one({ path: "$.a[*]" }), "mappings[0].source.path", "wildcard"],
    [one({ ordinal: 1 }), "mappings[0].source.ordinal", "no column order"],
    [one({ type: "String" }), "mappings[0].source", "names no column"],
    [
      { mappings: [pair({ name: "a" }, { path: "$.x" }), pair({ name: "b" }, { name: "x" })] },
      "mappings[1].sink",
      "Two mappings",
    ],
    [{ collectionReference: "$[" }, "collectionReference", "cannot be read"],
    [switchedOn({ culture: "german" }), "typeConversionSettings.culture", "no locale"],
    [{ typeConversionSettings: { culture: "de-DE" } }, "typeConversionSettings", "will not port back"],
  ])("reports %j", (translator, path, message) => {
    expect(
      step("Copy", [dataset("Json", "src/"), dataset("Json", "out/")], { translator }).inspect(),
    ).toMatchObject([
      { path: expect.stringContaining(`translator.${path}`), message: expect.stringContaining(message) },
    ]);
  });
});

test.each<[object, object, string]>([
  [{}, {}, "out/eu/p.csv"],
  [{ columnDelimiter: "\t" }, {}, "out/eu/p.tsv"],
  [{}, { copyBehavior: "MergeFiles" }, "out/data_run-1.tsv"],
])("a sink %j with %j and no file name writes %s", async (dialect, storeSettings, name) => {
  const sink = { storeSettings, formatSettings: { fileExtension: ".tsv" } };
  const copying = step("Copy", [csv("src/in/"), csv("out/", dialect)], { sink }, PEOPLE);
  expect(await copying.run()).toMatchObject({ rowsRead: 2, rowsCopied: 2, filesWritten: 1, dataRead: 32 });
  expect(Object.keys(copying.files())).toContain(name);
});

test("a header alone is copied, and a headerless sink drops it", async () => {
  expect(await convert({}, {}, {}, { "src/in/p": "\uFEFFa,b" })).toBe("a,b\n");
  expect(await convert({}, {}, { firstRowAsHeader: false })).toBe("1,Ada,\n2,Bo,Oslo\n");
});

test("legacy datasets, sources and sinks", async () => {
  const from = {
    type: "AzureBlob",
    typeProperties: {
      folderPath: "src/in",
      fileName: "p.txt",
      format: { type: "TextFormat", columnDelimiter: "|" },
    },
    schema: [{ name: "first" }, { name: "last", type: "String" }],
  };
  const properties = {
    source: { type: "BlobSource", recursive: false, skipHeaderLineCount: 1 },
    sink: { type: "BlobSink", blobWriterAddHeader: true, writeBatchSize: 0 },
    translator: { columnMappings: "last: surname, first: name" },
  };
  const to = { type: "AzureBlob", typeProperties: { folderPath: "out" } };
  const copying = step("Copy", [from, to], properties, { "src/in/p.txt": "Title\nAda|\n" });
  await copying.run();
  expect(copying.files()["out/p.txt"]).toBe("surname,name\r\n\\N,Ada\r\n");
});
