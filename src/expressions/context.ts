import { UserError } from "../values/errors.ts";
import { didYouMean } from "../values/nearest-name.ts";
import { quote, typeName } from "../values/text.ts";
import { parseTimestamp, timestampAt, toUtc, type Timestamp } from "../values/timestamp.ts";
import { isObject, property, type Value, type ValueObject } from "../values/value.ts";
import { fault } from "./errors.ts";
import type { Scope } from "./scope.ts";

const CONTEXT_KEYS = ["parameters", "globalParameters", "variables", "activities", "item", "now"];

/** A scope for trying an expression outside any run. `clock` serves unless the context sets `now`. */
export function contextScope(context: ValueObject, clock: Pick<Scope, "nowMs" | "random">): Scope {
  const stray = Object.keys(context).find((key) => !CONTEXT_KEYS.includes(key));
  if (stray !== undefined) {
    const advice = didYouMean(stray, CONTEXT_KEYS) || ` It may hold ${CONTEXT_KEYS.join(", ")}.`;
    throw invalid(`The context cannot hold ${quote(stray)}.${advice}`);
  }
  const section = (key: string): ValueObject => objectOf(context[key] ?? {}, key);
  const pipeline = { parameters: section("parameters"), globalParameters: section("globalParameters") };
  const [variables, activities] = [section("variables"), section("activities")];
  const { item } = context;
  const now = context.now === undefined ? timestampAt(clock.nowMs) : readNow(context.now);

  return {
    now,
    nowMs: now.localMs,
    random: clock.random,
    pipeline: () => pipeline,
    variable: (name) => lookUp(variables, "variable", name),
    activity: (name) => objectOf(lookUp(activities, "activity", name), name),
    item: item === undefined ? undefined : () => item,
  };
}

function readNow(value: Value): Timestamp {
  const now = typeof value === "string" ? parseTimestamp(value) : undefined;
  if (!now) throw invalid('In the context, "now" must be a time such as "2026-01-15T09:30:00Z".');
  return toUtc(now);
}

function objectOf(value: Value, name: string): ValueObject {
  if (isObject(value)) return value;
  throw invalid(`In the context, ${quote(name)} must be an object, but it is ${typeName(value)}.`);
}

function lookUp(values: ValueObject, kind: string, name: string): Value {
  const value = property(values, name);
  if (value !== undefined) return value;
  throw fault(`The context has no ${kind} named ${quote(name)}.${didYouMean(name, Object.keys(values))}`);
}

function invalid(message: string): UserError {
  return new UserError("InvalidContext", message);
}
