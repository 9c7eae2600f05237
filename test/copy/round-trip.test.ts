import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, inflateRawSync } from "node:zlib";
import { DuckDBInstance } from "@duckdb/node-api";
import fc from "fast-check";
import { expect, test } from "vitest";
import { dataset, scratchFolder, step } from "../support/activity-context.ts";

const database = await DuckDBInstance.create(":memory:", {
  autoinstall_known_extensions: "false",
  threads: "1",
});
const duck = await database.connect();

/** A type, DuckDB's name for it, and its values in the text that Copy writes for them. */
interface Kind {
  typing: { type: string; precision?: number; scale?: number };
  sql: string;
  values: fc.Arbitrary<string>;
}

const pad = (value: number | bigint, length: number) => String(value).padStart(length, "0");
const between = (min: bigint, max: bigint) =>
  fc.oneof(fc.constantFrom(min, max, 0n), fc.bigInt({ min, max }));
const integer = (type: string, sql: string, min: bigint, max: bigint): Kind => ({
  typing: { type },
  sql,
  values: between(min, max).map(String),
});

function decimal(precision: number, scale: number): Kind {
  const max = 10n ** BigInt(precision) - 1n;
  const values = between(-max, max).map((unscaled) => {
    const digits = pad(unscaled < 0n ? -unscaled : unscaled, scale + 1);
    return (
      (unscaled < 0n ? "-" : "") + (scale ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits)
    );
  });
  return { typing: { type: "Decimal", precision, scale }, sql: `DECIMAL(${precision},${scale})`, values };
}

function doubleText(value: number) {
  const size = Math.abs(value);
  if (size === 0 || !Number.isFinite(size) || (size >= 1e-4 && size < 1e15)) return String(value);
  return value.toExponential().replace(/e([+-])(\d+)/, (_, sign, power) => `E${sign}${pad(power, 2)}`);
}

const timesIn = (first: string, last: string) =>
  fc
    .tuple(fc.date({ min: new Date(first), max: new Date(last), noInvalidDate: true }), fc.nat(9999))
    .map(([date, ticks]) => date.toISOString().slice(0, -1).replace("T", " ") + pad(ticks, 4));
const times = fc.oneof(
  fc.constantFrom(
    "0001-01-01 00:00:00.0000000",
    "9999-12-31 23:59:59.9999999",
    "1969-12-31 23:59:59.9999999",
  ),
  timesIn("0001-01-01", "9999-12-31"),
);
const AWKWARD = [
  ...`"'\\,;|~\t\r\n \u0001\u2028é日😀{]#=a0`,
  "\r\n",
  '\\"',
  "NULL",
  "a\uFEFF",
  "\\N",
  "C:\\",
];
const texts = fc.string({ unit: fc.constantFrom(...AWKWARD), maxLength: 6 });

const KINDS: Kind[] = [
  ...Array<Kind>(5).fill({ typing: { type: "String" }, sql: "VARCHAR", values: texts }),
  { typing: { type: "Boolean" }, sql: "BOOLEAN", values: fc.constantFrom("True", "False") },
  integer("Byte", "UTINYINT", 0n, 255n),
  integer("Int16", "SMALLINT", -32768n, 32767n),
  integer("Int32", "INTEGER", -(2n ** 31n), 2n ** 31n - 1n),
  integer("Int64", "BIGINT", -(2n ** 63n), 2n ** 63n - 1n),
  integer("UInt64", "UBIGINT", 0n, 2n ** 64n - 1n),
  ...[decimal(9, 2), decimal(18, 4), decimal(38, 0), decimal(38, 18), decimal(38, 38)],
  { typing: { type: "Double" }, sql: "DOUBLE", values: fc.double().map(doubleText) },
  {
    typing: { type: "Single" },
    sql: "FLOAT",
    values: fc.constantFrom("0.1", "-16777216", "3.4028235E+38", "1E-45"),
  },
  { typing: { type: "DateTime" }, sql: "TIMESTAMP", values: times },
  { typing: { type: "Date" }, sql: "DATE", values: times.map((time) => time.slice(0, 10)) },
  {
    typing: { type: "DateTimeOffset" },
    sql: "TIMESTAMPTZ",
    values: fc
      .tuple(timesIn("0001-01-02", "9999-12-30"), fc.constantFrom(" +00:00", " -05:30", " +14:00"))
      .map((parts) => parts.join("")),
  },
  {
    typing: { type: "TimeSpan" },
    sql: "VARCHAR",
    values: fc.constantFrom("00:00:00", "23:59:59.9999999", "-1.09:30:00.0000001", "10675198.00:00:00"),
  },
  { typing: { type: "Guid" }, sql: "UUID", values: fc.uuid() },
  {
    typing: { type: "Byte[]" },
    sql: "BLOB",
    values: fc.uint8Array({ maxLength: 7 }).map((bytes) => Buffer.from(bytes).toString("base64")),
  },
];

