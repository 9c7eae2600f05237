import { asObject } from "../definitions/fields.ts";
import type { Value } from "../values/value.ts";

/** In the names of ADF's output. */
const COUNTS = [
  "dataRead",
  "dataWritten",
  "filesRead",
  "filesWritten",
  "filesSkipped",
  "rowsRead",
  "rowsCopied",
  "rowsSkipped",
  "filesInconsistent",
] as const;

export type Totals = Record<(typeof COUNTS)[number], number>;

/** From a checkpoint; all zero without one. */
export function readTotals(saved?: Value): Totals {
  const counts = asObject(saved);
  return Object.fromEntries(COUNTS.map((name) => [name, Number(counts[name] ?? 0)])) as Totals;
}

export function sumTotals(parts: readonly Totals[]): Totals {
  const sum = readTotals();
  for (const part of parts) for (const name of COUNTS) sum[name] += part[name];
  return sum;
}
