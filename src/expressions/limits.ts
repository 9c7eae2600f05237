import { isObject, type Value } from "../values/value.ts";
import { fault } from "./errors.ts";

/** Characters in a string that holds an expression. ADF allows 8,192. */
export const MAX_EXPRESSION_LENGTH = 1_000_000;
/** Calls and brackets inside one another. */
export const MAX_EXPRESSION_DEPTH = 256;
/** Characters in a text, array or object that an expression builds. */
export const MAX_RESULT_LENGTH = 64_000_000;
/** Levels in an array, object or XML document that an expression builds. */
const MAX_RESULT_DEPTH = 256;
/** Items that one call may make out of a number or a text. */
export const MAX_NEW_ITEMS = 1_000_000;
/** Characters of XML. Parsed, it takes some fifty times as much memory. */
export const MAX_XML_LENGTH = 8_000_000;

export function checkLimit(amount: number, limit: number, unit: string): void {
  if (amount > limit) throw fault(`This passes the limit of ${limit.toLocaleString("en-US")} ${unit}.`);
}

export function checkResultLength(length: number): void {
  checkLimit(length, MAX_RESULT_LENGTH, "characters in a result");
}

export function checkResultDepth(depth: number): void {
  checkLimit(depth, MAX_RESULT_DEPTH, "levels of nesting in a result");
}

export function checkNewItems(count: number): void {
  checkLimit(count, MAX_NEW_ITEMS, "new items in an array");
}

/** A value that holds another many times over is small in memory, and huge once it is written out. */
export function withinLimits<T extends Value>(result: T): T {
  let length = 0;
  function measure(value: Value, depth: number): void {
    length += typeof value === "string" ? value.length + 2 : 2;
    checkResultLength(length);
    checkResultDepth(depth);
    if (Array.isArray(value)) for (const item of value) measure(item, depth + 1);
    if (!isObject(value)) return;
    for (const [key, item] of Object.entries(value)) {
      length += key.length;
      measure(item, depth + 1);
    }
  }
  measure(result, 0);
  return result;
}
