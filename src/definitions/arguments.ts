import { isInt64 } from "../values/arithmetic.ts";
import { Decimal } from "../values/decimal.ts";
import { UserError } from "../values/errors.ts";
import { parseNumber, parseUserJson } from "../values/json.ts";
import { isNumeric } from "../values/numbers.ts";
import { quote, toText, typeName } from "../values/text.ts";
import {
  dig,
  findKey,
  integer,
  isObject,
  setProperty,
  type Value,
  type ValueObject,
} from "../values/value.ts";
import { asBoolean, asKeyword } from "./fields.ts";
import type { Declaration, ValueType } from "./model.ts";

interface Conversion {
  expected: string;
  /** Undefined when something would be lost. */
  convert(value: NonNullable<Value>): Value | undefined;
}

const CONVERSIONS: Record<ValueType, Conversion> = {
  String: { expected: "text", convert: toText },
  SecureString: { expected: "text", convert: toText },
  Int: { expected: "a 64-bit integer", convert: toInt },
  Float: { expected: "a number", convert: toNumber },
  Bool: { expected: "true or false", convert: asBoolean },
  Array: { expected: 'a JSON array, such as ["a", "b"]', convert: toArray },
  // ADF's own tutorials pass arrays to Object parameters.
  Object: { expected: 'a JSON object, such as {"a": 1}', convert: toStructure },
};

/** Converts where nothing is lost. Otherwise throws an error that begins with `what`. */
export function convertTo(type: ValueType, value: Value, what: string): Value {
  const converted = tryConvert(type, value);
  if (converted !== undefined) return converted;
  throw new UserError(
    "InvalidArgument",
    `${what} has type ${type} and needs ${CONVERSIONS[type].expected}, but got ${describe(value)}.`,
  );
}

/** Undefined when the value cannot take the type. */
export function tryConvert(type: ValueType, value: Value): Value | undefined {
  const plain = isSecureString(value) ? (dig(value, "value") ?? null) : value;
  return plain === null ? null : CONVERSIONS[type].convert(plain);
}

/** Gives each declared parameter its argument, else its default, else null. `owner` reads like `pipeline "Load"`. */
export function bindArguments(
  owner: string,
  declarations: Declaration[],
  given: ValueObject,
): { values: ValueObject; undeclared: string[] } {
  const values: ValueObject = {};
  const unused = new Set(Object.keys(given));
  for (const { name, type, defaultValue } of declarations) {
    const key = findKey(given, name);
    const belongsToAnother = key !== name && declarations.some((other) => other.name === key);
    if (key === undefined || belongsToAnother) {
      setProperty(values, name, defaultValue ?? null);
    } else {
      unused.delete(key);
      setProperty(values, name, convertTo(type, given[key] ?? null, `Parameter "${name}" of ${owner}`));
    }
  }
  return { values, undeclared: [...unused] };
}

export function initialValue(variable: Declaration): Value {
  const empty: Record<ValueType, Value> = {
    String: "",
    SecureString: "",
    Int: 0,
    Float: 0,
    Bool: false,
    Array: [],
    Object: {},
  };
  return variable.defaultValue ?? empty[variable.type];
}

export function isSecureString(value: Value | undefined): boolean {
  return asKeyword(dig(value, "type"), ["SecureString"]) !== undefined && dig(value, "value") !== undefined;
}

function describe(value: Value): string {
  if (isSecureString(value)) return "a secure string";
  if (typeof value === "string") return quote(value);
  return Array.isArray(value) || isObject(value) ? typeName(value) : toText(value);
}

function toInt(value: Value): Value | undefined {
  if (typeof value === "number" || typeof value === "bigint") return value;
  const text = value instanceof Decimal ? value.text : value;
  const digits = typeof text === "string" && /^([+-]?\d{1,40})(?:\.0+)?$/.exec(text.trim())?.[1];
  if (!digits) return undefined;
  const exact = BigInt(digits);
  return isInt64(exact) ? integer(exact) : undefined;
}

function toNumber(value: Value): Value | undefined {
  if (isNumeric(value)) return value;
  if (typeof value !== "string") return undefined;
  const match = /^(?:\+|(-))?(?=\.?\d)(\d*)(?:\.(\d*))?(e[+-]?\d+)?$/i.exec(value.trim());
  if (!match) return undefined;
  const [, sign = "", whole = "", fraction, exponent = ""] = match;
  return parseNumber(sign + (whole.replace(/^0+/, "") || "0") + (fraction ? `.${fraction}` : "") + exponent);
}

function toArray(value: Value): Value | undefined {
  const structure = toStructure(value);
  return Array.isArray(structure) ? structure : undefined;
}

function toStructure(value: Value): Value | undefined {
  if (typeof value !== "string") return Array.isArray(value) || isObject(value) ? value : undefined;
  if (!/^\s*[[{]/.test(value)) return undefined;
  try {
    return parseUserJson(value);
  } catch {
    return undefined;
  }
}
