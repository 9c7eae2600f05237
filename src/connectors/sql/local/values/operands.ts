// A T-SQL expression, as DuckDB's SQL with SQL Server's type.
import { UserError } from "../../../../values/errors.ts";
import { DAY_MS, toUtc } from "../../../../values/timestamp.ts";
import { formatSqlType, type SqlType } from "../../types.ts";
import { sqlError, unsupported } from "../errors.ts";
import { callbackSql } from "./callbacks.ts";
import { conversion, type ConversionOptions } from "./conversions.ts";
import {
  canonicalReader,
  cappedText,
  commonType,
  CONDITION,
  DATETIME2,
  familyOf,
  FLOAT,
  INT,
  isExact,
  isMoney,
  isUnicode,
  LONG_TEXT,
  storageOf,
} from "./families.ts";
import { arithmetic, decimalResult, type Operator } from "./numbers.ts";
import { DAY_ZERO_MS, isLegacyTime, readTime, writeTime } from "./times.ts";

export interface Operand {
  sql: string;
  type: SqlType;
  /** The canonical text, where it is the same for all rows and is known by now. */
  value?: string | null;
  /** Set for the word NULL, which takes any type. */
  isUntyped?: boolean;
  /** Of a whole number as it is written. Among decimals it counts as having only these. */
  digits?: number;
  /** Set for a column that stands alone. */
  name?: string;
}

export function constant(value: string | null, type: SqlType): Operand {
  const text = value?.replaceAll("'", "''").replaceAll("\0", "' || chr(0) || '");
  return { sql: `CAST(${text === undefined ? "NULL" : `'${text}'`} AS ${storageOf(type)})`, type, value };
}

export const NULL: Operand = { ...constant(null, INT), isUntyped: true };

/** The result of DuckDB's own SQL, where that agrees with SQL Server. */
export function native(sql: string, type: SqlType): Operand {
  return { sql: `CAST(${sql} AS ${storageOf(type)})`, type };
}

export function condition(sql: string): Operand {
  return { sql: `(${sql})`, type: CONDITION };
}

/** Applies a function to canonical text: at once if all the inputs are known, or else to each row. Null gives null. */
export function compute(
  inputs: Operand[],
  type: SqlType,
  apply: (...values: string[]) => string | null,
): Operand {
  const strict = (values: (string | null | undefined)[]): string | null =>
    values.includes(null) ? null : apply(...(values as string[]));
  if (inputs.every(({ value }) => value !== undefined)) {
    try {
      return constant(strict(inputs.map(({ value }) => value)), type);
    } catch (error) {
      // It may stand in a branch that no row takes, so it fails only when it is reached.
      if (!(error instanceof UserError)) throw error;
    }
  }
  const readers = inputs.map((input) => canonicalReader(input.type));
  const sql = callbackSql(
    (texts) => strict(texts.map((text, index) => (text === null ? null : (readers[index]?.(text) ?? text)))),
    inputs.map((input) => input.sql),
  );
  return native(sql, type);
}

export function cast(operand: Operand, type: SqlType, options?: ConversionOptions): Operand {
  if (operand.isUntyped) return constant(null, type);
  const { sql, type: from, value } = operand;
  if (formatSqlType(from) === formatSqlType(type)) return { sql, type, value };
  const isWiderText =
    familyOf(from) === "text" &&
    (type.base === "nvarchar" || (type.base === "varchar" && !isUnicode(from))) &&
    (from.length ?? Infinity) <= (type.length ?? 0);
  if (isWiderText) return { sql, type, value };
  const isWiderInteger = familyOf(type) === "integer" && commonType(from, type) === type && isExact(from);
  if (isWiderInteger && value === undefined) return native(sql, type);
  return compute([operand], type, conversion(from, type, options));
}

function typeBeside(operand: Operand, other: SqlType): SqlType {
  const { digits, type } = operand;
  return digits && other.precision ? { base: other.base, precision: digits, scale: 0 } : type;
}

