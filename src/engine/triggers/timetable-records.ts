// Windows, occurrences and backfills as the API gives them.
import type { Trigger } from "../../definitions/trigger-model.ts";
import type { Backfill, Wanted } from "../../triggers/backfills.ts";
import { dueAtMs, type Standing, type TimedTrigger } from "../../triggers/timeline.ts";
import { triggerRunId } from "../../triggers/trigger-runs.ts";
import type { TriggerState } from "../../triggers/trigger-step.ts";
import type { UpcomingFiring } from "../../triggers/upcoming.ts";
import type { Obstacle } from "../../triggers/window-dependencies.ts";
import { formatInstant } from "../../values/timestamp.ts";
import type { PipelineRunRecord } from "../queries/records.ts";

export const MAX_REASONS = 5;

export interface FiringTimes {
  dueAt: string;
  windowStart?: string;
  windowEnd?: string;
}

export interface FiringRecord extends FiringTimes {
  /** How its pipelines did, or else `Waiting`, `Missed`, `Skipped` or `NotRun`. */
  status: Standing["status"];
  triggerRunId?: string;
  /** The backfill that this attempt belongs to. */
  backfillId?: string;
  pipelineRunIds: string[];
  message?: string;
  /** For one that is due and has not started. */
  waitingFor?: string[];
}

export interface FiringDetails extends FiringRecord {
  /** The runs of its last attempts that are still kept, latest first. */
  attempts: { attempt: number; run: PipelineRunRecord }[];
  /** What the first reasons in `waitingFor` are about. */
  obstacles: { triggerName: string; windowStart?: string; status: Obstacle["status"] }[];
}

export interface BackfillRecord extends Omit<
  Backfill,
  "fromMs" | "toMs" | "createdAtMs" | "cursorMs" | "wasCancelled"
> {
  triggerName: string;
  from: string;
  to: string;
  status: "InProgress" | "Succeeded" | "Failed" | "Cancelled";
  running: number;
  /** Those of its pipeline runs that have not ended. */
  pipelineRunIds: string[];
  /** Why those that are open have not started. */
  waitingFor: string[];
}

export function firingRecord(trigger: TimedTrigger, { firing, status, run }: Wanted): FiringRecord {
  return {
    ...firingTimes({ dueAtMs: dueAtMs(trigger, firing), window: firing.window }),
    status,
    triggerRunId: run && triggerRunId(trigger.name, run),
    backfillId: run?.backfillId,
    pipelineRunIds: run?.pipelineRuns.map(({ runId }) => runId) ?? [],
    message: status === "Waiting" ? undefined : run?.message,
  };
}

export function firingTimes({ dueAtMs, window }: UpcomingFiring): FiringTimes {
  return {
    dueAt: formatInstant(dueAtMs),
    ...(window && { windowStart: formatInstant(window.startMs), windowEnd: formatInstant(window.endMs) }),
  };
}

export function backfillRecord(trigger: Trigger, state: TriggerState, backfill: Backfill): BackfillRecord {
  const { id, fromMs, toMs, which, concurrency, wasCancelled, planned, succeeded, failed, cancelled } =
    backfill;
  const open = state.open.filter(({ backfillId }) => backfillId === id);
  const ending = failed > 0 ? "Failed" : cancelled > 0 ? "Cancelled" : "Succeeded";
  return {
    id,
    triggerName: trigger.name,
    from: formatInstant(fromMs),
    to: formatInstant(toMs),
    which,
    concurrency,
    status: state.backfills.includes(backfill) ? "InProgress" : wasCancelled ? "Cancelled" : ending,
    planned,
    running: open.filter(({ status }) => status === "Inprogress").length,
    pipelineRunIds: open.flatMap((run) => run.pipelineRuns.flatMap((one) => (one.outcome ? [] : one.runId))),
    succeeded,
    failed,
    cancelled,
    waitingFor: [...new Set(open.flatMap(({ message }) => message ?? []))].slice(0, MAX_REASONS),
  };
}
