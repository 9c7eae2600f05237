// The bytes that mean something in JSON, and tests on four of them at once.
import { firstIn, WORD_BYTES } from "../../rows/words.ts";

export { COLON, isDigit, LINE_FEED, MINUS, POINT, RETURN, SPACE, ZERO } from "../../rows/ascii.ts";
export const TAB = 0x09;
export const QUOTE = 0x22;
export const PLUS = 0x2b;
export const COMMA = 0x2c;
export const OPEN_ARRAY = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_ARRAY = 0x5d;
export const LETTER_E = 0x65;
export const LETTER_F = 0x66;
export const LETTER_N = 0x6e;
export const LETTER_T = 0x74;
export const LETTER_U = 0x75;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;

export const LOWER_CASE_BIT = 0x20;

/**
 * Zero unless the little-endian word holds a quote, a backslash or a control character. A subtraction borrows
 * from the top bit of each byte that is too small. Flipping bit 1 puts the quote just above the controls.
 */
export function stopsIn(word: number): number {
  return (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080;
}

/** Inside a string: the next quote, backslash or control character. */
export function plainEnd(view: DataView, from: number): number {
  for (let at = from; ; at += WORD_BYTES) {
    const stops = stopsIn(view.getInt32(at, true));
    if (stops !== 0) return at + firstIn(stops);
  }
}

export function digitsEnd(view: DataView, from: number): number {
  for (let at = from; ; at += WORD_BYTES) {
    // Digits become 0 to 9, and adding 0x76 carries anything larger into the top bit.
    const word = view.getInt32(at, true) ^ 0x30303030;
    const stops = (word | (word + 0x76767676)) & 0x80808080;
    if (stops !== 0) return at + firstIn(stops);
  }
}
