import { delimiterStartsOf, rowEndsOf, type Dialect } from "./dialect.ts";

/** Marks the end of the text in a buffer. UTF-8 never holds it. */
export const END = 0xff;

/** A dialect as bytes. */
export class Tokens {
  readonly delimiter: Buffer;
  readonly quote: Buffer;
  readonly emptyIsNull: boolean;
  readonly longestNull: number;
  /** The most bytes that any decision looks ahead. */
  readonly lookahead: number;
  /** The column delimiter, if it is one byte that can mean nothing else; otherwise -1. */
  readonly simpleDelimiter: number;
  /** For each byte, whether it can start something other than text: outside quotes, and inside. */
  readonly plainStops: Uint8Array;
  readonly quotedStops: Uint8Array;
  readonly #rowEnds: Buffer[];
  readonly #nulls: Buffer[];
  readonly #escapes: { sequence: Buffer; markLength: number }[];

  constructor(dialect: Dialect) {
    const { columnDelimiter, quote, escape } = dialect;
    const rowEnds = rowEndsOf(dialect);
    const pairs = escapePairsOf(dialect);
    this.delimiter = Buffer.from(columnDelimiter);
    this.quote = Buffer.from(quote);
    this.#rowEnds = rowEnds.map((text) => Buffer.from(text));
    this.#nulls = dialect.nullValues.map((text) => Buffer.from(text));
    this.#escapes = pairs.map(([mark, escaped]) => ({
      sequence: Buffer.from(mark + escaped),
      markLength: Buffer.byteLength(mark),
    }));
    this.emptyIsNull = dialect.nullValues.includes("");
    this.longestNull = longestOf(this.#nulls);
    this.lookahead = longestOf([this.delimiter, ...this.#rowEnds, ...this.#escapes.map((it) => it.sequence)]);
    const isSimple = this.delimiter.length === 1 && !rowEnds.some((text) => text.startsWith(columnDelimiter));
    this.simpleDelimiter = isSimple ? columnDelimiter.charCodeAt(0) : -1;
    this.plainStops = firstBytesOf([columnDelimiter, ...rowEnds, quote === "" ? escape : ""]);
    this.quotedStops = firstBytesOf([quote, escape, "\n"]);
  }

  /** The length of the row delimiter at this place, or 0. Where both could match, the longer delimiter wins. */
  rowEndAt(bytes: Buffer, at: number): number {
    for (const rowEnd of this.#rowEnds) {
      if (!startsAt(bytes, at, rowEnd)) continue;
      return this.delimiter.length > rowEnd.length && startsAt(bytes, at, this.delimiter) ? 0 : rowEnd.length;
    }
    return 0;
  }

  /** The length of the escape or first quote at this place, if what follows makes it one; otherwise 0. */
  escapeAt(bytes: Buffer, at: number): number {
    for (const escape of this.#escapes) if (startsAt(bytes, at, escape.sequence)) return escape.markLength;
    return 0;
  }

  isNull(bytes: Buffer, start: number, end: number): boolean {
    if (start === end) return this.emptyIsNull;
    return this.#nulls.some((text) => text.length === end - start && startsAt(bytes, start, text));
  }
}

/** An empty token is nowhere. */
export function startsAt(bytes: Buffer, at: number, token: Buffer): boolean {
  for (let index = 0; index < token.length; index++) if (bytes[at + index] !== token[index]) return false;
  return token.length > 0;
}

/** A table that is 1 at the first byte of each text, and at `END`. */
function firstBytesOf(texts: readonly string[]): Uint8Array {
  const table = new Uint8Array(256);
  for (const text of texts) table[Buffer.from(text)[0] ?? END] = 1;
  table[END] = 1;
  return table;
}

function escapePairsOf(dialect: Dialect): [mark: string, escaped: string][] {
  const { quote, escape } = dialect;
  const escapable = [escape, ...(quote === "" ? delimiterStartsOf(dialect) : [quote])];
  const pairs: [string, string][] = escape === "" ? [] : escapable.map((escaped) => [escape, escaped]);
  return quote === "" ? pairs : [[quote, quote], ...pairs];
}

function longestOf(tokens: readonly Buffer[]): number {
  return Math.max(0, ...tokens.map((token) => token.length));
}
