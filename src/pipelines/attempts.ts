// The life of an activity that does I/O: attempts, retries, suspensions, relocation and restarts after a crash.
import { fixInput } from "./input.ts";
import type { AttemptReport, JobName, Result, RunEvent } from "./model.ts";
import { resolvePolicy } from "./policy.ts";
import { activityRunId, checkpointKey, pastAttemptKey } from "./record-keys.ts";
import { MAY_HAVE_ACTED, systemFailure } from "./results.ts";
import { ongoingOf, type Slot } from "./run-state.ts";
import { endActivity, nextSequence, resultOfMistake, save, scopeOf, type Step, withResult } from "./step.ts";
import { isBlockStopping, stoppedResult } from "./stopping.ts";

const MAX_CRASH_RESTARTS = 3;
const KEEPS_CRASHING =
  `The worker stopped while this activity was running, and again after each of ${MAX_CRASH_RESTARTS} restarts. ` +
  "It may need more memory than the worker has.";
const NOT_RETRIED = "It was not retried, because another attempt would fail in the same way.";

/** The input is fixed here and stored, so that a restart after a crash works on the same paths and times. */
export function beginAttempt(step: Step, slot: Slot): void {
  const { activity } = slot.node;
  const { nowMs } = step.world;
  slot.run.startedAtMs = nowMs;
  try {
    const { timeoutMs, retries, retryIntervalMs } = resolvePolicy(activity, scopeOf(step, slot));
    fixInput(step, slot);
    const retriesLeft = retries - (slot.run.attempt - 1);
    slot.run.ongoing = { phase: "running", deadlineMs: timeoutMs && nowMs + timeoutMs };
    if (retriesLeft > 0) Object.assign(slot.run.ongoing, { retriesLeft, retryIntervalMs });
  } catch (error) {
    // A definition that cannot be evaluated will not improve with a retry.
    endActivity(step, slot, resultOfMistake(slot, error));
    return;
  }
  execute(step, slot);
}

export function execute(step: Step, slot: Slot): void {
  const { key: activityKey, run } = slot;
  const ongoing = ongoingOf(slot);
  Object.assign(ongoing, { phase: "running", dueAtMs: undefined });
  save(step, slot);
  if (ongoing.jobs !== undefined) {
    Object.assign(ongoing, { phase: "away", jobs: ongoing.jobs + 1 });
    step.effects.push({ kind: "QueueJob", name: latestJob(slot) });
    return;
  }
  const id = activityRunId(step.state.request.runId, run);
  step.effects.push({
    kind: "StartAttempt",
    order: { activityKey, attempt: run.attempt, activityRunId: id, run },
  });
}

export function latestJob(slot: Slot): JobName {
  return { activityKey: slot.key, attempt: slot.run.attempt, job: ongoingOf(slot).jobs ?? 0 };
}

type AttemptEvent = Extract<RunEvent, { attempt: number }>;

export function applyAttemptEvent(step: Step, event: AttemptEvent): void {
  const slot = step.state.live.get(event.activityKey);
  // Reports can repeat, or come from an attempt that was given up; only the current one counts.
  if (slot?.run.attempt !== event.attempt) return;
  const ongoing = ongoingOf(slot);

  if (event.kind === "CalledBack") {
    ongoing.callback = event.body;
    if (ongoing.phase === "suspended") ongoing.dueAtMs = step.world.nowMs;
    save(step, slot);
  } else if (event.kind === "AttemptWaiting") {
    ongoing.waitsForMemory = event.waitsForMemory || undefined;
    save(step, slot);
  } else if (event.kind === "JobEnded") {
    if (ongoing.phase !== "away" || ongoing.jobs !== event.job) return;
    const { activityKey, attempt, checkpoint } = event;
    if (checkpoint !== undefined && !ongoing.stopping)
      applyReport(step, slot, { kind: "AttemptCheckpointed", activityKey, attempt, checkpoint });
    applyReport(step, slot, event.report);
  } else if (ongoing.phase === "running") {
    applyReport(step, slot, event);
  }
}

function applyReport(step: Step, slot: Slot, event: AttemptReport): void {
  const ongoing = ongoingOf(slot);
  const { nowMs } = step.world;
  switch (event.kind) {
    case "AttemptEnded":
      return endAttempt(step, slot, event.result);
    case "AttemptCheckpointed":
    case "AttemptSuspended":
      step.records.set(checkpointKey(slot.key, event.attempt), { value: event.checkpoint });
      step.progressed = true;
      if (ongoing.restarts) save(step, slot);
      ongoing.restarts = undefined;
      // The callback may have come before the attempt got round to waiting for it.
      if (event.kind === "AttemptSuspended")
        suspend(step, slot, ongoing.callback === undefined ? event.untilMs : nowMs);
      return;
    case "AttemptRelocated":
    case "AttemptWithdrawn":
      if (event.kind === "AttemptRelocated") ongoing.jobs = 0;
      return suspend(step, slot, nowMs, ongoing.resumes === true);
    case "AttemptInterrupted":
      if (event.crashed) ongoing.restarts = (ongoing.restarts ?? 0) + 1;
      if (!event.isRepeatable) return endAttempt(step, slot, interrupted(MAY_HAVE_ACTED));
      if ((ongoing.restarts ?? 0) > MAX_CRASH_RESTARTS)
        return endAttempt(step, slot, interrupted(KEEPS_CRASHING));
      return suspend(step, slot, nowMs);
  }
}

function interrupted(message: string): Result {
  return { status: "Failed", error: systemFailure("Interrupted", message) };
}

function suspend(step: Step, slot: Slot, untilMs: number, resumes = true): void {
  const ongoing = ongoingOf(slot);
  if (ongoing.stopping) return endAttempt(step, slot, { status: ongoing.stopping });
  Object.assign(ongoing, { phase: "suspended", dueAtMs: untilMs, resumes, waitsForMemory: undefined });
  save(step, slot);
}

export function endAttempt(step: Step, slot: Slot, reported: Result): void {
  const { stopping, retriesLeft, retryIntervalMs = 0 } = ongoingOf(slot);
  // One that finished before it could be stopped has really done its work, and says so.
  const result = stopping && reported.status !== "Succeeded" ? stoppedResult(slot, stopping) : reported;
  const mayRetry = result.status === "Failed" || result.status === "TimedOut";
  if (!mayRetry || !retriesLeft || isBlockStopping(step.state, slot.block))
    return endActivity(step, slot, result);
  if (result.isIncurable)
    return endActivity(step, slot, { ...result, warnings: [...(result.warnings ?? []), NOT_RETRIED] });

  const { run } = slot;
  step.records.set(pastAttemptKey(slot.key, run.attempt), withResult(step, slot, result));
  step.progressed = true;
  slot.run = {
    ...run,
    attempt: run.attempt + 1,
    sequence: nextSequence(step),
    startedAtMs: step.world.nowMs,
    input: undefined,
    ongoing: { phase: "paused", dueAtMs: step.world.nowMs + retryIntervalMs },
  };
  save(step, slot);
}
