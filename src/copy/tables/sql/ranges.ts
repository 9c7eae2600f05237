// Divides a column's values into ranges. Neighbours share a cut, as `<=` and `>`, and the ends are open,
// so each row is in exactly one range wherever the cuts fall and however its type is compared with them.
import type { SqlParameter } from "../../../connectors/sql/database.ts";
import { EN_US } from "../../../values/cultures.ts";
import { parseDate } from "../../../values/date-parse.ts";
import { formatInstant, isInRange, toUtc } from "../../../values/timestamp.ts";

export interface Bound {
  type: "Int64" | "DateTime";
  /** The integer, or the time in milliseconds. */
  position: bigint;
}

interface Range {
  condition: string;
  parameters: SqlParameter[];
}

export function parseBound(text: string): Bound | undefined {
  const digits = /^([+-]?\d{1,19})(?:\.0*)?$/.exec(text.trim())?.[1];
  if (digits !== undefined) {
    const position = BigInt(digits);
    return BigInt.asIntN(64, position) === position ? { type: "Int64", position } : undefined;
  }
  const time = /^[+-]?[\d.]*$/.test(text.trim()) ? undefined : parseDate(text, EN_US);
  const utc = time && toUtc(time);
  return utc && isInRange(utc) ? { type: "DateTime", position: BigInt(utc.localMs) } : undefined;
}

/**
 * At most `count - 1` cuts, in order. As in ADF, bounds that the user gives are the first and last of them.
 * Bounds that were found have nothing beyond them, so all the cuts fall between.
 */
export function cutsBetween(lower: Bound, upper: Bound, count: number, areGiven: boolean): Bound[] {
  const hasOuterRanges = areGiven && count > 2;
  const strides = BigInt(hasOuterRanges ? count - 2 : count);
  const positions = Array.from({ length: count - 1 }, (_, index) => {
    const steps = BigInt(hasOuterRanges ? index : index + 1);
    return lower.position + ((upper.position - lower.position) * steps) / strides;
  });
  return [...new Set(positions)]
    .sort((one, other) => (one < other ? -1 : 1))
    .map((position) => ({ type: lower.type, position }));
}

function parameterFor(name: string, { type, position }: Bound): SqlParameter {
  const value =
    type === "Int64" ? String(position) : formatInstant(Number(position)).replace("T", " ").slice(0, -1);
  return { name, type: { name: type }, value };
}

/** `column` is quoted. There is at least one cut. Nulls go with the first range. */
export function rangesAt(column: string, cuts: readonly Bound[]): Range[] {
  const [isAbove, isUpTo] = [`${column} > @millrace_above`, `${column} <= @millrace_up_to`];
  return [...cuts, undefined].map((upTo, index) => {
    const above = cuts[index - 1];
    const test = !above ? `${isUpTo} OR ${column} IS NULL` : upTo ? `${isAbove} AND ${isUpTo}` : isAbove;
    const parameters = [
      above && parameterFor("millrace_above", above),
      upTo && parameterFor("millrace_up_to", upTo),
    ];
    return { condition: `(${test})`, parameters: parameters.filter((one) => one !== undefined) };
  });
}
