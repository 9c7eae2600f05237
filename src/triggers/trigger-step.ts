import type { Trigger } from "../definitions/trigger-model.ts";
import { UserError } from "../values/errors.ts";
import type { Backfill } from "./backfills.ts";
import type { RecentOutcome, Stretch } from "./outcomes.ts";
import type { Timeline } from "./timeline.ts";
import type { StartedRun, TriggerRun } from "./trigger-runs.ts";
import type { Window } from "./windows.ts";

/** What is stored about a trigger. Windows still to come are computed from the cursor. */
export interface TriggerState {
  /** Set by a start or stop command, which outlasts restarts and what the files say. */
  chosen?: "Started" | "Stopped";
  /** Present while it is started. Nothing earlier fires it. A hand-over sets it to any time. */
  startedAtMs?: number;
  /** Occurrences up to here have been dealt with. */
  scheduleCursorMs?: number;
  /** The next occurrence, by the schedule as it was when last looked at. */
  scheduleDueAtMs?: number;
  missedInARow?: number;
  /** Every window before here has been opened, or skipped by a hand-over. */
  windowCursorMs?: number;
  /** Up to here there may be runs ahead of the cursor: a backfill's, or from before a hand-over moved it back. */
  backfilledUntilMs?: number;
  /** The length of the longest window that was ever opened. */
  longestWindowMs?: number;
  /** The end of the last window that was reported as overdue before it could even open. */
  overdueUntilMs?: number;
  /** Nothing opens or starts before this, because the last to try could not. */
  pausedUntilMs?: number;
  /** Windows, and backfilled occurrences, that are running or waiting. Oldest first. */
  open: TriggerRun[];
  backfills: Backfill[];
  /** Events that wait for their batch have the positions from `first` up to `next`. */
  queued?: { first: number; next: number; sinceMs: number };
  /** Receipts from before this time have expired, so an event from before it starts nothing. */
  floorMs?: number;
  oldestReceiptAtMs?: number;
  /** For a rerun trigger: the backfill that it has asked of its parent. */
  requestedBackfillId?: string;
  /** Counts news from upstream triggers. Changing it fails any commit that was decided without that news. */
  upstreamNews?: number;
  /** How its runs ended. Earlier stretches have moved to pages. */
  outcomes?: { recent: RecentOutcome[]; stretches: Stretch[]; pageCount: number };
}

export function newTriggerState(): TriggerState {
  return { open: [], backfills: [] };
}

export type Alert =
  { kind: "triggerRunFailed"; run: TriggerRun } | { kind: "windowOverdue"; window: Window; message: string };

/** One commit in the making for one trigger, which may have left the definitions. */
export interface Ledgered {
  state: TriggerState;
  nowMs: number;
  /** Stores a trigger run as it now stands. */
  record(run: TriggerRun): void;
  alert(alert: Alert): void;
  /** Whether the commit can take a few more records. */
  hasRoom(): boolean;
}

export interface TriggerStep<T extends Trigger = Trigger> extends Ledgered, Pick<Timeline, "readRuns"> {
  trigger: T;
  /** It or its pipelines have errors, so windows and backfills wait instead of failing one after another. */
  isBlocked: boolean;
  /** Whether anyone wants to hear of overdue windows. */
  watchesOverdue: boolean;
  /** The trigger's own occurrences, windows and retries are left for a worker. */
  startsOnlyBackfills: boolean;
  /** Starts the trigger's pipeline at that position. Throws `UserError` if it cannot start. */
  launch(run: TriggerRun, position: number): StartedRun;
  /** Another window trigger as it is stored; undefined while it is missing or unreadable. */
  upstream(name: string): Promise<Timeline | undefined>;
  /** Stores a backfill that has ended. */
  archive(backfill: Backfill): void;
}

/** Starts every pipeline that can start; one that cannot does not hold back the others. */
export function fire(
  step: TriggerStep,
  run: TriggerRun,
  statusOnceStarted: "Succeeded" | "Inprogress",
): void {
  const faults: string[] = [];
  const kept = new Set(run.pipelineRuns.map(({ position }) => position));
  for (const position of step.trigger.pipelines.keys()) {
    try {
      if (!kept.has(position)) run.pipelineRuns.push(step.launch(run, position));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      faults.push(error.message);
    }
  }
  run.status = faults.length > 0 ? "Failed" : statusOnceStarted;
  run.message = faults.join("\n") || undefined;
  step.record(run);
  if (faults.length > 0) step.alert({ kind: "triggerRunFailed", run });
}

export function setStarted(state: TriggerState, isStarted: boolean, nowMs: number): void {
  state.startedAtMs = isStarted ? (state.startedAtMs ?? nowMs) : undefined;
}

/** The first of several times at which to look again. */
export function earliest(...timesMs: (number | undefined)[]): number | undefined {
  const earliestMs = Math.min(...timesMs.map((timeMs) => timeMs ?? Infinity));
  return earliestMs === Infinity ? undefined : earliestMs;
}
