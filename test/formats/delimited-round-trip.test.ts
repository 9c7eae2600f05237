import fc from "fast-check";
import { expect, test } from "vitest";
import { read, write, type Row } from "./codec.ts";

const PIECES = [..."ab ,;|~\t\"'\\$þ¦¬é日😀♠\r\n\u0001", "\r\n", "\\N", "NULL", "||"];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((pieces) => pieces.join(""));

const dialect = fc.record({
  columnDelimiter: fc.constantFrom(",", "\t", "\u0001", "¦", "||", "~|~", "😀"),
  rowDelimiter: fc.constantFrom("", "\n", "\r\n", "\r", "♠", ";", "¬¬"),
  quoteChar: fc.constantFrom('"', "'", "þ", ""),
  escapeChar: fc.constantFrom("\\", "$", "é", '"', ""),
  nullValue: fc.constantFrom("", "\\N", "NULL"),
  firstRowAsHeader: fc.boolean(),
  quoteAllText: fc.boolean(),
  encodingName: fc.constantFrom("", "UTF-8", "UTF-16", "UTF-32BE", "GB18030"),
});
const chunkSize = fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 10, max: 200 }));
const table = fc.integer({ min: 2, max: 4 }).chain((width) =>
  fc.array(fc.array(fc.option(text), { minLength: width, maxLength: width }), {
    minLength: 1,
    maxLength: 8,
  }),
);

test("a table survives every dialect and chunk boundary", async () => {
  await fc.assert(
    fc.asyncProperty(table, dialect, chunkSize, async (rows: Row[], settings, size) => {
      const { quoteChar, escapeChar, nullValue, firstRowAsHeader } = settings;
      // With no quote, only an escape protects delimiters, and nothing tells null from the text that stands for it.
      fc.pre(quoteChar !== "" || (escapeChar !== "" && !rows.flat().includes(nullValue)));
      const names = rows[0].map((_, index) => (firstRowAsHeader ? `c${index} "é,` : `Prop_${index}`));
      const result = await read(await write(names, rows, settings), settings, size);
      expect([result.names, result.rows]).toEqual([names, rows]);
    }),
    { seed: 2, numRuns: 1000 },
  );
});

test("any text, well formed or not, reads the same however it is cut", async () => {
  const anyText = fc.array(fc.constantFrom(...PIECES), { maxLength: 40 }).map((pieces) => pieces.join(""));
  await fc.assert(
    fc.asyncProperty(anyText, dialect, chunkSize, fc.nat(2), async (content, given, size, skipLineCount) => {
      const settings = { ...given, encodingName: "", skipLineCount };
      const outcome = (cut?: number) =>
        read(content, settings, cut).catch((error) => [
          error.code.length,
          /line \d+/.exec(error.message)![0],
        ]);
      expect(await outcome(size)).toEqual(await outcome());
    }),
    { seed: 3, numRuns: 1000 },
  );
});

test("a table larger than a batch and a chunk keeps every row", async () => {
  const rows = Array.from({ length: 60_000 }, (_, index) => [
    `${index}`,
    `say "${"é".repeat(index % 30)}"`,
    null,
  ]);
  const result = await read(await write(["a", "b", "c"], rows), {}, 300_001);
  expect(JSON.stringify(result.rows) === JSON.stringify(rows)).toBe(true);
});

// Characters of several bytes take the general path, so they show what the word-at-a-time one must give.
const WIDE_MARKS: Record<string, string> = { ",": "¬", '"': "þ", "\\": "¦" };
const widened = (content: string) => content.replace(/[,"\\]/g, (mark) => WIDE_MARKS[mark]);
const marks = (escapeChar: string, change = (mark: string) => mark) => ({
  columnDelimiter: change(","),
  quoteChar: change('"'),
  escapeChar: change(escapeChar),
});

test("the fast paths read and write just what the general ones do", async () => {
  const piece = fc.constantFrom(...'ab, "\\\t\0\r\né', '""', "longer text");
  const value = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
  const field = fc.oneof(
    value.map((inner) => `"${inner}"`),
    value.map((inner) => inner.replace(/[,\r\n]/g, "")),
  );
  const lines = fc.array(fc.tuple(field, field, fc.constantFrom("\n", "\r\n")), { maxLength: 4 });
  const rows = fc.array(fc.tuple(fc.option(value), fc.option(value)), { maxLength: 6 });
  const more = fc.record({
    rowDelimiter: fc.constantFrom("", "\n", "\r\n"),
    nullValue: fc.constantFrom("", "a"),
    quoteAllText: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(
      lines,
      rows,
      fc.constantFrom("\\", '"', ""),
      more,
      async (given, values, escape, settings) => {
        const [fast, general] = [marks(escape), marks(escape, widened)].map((own) => ({
          ...own,
          ...settings,
        }));
        const widen = (table: Row[]) => table.map((row) => row.map((cell) => cell && widened(cell)));
        const content = `x,y\r\n${given.map(([one, other, end]) => `${one},${other}${end}`).join("")}`;
        const failure = (error) => error.code + /line \d+/.exec(error.message)![0];
        expect(await read(content, fast).then((table) => widen(table.rows), failure)).toEqual(
          await read(widened(content), general).then((table) => table.rows, failure),
        );
        const names = ["a name long enough to make room in the output", "y"];
        const writing = { firstRowAsHeader: true };
        expect(widened(String(await write(names, values, { ...fast, ...writing })))).toBe(
          String(await write(names, widen(values), { ...general, ...writing })),
        );
      },
    ),
    { seed: 4, numRuns: 1000 },
  );
});
