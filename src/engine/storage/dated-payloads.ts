// A payload goes with its partition. In one that is never removed, a row that itself expires files its payload by day.
import { sortable } from "../../values/digest.ts";
import { DAY_MS } from "../../values/timestamp.ts";

/** For a row that is gone, or has been written again, `retentionDays` and a day after `atMs`. */
export function datedOwner(atMs: number): string {
  return `day-${sortable(Math.floor(atMs / DAY_MS))}`;
}
