// Rows as the values that expressions read.
import { parseJson } from "../values/json.ts";
import type { Value } from "../values/value.ts";
import { kindAt, valueAt, type Column, type RowBatch } from "./batch.ts";
import { Kind, type ColumnType } from "./types.ts";

const NUMBER_TYPE = /^(?:S?Byte|U?Int\d+|Single|Double|Decimal)$/;

export function isNumberType({ name }: ColumnType): boolean {
  return NUMBER_TYPE.test(name);
}

/** ISO 8601, exact, with no zeros at the end of the fraction. */
export function isoTime(canonical: string, type: ColumnType): string {
  const [date, time = "", offset = type.isUtc ? "Z" : ""] = canonical.split(" ");
  return `${date}T${time.replace(/\.?0*$/, "")}${offset}`;
}

export function toValue(text: string | null, type: ColumnType, kind: number = Kind.string): Value {
  if (text === null) return null;
  switch (type.name) {
    case "Any":
      return kind === Kind.string ? text : kind === Kind.boolean ? text === "True" : parseJson(text);
    case "Boolean":
      return text === "True";
    case "DateTime":
    case "DateTimeOffset":
      return isoTime(text, type);
    default:
      // JSON has no NaN or Infinity, so they stay text.
      return isNumberType(type) && /\d$/.test(text) ? parseJson(text) : text;
  }
}

export function typedValueAt(batch: RowBatch, row: number, column: Column): Value {
  return toValue(valueAt(batch, row, column), column.type, kindAt(batch, row, column));
}
