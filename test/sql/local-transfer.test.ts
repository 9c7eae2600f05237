// Rows travel to and from DuckDB many at a time, and most skip their conversion.
import fc from "fast-check";
import { expect, test } from "vitest";
import { conversion } from "../../src/connectors/sql/local/values/conversions.ts";
import { columnTypeOf, parseSqlType } from "../../src/connectors/sql/types.ts";
import { floatText } from "../../src/rows/conversion/floats.ts";
import { STRING } from "../../src/rows/types.ts";
import { batchesOf, filling, guard, insertInto, signal } from "./conformance.ts";
import { localDatabases } from "./local-support.ts";

const { database, run } = localDatabases()();

const digits = (count: number) => fc.bigInt(0n, 10n ** BigInt(count)).map(String);
const signed = (size: fc.Arbitrary<string>) =>
  fc
    .tuple(fc.boolean(), size)
    .map(([isNegative, text]) => (isNegative && /[1-9]/.test(text) ? `-${text}` : text));
const whole = (...counts: number[]) => signed(fc.oneof(...counts.map(digits)));
const decimal = (...counts: number[]) =>
  fc.oneof(
    whole(...counts),
    fc.tuple(whole(...counts), fc.oneof(digits(2), digits(5))).map((parts) => parts.join(".")),
  );
const float = (isSingle: boolean) =>
  fc
    .oneof(fc.double(), decimal(1, 7, 15, 16).map(Number), fc.constantFrom(1e15, 0.0001, 0.00001))
    .map((value) => floatText(isSingle ? Math.fround(value) : value, isSingle));
const time = fc
  .tuple(
    fc.constantFrom("0001-01-01", "1752-12-31", "1753-01-01", "2024-02-29", "9999-12-31"),
    fc.constantFrom("00:00:00", "23:59:59"),
    fc.oneof(fc.constant(""), digits(3), digits(7), digits(9)),
  )
  .map(([day, clock, fraction]) => `${day} ${clock}.${fraction.padEnd(7, "0")}`);
const text = fc.string({ unit: fc.constantFrom(...'a "\\\0\n,[é€東😀'), maxLength: 5 });

test.each([
  ["tinyint", whole(1, 3)],
  ["int", whole(9, 10)],
  ["bigint", whole(18, 19)],
  ["decimal(5,2)", decimal(0, 3, 4)],
  ["decimal(4,4)", decimal(0)],
  ["decimal(38,3)", decimal(1, 35, 36)],
  ["smallmoney", decimal(5, 6)],
  ["float", float(false)],
  ["real", float(true)],
  ["date", time],
  ["datetime", time],
  ["datetime2(3)", time],
  ["nvarchar(4)", text],
  ["varchar(4)", text],
  ["nchar(3)", text],
])("a load into %s keeps, changes or skips each value as CAST would", async (declared, arbitrary) => {
  const type = parseSqlType(declared)!;
  const convert = conversion(type, type, { column: "v" });
  const rows = fc
    .sample(fc.option(arbitrary), { numRuns: 300, seed: 1 })
    .map((value, id) => [String(id), value]);
  const expected = rows.flatMap(([id, value]) => {
    try {
      return [[id, value === null ? null : convert(value)]];
    } catch {
      return [];
    }
  });
  await run(`DROP TABLE IF EXISTS T CREATE TABLE T (id int, v ${declared})`);
  let skipped = 0;
  const rowsFor = filling(["id", "v"], rows);
  await database.load({ target: insertInto({ name: "T" }), rowsFor, skipRow: () => skipped++ }, guard);
  expect((await run("SELECT * FROM T ORDER BY id")).rows).toEqual(expected);
  expect(skipped).toBe(rows.length - expected.length);
});

test("constants are loaded, even with half a character", async () => {
  async function* rowsFor() {
    for await (const batch of batchesOf([{ name: "n", type: columnTypeOf("int") }], [["1"]])) {
      const constants = ["a\ud83d", "", null].map((constant, at) => ({
        name: `c${at}`,
        type: STRING,
        constant,
      }));
      yield { ...batch, columns: [...constants, ...batch.columns] };
    }
  }
  await database.load({ target: insertInto({ name: "Constants" }, true), rowsFor }, guard);
  expect((await run("SELECT * FROM Constants")).rows).toEqual([["a\ufffd", "", null, "1"]]);
});

test("long rows come back in order, about a megabyte at a time, and know their place", async () => {
  const rows = Array.from({ length: 8 }, (_, id) => [String(id).repeat(400_000)]);
  await database.load({ target: insertInto({ name: "Long" }, true), rowsFor: filling(["v"], rows) }, guard);
  const places = [];
  for await (const event of database.run({ text: "SELECT * FROM Long" }, signal))
    if (event.kind === "rows") places.push(event.batch.placeOf(0));
  expect(places).toEqual([1, 4, 7].map((row) => `row ${row} of the query`));
  expect((await run("SELECT LEFT(v, 1) FROM Long")).rows.join("")).toBe("01234567");
});
