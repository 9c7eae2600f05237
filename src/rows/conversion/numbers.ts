// Numbers are converted as digits. Only a Single or a Double ever passes through a JS number.
import { findCulture, type Culture } from "../../values/cultures.ts";
import { formatNumber, numberPattern } from "../../values/number-format.ts";
import { digitsOf, magnitudeOf, type Digits } from "../../values/numbers.ts";
import type { ColumnType } from "../types.ts";
import { BadValue, CHECK_TYPE, overflow, permitLoss, type Conversion, type Style } from "./conversion.ts";
import { floatText, isFloat } from "./floats.ts";
import { numberShortcut, pointShortcut, separatorByte, type NumberShape } from "./number-shortcuts.ts";
import { describeType, MAX_PRECISION } from "./type-names.ts";

const WELL_KNOWN_CULTURES = ["en-US", "de-DE", "fr-FR", "de-CH", "en-IN"];
/** Far beyond any Double written in full. */
const MAX_NUMBER_LENGTH = 2000;
const PLAIN = /^-?\d+\.\d+$/;
/** As accountants write a negative amount. */
const IN_BRACKETS = /^\((.*)\)$/;
/** How a spreadsheet saves a whole number of twelve digits or more: with all but six of them lost. */
const ROUNDED_BY_SPREADSHEET = /^-?\d[.,]\d{1,5}E\+1[1-9]$/;
const NOT_FINITE = /^(?:nan|([+-]?)(?:inf|infinity|∞))$/i;

const patterns = new WeakMap<Culture, RegExp>();

/** From text as people write it in the style's culture. */
export function numberFromText(to: ColumnType, style: Style): Conversion {
  const { culture } = style;
  const isInteger = rangeOf(to) !== undefined;
  const read = (text: string, tried: Culture): string | undefined => {
    const number = invariantNumber(text, tried);
    return number !== undefined && isInteger && digitsOf(number).exponent < 0 ? undefined : number;
  };
  const fit = fitter(to, style);
  return {
    convert(text) {
      if (isInteger && ROUNDED_BY_SPREADSHEET.test(text)) {
        throw new BadValue(
          "looks like a long number whose last digits a spreadsheet has dropped",
          "Save the column as text there. If the value is exact, give the mapping's source the type Decimal.",
        );
      }
      const number = read(text, culture);
      if (number !== undefined) return fit(number);
      const other = WELL_KNOWN_CULTURES.find((name) => read(text, findCulture(name)) !== undefined);
      const fixes = [
        other && `If it is written as in ${other}, set culture to "${other}".`,
        /[\p{Sc}%]/u.test(text) && "A number cannot have a currency or percent sign; copy it as a String.",
        invariantNumber(text, culture) && "To drop its fraction, give the mapping's source the type Decimal.",
      ];
      throw new BadValue(
        `cannot be read as ${describeType(to)} in the culture ${culture.name}`,
        fixes.filter(Boolean).join(" ") || CHECK_TYPE,
      );
    },
    shortcut: numberShortcut(shapeOf(to), culture.decimalSeparator),
    // Whether a Single would lose digits takes more than a scan.
    scans:
      to.name === "Single" && !style.allowsTruncation
        ? undefined
        : { separator: separatorByte(culture.decimalSeparator), type: to },
  };
}

/** From a number's canonical text, or a JSON number. */
export function numberFromNumber(from: ColumnType, to: ColumnType, style: Style): Conversion {
  const fit = fitter(to, style);
  if (!isFloat(from) || to.name !== "Decimal" || !style.allowsTruncation)
    return { convert: fit, shortcut: numberShortcut(shapeOf(to), ".") };
  // As in .NET, a float's noise is rounded off first, or 434.99999999999994 would be cut to 434.99.
  const soundDigits = from.name === "Single" ? 7 : 15;
  const isCut = (text: string): boolean => -digitsOf(text).exponent > (to.scale ?? MAX_PRECISION);
  return {
    convert: (text) => fit(isCut(text) ? Number(text).toPrecision(soundDigits) : text),
    shortcut: numberShortcut(shapeOf(to), "."),
  };
}

export function numberToText(from: ColumnType, { culture, format }: Style): Conversion | undefined {
  if (format !== undefined) {
    const pattern = numberPattern(format);
    return { convert: (text) => formatNumber(text, pattern, culture) };
  }
  const point = culture.decimalSeparator;
  if (point === "." || rangeOf(from)) return undefined;
  return { convert: (text) => text.replace(".", point), shortcut: pointShortcut(point) };
}

/** Whether every canonical value of one type is also one of the other. */
export function holdsAll(from: ColumnType, to: ColumnType): boolean {
  const [inner, outer] = [rangeOf(from), rangeOf(to)];
  if (inner && outer) return inner.min >= outer.min && inner.max <= outer.max;
  if (from.name !== to.name) return false;
  if (to.name !== "Decimal" || to.scale === undefined) return true;
  return from.scale === to.scale && (from.precision ?? MAX_PRECISION) <= (to.precision ?? MAX_PRECISION);
}