interface Table {
  columns: (Omit<Kind, "values"> & { name: string })[];
  rows: (string | null)[][];
}

// With one column, a null would be a blank line, which delimited text skips. A bare line end in a header
// is taken for a sign of the wrong rowDelimiter.
const tables = fc
  .array(fc.tuple(fc.constantFrom(...KINDS), texts), { minLength: 2, maxLength: 8 })
  .chain((columns): fc.Arbitrary<Table> =>
    fc.record({
      columns: fc.constant(
        columns.map(([{ typing, sql }, text], index) => ({
          typing,
          sql,
          name: `c${text.replace(/[\r\n]/g, "")}c${index}`,
        })),
      ),
      rows: fc.array(fc.tuple(...columns.map(([{ values }]) => fc.option(values))), { maxLength: 12 }),
    }),
  );

interface Layout {
  type: "DelimitedText" | "Json" | "Parquet";
  settings: Record<string, string | boolean | undefined>;
  formatSettings?: object;
  culture?: string;
}

const compressionCodec = fc.constantFrom("none", "none", "gzip", "deflate", "ZipDeflate", "Tar", "TarGzip");
const encodingName = fc.constantFrom(undefined, "UTF-8", "UTF-16");
const layouts = fc.oneof<fc.Arbitrary<Layout>[]>(
  fc.record({
    type: fc.constant("DelimitedText"),
    settings: fc
      .tuple(
        fc.record({
          columnDelimiter: fc.constantFrom(",", ";", "\t", "|~|", "\u0001"),
          rowDelimiter: fc.constantFrom(undefined, "\n", "\r\n"),
          firstRowAsHeader: fc.boolean(),
          compressionCodec,
          encodingName,
        }),
        fc.constantFrom(
          { quoteChar: '"', escapeChar: "\\" },
          { quoteChar: '"', escapeChar: '"' },
          { quoteChar: "'", escapeChar: "'", nullValue: "NULL" },
          { quoteChar: "", escapeChar: "\\", nullValue: "<none>" },
        ),
      )
      .map(([frame, quoting]) => ({ ...frame, ...quoting })),
    formatSettings: fc.record({ quoteAllText: fc.boolean() }),
    culture: fc.constantFrom(undefined, undefined, "de-DE"),
  }),
  fc.record({
    type: fc.constant("Json"),
    settings: fc.record({ compressionCodec, encodingName }),
    formatSettings: fc.record({ filePattern: fc.constantFrom("setOfObjects", "arrayOfObjects") }),
  }),
  fc.record({
    type: fc.constant("Parquet"),
    settings: fc.record({ compressionCodec: fc.constantFrom("none", "snappy", "gzip") }),
  }),
);
const JSON_LINES: Layout = { type: "Json", settings: {} };

async function copy({ columns }: Table, content: Buffer, from: Layout, to: Layout, asText = false) {
  const side = ({ settings, culture }: Layout, index: number) => ({
    ...(settings.firstRowAsHeader === false ? { ordinal: index + 1 } : { name: columns[index].name }),
    ...columns[index].typing,
    culture,
  });
  const mappings = columns.map(({ name }, index) => ({
    source: side(from, index),
    sink: asText ? { name, type: "String" } : side(to, index),
  }));
  const copying = step(
    "Copy",
    [dataset(from.type, "c/in", from.settings), dataset(to.type, "c/out", to.settings)],
    {
      sink: { formatSettings: to.formatSettings },
      translator: { mappings, typeConversion: true, typeConversionSettings: { allowDataTruncation: false } },
    },
    { "c/in": content },
  );
  await copying.run();
  return readFileSync(join(copying.lake, "c/out"));
}