/** The type that they all take where any of them may be the result. */
export function resultType(operands: readonly Operand[]): SqlType {
  const typed = operands.filter(({ isUntyped }) => !isUntyped);
  const highest = typed.reduce((type, operand) => commonType(type, operand.type), typed[0]?.type ?? INT);
  return typed.length === 0 ? INT : typed.map((operand) => typeBeside(operand, highest)).reduce(commonType);
}

/** SQL that is equal exactly for the values that SQL Server takes as equal. */
export function equalityKey({ sql, type }: Operand): string {
  if (familyOf(type) === "text") return `lower(rtrim(${sql}, ' '))`;
  if (familyOf(type) === "binary") return `regexp_replace(hex(from_base64(${sql})), '(00)+$', '')`;
  if (type.base !== "datetimeoffset") return sql;
  return compute([{ sql, type }], DATETIME2, (text) => writeTime(toUtc(readTime(text)), DATETIME2) ?? null)
    .sql;
}

/** SQL that sorts as SQL Server does. */
export function orderKey(operand: Operand): string {
  const family = familyOf(operand.type);
  if (family === "text") return `icu_sort_key(${equalityKey(operand)}, 'en')`;
  if (family !== "guid") return equalityKey(operand);
  // The last group counts most, and the first three are held with their bytes in reverse.
  return compute([operand], LONG_TEXT, (guid) => {
    const groups = guid
      .split("-")
      .map((group, index) => (index < 3 ? Buffer.from(group, "hex").reverse().toString("hex") : group));
    return groups.reverse().join("");
  }).sql;
}

/** Brings values to one type for comparing, without cutting or rounding any of them. */
export function comparable(operands: Operand[]): Operand[] {
  const common = resultType(operands);
  const isTime = familyOf(common) === "time";
  const type = isTime && common.scale !== undefined ? { ...common, scale: 7 } : common;
  return operands.map((operand) => {
    const family = familyOf(operand.type);
    const isNative = family === familyOf(type) && ["text", "binary", "integer", "decimal"].includes(family);
    const isSameText = isTime && operand.type.base === type.base;
    return !operand.isUntyped && (isNative || isSameText) ? operand : cast(operand, type);
  });
}

export function concatenate(texts: Operand[]): Operand {
  const types = texts.map(({ type }) => type);
  const length = types.reduce((sum, type) => sum + (type.length ?? Infinity), 0);
  const type = cappedText(length, ...types);
  return compute(texts, type, (...parts) => parts.join("").slice(0, type.length));
}

function shiftDays(operator: "+" | "-", operands: Operand[], type: SqlType): Operand {
  const fromDays = conversion(FLOAT, type);
  return compute(
    operands.map((operand) => cast(operand, type)),
    type,
    (...texts) => {
      const [a = 0, b = 0] = texts.map((text) => readTime(text).localMs - DAY_ZERO_MS);
      return fromDays(String((operator === "+" ? a + b : a - b) / DAY_MS));
    },
  );
}

export function calculate(operator: Operator, left: Operand, right: Operand): Operand {
  const common = resultType([left, right]);
  const family = familyOf(common);
  if (left.isUntyped || right.isUntyped) return constant(null, common);
  if (family === "binary") throw unsupported(`${operator} on binary values`);
  if (family === "text" && operator === "+") return concatenate([left, right]);
  if (isLegacyTime(common) && (operator === "+" || operator === "-"))
    return shiftDays(operator, [left, right], common);
  if (family !== "integer" && family !== "decimal" && family !== "float") {
    throw sqlError(8117, `Operand data type ${common.base} is invalid for the ${operator} operator.`);
  }
  const widen = (operand: Operand): Operand =>
    family === "decimal" && ["integer", "decimal"].includes(familyOf(operand.type))
      ? { ...operand, type: typeBeside(operand, common) }
      : cast(operand, common);
  const [a, b] = [widen(left), widen(right)];
  if (family === "integer" && (a.value === undefined || b.value === undefined)) {
    return native(`${a.sql} ${operator === "/" ? "//" : operator} ${b.sql}`, common);
  }
  const type =
    family === "decimal" && !isMoney(common) ? decimalResult(operator, a.type, b.type, common.base) : common;
  return compute([a, b], type, arithmetic(operator, [a.type, b.type], type));
}
