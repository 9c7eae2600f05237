import fc from "fast-check";
import { expect, test } from "vitest";
import { storageOf } from "../../src/formats/parquet/write-types.ts";
import { sliceRows, type RowBatch } from "../../src/rows/batch.ts";
import { DEFAULT_STYLE } from "../../src/rows/conversion/conversion.ts";
import { conversionBetween } from "../../src/rows/conversion/convert.ts";
import { Converter } from "../../src/rows/conversion/converter.ts";
import { Storer } from "../../src/rows/conversion/storer.ts";
import { typeNamed } from "../../src/rows/conversion/type-names.ts";
import { STRING } from "../../src/rows/types.ts";
import { findCulture } from "../../src/values/cultures.ts";
import { batchesOf, write } from "../formats/parquet-support.ts";

const shaped = (shape: RegExp) => fc.stringMatching(shape, { size: "medium" });
const textBatch = (...texts: (string | null)[]) =>
  batchesOf(
    [STRING],
    texts.map((text) => [text]),
  )[0];

function routesTo(type, style = DEFAULT_STYLE, sinkType = type) {
  const source = { name: "c0", type: STRING, field: 0 };
  return [
    { source, sink: { name: "c0", type: sinkType }, conversions: [conversionBetween(STRING, type, style)] },
  ];
}

async function converted(routes, batch: RowBatch) {
  const batches: RowBatch[] = [];
  for await (const one of new Converter(routes).convert(batch)) batches.push(one);
  return batches;
}

test.each([
  [
    "Boolean Byte Int32 Int64 UInt64 Single Double decimal(5,2) decimal(3,3) decimal(18,6) decimal(38,18)",
    fc.oneof(
      shaped(/^-?[0-9]{0,3}([.,][0-9]{0,3})?$/),
      shaped(/^-?0(\.0{0,6}[0-9]?)?$/),
      shaped(/^-?[0-9]{1,20}(\.[0-9]{0,8})?$/),
      shaped(/^-?(25[4-7]|214748364[6-9]|922337203685477580[6-9]|1\.23457E\+11|true)$/),
    ),
  ],
  [
    "DateTime Date DateTimeOffset",
    shaped(/^(0001|2024)-(02|12|13)-(01|29|30)([T ](00|23):59:00(\.[01]{1,9})?)?(Z|\+0[01]:00)?$/),
  ],
  ["Guid", fc.oneof(fc.uuid(), fc.mixedCase(fc.uuid()))],
])("what is stored at once makes the same file as what is converted first: %s", async (names, texts) => {
  const style = fc.record({
    culture: fc.constantFrom("en-US", "de-DE").map(findCulture),
    allowsTruncation: fc.boolean(),
  });
  let taken = 0;
  const types = fc.constantFrom(...names.split(" ").map(typeNamed));
  const property = fc.asyncProperty(types, texts, style, async (type, text, style) => {
    const routes = routesTo(type, { ...DEFAULT_STYLE, ...style });
    const batch = textBatch(text, null, text);
    const stored = new Storer(routes, storageOf).store(batch);
    if (!stored) return;
    taken++;
    const file = await write([sliceRows(stored, 0, 2), sliceRows(stored, 2, 3)], "UNCOMPRESSED");
    expect(file.equals(await write(await converted(routes, batch), "UNCOMPRESSED"))).toBe(true);
  });
  await fc.assert(property, { seed: 5, numRuns: 40 * names.split(" ").length });
  expect(taken).toBeGreaterThan(10);
});

test("a number that only the sink's wider type holds is left to the converter", () => {
  const routes = routesTo({ name: "Int32" }, DEFAULT_STYLE, { name: "Int64" });
  expect(new Storer(routes, storageOf).store(textBatch("7"))).toBeDefined();
  expect(new Storer(routes, storageOf).store(textBatch("3000000000"))).toBeUndefined();
});

test("after a refusal it rests for a while, and then takes batches again", () => {
  const storer = new Storer(routesTo({ name: "Int32" }), storageOf);
  expect(storer.store(textBatch("1,000"))).toBeUndefined();
  const later = Array.from({ length: 20 }, () => storer.store(textBatch("1")) !== undefined);
  expect([later[0], later.at(-1)]).toEqual([false, true]);
});
