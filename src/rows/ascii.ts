// Reading numbers and times without making strings. Where several bytes are read at once, the first is highest.
export const LINE_FEED = 0x0a;
export const RETURN = 0x0d;
export const SPACE = 0x20;
export const ZERO = 0x30;
export const POINT = 0x2e;
export const COLON = 0x3a;
export const MINUS = 0x2d;
export const FOUR_ZEROS = 0x30303030;

/** Up to four characters, as `getInt32` or `getUint16` would read them. */
export function wordOf(text: string): number {
  return Buffer.from(text).readIntBE(0, text.length);
}

export function isDigit(byte: number): boolean {
  return (byte - ZERO) >>> 0 <= 9;
}

/** Whether four bytes are all digits, apart from those in `mask`, which must be as in `marks`. */
export function hasShape(word: number, mask: number, marks: number): boolean {
  const digits = (word & ~mask) | (FOUR_ZEROS & mask);
  return (
    ((word ^ marks) & mask) === 0 && (((digits + 0x46464646) | (digits - FOUR_ZEROS)) & 0x80808080) === 0
  );
}

export function twoDigits(text: DataView, at: number): number {
  const pair = text.getUint16(at);
  return 10 * ((pair >> 8) & 0xf) + (pair & 0xf);
}

export function fourDigits(text: DataView, at: number): number {
  const word = text.getInt32(at);
  const pairs = (10 * ((word >> 8) & 0xf000f) + (word & 0xf000f)) | 0;
  return 100 * (pairs >> 16) + (pairs & 0xff);
}

export function skipDigits(text: DataView, start: number, end: number): number {
  let at = start;
  while (at < end && isDigit(text.getUint8(at))) at++;
  return at;
}

/** The result of `scanNumber`, kept here so that no object is made for each value. */
export const scanned = {
  isNegative: false,
  /** Where the separator is, or else the end. */
  wholeEnd: 0,
  places: 0,
  digitCount: 0,
  /** All the digits as one number, which is exact for up to 15 of them. */
  unscaled: 0,
};

/** Whether the text is digits, with at most a minus before them and one `separator` among them. */
export function scanNumber(text: DataView, start: number, end: number, separator: number): boolean {
  const isNegative = start < end && text.getUint8(start) === MINUS;
  const first = isNegative ? (start + 1) | 0 : start;
  let wholeEnd = end;
  let unscaled = 0;
  for (let at = first; at < end; at++) {
    const byte = text.getUint8(at);
    if (isDigit(byte)) unscaled = unscaled * 10 + (byte - ZERO);
    else if (byte === separator && wholeEnd === end) wholeEnd = at;
    else return false;
  }
  scanned.isNegative = isNegative;
  scanned.wholeEnd = wholeEnd;
  scanned.places = wholeEnd < end ? end - wholeEnd - 1 : 0;
  scanned.digitCount = wholeEnd - first + scanned.places;
  scanned.unscaled = unscaled;
  return scanned.digitCount > 0;
}

/** Quicker than `Buffer.copy` for a few bytes. Gives the end in `room`. */
export function copyBytes(text: DataView, start: number, end: number, room: DataView, at: number): number {
  let from = start;
  for (; from + 4 <= end; from += 4) room.setInt32(at + from - start, text.getInt32(from, true), true);
  for (; from < end; from++) room.setUint8(at + from - start, text.getUint8(from));
  return at + from - start;
}