/** Rewrites `1.234,5-` as `-1234.5`. Unlike .NET it wants groups of the right size, so `1,5` is never 15. */
function invariantNumber(text: string, culture: Culture): string | undefined {
  if (text.length > MAX_NUMBER_LENGTH) return undefined;
  if (culture.decimalSeparator === "." && PLAIN.test(text)) return text;
  const special = NOT_FINITE.exec(text);
  if (special) return special[1] === undefined ? "NaN" : `${special[1] === "-" ? "-" : ""}Infinity`;
  const [, leading = "", whole = "", fraction = "", exponent = "", trailing = ""] =
    patternOf(culture).exec(text.replace(IN_BRACKETS, "-$1")) ?? [];
  if (whole + fraction === "" || (leading && trailing)) return undefined;
  return `${/[-−]/.test(leading + trailing) ? "-" : ""}${whole.replace(/\D/g, "")}.${fraction}${exponent}`;
}

function patternOf(culture: Culture): RegExp {
  let pattern = patterns.get(culture);
  if (pattern) return pattern;
  const { groupSeparator, groupSize, decimalSeparator } = culture;
  // Keyboards have a plain space and apostrophe where the locale has typographic ones.
  const group = /\s/.test(groupSeparator) ? "[ \u00A0\u202F]" : `[${groupSeparator.replace(/['’]/, "'’")}]`;
  const grouped = `[1-9]\\d{0,${groupSize - 1}}(?:${group}\\d{${groupSize}})*${group}\\d{3}`;
  const number = `(\\d*|${grouped})(?:[${decimalSeparator}](\\d*))?(e[+-]?\\d{1,9})?`;
  patterns.set(culture, (pattern = new RegExp(`^([-+−])?${number}([-+])?$`, "i")));
  return pattern;
}

function rangeOf({ name }: ColumnType): { min: bigint; max: bigint } | undefined {
  const bits = name.endsWith("Byte") ? 8 : Number(/Int(\d+)$/.exec(name)?.[1] ?? 0);
  if (bits === 0) return undefined;
  const count = 1n << BigInt(bits);
  return /^(?:U|Byte)/.test(name) ? { min: 0n, max: count - 1n } : { min: -count / 2n, max: count / 2n - 1n };
}

function shapeOf(type: ColumnType): NumberShape {
  const range = rangeOf(type);
  if (range) return { maxWhole: String(range.max), isSigned: range.min < 0n, minPlaces: 0, maxPlaces: 0 };
  if (isFloat(type)) {
    // Any number of this many digits is its own shortest text.
    const floatDigits = type.name === "Single" ? 6 : 15;
    return {
      maxWhole: "9".repeat(floatDigits),
      isSigned: true,
      minPlaces: 0,
      maxPlaces: floatDigits,
      floatDigits,
    };
  }
  const { precision = MAX_PRECISION, scale } = type;
  const maxWhole = "9".repeat(precision - (scale ?? 0)) || "0";
  return { maxWhole, isSigned: true, minPlaces: scale ?? 0, maxPlaces: scale ?? MAX_PRECISION };
}

/** Brings an invariant number to the type's canonical text. */
function fitter(to: ColumnType, style: Style): (number: string) => string {
  if (isFloat(to)) return (number) => fitFloat(number, to, style);
  const range = rangeOf(to);
  const { maxWhole, minPlaces, maxPlaces } = shapeOf(to);
  const wholeDigits = maxWhole === "0" ? 0 : maxWhole.length;
  return (number) => {
    const digits = digitsOf(number);
    if (NOT_FINITE.test(number))
      throw new BadValue("is not a finite number", "Give the column the type Double.");
    if (magnitudeOf(digits) > wholeDigits) throw overflow(describeType(to));
    if (-digits.exponent > maxPlaces) permitLoss(style, `digits as ${describeType(to)}`);
    const text = plainText(digits, Math.min(Math.max(placesIn(number), minPlaces), maxPlaces));
    if (range && (BigInt(text) < range.min || BigInt(text) > range.max)) throw overflow(describeType(to));
    return text;
  };
}

function fitFloat(number: string, to: ColumnType, style: Style): string {
  if (NOT_FINITE.test(number)) return number;
  const isSingle = to.name === "Single";
  const value = isSingle ? Math.fround(Number(number)) : Number(number);
  if (!Number.isFinite(value)) throw overflow(describeType(to));
  const text = floatText(value, isSingle);
  if (style.allowsTruncation) return text;
  // Some programs print more digits than the shortest, as in 0.10000000000000001. They add nothing.
  const { digits } = digitsOf(number);
  const spellings = [text, value.toPrecision(Math.min(digits.length || 1, 100))];
  if (!spellings.some((one) => digitsOf(one).digits === digits)) permitLoss(style, `digits as ${to.name}`);
  return text;
}

/** How many places it is written to, zeros included. */
function placesIn(number: string): number {
  const [, fraction = "", exponent = 0] = /^-?\d*\.?(\d*)(?:e(.+))?/i.exec(number) ?? [];
  return fraction.length - Number(exponent);
}

/** Drops the digits past `places`. */
function plainText({ sign, digits, exponent }: Digits, places: number): string {
  const shift = exponent + places;
  const kept = shift < 0 ? digits.slice(0, shift) : digits + "0".repeat(shift);
  const padded = kept.padStart(places + 1, "0");
  const unsigned = places === 0 ? padded : `${padded.slice(0, -places)}.${padded.slice(-places)}`;
  return sign < 0 && kept !== "" ? `-${unsigned}` : unsigned;
}
