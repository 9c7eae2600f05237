// Removes what is older than `retentionDays`, a little at each tick. One row holds how far the pass has come.
import { HOUR_MS } from "../../values/timestamp.ts";
import type { Parts } from "../errands.ts";
import { expireKeys } from "../idempotency.ts";
import { dueReminders } from "../storage/agenda.ts";
import { META } from "../storage/format.ts";
import { expireInventories, expireSnapshots } from "./old-definitions.ts";
import { expireEvents } from "./old-events.ts";
import { expireNotices } from "./old-notices.ts";
import { expireDatedPayloads } from "./old-payloads.ts";
import { expirePipelineRuns, expireTriggerRuns } from "./old-runs.ts";
import { retentionMs } from "./period.ts";

const RETENTION = "retention";
const PASS_EVERY_MS = 6 * HOUR_MS;
const CHORES = [
  expirePipelineRuns,
  expireTriggerRuns,
  expireSnapshots,
  expireInventories,
  expireNotices,
  expireEvents,
  expireKeys,
  expireDatedPayloads,
];

interface Progress {
  dueAtMs: number;
  pass?: { floorMs: number; chore: number; cursor: string };
}

/** Gives what a tick calls. It never rejects, and between passes it makes no storage call. */
export function retention(parts: Parts): () => Promise<void> {
  const { clock, timing, observer } = parts.runtime;
  let dueAtMs = 0;
  return async () => {
    if (clock.now() < dueAtMs) return;
    // Also keeps a second tick out meanwhile, and spaces the tries after a fault.
    dueAtMs = clock.now() + timing.leaseMs;
    try {
      dueAtMs = await advance(parts);
    } catch (error) {
      observer.trouble?.("Removing expired runs", error);
    }
  };
}

/** Gives when to go on. */
async function advance(parts: Parts): Promise<number> {
  const { store, clock, timing } = parts.runtime;
  const nowMs = clock.now();
  const progress = (await store.get<Progress>(META, RETENTION))?.record;
  if (progress && nowMs < progress.dueAtMs) return progress.dueAtMs;

  // An errand that is still to be sent may start a run again, and only the run's own rows make that a repeat.
  const [overdue] = await dueReminders(store, nowMs, 1, undefined);
  const highestFloorMs = (overdue?.dueAtMs ?? nowMs) - retentionMs(parts.runtime);
  const pass = progress?.pass ?? { floorMs: highestFloorMs, chore: 0, cursor: "" };
  // The setting may have been raised since the pass began.
  pass.floorMs = Math.min(pass.floorMs, highestFloorMs);
  const endsAtMs = clock.monotonic() + timing.leaseMs / 3;
  const step = { ...parts, floorMs: pass.floorMs, hasTime: () => clock.monotonic() < endsAtMs };
  for (let chore = CHORES[pass.chore]; chore && step.hasTime(); chore = CHORES[pass.chore]) {
    const cursor = await chore(step, pass.cursor);
    pass.cursor = cursor ?? "";
    if (cursor === undefined) pass.chore++;
  }
  const next: Progress =
    pass.chore < CHORES.length ? { dueAtMs: nowMs, pass } : { dueAtMs: nowMs + PASS_EVERY_MS };
  await store.put(META, RETENTION, next);
  return next.dueAtMs;
}
