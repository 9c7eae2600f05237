import { isObject, setProperty, type Value, type ValueObject } from "../values/value.ts";
import { interpret } from "./interpreter.ts";
import type { Scope } from "./scope.ts";
import { holdsExpression, unescapeText, wrappedKey } from "./template.ts";

/** Evaluates one JSON string value: plain text, `@expression`, or text with `@{...}` in it. */
export function evaluateString(text: string, scope: Scope): Value {
  return holdsExpression(text) ? interpret(text, scope) : unescapeText(text);
}

/**
 * Evaluates every string at any depth, and takes off `{type: "Expression"}` wrappers.
 * A result is data and is never evaluated again. It may share parts with `value` and the scope.
 */
export function resolve(value: Value, scope: Scope): Value {
  return mapStrings(value, (text) => evaluateString(text, scope));
}

/** Resolves each member. The object itself is never taken for a wrapper. */
export function resolveObject(object: ValueObject, scope: Scope): ValueObject {
  return mapStringsOfMembers(object, (text) => evaluateString(text, scope));
}

/** Whether it holds an expression at any depth. */
export function isDynamic(value: Value | undefined): boolean {
  if (typeof value === "string") return holdsExpression(value);
  if (Array.isArray(value)) return value.some(isDynamic);
  if (!isObject(value)) return false;
  const key = wrappedKey(value);
  return key ? isDynamic(value[key]) : Object.values(value).some(isDynamic);
}

/** What `resolve` would give, if that can be told without a scope. */
export function literal(value: Value | undefined): Value | undefined {
  return value === undefined || isDynamic(value) ? undefined : mapStrings(value, unescapeText);
}

function mapStrings(value: Value, change: (text: string) => Value): Value {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (!isObject(value)) return value;
  const key = wrappedKey(value);
  return key ? mapStrings(value[key] ?? null, change) : mapStringsOfMembers(value, change);
}

function mapStringsOfMembers(object: ValueObject, change: (text: string) => Value): ValueObject {
  const mapped: ValueObject = {};
  for (const [key, item] of Object.entries(object)) setProperty(mapped, key, mapStrings(item, change));
  return mapped;
}
