import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonChars, shorten } from "../../src/values/shorten.ts";

test("small members stay whole beside a large one, in their order", () => {
  const rows = Array.from({ length: 1000 }, (_, id) => ({ id }));
  const short = shorten({ value: rows, count: 1000, note: "done" }, 500);
  expect(Object.keys(short)).toEqual(["value", "count", "note"]);
  expect(short).toEqual({ value: rows.slice(0, short.value.length), count: 1000, note: "done" });
  expect(short.value.length).toBeGreaterThan(40);
});

test("a value is given back if it fits, and made to fit if not", () => {
  const property = fc.property(
    fc.jsonValue({ depthSize: "large" }),
    fc.integer({ min: 100, max: 600 }),
    (value, maxChars) => {
      const short = shorten(value, maxChars);
      expect(short === value).toBe(jsonChars(value) <= maxChars);
      expect(jsonChars(short)).toBeLessThanOrEqual(maxChars);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});
