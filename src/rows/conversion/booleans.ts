import { digitsOf, formatDigits } from "../../values/numbers.ts";
import { wordOf, ZERO } from "../ascii.ts";
import { BadValue, permitLoss, UNUSUAL, type Conversion, type Style } from "./conversion.ts";

const TRUE = wordOf("True");
const FALS = wordOf("Fals");
const LOWER_E = wordOf("e");
const LOWER_CASE = 0x20202020;

export const BOOLEAN_FROM_TEXT: Conversion = {
  convert(text) {
    if (/^(?:true|1)$/i.test(text)) return "True";
    if (/^(?:false|0)$/i.test(text)) return "False";
    throw new BadValue(
      "cannot be read as Boolean",
      "Write true, false, 1 or 0, or give the column the type String.",
    );
  },
  shortcut(bytes, start, end, room, at) {
    const length = end - start;
    const word = length < 4 ? 0 : bytes.getInt32(start) | LOWER_CASE;
    const last = bytes.getUint8(end - 1);
    if (length === 1 ? last === ZERO + 1 : length === 4 && word === (TRUE | LOWER_CASE)) {
      room.setInt32(at, TRUE);
      return at + 4;
    }
    const isFalse = length === 5 && word === (FALS | LOWER_CASE) && (last | 0x20) === LOWER_E;
    if (length === 1 ? last !== ZERO : !isFalse) return UNUSUAL;
    room.setInt32(at, FALS);
    room.setUint8(at + 4, LOWER_E);
    return at + 5;
  },
};

export const BOOLEAN_TO_DIGIT: Conversion = {
  convert: (text) => (text === "True" ? "1" : "0"),
  shortcut(_bytes, start, end, room, at) {
    room.setUint8(at, end - start === "True".length ? ZERO + 1 : ZERO);
    return at + 1;
  },
};

/** As in .NET, anything but zero is true. */
export function booleanFromNumber(style: Style): Conversion {
  return {
    convert(text) {
      const number = /\d$/.test(text) ? formatDigits(digitsOf(text)) : text;
      if (number !== "0" && number !== "1") permitLoss(style, "its size as Boolean");
      return number === "0" ? "False" : "True";
    },
    shortcut: BOOLEAN_FROM_TEXT.shortcut,
  };
}
