// Between what a test writes and what the engine holds.
import { fileURLToPath } from "node:url";
import { types } from "node:util";
import { Decimal } from "../values/decimal.ts";
import { UserError } from "../values/errors.ts";
import { MAX_JSON_DEPTH, parseNumber } from "../values/json.ts";
import { didYouMean } from "../values/nearest-name.ts";
import { compareNumbers } from "../values/numbers.ts";
import { DAY_MS, formatInstant, HOUR_MS, MINUTE_MS, parseInstantMs } from "../values/timestamp.ts";
import { integer, isObject, type Value, type ValueObject } from "../values/value.ts";
import type { LocalPath, Time } from "./factory-types.ts";
import type { Data, DataObject } from "./results.ts";
import type { Duration } from "./stub-types.ts";

const UNITS_MS = { days: DAY_MS, hours: HOUR_MS, minutes: MINUTE_MS, seconds: 1000, milliseconds: 1 };

/** A mistake in the test, as opposed to one in the factory. */
export function misuse(message: string): UserError {
  return new UserError("InvalidTest", message);
}

/** A misspelt option would be ignored, and the test would pass for the wrong reason. */
export function checkKeys(given: unknown, known: readonly string[], what: string): void {
  const choices = `Use ${known.join(", ")}.`;
  if (!isObject(given)) throw misuse(`Give an object as ${what}. ${choices}`);
  const stray = Object.keys(given).find((key) => !known.includes(key));
  if (stray !== undefined)
    throw misuse(`There is no "${stray}" in ${what}.${didYouMean(stray, known) || ` ${choices}`}`);
}

export function toData(value: Value): Data {
  if (Array.isArray(value)) return value.map(toData);
  if (!(value instanceof Decimal)) return isObject(value) ? toDataObject(value) : value;
  const rounded = Number(value.text);
  const isExact = Number.isFinite(rounded) && compareNumbers(parseNumber(String(rounded)), value) === 0;
  return isExact ? rounded : value.text;
}

export function toDataObject(object: ValueObject): DataObject {
  return Object.fromEntries(Object.entries(object).map(([key, member]) => [key, toData(member)]));
}

export function toValueObject(given: unknown, what: string): ValueObject {
  const value = toValue(given, what, 0);
  if (isObject(value)) return value;
  throw misuse(`Give an object as ${what}.`);
}

function toValue(given: unknown, what: string, depth: number): Value {
  if (given === null || given === undefined) return null;
  if (typeof given === "string" || typeof given === "boolean" || given instanceof Decimal) return given;
  if (typeof given === "bigint") return integer(given);
  if (typeof given === "number" && Number.isFinite(given)) return parseNumber(String(given));
  if (types.isDate(given)) return formatInstant(timeMsOf(given));
  if (depth > MAX_JSON_DEPTH)
    throw misuse(`There are more than the limit of ${MAX_JSON_DEPTH} levels in ${what}.`);
  if (Array.isArray(given)) return given.map((item) => toValue(item, what, depth + 1));
  const kind = typeof given === "number" ? String(given) : Object.prototype.toString.call(given).slice(8, -1);
  if (kind !== "Object") throw misuse(`JSON cannot hold the ${kind} in ${what}.`);
  const members = Object.entries(given).filter(([, member]) => member !== undefined);
  return Object.fromEntries(members.map(([key, member]) => [key, toValue(member, what, depth + 1)]));
}

export function timeMsOf(time: Time): number {
  const timeMs = types.isDate(time) ? time.getTime() : parseInstantMs(String(time));
  if (timeMs !== undefined && !Number.isNaN(timeMs)) return timeMs;
  throw misuse(`"${String(time)}" is not a time. Give a Date, or text such as "2026-01-15T09:30:00Z".`);
}

export function timeText(timeMs: number): string {
  return new Date(timeMs).toISOString();
}

export function durationMsOf(duration: Duration): number {
  checkKeys(duration, Object.keys(UNITS_MS), "a duration");
  let totalMs = 0;
  for (const [unit, unitMs] of Object.entries(UNITS_MS)) {
    const count = duration[unit as keyof Duration] ?? 0;
    if (!Number.isFinite(count) || count < 0)
      throw misuse(`A duration's ${unit} must be a number, zero or more.`);
    totalMs += count * unitMs;
  }
  return Math.round(totalMs);
}

export function pathOf(path: LocalPath): string {
  const text = typeof path === "string" ? path : path.href;
  return text.startsWith("file:") ? fileURLToPath(text) : text;
}
