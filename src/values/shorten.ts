// A stand-in for a value that is too large to show, made without looking at more of it than fits.
import { dig, isObject, type Value, type ValueObject } from "./value.ts";

/** An object keeps no more members than leave each this much. */
const LEAST_MEMBER_CHARS = 100;

/** The length of its JSON, escapes aside. Counting stops once it is past `limit`. */
export function jsonChars(value: Value | undefined, limit = Infinity): number {
  if (typeof value === "string") return value.length + 2;
  let chars = 1;
  if (Array.isArray(value)) {
    for (const item of value) if ((chars += jsonChars(item, limit - chars) + 1) > limit) break;
  } else if (isObject(value)) {
    for (const key in value)
      if ((chars += key.length + 4 + jsonChars(value[key], limit - chars)) > limit) break;
  } else {
    return value?.toString().length ?? 4;
  }
  return Math.max(chars, 2);
}

/** The value itself if it fits. Texts and lists lose their ends, and an object's small members stay whole. */
export function shorten(value: Value, maxChars: number): Value {
  if (jsonChars(value, maxChars) <= maxChars) return value;
  if (typeof value === "string") return `${value.slice(0, Math.max(maxChars - 3, 0))}…`;
  if (Array.isArray(value)) return firstItems(value, maxChars);
  return isObject(value) ? sharedOut(value, maxChars) : value;
}

function firstItems(items: Value[], maxChars: number): Value[] {
  let spareChars = maxChars - 1;
  const count = items.findIndex((item) => (spareChars -= jsonChars(item, spareChars) + 1) < 0);
  return count > 0 ? items.slice(0, count) : items.slice(0, 1).map((item) => shorten(item, maxChars - 2));
}

function sharedOut(object: ValueObject, maxChars: number): ValueObject {
  const members: { key: string; value: Value; chars: number }[] = [];
  let spareChars = maxChars - 1;
  for (const key in object) {
    const value = object[key];
    if (value === undefined) continue;
    if (spareChars - key.length - 4 < (members.length + 1) * LEAST_MEMBER_CHARS) break;
    spareChars -= key.length + 4;
    members.push({ key, value, chars: jsonChars(value, maxChars) });
  }
  for (const [position, member] of members.toSorted((a, b) => a.chars - b.chars).entries()) {
    member.value = shorten(member.value, Math.floor(spareChars / (members.length - position)));
    spareChars -= jsonChars(member.value);
  }
  // A secure string that had lost its type would no longer be known for one.
  if (members.length === 1 && members[0]?.key === "value" && dig(object, "type") !== undefined) return {};
  return Object.fromEntries(members.map(({ key, value }) => [key, value]));
}
