import { UserError } from "../../values/errors.ts";
import { quote } from "../../values/text.ts";
import type { ColumnType } from "../types.ts";
import { COLON } from "../ascii.ts";
import { BadValue, KEPT, overflow, permitLoss, UNUSUAL, type Conversion, type Style } from "./conversion.ts";
import { hasClock, isRealClock } from "./time-readers.ts";
import { describeType } from "./type-names.ts";

/** The sign, and the digits of days, hours, minutes, seconds and fraction. */
type Span = Partial<Record<"sign" | "d" | "h" | "m" | "s" | "f", string>>;

const USUAL =
  /^(?<sign>-)?(?:(?<d>\d{1,8})(?:\.|:(?=\d+:\d+:)))?(?<h>\d\d?):(?<m>\d\d?)(?::(?<s>\d\d?)(?:[.,](?<f>\d{1,30}))?)?$/;
const DAYS_ALONE = /^(?<sign>-)?(?<d>\d{1,8})$/;
const TOKEN = /([dhHmsfF])\1*|'[^']*'|"[^"]*"|\\.|./gs;
const MAX_DAYS = 10_675_198;

export function spanFromText(to: ColumnType, style: Style): Conversion {
  const { format } = style;
  const custom = format === undefined || isStandard(format) ? undefined : patternOf(format);
  return {
    convert(text) {
      const span: Span | undefined = (
        custom ? custom.exec(text) : (USUAL.exec(text) ?? DAYS_ALONE.exec(text))
      )?.groups;
      const { sign = "", d = "0", h = "0", m = "0", s = "0", f = "" } = span ?? {};
      // .NET would read 25:00:00 as 25 days.
      if (!span || Number(h) > 23 || Number(m) > 59 || Number(s) > 59) {
        throw new BadValue(
          `cannot be read as ${describeType(to)} in the format "${custom ? format : "[-][d.]hh:mm[:ss[.fffffff]]"}"`,
          "Set the mapping's format, or timeSpanFormat, to the way it is written. Hours go up to 23.",
        );
      }
      if (Number(d) > MAX_DAYS) throw overflow(describeType(to));
      if (/[1-9]/.test(f.slice(7))) permitLoss(style, "its digits past 100 ns");
      const days = Number(d) === 0 ? "" : `${Number(d)}.`;
      const fraction = Number(f.slice(0, 7)) === 0 ? "" : `.${f.slice(0, 7).padEnd(7, "0")}`;
      const unsigned = days + [h, m, s].map((part) => part.padStart(2, "0")).join(":") + fraction;
      return unsigned === "00:00:00" ? unsigned : sign + unsigned;
    },
    shortcut: custom ? undefined : (bytes, start, end) => (isTimeOfDay(bytes, start, end) ? KEPT : UNUSUAL),
  };
}

/** SQL's `time` holds less than a day, and nothing below zero. */
export function withinDay(to: ColumnType): Conversion | undefined {
  if (to.sqlType === undefined) return undefined;
  return {
    convert(text) {
      if (text.charAt(2) === ":") return text;
      throw overflow(describeType(to));
    },
    shortcut: (bytes, start) => (bytes.getUint8(start + 2) === COLON ? KEPT : UNUSUAL),
  };
}

export function spanToText({ format, culture }: Style): Conversion | undefined {
  if (format === undefined || /^[ctT]$/.test(format)) return undefined;
  const tokens = spanTokens(format);
  return {
    convert(text) {
      const span: Span = USUAL.exec(text)?.groups ?? {};
      const { sign = "", d = "0", h = "", m, s, f = "" } = span;
      const point = culture.decimalSeparator;
      if (format === "G") return `${sign}${d}:${h}:${m}:${s}${point}${f.padEnd(7, "0")}`;
      if (format === "g")
        return `${sign}${span.d ? `${d}:` : ""}${Number(h)}:${m}:${s}${f && point + f.replace(/0+$/, "")}`;
      // .NET leaves the sign out, which would turn the value into its opposite.
      return sign + tokens.map((token) => writeToken(token, span)).join("");
    },
  };
}

/** Throws `UserError` for a format that means nothing. Unlike in .NET, `:` and `.` need no escape. */
export function spanTokens(format: string): string[] {
  if (isStandard(format)) return [];
  const tokens = (format.match(TOKEN) ?? [])
    .filter((token) => token !== "%")
    .map((token) => token.replace(/^H+$/, (hours) => hours.toLowerCase()));
  const letters = tokens.filter((token) => /^[a-z]/i.test(token));
  const isValid = letters.every((token) => /^(?:d{1,8}|hh?|mm?|ss?|f{1,7}|F{1,7})$/.test(token));
  const distinct = new Set(letters.map((token) => token.charAt(0).toLowerCase()));
  if (isValid && letters.length > 0 && distinct.size === letters.length) return tokens;
  throw new UserError(
    "InvalidDateFormat",
    `Cannot use ${quote(format)} as a time span format: it takes d, hh, mm, ss and f, once each.`,
  );
}

function isStandard(format: string): boolean {
  return /^[ctTgG]$/.test(format);
}

function literalOf(token: string): string {
  return token.length === 1 ? token : token.slice(1, token.startsWith("\\") ? undefined : -1);
}

function writeToken(token: string, span: Span): string {
  const letter = token.charAt(0);
  const fraction = (span.f ?? "").padEnd(7, "0").slice(0, token.length);
  if (letter === "f" || letter === "F") return letter === "f" ? fraction : fraction.replace(/0+$/, "");
  if (letter !== "d" && letter !== "h" && letter !== "m" && letter !== "s") return literalOf(token);
  return String(Number(span[letter] ?? 0)).padStart(token.length, "0");
}

function patternOf(format: string): RegExp {
  const pieces = spanTokens(format).map((token) => {
    const [letter, count] = [token.charAt(0), token.length];
    if (letter === "f" || letter === "F") return `(?<f>\\d{${letter === "f" ? count : 0},${count}})`;
    if ("dhms".includes(letter)) return `(?<${letter}>\\d{${count},${letter === "d" ? 8 : 2}})`;
    return literalOf(token).replace(/\W/g, "\\$&");
  });
  return new RegExp(`^(?<sign>-)?${pieces.join("")}$`);
}

function isTimeOfDay(bytes: DataView, start: number, end: number): boolean {
  return end - start === "09:30:00".length && hasClock(bytes, start) && isRealClock(bytes, start);
}
