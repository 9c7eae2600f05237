import fc from "fast-check";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { parquetWriteBuffer } from "hyparquet-writer";
import { parquetHeader } from "hyparquet/src/column.js";
import { describe, expect, test } from "vitest";
import { dateOf, daysOf } from "../../src/formats/parquet/clock.ts";
import { readRows } from "../../src/formats/parquet/reader.ts";
import { FIELDS_PER_BATCH } from "../../src/rows/batch.ts";
import { Kind, STRING } from "../../src/rows/types.ts";
import { UserError } from "../../src/values/errors.ts";
import { batchesOf, duckReads, duckWrites, inputOf, read, rowsOf, write } from "./parquet-support.ts";

/** One column, in a form that DuckDB does not write. */
function fileOf(element: object, data: unknown[], column: object = {}) {
  const schema = [
    { name: "root", num_children: 1 },
    { name: "a", repetition_type: "OPTIONAL" as const, ...element },
  ];
  return Buffer.from(parquetWriteBuffer({ columnData: [{ name: "a", data, ...column }], schema }));
}

describe("types", () => {
  test.each([
    ["true", { name: "Boolean" }, "True"],
    ["(-128)::TINYINT", { name: "SByte" }, "-128"],
    ["255::UTINYINT", { name: "Byte" }, "255"],
    ["(-32768)::SMALLINT", { name: "Int16" }, "-32768"],
    ["65535::USMALLINT", { name: "UInt16" }, "65535"],
    ["(-2147483648)::INT", { name: "Int32" }, "-2147483648"],
    ["4294967295::UINTEGER", { name: "UInt32" }, "4294967295"],
    ["(-9223372036854775808)::BIGINT", { name: "Int64" }, "-9223372036854775808"],
    ["18446744073709551615::UBIGINT", { name: "UInt64" }, "18446744073709551615"],
    ["0.1::FLOAT", { name: "Single" }, "0.1"],
    ["'3.4028235e38'::FLOAT", { name: "Single" }, "3.4028235E+38"],
    ["1e21", { name: "Double" }, "1E+21"],
    ["'-0.0'::DOUBLE", { name: "Double" }, "-0"],
    ["'-inf'::DOUBLE", { name: "Double" }, "-Infinity"],
    ["'nan'::FLOAT", { name: "Single" }, "NaN"],
    ["(-0.5)::DECIMAL(4,2)", { name: "Decimal", precision: 4, scale: 2 }, "-0.50"],
    ["0::DECIMAL(38,18)", { name: "Decimal", precision: 38, scale: 18 }, "0.000000000000000000"],
    [`'-${"9".repeat(38)}'::DECIMAL(38,0)`, { name: "Decimal" }, `-${"9".repeat(38)}`],
    ["DATE '0001-01-01'", { name: "DateTime", isDate: true }, "0001-01-01 00:00:00.0000000"],
    ["TIMESTAMP '9999-12-31 23:59:59.999999'", { isUtc: false }, "9999-12-31 23:59:59.9999990"],
    ["'1969-12-31 23:59:59.999'::TIMESTAMP_MS", { name: "DateTime" }, "1969-12-31 23:59:59.9990000"],
    [
      "'1900-03-01 00:00:00.000000001'::TIMESTAMP_NS",
      { isFinerThanMicros: true },
      "1900-03-01 00:00:00.000000001",
    ],
    ["TIMESTAMPTZ '2026-01-15 10:30:00+01'", { isUtc: true }, "2026-01-15 09:30:00.0000000"],
    ["TIME '09:30:00.5'", { name: "TimeSpan" }, "09:30:00.5000000"],
    ["TIME '24:00:00'", { name: "TimeSpan" }, "1.00:00:00"],
    ["INTERVAL '2 days 3 hours'", { name: "TimeSpan" }, "2.03:00:00"],
    [
      "'00112233-4455-6677-8899-AABBCCDDEEFF'::UUID",
      { name: "Guid" },
      "00112233-4455-6677-8899-aabbccddeeff",
    ],
    ["'b'::ENUM('a','b')", STRING, "b"],
    [`'{"a": 1}'::JSON`, STRING, '{"a": 1}'],
    [String.raw`'\xFF\x00'::BLOB`, { name: "Byte[]" }, "/wA="],
  ])("%s is read exactly, and copied as it was", async (sql, type, text) => {
    const file = await duckWrites(`SELECT ${sql} AS a UNION ALL SELECT NULL`);
    const { types, rows, batches } = await read(file);
    expect(types).toMatchObject([type]);
    expect(rows).toEqual([[text], [null]]);
    if (sql.startsWith("INTERVAL")) return;
    const query = "SELECT typeof(a), a::VARCHAR FROM FILE";
    expect(await duckReads(await write(batches), query)).toEqual(await duckReads(file, query));
  });

  test("types that DuckDB does not write", async () => {
    const half = { type: "FIXED_LEN_BYTE_ARRAY", type_length: 2, logical_type: { type: "FLOAT16" } };
    expect((await read(fileOf(half, [-1.5, 65504]))).rows).toEqual([["-1.5"], ["65504"]]);
    const wide = { type: "BYTE_ARRAY", converted_type: "DECIMAL", precision: 76, scale: 1 };
    expect((await read(fileOf(wide, [-(10n ** 75n), 128n]))).rows).toEqual([
      [`-1${"0".repeat(74)}.0`],
      ["12.8"],
    ]);
    const time = { type: "INT32", converted_type: "TIME_MILLIS" };
    expect((await read(fileOf(time, [3_600_001]))).rows).toEqual([["01:00:00.0010000"]]);
  });

  test("the calendar agrees with JavaScript's", () => {
    for (let days = daysOf(1, 1, 1); days <= daysOf(9999, 12, 31); days += 13) {
      const date = new Date(days * 86_400_000);
      const [year, month, day] = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate()];
      if (dateOf(days) !== year * 10_000 + month * 100 + day || daysOf(year, month, day) !== days) {
        expect.fail(date.toISOString());
      }
    }
    expect(daysOf(1970, 1, 1)).toBe(0);
  });

  test("lists, maps and structs are JSON", async () => {
    const { types, rows, batches } = await read(
      await duckWrites(`FROM (VALUES
        ([[9007199254740993, NULL], [], NULL], MAP {'__proto__': 1.50, '2': NULL}, {'a b': {'t': DATE '2026-01-15'}, 'l': ['"']}),
        ([], MAP {}, {'a b': NULL, 'l': NULL}),
        (NULL, NULL, NULL))`),
    );
    expect(types.map(({ name }) => name)).toEqual(["Any", "Any", "Any"]);
    expect(batches[0]?.kinds?.[0]).toBe(Kind.json);
    expect(rows).toEqual([
      [
        "[[9007199254740993,null],[],null]",
        '{"__proto__":1.50,"2":null}',
        String.raw`{"a b":{"t":"2026-01-15T00:00:00"},"l":["\""]}`,
      ],
      ["[]", "{}", '{"a b":null,"l":null}'],
      [null, null, null],
    ]);
  });

  test("long nested columns stay in step with flat ones", async () => {
    const file = await duckWrites(
      "SELECT i, list_transform(range(i % 7), lambda n: {'n': n + i, 'm': MAP {n: true}}) AS l FROM range(30000) t(i)",
      "ROW_GROUP_SIZE 8192",
    );
    expect((await read(file)).rows).toEqual(
      await duckReads(file, "SELECT i::VARCHAR, to_json(l)::VARCHAR FROM FILE"),
    );
  });
});

