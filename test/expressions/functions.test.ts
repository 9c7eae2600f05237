import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { evaluateString } from "../../src/expressions/evaluate.ts";
import { FAMILIES, FUNCTIONS } from "../../src/expressions/functions/registry.ts";
import { UserError } from "../../src/values/errors.ts";
import { parseJson, stringifyJson } from "../../src/values/json.ts";
import { SEEDED, values } from "../values/arbitraries.ts";
import { evaluate, sampleScope } from "./sample-scope.ts";

describe.each(Object.values(FAMILIES).flat())("$name", ({ examples }) => {
  test.each(examples)("%s", (expression, result) => {
    expect(evaluate(`@${expression}`)).toStrictEqual(result);
  });
});

test("no two functions share a name", () => {
  expect(new Set(FUNCTIONS.map(({ name }) => name.toLowerCase())).size).toBe(FUNCTIONS.length);
});

test("any call gives a storable value or a user error", () => {
  const likely = fc.constantFrom("", "a", "2026-01-31T10:00:00Z", "UTC", "Month", "<a/>", 0, 1, -1, 2 ** 52);
  const argumentLists = fc.array(fc.oneof(likely, likely, values), { minLength: 4, maxLength: 4 });
  for (const { name, arity } of FUNCTIONS) {
    const counts = fc.integer({ min: arity[0], max: Math.min(arity[1], 4) });
    fc.assert(
      fc.property(argumentLists, counts, (given, count) => {
        const list = given.slice(0, count).map((_, index) => `pipeline().parameters.given[${index}]`);
        let result;
        try {
          result = evaluate(`@${name}(${list.join()})`, { given });
        } catch (error) {
          if (!(error instanceof UserError) || error.cause instanceof RangeError) throw error;
          return;
        }
        expect(parseJson(stringifyJson(result))).toEqual(result);
      }),
      { ...SEEDED, numRuns: 60 },
    );
  }
});

test.each([
  ["toUpper(1)", "Argument 1 of toUpper must be a string, but it is an integer."],
  ["length(null)", "must be a string or an array, but it is null"],
  ["if('true', 1, 2)", "must be a boolean"],
  ["greater('2', 1)", "Cannot compare a string with an integer"],
  ["substring('abc', 2, 2)", "cannot take 2 characters from position 2 of a text of length 3"],
  ["replace('a', '', 'b')", "it is empty"],
  ["take('abc', -1)", "0 or more"],
  ["int('1.5')", 'a whole number within 64 bits, but it is "1.5"'],
  ["int('1,2')", "a whole number"],
  ["int('9223372036854775808')", "within 64 bits"],
  ["float('-1-')", "must be a number"],
  ["bool('yes')", "'true' or 'false'"],
  ["json('{a}')", "not valid JSON at position 1"],
  ["base64ToString('a$b=')", "valid base64"],
  ["union(createArray(1), json('{}'))", "Argument 2 of union must be an array"],
  ["max(createArray())", "it is empty"],
  ["addDays('15/01/2026', 1)", 'but it is "15/01/2026"'],
  ["addDays('9999-12-31', 1)", "outside the years 1 to 9999"],
  ["addToTime(utcNow(), 9007199254740991, 'Month')", "outside the years 1 to 9999"],
  ["addToTime(utcNow(), 1, 'Days')", 'Did you mean "Day"?'],
  ["convertFromUtc(utcNow(), 'Pacfic Standard Time')", 'Did you mean "Pacific Standard Time"?'],
  ["guid('Q')", "N, D, B, P or X"],
])("%s is refused", (expression, message) => {
  expect(() => evaluate(`@${expression}`)).toThrow(message);
});

test("guid and rand draw only on the scope's randomness", () => {
  expect(evaluate("@guid()")).toBe("c000c000-c000-4c00-bc00-c000c000c000");
  expect(evaluate("@guid('X')")).toBe("{0xc000c000,0xc000,0x4c00,{0xbc,0x00,0xc0,0x00,0xc0,0x00,0xc0,0x00}}");
  expect(evaluateString("@rand(-5, 5)", { ...sampleScope(), random: () => 1 - 2 ** -53 })).toBe(4);
});

test("encodings undo one another", () => {
  const pairs = fc.constantFrom(
    ["base64", "decodeBase64"],
    ["encodeUriComponent", "decodeUriComponent"],
    ["dataUri", "dataUriToString"],
    ["binary", "string"],
  );
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), pairs, (text, [encode, decode]) => {
      expect(evaluate(`@${decode}(${encode}(pipeline().parameters.text))`, { text })).toBe(text);
    }),
    SEEDED,
  );
});

test("object functions treat __proto__ as a key, and change no input", () => {
  const given = Object.freeze(parseJson('{"__proto__":1}'));
  const merged = "union(setProperty(pipeline().parameters.given, '__proto__', 2), json('{}'))";
  expect(evaluate(`@string(${merged})`, { given })).toBe('{"__proto__":2}');
});
