import { WORD_BYTES } from "../../rows/words.ts";
import type { Lexer } from "./lexer.ts";

/** Keys past what one table may hold are data, such as ids. They are decoded each time and not kept. */
const TABLE_BYTES = 8 * 1024 * 1024;
const BYTES_PER_KEY = 192;

/** A property name as a file spells it, quotes included, and what it leads to. */
class Key<Target> {
  readonly name: string;
  readonly length: number;
  readonly target: Target | undefined;
  /** The key that last came after this one. */
  next: Key<Target> | undefined = undefined;
  readonly #words: number[] = [];
  readonly #lastMask: number;

  constructor(lexer: Lexer, start: number, end: number, targetOf: (name: string) => Target | undefined) {
    this.name = JSON.parse(lexer.bytes.toString("utf8", start, end)) as string;
    this.length = end - start;
    this.target = targetOf(this.name);
    this.#lastMask = lastMaskOf(this.length);
    for (let at = start; at < end; at += WORD_BYTES) this.#words.push(lexer.view.getInt32(at, true));
  }

  isAt(view: DataView, at: number): boolean {
    const words = this.#words;
    const last = words.length - 1;
    for (let index = 0; index < last; index++) {
      if (view.getInt32(at + WORD_BYTES * index, true) !== words[index]) return false;
    }
    return ((view.getInt32(at + WORD_BYTES * last, true) ^ (words[last] ?? 0)) & this.#lastMask) === 0;
  }
}

/** The keys met in the objects at one place in the records. They nearly always come in the same order. */
export class KeyTable<Target> {
  /** The last key taken in the object that is being walked. */
  previous: Key<Target> | undefined = undefined;
  readonly #targetOf: (name: string) => Target | undefined;
  readonly #byHash = new Map<number, Key<Target>>();
  #first: Key<Target> | undefined = undefined;
  #spareBytes = TABLE_BYTES;

  constructor(targetOf: (name: string) => Target | undefined) {
    this.#targetOf = targetOf;
  }

  /** The key that is here, after `previous`. */
  read(lexer: Lexer, at: number, previous: Key<Target> | undefined): Key<Target> {
    const expected = previous === undefined ? this.#first : previous.next;
    return expected !== undefined && expected.isAt(lexer.view, at)
      ? expected
      : this.#find(lexer, at, previous);
  }

  #find(lexer: Lexer, at: number, previous: Key<Target> | undefined): Key<Target> {
    const end = lexer.key(at);
    let hash = hashOf(lexer.view, at, end);
    let key = this.#byHash.get(hash);
    while (key !== undefined && !key.isAt(lexer.view, at)) key = this.#byHash.get(++hash);
    if (key === undefined) {
      key = new Key(lexer, at, end, this.#targetOf);
      this.#spareBytes -= BYTES_PER_KEY + 3 * key.length;
      if (this.#spareBytes < 0) return key;
      this.#byHash.set(hash, key);
    }
    if (previous === undefined) this.#first = key;
    else previous.next = key;
    return key;
  }
}

/** Keeps the bytes of a text's last word that belong to it. */
function lastMaskOf(length: number): number {
  return (-1 >>> (8 * (-length & 3))) | 0;
}

function hashOf(view: DataView, start: number, end: number): number {
  let hash = 0;
  for (let at = start; at < end; at += WORD_BYTES) {
    const word = view.getInt32(at, true) & (at + WORD_BYTES < end ? -1 : lastMaskOf(end - start));
    hash = Math.imul(hash ^ (hash >>> 15) ^ word, 0x2c1b3c6d);
  }
  return hash >> 2;
}