describe("encodings and codecs", () => {
  const table = `SELECT i - 5000 AS i, (hash(i) % 1000)::INT AS n, CASE WHEN i % 7 > 0 THEN hash(i) END AS big,
    CASE WHEN i % 5000 > 200 THEN repeat('é', i % 90) || i END AS s, 'k' || i % 300 AS k, i + 0.125::DOUBLE AS d,
    ((i - 99) * 1.001)::DECIMAL(30,4) AS m, CASE WHEN i % 3 > 0 THEN i % 2 = 0 END AS b FROM range(6000) t(i)`;
  const asText =
    "SELECT COLUMNS(* EXCLUDE b)::VARCHAR, CASE WHEN b THEN 'True' WHEN NOT b THEN 'False' END FROM FILE";

  test.each([
    ["V1", "snappy"],
    ["V2", "zstd"],
    ["V1", "gzip"],
    ["V2", "brotli"],
    ["V1", "lz4_raw"],
    ["V2", "uncompressed"],
  ])("agree with DuckDB for %s and %s", async (version, codec) => {
    const file = await duckWrites(
      // DuckDB's brotli takes seconds for them all.
      codec === "brotli" ? `${table} LIMIT 400` : table,
      `PARQUET_VERSION ${version}, COMPRESSION ${codec}, ROW_GROUP_SIZE 4096`,
    );
    expect((await read(file)).rows).toEqual(await duckReads(file, asText));
  });

  test.each(["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])(
    "version 2 pages of %s",
    async (encoding) => {
      const data = ["apple", null, "applé", "applè", "", "b"];
      const { rows } = await read(fileOf({ type: "BYTE_ARRAY", converted_type: "UTF8" }, data, { encoding }));
      expect(rows.flat()).toEqual(data);
    },
  );
});

describe("what is read", () => {
  const wide = () => duckWrites("SELECT i, md5(i::VARCHAR) AS a, md5(i || 'b') AS b FROM range(60000) t(i)");

  test("only the needed columns, and neighbours in one request", async () => {
    const file = await wide();
    const some = await read(file, { needs: (name) => name === "i" });
    expect(some.rows[59_999]).toEqual(["59999", null, null]);
    expect(some.requests.reduce((sum, bytes) => sum + bytes)).toBeLessThan(file.length / 4);
    expect((await read(file)).requests).toHaveLength(2);
    const none = await read(file, { needs: () => false });
    expect([none.requests.length, none.rows.length]).toEqual([1, 60_000]);
  });

  test("a large chunk is fetched in parts", async () => {
    const rows = Array.from({ length: 1200 }, (_, row) => [String(row).padEnd(10_000, "x")]);
    const result = await read(await write(batchesOf([STRING], rows), "UNCOMPRESSED"));
    expect(result.rows).toEqual(rows);
    expect(Math.max(...result.requests)).toBeLessThanOrEqual(4 * 2 ** 20);
  });

  test("a dictionary that expands ten-thousandfold gives small batches", async () => {
    const file = await duckWrites(
      "SELECT repeat((i % 2)::VARCHAR, 5000) AS a, 1 AS b FROM range(40000) t(i)",
    );
    const { file: input } = inputOf(file);
    let rowCount = 0;
    for await (const batch of readRows(input, {})) {
      expect(batch.rowCount * 5000).toBeLessThan(8 * 2 ** 20);
      expect(batch.bounds.length).toBeLessThanOrEqual(2 * FIELDS_PER_BATCH);
      rowCount += batch.rowCount;
    }
    expect(rowCount).toBe(40_000);
  });

  test("no rows give one batch with the columns", async () => {
    const { batches } = await read(await duckWrites("SELECT 1 AS a, [2] AS b WHERE false"));
    expect(batches).toMatchObject([{ rowCount: 0, columns: [{ name: "a" }, { name: "b" }] }]);
  });
});

describe("bad values", () => {
  const dates = () =>
    duckWrites("FROM (VALUES (1, DATE '2026-01-15'), (2, DATE '10000-01-01'), (3, NULL)) t(id, day)");

  test("fail with their place, after the rows before them", async () => {
    const { file } = inputOf(await dates());
    const rows: unknown[] = [];
    const reading = async () => {
      for await (const batch of readRows(file, {})) rows.push(...rowsOf(batch));
    };
    await expect(reading()).rejects.toThrow(
      'lake/a.parquet, row 2: the value in column "day" is outside the years',
    );
    expect(rows).toHaveLength(1);
  });

  test("can be skipped", async () => {
    const skipped: string[] = [];
    const { rows } = await read(await dates(), {}, { skipRow: (_, row) => skipped.push(row) });
    expect([rows.map(([id]) => id), skipped]).toEqual([["1", "3"], ['"2",null']]);
  });

  test.each(["PLAIN", "RLE_DICTIONARY", "DELTA_LENGTH_BYTE_ARRAY"])(
    "%s text must be UTF-8",
    async (encoding) => {
      const data = [Buffer.from("ok"), Buffer.of(0xc3), Buffer.of(0xa9)];
      const file = fileOf({ type: "BYTE_ARRAY", logical_type: { type: "STRING" } }, data, { encoding });
      await expect(read(file)).rejects.toThrow(/row 2: .* not valid UTF-8/);
    },
  );
});

describe("bad files", () => {
  const sample = (codec: string, version = "V1") =>
    duckWrites(
      "SELECT i, 'k' || i % 3 AS k, i || 's' AS s, [i / 2, NULL] AS l, i % 2 = 0 AS b FROM range(40) t(i)",
      `COMPRESSION ${codec}, PARQUET_VERSION ${version}`,
    );

  test("are told apart", async () => {
    const file = await sample("snappy");
    const cases: [Buffer, string][] = [
      [Buffer.alloc(0), "it is empty"],
      [Buffer.from("id,name\n1,a\n"), "it is not a Parquet file"],
      [file.subarray(0, -20), "cut off"],
      [Buffer.from("PAR1"), "cut off"],
      [Buffer.concat([file.subarray(0, -4), Buffer.from("PARE")]), "it is encrypted"],
      [Buffer.concat([file.subarray(0, -8), Buffer.from("\x7f\x7f\x7f\x7fPAR1")]), "longer than the file"],
      [Buffer.concat([file.subarray(0, 4), file.subarray(300)]), "is damaged"],
    ];
    for (const [bytes, message] of cases) {
      await expect(read(bytes)).rejects.toThrow(new RegExp(`^lake/a.parquet .*${message}`));
    }
  });

  test("a page that claims gigabytes meets the limit", async () => {
    const file = await sample("snappy");
    const header = parquetHeader({ view: new DataView(file.buffer, file.byteOffset), offset: 4 });
    const forged = new ByteWriter();
    writePageHeader(forged, { ...header, uncompressed_page_size: 2_000_000_000 });
    file.set(forged.getBytes(), 4);
    await expect(read(file)).rejects.toThrow("more than the limit of 256 MiB");
  });

  test.each([
    ["uncompressed", "V1"],
    ["uncompressed", "V2"],
    ["snappy", "V1"],
  ])("any damage to %s %s gives rows or a user's error", async (codec, version) => {
    const file = await sample(codec, version);
    const damage = fc.array(fc.tuple(fc.nat(file.length - 1), fc.nat(255)), { minLength: 1, maxLength: 3 });
    await fc.assert(
      fc.asyncProperty(damage, async (changes) => {
        const bytes = Buffer.from(file);
        for (const [at, byte] of changes) bytes[at] = byte;
        await read(bytes).catch((error) => expect(error).toBeInstanceOf(UserError));
      }),
      { seed: 5, numRuns: 300 },
    );
  });

  test.each([
    ["repeat('x', 17000000)", "row 1 is longer than the limit of 16 MiB"],
    ["list_transform(range(170), lambda n: repeat('x', 100000))", "more than the limit of 16 MiB"],
  ])("a row of %s meets the limit", async (value, message) => {
    await expect(read(await duckWrites(`SELECT ${value} AS a`))).rejects.toThrow(message);
  });

  test("a store's failure is not taken for damage", async () => {
    const failure = new Error("aborted");
    const ranges = async () => ({ size: 100, read: () => Promise.reject(failure) });
    await expect(read(Buffer.alloc(0), {}, { ranges })).rejects.toBe(failure);
  });
});
