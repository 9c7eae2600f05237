import { MAX_BATCH_ROWS } from "../../backends/backend.ts";
import { EVENT_LOG, EVENTS_KEPT_MS } from "../events/event-log.ts";
import { newestFirst } from "../queries/listings.ts";
import { AFTER_ALL } from "../storage/store.ts";
import type { Chore } from "./step.ts";

export const expireEvents: Chore = async ({ runtime: { store, clock }, floorMs }) => {
  const from = newestFirst(Math.max(floorMs, clock.now() - EVENTS_KEPT_MS));
  const keys = await store.keys(EVENT_LOG, { from, before: AFTER_ALL, limit: MAX_BATCH_ROWS });
  await store.removeAll(EVENT_LOG, keys);
  return keys.length < MAX_BATCH_ROWS ? undefined : "";
};
