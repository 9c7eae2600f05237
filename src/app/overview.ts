// The state of a whole factory at a glance: what needs attention, what runs, and what comes next.
import { blockersOf, validateFactory } from "../checks/validate.ts";
import type { Problem } from "../definitions/problems.ts";
import type { Trigger } from "../definitions/trigger-model.ts";
import type { PipelineRunRecord, TriggerRunRecord } from "../engine/queries/records.ts";
import type { Unresolved } from "../engine/queries/unresolved.ts";
import type { OverdueWindow } from "../engine/triggers/triggers.ts";
import { isTimed } from "../triggers/timeline.ts";
import { upcomingFirings } from "../triggers/upcoming.ts";
import { DAY_MS, formatInstant } from "../values/timestamp.ts";
import type { OpenFactory } from "./own-api.ts";

const RUNNING_SHOWN = 10;
const RECENT_SHOWN = 60;
const UPCOMING_SHOWN = 8;
const ERRORS_SHOWN = 50;

export interface Overview {
  now: string;
  /** By pipeline, the latest failure first. */
  failedRuns: Unresolved<PipelineRunRecord>[];
  /** By trigger and status: windows and other firings that failed or were missed, and have not run again. */
  failedFirings: Unresolved<TriggerRunRecord>[];
  /** So much has failed that the oldest failures are not counted. */
  isPartial: boolean;
  overdueWindows: { triggerName: string; count: number; oldest: OverdueWindow }[];
  /** Those that are started, or marked so, and cannot fire. With no `blocker` it is only stopped. */
  idleTriggers: { name: string; blocker?: string }[];
  definitionErrors: { count: number; first: Problem[] };
  /** The count stops at one page of them. */
  rejectedEvents?: { count: number; hasMore: boolean; rejectedAt: string; reason: string };
  running: PipelineRunRecord[];
  hasMoreRunning: boolean;
  recent: PipelineRunRecord[];
  upcoming: { triggerName: string; dueAt: string; pipelineNames: string[] }[];
}

/** Failures count for `days` after their run was created. */
export async function overviewOf(opened: OpenFactory, days: number): Promise<Overview> {
  const { engine, factory } = opened;
  const { queries } = engine;
  const nowMs = engine.now();
  const sinceMs = nowMs - days * DAY_MS;
  const [runs, failed, missed, running, recent, triggers, rejectedEvents] = await Promise.all([
    queries.unresolvedRuns(sinceMs),
    queries.unresolvedFirings("Failed", sinceMs),
    queries.unresolvedFirings("Missed", sinceMs),
    queries.openRuns(RUNNING_SHOWN + 1),
    queries.pipelineRuns({ pageSize: RECENT_SHOWN }),
    triggerFacts(opened, nowMs),
    rejectedSince(opened, sinceMs),
  ]);
  const errors = validateFactory(factory()).problems.filter(({ severity }) => severity === "error");
  return {
    now: formatInstant(nowMs),
    failedRuns: runs.groups,
    failedFirings: [...failed.groups, ...missed.groups],
    isPartial: runs.isPartial || failed.isPartial || missed.isPartial,
    ...triggers,
    definitionErrors: { count: errors.length, first: errors.slice(0, ERRORS_SHOWN) },
    rejectedEvents,
    running: running.slice(0, RUNNING_SHOWN),
    hasMoreRunning: running.length > RUNNING_SHOWN,
    recent: recent.value,
  };
}

async function triggerFacts(
  { engine, factory }: OpenFactory,
  nowMs: number,
): Promise<Pick<Overview, "overdueWindows" | "idleTriggers" | "upcoming">> {
  const blockerOf = ({ name, missing }: Trigger): string | undefined =>
    missing.length > 0
      ? `It needs what Millrace lacks: ${missing.join(", ")}.`
      : blockersOf(factory(), "trigger", name)[0]?.message;
  const triggers = await Promise.all(
    [...factory().triggers].map(async (trigger) => ({
      trigger,
      blocker: blockerOf(trigger),
      ...(await engine.triggers.standing(trigger)),
    })),
  );
  return {
    overdueWindows: triggers.flatMap(({ trigger, overdue }) =>
      overdue[0] ? { triggerName: trigger.name, count: overdue.length, oldest: overdue[0] } : [],
    ),
    idleTriggers: triggers
      .filter(({ trigger, isStarted, blocker }) => (isStarted ? blocker : trigger.runtimeState === "Started"))
      .map(({ trigger, blocker }) => ({ name: trigger.name, blocker })),
    upcoming: triggers
      .filter(({ trigger, isStarted, blocker }) => isStarted && !blocker && isTimed(trigger))
      .flatMap(({ trigger }) =>
        upcomingFirings(trigger, nowMs, 1).map(({ dueAtMs }) => ({ trigger, dueAtMs })),
      )
      .sort((a, b) => a.dueAtMs - b.dueAtMs)
      .slice(0, UPCOMING_SHOWN)
      .map(({ trigger, dueAtMs }) => ({
        triggerName: trigger.name,
        dueAt: formatInstant(dueAtMs),
        pipelineNames: trigger.pipelines.map(({ name }) => name),
      })),
  };
}

async function rejectedSince({ engine }: OpenFactory, sinceMs: number): Promise<Overview["rejectedEvents"]> {
  const { value, continuationToken } = await engine.rejectedEvents.list();
  const events = value.filter(({ rejectedAt }) => rejectedAt >= formatInstant(sinceMs));
  if (!events[0]) return undefined;
  const { rejectedAt, reason } = events[0];
  const hasMore = continuationToken !== undefined && events.length === value.length;
  return { count: events.length, hasMore, rejectedAt, reason };
}