const UNPACKERS: Record<string, ((packed: Buffer) => Buffer) | undefined> = {
  none: (packed) => packed,
  gzip: gunzipSync,
  deflate: inflateRawSync,
};
const literal = (text: unknown) => `'${String(text).replaceAll("'", "''")}'`;

async function duckRows(content: Buffer | string, sql: (file: string) => string) {
  const path = join(scratchFolder(), "file");
  writeFileSync(path, content);
  return (await duck.runAndReadAll(sql(literal(path)))).getRowsJson();
}

/** Gives false where DuckDB has no reader for the layout. */
async function expectDuckToAgree(table: Table, content: Buffer, { type, settings, culture }: Layout) {
  const names = table.columns.map((_, index) => `c${index}`);
  // DuckDB keeps times to the microsecond, and takes a JSON fraction through a double.
  const cast = (name: string, sql: string, isText: boolean) => {
    if (sql === "BLOB") return isText ? `from_base64(${name})` : name;
    if (sql === "TIMESTAMPTZ") return `epoch_us(regexp_replace(${name}, ' ([+-])', '\\1')::TIMESTAMPTZ)`;
    return `${name}::${type === "Json" && /^DECIMAL(?!.*,0)/.test(sql) ? "DOUBLE" : sql}`;
  };
  const select = (isText: boolean) =>
    `SELECT ${table.columns.map(({ sql }, index) => cast(names[index], sql, isText))}`;
  const fromJson = (paths: string[]) => (file: string) =>
    `${select(true)} FROM (SELECT ${paths.map((path, index) => `json->>${literal(path)} AS ${names[index]}`)} ` +
    `FROM read_json_objects(${file}, format = 'auto'))`;
  const expected = () =>
    duckRows(
      table.rows.map((row) => JSON.stringify({ row })).join("\n"),
      fromJson(names.map((_, index) => `/row/${index}`)),
    );
  if (type === "Parquet") {
    const rows = await duckRows(
      content,
      (file) => `${select(false)} FROM read_parquet(${file}) AS t(${names})`,
    );
    expect(rows).toEqual(await expected());
    return true;
  }

  const unpacked = UNPACKERS[String(settings.compressionCodec)]?.(content);
  if (!unpacked || settings.quoteChar === "" || culture) return false;
  const text = new TextDecoder(String(settings.encodingName ?? "UTF-8")).decode(unpacked);
  if (type === "Json") {
    const pointers = table.columns.map(({ name }) => `/${name.replaceAll("~", "~0")}`);
    expect(await duckRows(text, fromJson(pointers))).toEqual(await expected());
    return true;
  }
  const options =
    `auto_detect = false, header = false, allow_quoted_nulls = false, delim = ${literal(settings.columnDelimiter)}, ` +
    `new_line = '${settings.rowDelimiter === "\n" ? "\\n" : "\\r\\n"}', nullstr = ${literal(settings.nullValue ?? "")}, ` +
    `quote = ${literal(settings.quoteChar)}, escape = ${literal(settings.escapeChar)}, ` +
    `columns = {${names.map((name) => `${name}: 'VARCHAR'`)}}`;
  const header = settings.firstRowAsHeader ? [table.columns.map(({ name }) => name)] : [];
  expect(await duckRows(text, (file) => `FROM read_csv(${file}, ${options})`)).toEqual([
    ...header,
    ...table.rows,
  ]);
  return true;
}

test("a typed table survives any chain of formats, and DuckDB reads the same from each", async () => {
  const typesAgreedOn = new Set<string>();
  await fc.assert(
    fc.asyncProperty(tables, fc.array(layouts, { minLength: 2, maxLength: 4 }), async (table, chain) => {
      const records = table.rows.map((row) =>
        Object.fromEntries(table.columns.map(({ name }, index) => [name, row[index]])),
      );
      const lines = records.map((record) => `${JSON.stringify(record)}\n`).join("");
      let [content, layout]: [Buffer, Layout] = [Buffer.from(lines), JSON_LINES];
      for (const next of chain) {
        [content, layout] = [await copy(table, content, layout, next), next];
        if (await expectDuckToAgree(table, content, layout)) typesAgreedOn.add(layout.type);
      }
      expect(String(await copy(table, content, layout, JSON_LINES, true))).toBe(lines);
    }),
    { seed: 5, numRuns: 20 },
  );
  expect([...typesAgreedOn].sort()).toEqual(["DelimitedText", "Json", "Parquet"]);
}, 60_000);
