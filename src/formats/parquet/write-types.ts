// Which Parquet type each interim type is stored as.
import type { ConvertedType, LogicalType, SchemaElement } from "hyparquet";
import { MINUS } from "../../rows/ascii.ts";
import type { Parser, StoredForm } from "../../rows/stored-form.ts";
import { exactForm, floatForm } from "./parse-numbers.ts";
import { parseDate, parseInt96, timeParser, timestampParser } from "./parse-times.ts";
import type { ParquetColumnType } from "./read-types.ts";

export interface Storage extends StoredForm {
  element: Omit<SchemaElement, "name"> & Required<Pick<SchemaElement, "type">>;
  /** For messages. */
  label: string;
  isUnsigned?: boolean;
}

const ADF_DECIMAL = { precision: 38, scale: 18 };

export const TEXT: Storage = {
  element: { type: "BYTE_ARRAY", converted_type: "UTF8", logical_type: { type: "STRING" } },
  label: "string",
  width: 0,
};
export const BINARY: Storage = { element: { type: "BYTE_ARRAY" }, label: "binary", width: 0 };
export const INT64 = integer(64, true);
export const BOOLEAN: Storage = {
  element: { type: "BOOLEAN" },
  label: "boolean",
  // Until its page is packed.
  width: 1,
  parser(_bytes, start, end, out, to) {
    out.setUint8(to, Number(end - start === "True".length));
    return true;
  },
};
export const DOUBLE: Storage = { element: { type: "DOUBLE" }, label: "double", ...floatForm(8) };

const UUID: Storage = {
  element: { type: "FIXED_LEN_BYTE_ARRAY", type_length: 16, logical_type: { type: "UUID" } },
  label: "UUID",
  width: 16,
  parser(bytes, start, end, out, to) {
    if (end - start !== 36) return false;
    for (let at = start, count = 0; count < 16; at += 2) {
      if (bytes.getUint8(at) === MINUS) at++;
      out.setUint8(to + count++, 16 * hexValue(bytes.getUint8(at)) + hexValue(bytes.getUint8(at + 1)));
    }
    return true;
  },
};

function hexValue(code: number): number {
  return (code & 15) + 9 * (code >> 6);
}

/** An "Any" column is text here; `inferStorage` may find it a better type. */
export function storageOf(type: ParquetColumnType): Storage {
  const origin = type.parquetType;
  switch (type.name) {
    case "Boolean":
      return BOOLEAN;
    case "Byte":
    case "SByte":
      return integer(8, type.name === "SByte");
    case "Int16":
    case "Int32":
    case "Int64":
    case "UInt16":
    case "UInt32":
    case "UInt64":
      return integer(Number(type.name.slice(-2)), type.name.startsWith("Int"));
    case "Single":
      return { element: { type: "FLOAT" }, label: "float", ...floatForm(4) };
    case "Double":
      return DOUBLE;
    case "Decimal":
      return type.precision === undefined
        ? decimal(ADF_DECIMAL.precision, type.scale ?? ADF_DECIMAL.scale)
        : decimal(type.precision, type.scale ?? 0);
    case "DateTime":
      if (origin?.type === "TIMESTAMP") return time(origin, timestampParser(origin.unit));
      if (!type.isDate)
        return { element: { type: "INT96" }, label: "timestamp", width: 12, parser: parseInt96 };
      return {
        element: annotated("INT32", "DATE", { type: "DATE" }),
        label: "date",
        width: 4,
        parser: parseDate,
      };
    case "TimeSpan":
      return origin?.type === "TIME" ? time(origin, timeParser(origin.unit)) : TEXT;
    case "Guid":
      return origin?.type === "UUID" ? UUID : TEXT;
    case "Byte[]":
      return BINARY;
    default:
      return origin?.type === "JSON" ? { ...TEXT, element: annotated("BYTE_ARRAY", "JSON", origin) } : TEXT;
  }
}

function annotated(
  type: Storage["element"]["type"],
  converted?: string,
  logical?: LogicalType,
): Storage["element"] {
  return { type, converted_type: converted as ConvertedType | undefined, logical_type: logical };
}

function integer(bits: number, isSigned: boolean): Storage {
  const [width, span] = [bits === 64 ? 8 : 4, 1n << BigInt(bits)];
  const min = isSigned ? -span / 2n : 0n;
  const name = `${isSigned ? "INT" : "UINT"}_${bits}`;
  return {
    // The library writes a logical integer type wrongly, and every reader takes the converted one.
    element: annotated(width === 8 ? "INT64" : "INT32", isSigned && bits >= 32 ? undefined : name),
    label: name.replace("_", "").toLowerCase(),
    ...exactForm(width, 0, min, min + span - 1n),
    isUnsigned: !isSigned,
  };
}

function decimal(digits: number, scale: number): Storage {
  const precision = Math.max(digits, scale);
  const max = 10n ** BigInt(precision) - 1n;
  const width = precision <= 9 ? 4 : precision <= 18 ? 8 : (max.toString(2).length >> 3) + 1;
  const type = width === 4 ? "INT32" : width === 8 ? "INT64" : "FIXED_LEN_BYTE_ARRAY";
  const element = annotated(type, "DECIMAL", { type: "DECIMAL", precision, scale });
  return {
    element: { ...element, precision, scale, type_length: width > 8 ? width : undefined },
    label: `decimal(${precision},${scale})`,
    ...exactForm(width, scale, -max, max),
  };
}

function time(logical: Extract<LogicalType, { type: "TIME" | "TIMESTAMP" }>, parser: Parser): Storage {
  const name = `${logical.type}_${logical.unit}`;
  const width = name === "TIME_MILLIS" ? 4 : 8;
  const element = annotated(
    width === 4 ? "INT32" : "INT64",
    logical.unit === "NANOS" ? undefined : name,
    logical,
  );
  return { element, label: name.toLowerCase(), width, parser };
}
