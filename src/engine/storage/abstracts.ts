// A row that names a payload also holds an abstract of it, so that showing a run reads no payloads.
import { jsonChars, shorten } from "../../values/shorten.ts";
import { isObject, type Value, type ValueObject } from "../../values/value.ts";

/** Escaped twice over, this still fits a row. */
const ABSTRACT_CHARS = 12_000;

export interface Abstract {
  record: Value;
  /** The whole length of each `field` and `field.member` that was shortened. A list is one field, named "". */
  cutChars: Record<string, number>;
}

export function abstractOf(whole: Value): Abstract {
  const record = shorten(whole, ABSTRACT_CHARS);
  if (!isObject(whole) || !isObject(record)) return { record, cutChars: { "": jsonChars(whole) } };
  const cut = Object.entries(whole).flatMap(([field, value]) => {
    const kept = record[field];
    if (kept === value) return [];
    const members = isObject(value) && isObject(kept) ? cutMembers(field, value, kept) : [];
    return [[field, jsonChars(value)] as const, ...members];
  });
  return { record, cutChars: Object.fromEntries(cut) };
}

function cutMembers(field: string, whole: ValueObject, kept: ValueObject): [string, number][] {
  return Object.keys(kept)
    .filter((name) => kept[name] !== whole[name])
    .map((name) => [`${field}.${name}`, jsonChars(whole[name])]);
}
