import { inlineSecretsIn } from "../definitions/secrets.ts";
import { walk } from "../definitions/walk.ts";
import { isObject, type Value } from "../values/value.ts";
import type { ActivityRun } from "./model.ts";

/** What ADF shows in place of a secure value. */
export const MASK = "**********";

// Messages quote excerpts, so a stretch this long that also occurs in a secret is hidden.
const STRETCH_CHARS = 6;
// Searching suits a short message. For a whole output, an index costs less.
const SEARCHES_BEFORE_INDEXING = 1000;
// An index takes some fifty times the memory of its text.
const MAX_INDEXED_CHARS = 4_000_000;
const LETTER_OR_DIGIT = /[\p{L}\p{N}]/u;
/** Settings that hold ADF's own words or a resource's name. */
const VOCABULARY_KEY = /^(?:type|referenceName|method|copyBehavior|fieldList|formatSettings)$/i;
/** Under these, every key is the user's own. */
const DATA_KEY = /^(?:body|headers|parameters|value)$/i;

type Redactor = (text: string) => string;

/**
 * Makes a function that hides, in any text, whatever could have come from `secrets`.
 * Of `discreet` texts it hides only whole words, so that a chance likeness spoils nothing.
 */
export function redactor(
  secrets: readonly (Value | undefined)[],
  discreet: readonly string[] = [],
): Redactor {
  const texts = secrets.flatMap(textsIn).filter((text) => text !== "");
  if (texts.length + discreet.length === 0) return (text) => text;
  const isLong = (text: string): boolean => text.length >= STRETCH_CHARS;
  const hideValues = valueHider([...texts.filter((text) => !isLong(text)), ...discreet]);
  const findSecrets = stretchFinder(texts.filter(isLong));
  const findDiscreet = stretchFinder(discreet.filter(isLong));

  return (text) => {
    const hidden = findSecrets(text);
    if (discreet.length > 0) hideWholeWords(text, findDiscreet(text), hidden);
    hideValues(text, hidden);
    let redacted = "";
    for (let at = 0; at < text.length; at++)
      redacted += !hidden[at] ? text.charAt(at) : hidden[at - 1] ? "" : MASK;
    return redacted;
  };
}

/** The function it makes gives a 1 for each character that is in a stretch which one of `sources` also has. */
function stretchFinder(sources: readonly string[]): (text: string) => Uint8Array {
  const source = sources.join("\0");
  let searches = 0;
  let index: Set<string> | undefined;
  const has = (stretch: string): boolean => {
    if (searches++ < SEARCHES_BEFORE_INDEXING || source.length > MAX_INDEXED_CHARS)
      return source.includes(stretch);
    if (!index) {
      index = new Set();
      for (let at = 0; at < source.length; at++) index.add(source.slice(at, at + STRETCH_CHARS));
    }
    return index.has(stretch);
  };
  return (text) => {
    const shared = new Uint8Array(text.length);
    for (let at = 0; source !== "" && at + STRETCH_CHARS <= text.length; at++) {
      if (has(text.slice(at, at + STRETCH_CHARS))) shared.fill(1, at, at + STRETCH_CHARS);
    }
    return shared;
  };
}

/** The function it makes marks each place where one of `values` stands whole. */
function valueHider(values: readonly string[]): (text: string, hidden: Uint8Array) => void {
  const known = new Set(values);
  const lengthsByInitial = new Map<string, Set<number>>();
  for (const value of known) {
    const initial = value.charAt(0);
    lengthsByInitial.set(initial, (lengthsByInitial.get(initial) ?? new Set<number>()).add(value.length));
  }
  return (text, hidden) => {
    for (let at = 0; at < text.length; at++) {
      for (const length of lengthsByInitial.get(text.charAt(at)) ?? []) {
        if (at + length > text.length || !known.has(text.slice(at, at + length))) continue;
        // Hiding every "a" or "1" would leave nothing to read, so a short value counts only as a whole word.
        const neighbours = text.charAt(at - 1) + text.charAt(at + length);
        if (length >= STRETCH_CHARS || !LETTER_OR_DIGIT.test(neighbours)) hidden.fill(1, at, at + length);
      }
    }
  };
}

/** Hides what is left of each shared stretch without the words that it only cuts into. */
function hideWholeWords(text: string, shared: Uint8Array, hidden: Uint8Array): void {
  for (const { 0: word, index } of text.matchAll(/[a-z\d]+/gi)) {
    if (shared.subarray(index, index + word.length).includes(0)) shared.fill(0, index, index + word.length);
  }
  for (let start = 0, end = 0; end <= text.length; end++) {
    if (shared[end]) continue;
    if (end - start >= STRETCH_CHARS) hidden.fill(1, start, end);
    start = end + 1;
  }
}

/** Hides what is secure in an activity's input, and any `others`. */
export function inputRedactor(
  { secureInput, secureParts, input = {} }: ActivityRun,
  others: readonly (Value | undefined)[] = [],
): Redactor {
  if (!secureInput) return redactor(others);
  if (!secureParts) return redactor([input, ...others]);
  const inline = inlineSecretsIn(input).map(({ parts }) => parts);
  return redactor([secureParts.secrets, inline, ...others], secureParts.hidesRest ? ownTextsIn(input) : []);
}

/** The values of an input that say something about the user's data. */
function ownTextsIn(input: Value): string[] {
  const found: Value[] = [];
  walk(input, (value, steps) => {
    const key = String(steps.at(-1));
    if (VOCABULARY_KEY.test(key)) return false;
    if (typeof value !== "string" && !DATA_KEY.test(key)) return true;
    found.push(value);
    return false;
  });
  return textsIn(found).filter((text) => LETTER_OR_DIGIT.test(text));
}

/** Whether `redact` would hide any part of `value`. */
export function repeatsAny(value: Value | undefined, redact: Redactor): boolean {
  return textsIn(value).some((text) => redact(text) !== text);
}

/**
 * Cuts a message at the first thing it quotes that is not a name from the `written` definition.
 * The expression and caret at its end stay, since they too come from the definition.
 */
export function withoutQuotedValues(message: string, written: string): string {
  const pictureAt = message.search(/\n {2}.*\n {2,}\^$/);
  const cause = pictureAt < 0 ? message : message.slice(0, pictureAt);
  for (const { 0: quoted, index } of cause.matchAll(/"[^"]*"?/g)) {
    const isName = /^"[\p{L}\p{N}_ -]+"$/u.test(quoted) && written.includes(quoted.slice(1, -1));
    if (!isName) return cause.slice(0, index) + MASK + message.slice(cause.length);
  }
  return message;
}

function textsIn(value: Value | undefined): string[] {
  if (value === undefined || value === null || typeof value === "boolean") return [];
  if (Array.isArray(value)) return value.flatMap(textsIn);
  return isObject(value) ? Object.values(value).flatMap(textsIn) : [value.toString()];
}
