import { EN_US } from "../../values/cultures.ts";
import { quote } from "../../values/text.ts";
import { DataError, type Wording } from "../data-error.ts";
import { isNumberType } from "../to-value.ts";
import { Kind, STRING, type ColumnType } from "../types.ts";
import { BOOLEAN_FROM_TEXT, BOOLEAN_TO_DIGIT, booleanFromNumber } from "./booleans.ts";
import { BadValue, chain, DEFAULT_STYLE, type Conversion, type Style } from "./conversion.ts";
import { holdsAll, numberFromNumber, numberFromText, numberToText } from "./numbers.ts";
import { spanFromText, spanToText, withinDay } from "./spans.ts";
import { BYTES_FROM_TEXT, GUID_FROM_TEXT, withinLength } from "./strings.ts";
import { timeFromText, timeFromTime, timeToText } from "./times.ts";
import { describeType, familyOf } from "./type-names.ts";

const BOOLEAN: ColumnType = { name: "Boolean" };
const DECIMAL: ColumnType = { name: "Decimal" };

/**
 * The canonical text of one value, read as en-US with ADF's default settings. Blank text is null, except
 * as a String or Byte[]. `subject` starts the message of the `DataError`: `The parameter "since"`.
 */
export function toCanonical(text: string, type: ColumnType, subject: string): string | null {
  const conversion = conversionBetween(STRING, type, DEFAULT_STYLE);
  try {
    return conversion ? conversion.convert(text) : text;
  } catch (error) {
    throw error instanceof BadValue ? conversionError(() => subject, text, error) : error;
  }
}

export function conversionError(subject: Wording, text: string, fault: BadValue): DataError {
  return new DataError(
    "TypeConversionFailure",
    (data) => `${subject(data)}: ${data(quote(text))} ${fault.message}`,
  );
}

/**
 * For types that `canConvert` allows. `kind` is for a value of "Any", or marks a String that a sheet stores
 * as a number. Undefined if nothing can change or fail.
 */
export function conversionBetween(
  from: ColumnType,
  to: ColumnType,
  style: Style,
  kind: Kind = Kind.string,
): Conversion | undefined {
  if (to.name === "Any") return undefined;
  if (to.name === "String") return chain(toText(from, style, kind), withinLength(from, to));
  if (from.name === "Any" && kind !== Kind.string) return fromJson(kind, to, style);
  if (from.name === "String" && kind === Kind.number) return fromCell(to, style);
  const isText = from.name === "String" || from.name === "Any";
  switch (to.name) {
    case "Byte[]":
      return chain(isText ? BYTES_FROM_TEXT : undefined, withinLength(from, to));
    case "Guid":
      return isText ? trimmed(GUID_FROM_TEXT) : undefined;
    case "TimeSpan":
      return chain(isText ? trimmed(spanFromText(to, style)) : undefined, withinDay(to));
    case "DateTime":
    case "DateTimeOffset":
      return isText ? trimmed(timeFromText(to, style)) : timeFromTime(from, to, style);
    default:
      if (isText) return trimmed(to.name === "Boolean" ? BOOLEAN_FROM_TEXT : numberFromText(to, style));
      return holdsAll(from, to) ? undefined : betweenNumbers(from, to, style);
  }
}

/** Spells canonical values in the style. */
export function toText(from: ColumnType, style: Style, kind: Kind): Conversion | undefined {
  const type = from.name === "Any" ? [STRING, DECIMAL, BOOLEAN, STRING][kind] : from;
  switch (type?.name) {
    case "Boolean":
      return style.treatsBooleanAsNumber ? BOOLEAN_TO_DIGIT : undefined;
    case "DateTime":
    case "DateTimeOffset":
      return timeToText(from, style);
    case "TimeSpan":
      return spanToText(style);
    default:
      return type && isNumberType(type) ? numberToText(type, style) : undefined;
  }
}

function betweenNumbers(from: ColumnType, to: ColumnType, style: Style): Conversion | undefined {
  if (to.name === "Boolean") return from.name === "Boolean" ? undefined : booleanFromNumber(style);
  return chain(from.name === "Boolean" ? BOOLEAN_TO_DIGIT : undefined, numberFromNumber(from, to, style));
}

function fromJson(kind: Kind, to: ColumnType, style: Style): Conversion | undefined {
  const family = familyOf(to);
  if (family === "number" && kind !== Kind.json)
    return betweenNumbers(kind === Kind.number ? DECIMAL : BOOLEAN, to, style);
  // 20260115 is a date to a format that says so.
  if (family === "time" && kind === Kind.number) return timeFromText(to, style);
  const what = kind === Kind.json ? "an object or array" : kind === Kind.number ? "a number" : "a Boolean";
  return {
    convert() {
      throw new BadValue(
        `is ${what}, which cannot become ${describeType(to)}`,
        "Correct the mapping's path, or give the column the type String.",
      );
    },
  };
}

/** The text is ours, so no culture describes it: in de-DE, 1.125 would be 1125. A format may describe 20260115. */
function fromCell(to: ColumnType, style: Style): Conversion | undefined {
  const plain = conversionBetween(STRING, to, { ...style, culture: EN_US, format: undefined });
  const formatted = style.format === undefined ? undefined : conversionBetween(STRING, to, style);
  if (!plain || !formatted || familyOf(to) === "number") return plain;
  return { convert: (text) => (/^\d+$/.test(text) ? formatted : plain).convert(text) };
}

/** Spaces round a value mean nothing, and with nothing else there is no value. */
function trimmed(conversion: Conversion): Conversion {
  return {
    ...conversion,
    convert(text) {
      const bare = text.trim();
      return bare === "" ? null : conversion.convert(bare);
    },
  };
}
