// How SQL Server's types relate to each other, and how DuckDB holds them.
import { floatText } from "../../../../rows/conversion/floats.ts";
import { required } from "../../../../values/errors.ts";
import { columnTypeOf, type SqlType } from "../../types.ts";
import { sqlError } from "../errors.ts";

export type Family = "binary" | "text" | "guid" | "bit" | "integer" | "decimal" | "float" | "time";

/** From the lowest precedence to the highest. */
const BASES: readonly [Family, string[]][] = [
  ["binary", ["binary", "varbinary", "image"]],
  ["text", ["char", "varchar", "text", "nchar", "nvarchar", "ntext"]],
  ["guid", ["uniqueidentifier"]],
  ["bit", ["bit"]],
  ["integer", ["tinyint", "smallint", "int", "bigint"]],
  ["decimal", ["smallmoney", "money", "decimal", "numeric"]],
  ["float", ["real", "float"]],
  ["time", ["time", "date", "smalldatetime", "datetime", "datetime2", "datetimeoffset"]],
];
const FAMILIES = new Map(BASES.flatMap(([family, bases]) => bases.map((base) => [base, family])));
const PRECEDENCE = [...FAMILIES.keys()];
const INTEGER_DIGITS: Record<string, number> = { bit: 1, tinyint: 3, smallint: 5, int: 10, bigint: 19 };
const NATIVE: Record<string, string> = {
  bit: "BOOLEAN",
  tinyint: "UTINYINT",
  smallint: "SMALLINT",
  int: "INTEGER",
  bigint: "BIGINT",
  real: "FLOAT",
  float: "DOUBLE",
};
const PLAIN_FRACTION = /^-?\d{1,15}\.\d*[1-9]$/;

export const MAX_PRECISION = 38;
export const INT: SqlType = { base: "int" };
export const BIGINT: SqlType = { base: "bigint" };
export const FLOAT: SqlType = { base: "float" };
export const DATETIME: SqlType = { base: "datetime" };
export const DATETIME2: SqlType = { base: "datetime2", scale: 7 };
export const DATETIMEOFFSET: SqlType = { base: "datetimeoffset", scale: 7 };
export const LONG_TEXT: SqlType = { base: "nvarchar", length: Infinity };
/** Of a comparison, which T-SQL does not count as a value. */
export const CONDITION: SqlType = { base: "condition" };

export function isSupported({ base }: SqlType): boolean {
  return FAMILIES.has(base);
}

export function familyOf({ base }: SqlType): Family {
  const family = FAMILIES.get(base);
  if (!family) throw sqlError(102, "Incorrect syntax: a condition stands where a value is expected.");
  return family;
}

export function isExact(type: SqlType): boolean {
  return ["bit", "integer", "decimal"].includes(familyOf(type));
}

export function isMoney({ base }: SqlType): boolean {
  return base.endsWith("money");
}

/** Of an exact number. */
export function shapeOf(type: SqlType): { precision: number; scale: number } {
  const { precision = INTEGER_DIGITS[type.base], scale = 0 } = columnTypeOf(type);
  return { precision: required(precision, "a precision"), scale };
}

export function isUnicode({ base }: SqlType): boolean {
  return /^n(?!umeric)/.test(base);
}

/** Varying text, which is Unicode if any of the types that it is made from is. */
export function textType(length: number, ...sources: SqlType[]): SqlType {
  const [base, longest] = sources.some(isUnicode) ? ["nvarchar", 4000] : ["varchar", 8000];
  return { base, length: length <= longest ? Math.max(length, 1) : Infinity };
}

/** For text that is built up, which SQL Server cuts at 8,000 bytes unless a part is declared `max`. */
export function cappedText(length: number, ...sources: SqlType[]): SqlType {
  const longest = sources.some(isUnicode) ? 4000 : 8000;
  return textType(length === Infinity ? length : Math.min(length, longest), ...sources);
}

/** What two values become when they meet, as in CASE or UNION. */
export function commonType(a: SqlType, b: SqlType): SqlType {
  const [low, high] = PRECEDENCE.indexOf(a.base) > PRECEDENCE.indexOf(b.base) ? [b, a] : [a, b];
  if (high.precision !== undefined && isExact(low)) {
    const shapes = [shapeOf(a), shapeOf(b)];
    const whole = Math.max(...shapes.map(({ precision, scale }) => precision - scale));
    const scale = Math.min(Math.max(...shapes.map((shape) => shape.scale)), MAX_PRECISION - whole);
    return { base: high.base, precision: whole + scale, scale };
  }
  if (familyOf(low) !== familyOf(high)) return high;
  if (high.length !== undefined) {
    const length = Math.max(high.length, low.length ?? Infinity);
    return familyOf(high) === "text" && !/^n?char$/.test(low.base)
      ? textType(length, a, b)
      : { ...high, length };
  }
  const lowScale = low.base === "datetime" ? 3 : (low.scale ?? 0);
  return high.scale === undefined ? high : { ...high, scale: Math.max(high.scale, lowScale) };
}

/** Whatever is not a number is kept as its canonical text. DuckDB's own times lack either digits or years. */
export function storageOf(type: SqlType): string {
  if (familyOf(type) !== "decimal") return NATIVE[type.base] ?? "VARCHAR";
  const { precision, scale } = shapeOf(type);
  return `DECIMAL(${precision},${scale})`;
}

/** From the text that DuckDB casts a stored value to. Undefined where that is canonical. */
export function canonicalReader(type: SqlType): ((text: string) => string) | undefined {
  switch (familyOf(type)) {
    case "bit":
      return (text) => (text === "true" ? "True" : "False");
    case "decimal":
      return (text) => (text[0] === "." || text[1] === "." ? text.replace(/^(-?)\./, "$10.") : text);
    case "float":
      return (text) => (PLAIN_FRACTION.test(text) ? text : floatText(Number(text), type.base === "real"));
    default:
      return undefined;
  }
}
