// CAST and CONVERT, on canonical text.
import { DAY_MS, timestampAt, type Timestamp } from "../../../../values/timestamp.ts";
import type { SqlType } from "../../types.ts";
import { overflow, sqlError, unsupported, valueError } from "../errors.ts";
import { familyOf, isMoney, isUnicode, shapeOf, type Family } from "./families.ts";
import { exactWriter, readFloat, unitsOf, writeFloat } from "./numbers.ts";
import { DAY_ZERO_MS, isLegacyTime, onBeat, parseTime, readTime, timeToText, writeTime } from "./times.ts";

export type Conversion = (text: string) => string;

export interface ConversionOptions {
  style?: number;
  /** Names the column that takes the value. A column refuses what a CAST or a variable would cut short. */
  column?: string;
}

const NUMBER_SYNTAX: Partial<Record<Family, RegExp>> = {
  bit: /^[+-]?\d*$/,
  integer: /^[+-]?\d*$/,
  decimal: /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)$/,
  float: /^(?:[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)?$/i,
};
const GUID = /^\{?([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})/i;

const same: Conversion = (text) => text;

/** SQL Server would keep `?`, or a look-alike, for what the default code page lacks. */
export function checkCodePage(text: string): void {
  if (/[^\0-\x7f\xa0-\xff€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]/.test(text))
    throw unsupported("varchar text with a character outside code page 1252 (nvarchar and N'...' hold any)");
}

export function trimSpaces(text: string): string {
  let end = text.length;
  while (text[end - 1] === " ") end--;
  return text.slice(0, end);
}

function numberFromText(from: SqlType, to: SqlType): Conversion {
  const family = familyOf(to);
  return (text) => {
    const bare = isMoney(to) ? text.trim().replace(/^\$|,/g, "") || "0" : text.trim();
    if (family === "bit" && /^(?:true|false)$/i.test(bare)) return bare.length === 4 ? "1" : "0";
    if (NUMBER_SYNTAX[family]?.test(bare)) return /\d/.test(bare) ? bare.replace(/^\+/, "") : "0";
    if (family === "decimal" || family === "float") {
      throw sqlError(8114, `Error converting data type ${from.base} to ${to.base}.`);
    }
    throw valueError(
      245,
      (data) =>
        `Conversion failed when converting the ${from.base} value '${data(text)}' to data type ${to.base}.`,
    );
  };
}

/** Gives the value as a plain number, whatever its range. */
function numberReader(from: SqlType, to: SqlType): Conversion | undefined {
  switch (familyOf(from)) {
    case "text":
      return numberFromText(from, to);
    case "bit":
      return (text) => (text === "True" ? "1" : "0");
    case "float":
      // A float's exact value counts, so 1.005 is below the half.
      return (text) => readFloat(text, from).toPrecision(100);
    case "integer":
    case "decimal":
      return same;
    default:
      return undefined;
  }
}

function toNumber(from: SqlType, to: SqlType): Conversion | undefined {
  const read = numberReader(from, to);
  const family = familyOf(to);
  if (!read) return undefined;
  if (family === "bit") return (text) => (Number(read(text)) === 0 ? "False" : "True");
  if (family === "float") return (text) => writeFloat(Number(read(text)), to);
  const [write, { scale }] = [exactWriter(to), shapeOf(to)];
  if (family === "integer" && familyOf(from) === "integer") return (text) => write(BigInt(text));
  const cuts = family === "integer" && !isMoney(from);
  return (text) => write(unitsOf(read(text), scale, cuts));
}

function timeReader(from: SqlType, to: SqlType, style?: number): ((text: string) => Timestamp) | undefined {
  if (familyOf(from) === "text") return (text) => parseTime(text, to, style);
  if (familyOf(from) === "time") {
    if ([from.base, to.base].sort().join() === "date,time") return undefined;
    return from.base === "datetime" ? (text) => onBeat(readTime(text)) : readTime;
  }
  const read = numberReader(from, to);
  if (!read) return undefined;
  if (!isLegacyTime(to))
    throw sqlError(206, `Operand type clash: ${from.base} is incompatible with ${to.base}`);
  return (text) => timestampAt(DAY_ZERO_MS + Math.round(Number(read(text)) * DAY_MS));
}

function toTime(from: SqlType, to: SqlType, style?: number): Conversion | undefined {
  const read = timeReader(from, to, style);
  if (!read) return undefined;
  return (text) => {
    const written = writeTime(read(text), to);
    if (written !== undefined) return written;
    throw sqlError(242, `The conversion of a ${from.base} to a ${to.base} gave an out-of-range value.`);
  };
}

/** Six digits at most, as C's `%g` gives them. */
function shortFloat(text: string): string {
  const value = Number(Number(text).toPrecision(6));
  if (value === 0 || (Math.abs(value) >= 1e-4 && Math.abs(value) < 1e6)) return String(value);
  return value.toExponential().replace(/\d+$/, (exponent) => exponent.padStart(3, "0"));
}

function textReader(from: SqlType, style?: number): Conversion | undefined {
  const family = familyOf(from);
  if (family === "time") return timeToText(from, style);
  if (style && (isMoney(from) || family === "float"))
    throw unsupported(`CONVERT style ${style} for ${from.base}`);
  if (isMoney(from)) {
    const write = exactWriter({ base: "decimal", precision: 19, scale: 2 });
    return (text) => write(unitsOf(text, 2));
  }
  if (family === "float") return shortFloat;
  if (family === "guid") return (text) => text.toUpperCase();
  return family === "text" ? same : numberReader(from, from);
}

function truncation(column: string, kept: string): Error {
  return valueError(
    2628,
    (data) =>
      `String or binary data would be truncated in ${column}. Truncated value: '${data(kept.slice(0, 100))}'.`,
  );
}

function toText(from: SqlType, to: SqlType, { style, column }: ConversionOptions): Conversion | undefined {
  const read = textReader(from, style);
  const { length = Infinity } = to;
  const family = familyOf(from);
  const [isPadded, holdsAny] = [/^n?char$/.test(to.base), isUnicode(to)];
  if (!read) return undefined;
  return (value) => {
    let text = read(value);
    if (text.length > length) {
      const showsStar = family === "integer" && from.base !== "bigint" && !holdsAny;
      if (!showsStar && family !== "text" && family !== "time") throw overflow(to.base);
      const kept = showsStar ? "*" : text.slice(0, length);
      if (column && !showsStar && trimSpaces(text).length > length) throw truncation(column, kept);
      text = kept;
    }
    if (!holdsAny) checkCodePage(text);
    return isPadded ? text.padEnd(length) : text;
  };
}

function fitBytes({ base, length = Infinity }: SqlType, column?: string): Conversion {
  return (text) => {
    const bytes = Buffer.from(text, "base64");
    if (column && bytes.length > length) throw truncation(column, "");
    return Buffer.concat([bytes], base === "binary" ? length : Math.min(length, bytes.length)).toString(
      "base64",
    );
  };
}

function toGuid(text: string): string {
  const guid = GUID.exec(text)?.[1];
  if (guid) return guid.toLowerCase();
  throw sqlError(8169, "Conversion failed when converting from a character string to uniqueidentifier.");
}

function conversionIfAny(from: SqlType, to: SqlType, options: ConversionOptions): Conversion | undefined {
  switch (familyOf(to)) {
    case "text":
      return toText(from, to, options);
    case "time":
      return toTime(from, to, options.style);
    case "guid":
      return ["text", "guid"].includes(familyOf(from)) ? toGuid : undefined;
    case "binary":
      return familyOf(from) === "binary" ? fitBytes(to, options.column) : undefined;
    default:
      return toNumber(from, to);
  }
}

/** The result always fits `to`, even for a value that is larger or finer than `from` declares. */
export function conversion(from: SqlType, to: SqlType, options: ConversionOptions = {}): Conversion {
  const convert = conversionIfAny(from, to, options);
  if (!convert) throw unsupported(`converting ${from.base} to ${to.base}`);
  return convert;
}
