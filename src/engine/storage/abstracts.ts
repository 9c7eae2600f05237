// A row that names a payload also holds an abstract of it, so that showing a run reads no payloads.
import { inlineSecretsIn } from "../../definitions/secrets.ts";
import { MASK } from "../../pipelines/redaction.ts";
import { jsonChars, shorten } from "../../values/shorten.ts";
import { isObject, type Value, type ValueObject } from "../../values/value.ts";
import { mapTexts } from "../withheld-secrets.ts";

/** Escaped twice over, this still fits a row. */
const ABSTRACT_CHARS = 12_000;

export interface Abstract {
  record: Value;
  /** The whole length of each `field` and `field.member` that was shortened. A list is one field, named "". */
  cutChars: Record<string, number>;
}

export function abstractOf(whole: Value): Abstract {
  const record = shorten(whole, ABSTRACT_CHARS);
  if (!isObject(whole) || !isObject(record))
    return { record: withSecretsMasked(record, whole), cutChars: { "": jsonChars(whole) } };
  const cut = Object.entries(whole).flatMap(([field, value]) => {
    const kept = record[field];
    if (kept === value) return [];
    const members = isObject(value) && isObject(kept) ? cutMembers(field, value, kept) : [];
    // An output, which may be huge, is never masked for what it looks like.
    if (kept !== undefined && field !== "output") record[field] = withSecretsMasked(kept, value);
    return [[field, jsonChars(value)] as const, ...members];
  });
  return { record, cutChars: Object.fromEntries(cut) };
}

/** Readers know a secret by what stands beside it, such as `"type": "SecureString"`, and that may have been cut off. */
function withSecretsMasked(part: Value, whole: Value): Value {
  const secrets = new Set(inlineSecretsIn(whole).map(({ text }) => text));
  const beginsSecret = (text: string): boolean =>
    text.endsWith("…") && [...secrets].some((secret) => secret.startsWith(text.slice(0, -1)));
  return mapTexts(part, (text) => (secrets.has(text) || beginsSecret(text) ? MASK : text));
}

function cutMembers(field: string, whole: ValueObject, kept: ValueObject): [string, number][] {
  return Object.keys(kept)
    .filter((name) => kept[name] !== whole[name])
    .map((name) => [`${field}.${name}`, jsonChars(whole[name])]);
}
