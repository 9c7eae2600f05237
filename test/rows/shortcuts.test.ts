import fc from "fast-check";
import { expect, test } from "vitest";
import { viewOf } from "../../src/rows/words.ts";
import {
  BadValue,
  DEFAULT_STYLE,
  KEPT,
  UNUSUAL,
  type Conversion,
} from "../../src/rows/conversion/conversion.ts";
import { conversionBetween } from "../../src/rows/conversion/convert.ts";
import { canConvert, typeNamed } from "../../src/rows/conversion/type-names.ts";
import { STRING, type ColumnType } from "../../src/rows/types.ts";
import { findCulture } from "../../src/values/cultures.ts";
import { required } from "../../src/values/errors.ts";

const named = (names: string) => names.split(" ").map((name) => required(typeNamed(name), name));
const shaped = (shape: RegExp) => fc.stringMatching(shape, { size: "medium" });
const TIMES = named("DateTime Date DateTimeOffset");
const DAY = "(0[0-9]|1[0-3])";

const GROUPS: Record<string, { types: ColumnType[]; texts: fc.Arbitrary<string>; formats?: string[] }> = {
  numbers: {
    types: named(
      "Boolean Byte SByte Int16 Int32 Int64 UInt64 Single Double Decimal decimal(5,2) decimal(3,3) decimal(38,18) decimal(4,0)",
    ),
    texts: fc.oneof(
      shaped(/^-?[0-9]{1,3}([.,][0-9]{0,3})?$/),
      shaped(/^-?0{1,2}(\.0{0,6}[0-9]{0,3})?$/),
      shaped(/^-?[0-9]{1,21}(\.[0-9]{0,20})?$/),
      shaped(/^-?(12[6-9]|25[4-7]|3276[6-9]|214748364[6-9]|922337203685477580[6-9])$/),
      shaped(/^([tT][rR]ue|F[aA]lse|[0-2])$/),
    ),
  },
  "ISO times": {
    types: TIMES,
    texts: shaped(
      new RegExp(
        `^(000[01]|1900|2000|202[3-4]|9999)-(02|12|${DAY})-(0[01]|2[89]|3[01])` +
          `([T ](00|23|24):[056]0(:[056]0(\\.[01]{1,9})?)?)?(Z| ?[+-](00|01|14):[036]0)?$`,
      ),
    ),
  },
  "local times": {
    types: TIMES,
    texts: shaped(
      /^[01]?[1239](\/[012]?[1239]\/|\.[01]?[1239]\.)202[34]( [012]?[0123]:[05][09](:[056]0( [AP]M)?)?)?$/,
    ),
  },
  "formatted times": {
    types: TIMES,
    formats: [
      "yyyyMMdd",
      "dd/MM/yyyy",
      "d/M/yyyy H:mm",
      "yyyyMMddHHmmssfff",
      "yyyyMMdd hh tt",
      "yyyyMd",
      "u",
    ],
    texts: fc.oneof(
      shaped(new RegExp(`^2024${DAY}${DAY}(${DAY}{3}[0-9]{3}| ${DAY} [AP]M)?$`)),
      shaped(new RegExp(`^${DAY}[/.]${DAY}[/.]2024( [0-9]:${DAY})?$`)),
      shaped(/^2024-01-15 [0-2]3:00:00Z$/),
    ),
  },
  others: {
    types: [
      ...named("Guid TimeSpan"),
      { name: "TimeSpan", sqlType: "time" },
      { name: "String", maxLength: 8 },
    ],
    texts: fc.oneof(
      fc.uuid(),
      fc.mixedCase(fc.uuid()),
      shaped(/^[0-2][0-9]:[0-6][0-9]:[0-6][0-9]$/),
      shaped(/^[aé]{0,10}$/),
    ),
  },
};

function general(conversion: Conversion | undefined, text: string) {
  try {
    return conversion ? conversion.convert(text) : text;
  } catch (error) {
    if (error instanceof BadValue) return undefined;
    throw error;
  }
}

/** Whether the shortcut took the value. Its neighbours would complete it, were they read by mistake. */
function agrees(conversion: Conversion | undefined, text: string, neighbour: string) {
  const bytes = Buffer.from(`-${text}${neighbour}`);
  const room = Buffer.alloc(1024, "9");
  const end =
    (text && conversion?.shortcut?.(viewOf(bytes), 1, 1 + Buffer.byteLength(text), viewOf(room), 3)) ||
    UNUSUAL;
  if (end === UNUSUAL) return false;
  expect(end === KEPT ? text : room.toString("utf8", 3, end)).toBe(general(conversion, text));
  return true;
}

test.each(Object.entries(GROUPS))(
  "shortcuts agree with the general path: %s",
  (_, { types, texts, formats }) => {
    const damage = fc.option(
      fc.tuple(fc.nat(40), fc.constantFrom("", " ", "-", ".", ":", "0", "e", "g", "\u0010", "é")),
      { freq: 2 },
    );
    const style = fc.record({
      culture: fc.constantFrom("en-US", "en-US", "de-DE", "en-GB").map(findCulture),
      format: fc.constantFrom(...(formats ?? [undefined])),
      allowsTruncation: fc.boolean(),
      treatsBooleanAsNumber: fc.boolean(),
    });
    const type = fc.constantFrom(...types);
    let taken = 0;
    fc.assert(
      fc.property(
        texts,
        damage,
        type,
        type,
        style,
        fc.constantFrom("", "0", "Z", "M", ":00"),
        (whole, cut, from, to, style, neighbour) => {
          const text = cut ? whole.slice(0, cut[0]) + cut[1] + whole.slice(cut[0] + 1) : whole;
          const reading = conversionBetween(STRING, from, style);
          taken += Number(agrees(reading, text, neighbour));
          const canonical =
            general(reading, text) ?? general(conversionBetween(STRING, from, DEFAULT_STYLE), text);
          if (!canonical) return;
          agrees(conversionBetween(from, STRING, style), canonical, neighbour);
          if (canConvert(from, to)) agrees(conversionBetween(from, to, style), canonical, neighbour);
        },
      ),
      { seed: 5, numRuns: 1000 },
    );
    expect(taken).toBeGreaterThan(20);
  },
);
