import { DAY_MS } from "../../values/timestamp.ts";
import { datedOwner } from "../storage/dated-payloads.ts";
import { META, readFormat } from "../storage/format.ts";
import type { Chore } from "./step.ts";

const CLEARED = "payloads";
/** The day itself, the day more that its rows may stay, and one for clocks that differ. */
const MARGIN_MS = 3 * DAY_MS;

/** One day's at a time. It comes last in a pass, after the rows that name them. */
export const expireDatedPayloads: Chore = async ({ runtime: { store }, floorMs }) => {
  const cleared = await store.get<{ nextAtMs: number }>(META, CLEARED);
  const nextAtMs = cleared?.record.nextAtMs ?? (await readFormat(store))?.madeAtMs ?? floorMs;
  if (nextAtMs + MARGIN_MS > floorMs) return undefined;
  if (await store.removePayloads(datedOwner(nextAtMs)))
    await store.put(META, CLEARED, { nextAtMs: nextAtMs + DAY_MS });
  return "";
};
