// Looking at four bytes at once. Words are little-endian, so the first byte is the lowest.
// Each mask has the top bit of its first matching byte set; bits above that one mean nothing.

export const WORD_BYTES = 4;
const ONES = 0x01010101;
const TOPS = 0x80808080 | 0;

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function bufferOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}

export function repeated(byte: number): number {
  return Math.imul(byte, ONES);
}

/** `pattern` is a `repeated` byte. */
export function maskOf(word: number, pattern: number): number {
  const difference = word ^ pattern;
  return (difference - ONES) & ~difference & TOPS;
}

/** Of the bytes up to a carriage return, which include the line feed and NUL. */
export function maskOfControls(word: number): number {
  return (word - 0x0e0e0e0e) & ~word & TOPS;
}

export function firstIn(mask: number): number {
  return (31 - Math.clz32(mask & ((0 - mask) | 0))) >> 3;
}
