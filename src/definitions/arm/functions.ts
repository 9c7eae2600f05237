// The template functions that depend only on their operands.
import { UserError } from "../../values/errors.ts";
import { parseJson, stringifyJson } from "../../values/json.ts";
import { toText as text } from "../../values/text.ts";
import { findKey, isObject, property, type Value, type ValueObject } from "../../values/value.ts";
import { asBoolean, asInteger, asList, asObject } from "../fields.ts";
import { derivedFrom, isUnknown, standInOf, Unknown, unknownsIn } from "./unknown.ts";

type ArmFunction = (...operands: Value[]) => Value;

const MAX_RANGE = 10_000;

/** These only place their operands, so an unknown one spoils nothing around it. */
const BUILDERS: Record<string, ArmFunction> = {
  createArray: (...items) => items,
  createObject: (...pairs) =>
    Object.fromEntries(
      pairs.flatMap((key, at) => (at % 2 ? [] : [[text(standInOf(key)), pairs[at + 1] ?? null]])),
    ),
  coalesce: (...values) => {
    const first = values.find((value) => value !== null) ?? null;
    const standIn = values.map(standInOf).find((value) => value !== null) ?? null;
    return derivedFrom([first].filter(isUnknown), standIn) ?? first;
  },
};

/** These never look inside the members of their operands. */
const SHALLOW: Record<string, ArmFunction> = {
  array: (value) => (Array.isArray(value) ? value : [value]),
  concat: (...parts) => (Array.isArray(parts[0]) ? parts.flat() : parts.map(text).join("")),
  empty: (value) => size(value) === 0,
  first: (value) => sequence(value).at(0) ?? null,
  flatten: (lists) => asList(lists).flat(),
  items: (object) => sortedKeys(object).map((key) => ({ key, value: member(object, key) ?? null })),
  last: (value) => sequence(value).at(-1) ?? null,
  length: size,
  objectKeys: sortedKeys,
  shallowMerge: (objects) => Object.fromEntries(asList(objects).flatMap((one) => Object.entries(known(one)))),
  skip: (value, count) => sequence(value).slice(Math.max(0, whole(count))),
  take: (value, count) => sequence(value).slice(0, Math.max(0, whole(count))),
  tryGet: (owner, ...keys) => keys.reduce((found, key) => member(found, key) ?? null, owner),
  union: (...parts) => (Array.isArray(parts[0]) ? distinct(parts.flat()) : parts.reduce(merge, {})),
};

