import type { Culture } from "./cultures.ts";
import { UserError } from "./errors.ts";
import { digitsOf, magnitudeOf } from "./numbers.ts";
import { quote } from "./text.ts";

/** The .NET number formats that only round, pad and group. */
interface NumberPattern {
  minWholeDigits: number;
  minPlaces: number;
  maxPlaces: number;
  isGrouped: boolean;
}

/** Beyond any Double. Only a JSON number can be larger, and it is left as it is. */
const MAX_MAGNITUDE = 400;

/** Takes `F2`, `N2`, `D8`, and custom formats such as `#,##0.00`. */
export function numberPattern(format: string): NumberPattern {
  const [, letter, size] = /^([DFN])(\d\d?)?$/.exec(format.toUpperCase()) ?? [];
  if (letter === "D")
    return { minWholeDigits: Number(size) || 1, minPlaces: 0, maxPlaces: 0, isGrouped: false };
  const places = Number(size ?? 2);
  if (letter) return { minWholeDigits: 1, minPlaces: places, maxPlaces: places, isGrouped: letter === "N" };

  const [, whole, fraction = ""] = /^((?:[#0][#0,]{0,99})?[#0])(?:\.([0#]{1,99}))?$/.exec(format) ?? [];
  if (whole === undefined) {
    throw new UserError(
      "InvalidNumberFormat",
      `Cannot use ${quote(format)} as a number format. Millrace takes F2, N2, D8 and the likes of #,##0.00.`,
    );
  }
  return {
    minWholeDigits: whole.replace(/^[#,]*|,/g, "").length,
    minPlaces: fraction.replace(/#*$/, "").length,
    maxPlaces: fraction.length,
    isGrouped: whole.includes(","),
  };
}

/** Exact, with halves rounded away from zero. `NaN` and the infinities stay as they are. */
export function formatNumber(text: string, pattern: NumberPattern, culture: Culture): string {
  const { minWholeDigits, minPlaces, maxPlaces, isGrouped } = pattern;
  const number = digitsOf(text);
  if (!/\d$/.test(text) || magnitudeOf(number) > MAX_MAGNITUDE) return text;
  const keptDigits = Math.max(magnitudeOf(number) + maxPlaces + 1, 0);
  const rounded = (BigInt(number.digits.slice(0, keptDigits).padEnd(keptDigits, "0")) + 5n) / 10n;
  const digits = (rounded === 0n ? "" : String(rounded)).padStart(minWholeDigits + maxPlaces, "0");
  const whole = digits.slice(0, digits.length - maxPlaces);
  const fraction = digits.slice(whole.length).replace(/0+$/, "").padEnd(minPlaces, "0");
  const gaps = new RegExp(`\\B(?=(?:\\d{${culture.groupSize}})*\\d{3}$)`, "g");
  const sign = number.sign < 0 && rounded !== 0n ? "-" : "";
  const grouped = isGrouped ? whole.replace(gaps, culture.groupSeparator) : whole;
  // .NET writes nothing for zero in a format such as #.##, which would read back as null.
  return sign + grouped + (fraction && culture.decimalSeparator + fraction) || "0";
}
