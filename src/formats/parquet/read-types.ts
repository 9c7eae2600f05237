// Which interim type each Parquet type is read as.
import type { LogicalType, SchemaElement } from "hyparquet";
import { MINUS } from "../../rows/ascii.ts";
import { STRING, type ColumnType, type InterimType } from "../../rows/types.ts";
import { bufferOf } from "../../rows/words.ts";
import { Refusal } from "./faults.ts";
import * as numbers from "./print-numbers.ts";
import { MAX_DECIMAL_DIGITS, type Printer } from "./print-numbers.ts";
import { printDate, printInt96, printInterval, timePrinter, timestampPrinter } from "./print-times.ts";

/** Remembers what the interim type cannot say, so that a Parquet sink can store the column as it was. */
export interface ParquetColumnType extends ColumnType {
  parquetType?: LogicalType;
}

export interface Reading {
  type: ParquetColumnType;
  /** Of a stored value in bytes, or 0 if it varies. */
  width: number;
  /** Absent for what is stored as text, and for booleans. */
  printer?: Printer;
  /** The most that a text takes beyond three times its stored size. */
  extraBytes: number;
  /** Completes "The value ...", for one that has no text. */
  fault: string;
}

type Choice = Pick<Reading, "type" | "printer"> & { fault?: string };

const WIDTHS = { BOOLEAN: 0, INT32: 4, INT64: 8, INT96: 12, FLOAT: 4, DOUBLE: 8, BYTE_ARRAY: 0 };
const NOT_IN_CALENDAR = "is outside the years 0001 to 9999";
const HEX_DIGITS = Buffer.from("0123456789abcdef");

const printGuid: Printer = (view, at, length, out, to) => {
  for (let index = 0; index < length; index++) {
    if (index >= 4 && index <= 10 && index % 2 === 0) out.setUint8(to++, MINUS);
    const byte = view.getUint8(at + index);
    out.setUint8(to++, HEX_DIGITS[byte >> 4] ?? 0);
    out.setUint8(to++, HEX_DIGITS[byte & 15] ?? 0);
  }
  return to;
};

const printBase64: Printer = (view, at, length, out, to) =>
  to + bufferOf(out).write(bufferOf(view).toString("base64", at, at + length), to, "latin1");

export function readingOf(element: SchemaElement): Reading {
  const { type } = element;
  const width = type === "FIXED_LEN_BYTE_ARRAY" ? element.type_length || undefined : type && WIDTHS[type];
  if (width === undefined || width < 0) throw new Error("a column has no valid type");
  const choice = choose(element, element.logical_type ?? legacyType(element), width);
  return { fault: "is invalid", ...choice, width, extraBytes: 32 + (choice.type.scale ?? 0) };
}

/** Older files have only a converted type. */
function legacyType({ converted_type: name, ...element }: SchemaElement): LogicalType | undefined {
  const [kind, detail] = name?.split("_") ?? [];
  switch (kind) {
    case "DECIMAL":
      return { type: kind, precision: element.precision ?? 0, scale: element.scale ?? 0 };
    case "TIME":
    case "TIMESTAMP":
      return { type: kind, isAdjustedToUTC: true, unit: detail === "MILLIS" ? detail : "MICROS" };
    case "INT":
    case "UINT":
      return { type: "INTEGER", bitWidth: Number(detail), isSigned: kind === "INT" };
    case "DATE":
    case "ENUM":
    case "JSON":
      return { type: kind };
    default:
      return undefined;
  }
}

/** An annotation that does not suit the stored type is ignored, as is an unknown one. */
function choose(element: SchemaElement, logical: LogicalType | undefined, width: number): Choice {
  switch (element.type) {
    case "BOOLEAN":
      return { type: { name: "Boolean" } };
    case "FLOAT":
      return { type: { name: "Single" }, printer: numbers.printSingle };
    case "DOUBLE":
      return { type: { name: "Double" }, printer: numbers.printDouble };
    case "INT96":
      return {
        type: { name: "DateTime", isFinerThanMicros: true },
        printer: printInt96,
        fault: NOT_IN_CALENDAR,
      };
    case "INT32":
    case "INT64":
      return chooseForInteger(logical, width);
    default:
      return chooseForBytes(element, logical, width);
  }
}

function chooseForInteger(logical: LogicalType | undefined, width: number): Choice {
  if (logical?.type === "DECIMAL") return decimal(logical, numbers.integerPrinter(true, logical.scale));
  if (logical?.type === "DATE" && width === 4) {
    return { type: { name: "DateTime", isDate: true }, printer: printDate, fault: NOT_IN_CALENDAR };
  }
  if (logical?.type === "TIME") {
    const type = { name: "TimeSpan", parquetType: logical } as const;
    return { type, printer: timePrinter(logical.unit), fault: "is a negative time of day" };
  }
  if (logical?.type === "TIMESTAMP" && width === 8) {
    const { unit, isAdjustedToUTC: isUtc } = logical;
    const type = {
      name: "DateTime",
      isUtc,
      isFinerThanMicros: unit === "NANOS",
      parquetType: logical,
    } as const;
    return { type, printer: timestampPrinter(unit), fault: NOT_IN_CALENDAR };
  }
  const { bitWidth, isSigned } = logical?.type === "INTEGER" ? logical : { bitWidth: 32, isSigned: true };
  const bits = width === 8 ? 64 : bitWidth === 16 ? 16 : 32;
  const name: InterimType =
    width === 4 && bitWidth === 8 ? (isSigned ? "SByte" : "Byte") : `${isSigned ? "Int" : "UInt"}${bits}`;
  return { type: { name }, printer: numbers.integerPrinter(isSigned, 0) };
}

function chooseForBytes(element: SchemaElement, logical: LogicalType | undefined, width: number): Choice {
  const kind = logical?.type;
  if (logical?.type === "DECIMAL") return decimal(logical, numbers.wideDecimalPrinter(logical.scale));
  if (kind === "STRING" || kind === "ENUM" || kind === "JSON" || element.converted_type === "UTF8") {
    const type = kind === "JSON" ? { ...STRING, parquetType: logical } : STRING;
    return { type, fault: "is marked as text but is not valid UTF-8" };
  }
  if (kind === "UUID" && width === 16)
    return { type: { name: "Guid", parquetType: logical }, printer: printGuid };
  if (kind === "FLOAT16" && width === 2) return { type: { name: "Single" }, printer: numbers.printHalf };
  if (element.converted_type === "INTERVAL" && width === 12) {
    return {
      type: { name: "TimeSpan" },
      printer: printInterval,
      fault: "counts months, which no TimeSpan holds",
    };
  }
  return { type: { name: "Byte[]" }, printer: printBase64 };
}

function decimal({ precision, scale }: { precision: number; scale: number }, printer: Printer): Choice {
  if (!(scale >= 0 && precision >= Math.max(1, scale)))
    throw new Error("a decimal column has an invalid scale");
  if (precision > MAX_DECIMAL_DIGITS) {
    throw new Refusal(
      "LimitExceeded",
      `a decimal column has more than the limit of ${MAX_DECIMAL_DIGITS} digits.`,
    );
  }
  return { type: { name: "Decimal", precision, scale }, printer, fault: "is a decimal of an invalid length" };
}