const DEEP: Record<string, ArmFunction> = {
  true: () => true,
  false: () => false,
  null: () => null,
  and: (...values) => values.every(truth),
  or: (...values) => values.some(truth),
  not: (value) => !truth(value),
  equals: same,
  less: (a, b) => order(a, b) < 0,
  lessOrEquals: (a, b) => order(a, b) <= 0,
  greater: (a, b) => order(a, b) > 0,
  greaterOrEquals: (a, b) => order(a, b) >= 0,
  add: (a, b) => whole(whole(a) + whole(b)),
  sub: (a, b) => whole(whole(a) - whole(b)),
  mul: (a, b) => whole(whole(a) * whole(b)),
  div: (a, b) => whole(Math.trunc(whole(a) / whole(b))),
  mod: (a, b) => whole(whole(a) % whole(b)),
  min: (...values) => Math.min(...values.flat().map(whole)),
  max: (...values) => Math.max(...values.flat().map(whole)),
  range,
  int: whole,
  bool: (value) => asBoolean(value) ?? whole(value) !== 0,
  string: text,
  json: (value) => parseJson(text(value)),
  base64: (value) => Buffer.from(text(value)).toString("base64"),
  base64ToString: (value) => Buffer.from(text(value), "base64").toString(),
  uri: (base, path) => new URL(text(path).replace(/^\//, ""), text(base)).href,
  uriComponent: (value) => encodeURIComponent(text(value)),
  uriComponentToString: (value) => decodeURIComponent(text(value)),
  toLower: lowered,
  toUpper: (value) => text(value).toUpperCase(),
  trim: (value) => text(value).trim(),
  padLeft: (value, width, filler = " ") => text(value).padStart(whole(width), text(filler)),
  replace: (value, old, replacement) => text(value).split(text(old)).join(text(replacement)),
  split: (value, separators) =>
    asList(separators).reduce<string[]>(
      (parts, by) => parts.flatMap((part) => part.split(text(by))),
      [text(value)],
    ),
  join: (items, separator) => asList(items).map(text).join(text(separator)),
  substring: (value, start, length = null) =>
    text(value).slice(whole(start), length === null ? undefined : whole(start) + whole(length)),
  startsWith: (value, part) => lowered(value).startsWith(lowered(part)),
  endsWith: (value, part) => lowered(value).endsWith(lowered(part)),
  indexOf: (value, part) =>
    Array.isArray(value)
      ? value.findIndex((item) => same(item, part))
      : lowered(value).indexOf(lowered(part)),
  lastIndexOf: (value, part) =>
    Array.isArray(value)
      ? value.findLastIndex((item) => same(item, part))
      : lowered(value).lastIndexOf(lowered(part)),
  contains: (container, part) => {
    if (Array.isArray(container)) return container.some((item) => same(item, part));
    return isObject(container)
      ? findKey(container, text(part)) !== undefined
      : text(container).includes(text(part));
  },
  format: (pattern, ...values) =>
    text(pattern).replace(/\{\{|\}\}|\{(\d+)([^}]*)\}/g, (token, index?: string, style?: string) => {
      if (index === undefined) return token.charAt(0);
      const value = values[Number(index)];
      if (value === undefined || style) throw invalid(`cannot fill ${token}`);
      return text(value);
    }),
  environment: () => ({
    name: "AzureCloud",
    resourceManager: "https://management.azure.com/",
    authentication: { loginEndpoint: "https://login.microsoftonline.com/" },
    suffixes: {
      storage: "core.windows.net",
      keyvaultDns: ".vault.azure.net",
      sqlServerHostname: ".database.windows.net",
    },
  }),
  resourceId,
};

export function callFunction(name: string, operands: Value[]): Value {
  const builder = property(BUILDERS, name);
  if (builder) return builder(...operands);
  const shallow = property(SHALLOW, name);
  const apply = shallow ?? property(DEEP, name);
  const unknowns = shallow ? operands.filter(isUnknown) : unknownsIn(operands);
  if (!apply) return new Unknown("deployment", `${name}()`, name.toLowerCase());
  try {
    if (operands.length < apply.length) throw invalid(`needs ${apply.length} operands`);
    const result = apply(...operands.map(standInOf));
    return derivedFrom(isUnknown(result) ? [...unknowns, result] : unknowns, result) ?? result;
  } catch (error) {
    // Only our own messages are shown: the parsers' quote their input, which may be a secret.
    const cause = error instanceof UserError ? error.message : "cannot read its operand";
    return (
      derivedFrom(unknowns, null) ?? new Unknown("error", `The template function ${name} ${cause}.`, null)
    );
  }
}

/** Undefined when there is no such member. */
export function member(owner: Value, key: Value): Value | undefined {
  if (owner instanceof Unknown || key instanceof Unknown) {
    return derivedFrom([owner, key].filter(isUnknown), member(standInOf(owner), standInOf(key)) ?? key);
  }
  if (Array.isArray(owner)) return typeof key === "number" ? owner[key] : undefined;
  return isObject(owner) ? property(owner, text(key)) : undefined;
}

function range(start: Value, count: Value): number[] {
  const length = whole(count);
  if (length < 0 || length > MAX_RANGE) throw invalid(`needs a count from 0 to ${MAX_RANGE}`);
  return Array.from({ length }, (_, index) => whole(start) + index);
}

/** The subscription and resource group are known only when they are given. */
function resourceId(...parts: Value[]): Value {
  const texts = parts.map(text);
  const typeAt = texts.findIndex((part) => part.includes("/"));
  const [provider, ...types] = texts[typeAt]?.split("/").filter(Boolean) ?? [];
  if (provider === undefined) throw invalid("needs a resource type");
  const [group = "group", subscription = "subscription"] = texts.slice(0, typeAt).reverse();
  const path = types.map((type, at) => `/${type}/${texts[typeAt + 1 + at] ?? ""}`).join("");
  const id = `/subscriptions/${subscription}/resourceGroups/${group}/providers/${provider}${path}`;
  return typeAt === 2 ? id : new Unknown("deployment", "resourceId()", id);
}

function merge(left: Value, right: Value): ValueObject {
  const merged = Object.entries(known(right)).map(([key, value]): [string, Value] => {
    const earlier = member(left, key);
    const isNested = [earlier, value].every((side) => isObject(side) && !isUnknown(side));
    return [key, isNested ? merge(earlier ?? null, value) : value];
  });
  return { ...known(left), ...Object.fromEntries(merged) };
}

function known(value: Value): ValueObject {
  if (isUnknown(value) || !(isObject(value) || value === null)) throw invalid("needs objects");
  return asObject(value);
}

function distinct(items: Value[]): Value[] {
  return [...new Map(items.map((item) => [stringifyJson(item), item])).values()];
}

function sortedKeys(object: Value): string[] {
  return Object.keys(known(object)).sort();
}

function size(value: Value): number {
  return isObject(value) || value === null ? sortedKeys(value).length : sequence(value).length;
}

function sequence(value: Value): string | Value[] {
  return Array.isArray(value) ? value : text(value);
}

function same(a: Value, b: Value): boolean {
  return stringifyJson(a) === stringifyJson(b);
}

function order(a: Value, b: Value): number {
  return typeof a === "string" ? a.localeCompare(text(b), "en") : whole(a) - whole(b);
}

function lowered(value: Value): string {
  return text(value).toLowerCase();
}

function whole(value: Value): number {
  const number = asInteger(value);
  if (number === undefined || !Number.isSafeInteger(number)) throw invalid("needs an integer");
  return number;
}

function truth(value: Value): boolean {
  if (typeof value !== "boolean") throw invalid("needs true or false");
  return value;
}

function invalid(cause: string): UserError {
  return new UserError("InvalidTemplate", cause);
}
