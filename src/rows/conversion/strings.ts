// The types that are only ever text: String, Guid and Byte[].
import type { ColumnType } from "../types.ts";
import { isDigit, MINUS } from "../ascii.ts";
import { BadValue, CHECK_TYPE, KEPT, UNUSUAL, type Conversion } from "./conversion.ts";
import { describeType } from "./type-names.ts";

const GUID = /^([\da-f]{8})(-?)([\da-f]{4})\2([\da-f]{4})\2([\da-f]{4})\2([\da-f]{12})$/;
const GUID_LENGTH = 36;
/** The lower-case form of each hexadecimal digit, and zero for other bytes. */
const HEX_DIGITS = Uint8Array.from({ length: 256 }, (_, byte) => {
  const lower = byte | 0x20;
  return isDigit(byte) ? byte : lower >= 0x61 && lower <= 0x66 ? lower : 0;
});

export const GUID_FROM_TEXT: Conversion = {
  convert(text) {
    const bare = /^(?:\{.*\}|\(.*\))$/.test(text) ? text.slice(1, -1) : text;
    const [, first, , ...rest] = GUID.exec(bare.toLowerCase()) ?? [];
    if (first === undefined)
      throw new BadValue("cannot be read as Guid, which has 32 hexadecimal digits", CHECK_TYPE);
    return [first, ...rest].join("-");
  },
  shortcut(bytes, start, end, room, at) {
    if (end - start !== GUID_LENGTH) return UNUSUAL;
    let changes = 0;
    for (let index = 0; index < GUID_LENGTH; index++) {
      const byte = bytes.getUint8(start + index);
      const isHyphen = index === 8 || index === 13 || index === 18 || index === 23;
      const wanted = isHyphen ? (byte === MINUS ? byte : 0) : (HEX_DIGITS[byte] ?? 0);
      if (wanted === 0) return UNUSUAL;
      changes |= wanted ^ byte;
      room.setUint8(at + index, wanted);
    }
    return changes === 0 ? KEPT : at + GUID_LENGTH;
  },
};

export const BYTES_FROM_TEXT: Conversion = {
  convert(text) {
    const packed = text.replace(/[ \t\r\n]/g, "");
    if (packed.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(packed))
      return Buffer.from(packed, "base64").toString("base64");
    throw new BadValue("cannot be read as Byte[], which is written in base64", CHECK_TYPE);
  },
};

/** For a String or a Byte[]. Too long a value is never cut. */
export function withinLength(from: ColumnType, to: ColumnType): Conversion | undefined {
  const { maxLength } = to;
  if (maxLength === undefined || (from.name === to.name && (from.maxLength ?? Infinity) <= maxLength))
    return undefined;
  const isBinary = to.name === "Byte[]";
  return {
    convert(text) {
      const length = isBinary ? Buffer.byteLength(text, "base64") : text.length;
      if (length <= maxLength) return text;
      throw new BadValue(
        `has ${length} ${isBinary ? "bytes" : "characters"}, but ${describeType(to)} takes ${maxLength}`,
        "Widen the sink's column.",
      );
    },
    shortcut: (_bytes, start, end) => (end - start <= maxLength ? KEPT : UNUSUAL),
  };
}
