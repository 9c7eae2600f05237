// A row that names a payload also holds an abstract of it, so that showing a run reads no payloads.
import { jsonChars, shorten } from "../../values/shorten.ts";
import { isObject, type Value } from "../../values/value.ts";

/** Escaped twice over, this still fits a row. */
const ABSTRACT_CHARS = 12_000;

export interface Abstract {
  record: Value;
  /** The whole length of each field that was shortened. A list counts as one field, named "". */
  cutChars: Record<string, number>;
}

export function abstractOf(whole: Value): Abstract {
  const record = shorten(whole, ABSTRACT_CHARS);
  if (!isObject(whole) || !isObject(record)) return { record, cutChars: { "": jsonChars(whole) } };
  const cut = Object.entries(whole).filter(([field, value]) => record[field] !== value);
  return { record, cutChars: Object.fromEntries(cut.map(([field, value]) => [field, jsonChars(value)])) };
}
