// Real definitions give numbers and booleans as strings, and vary the case of keys and keywords.
import { Decimal } from "../values/decimal.ts";
import { dig, isObject, type Value, type ValueObject } from "../values/value.ts";

/** Undefined for anything but text that is not blank. */
export function asText(value: Value | undefined): string | undefined {
  return typeof value === "string" && value.trim() !== "" ? value : undefined;
}

/** Text that may stand in a wrapper, as that of an Expression or a SecureString does. */
export function asWrappedText(value: Value | undefined): string | undefined {
  return asText(dig(value, "value") ?? value);
}

/** Takes `5`, `"5"` and `5.0`. Undefined for anything else, and for an integer too large to be exact. */
export function asInteger(value: Value | undefined): number | undefined {
  if (typeof value === "number") return value;
  const text = value instanceof Decimal ? value.text : value;
  if (typeof text !== "string" || !/^\s*[+-]?\d+(?:\.0+)?\s*$/.test(text)) return undefined;
  return Number.isSafeInteger(Number(text)) ? Number(text) : undefined;
}

/** Takes `true` and `"True"`. Undefined for anything else. */
export function asBoolean(value: Value | undefined): boolean | undefined {
  if (typeof value === "boolean") return value;
  const keyword = asKeyword(value, ["true", "false"]);
  return keyword === undefined ? undefined : keyword === "true";
}

/** The one of `keywords` that the value spells, in any case. */
export function asKeyword<T extends string>(value: Value | undefined, keywords: readonly T[]): T | undefined {
  if (typeof value !== "string") return undefined;
  const lowered = value.trim().toLowerCase();
  return keywords.find((keyword) => keyword.toLowerCase() === lowered);
}

/** An absent value is an empty list, and a lone value is a list of one. */
export function asList(value: Value | undefined): Value[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

/** Anything but an object is an empty one. */
export function asObject(value: Value | undefined): ValueObject {
  return isObject(value) ? value : {};
}
