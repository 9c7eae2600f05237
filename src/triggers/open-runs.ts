// Trigger runs that wait for their turn and then for their pipelines: windows, and backfilled occurrences.
import type { TumblingWindowTrigger } from "../definitions/trigger-model.ts";
import { DAY_MS } from "../values/timestamp.ts";
import { spanOf } from "./coverage.ts";
import type { TimedTrigger } from "./timeline.ts";
import { attemptAfter, type TriggerRun } from "./trigger-runs.ts";
import { earliest, fire, type Ledgered, type TriggerState, type TriggerStep } from "./trigger-step.ts";
import { describeObstacle, obstaclesTo } from "./window-dependencies.ts";

/** As in ADF. */
const LONGEST_DEPENDENCY_WAIT_MS = 7 * DAY_MS;
/** Arguments that one window cannot supply will fail the next as well, so a backlog must not race through them. */
const PAUSE_AFTER_REFUSAL_MS = 60_000;

type Moment = Pick<TriggerStep<TimedTrigger>, "trigger" | "state" | "nowMs" | "isBlocked">;

export function openRun(state: TriggerState, run: TriggerRun): void {
  const { startMs, endMs } = spanOf(run.firing);
  if (run.firing.window) state.longestWindowMs = Math.max(state.longestWindowMs ?? 0, endMs - startMs);
  const before = state.open.findLastIndex(({ firing }) => spanOf(firing).startMs <= startMs);
  state.open.splice(before + 1, 0, run);
}

export function concurrencyOf(trigger: TimedTrigger): number {
  return trigger.type === "TumblingWindowTrigger" ? trigger.maxConcurrency : 1;
}

/** Why nothing at all can start; undefined if something can. */
export function standstillOf({ state, nowMs, isBlocked }: Moment): string | undefined {
  if (isBlocked) return "It waits for the definitions to be mended.";
  const isPaused = (state.pausedUntilMs ?? nowMs) > nowMs;
  return isPaused ? "It waits up to a minute, because the last run could not be started." : undefined;
}

/** Why a waiting run cannot start, dependencies aside; undefined if it can. */
export function holdUpOf(moment: Moment, run: TriggerRun): string | undefined {
  const { trigger, state, nowMs } = moment;
  const standstill = standstillOf(moment);
  if (standstill !== undefined) return standstill;
  // A stop holds back the trigger's own work, but not what someone has asked for.
  const isAskedFor = run.backfillId !== undefined || (run.attempt > 1 && !run.retriesUsed);
  if (state.startedAtMs === undefined && !isAskedFor) return "It waits for the trigger to be started.";
  if ((run.notBeforeMs ?? nowMs) > nowMs) return "It waits for the interval of its retry policy to pass.";

  // A backfill with no concurrency of its own shares the trigger's, so `maxConcurrency: 1` still means one at a time.
  const poolOf = ({ backfillId }: TriggerRun): { concurrency?: number } | undefined =>
    state.backfills.find(({ id, concurrency }) => id === backfillId && concurrency !== undefined);
  const pool = poolOf(run);
  const limit = pool?.concurrency ?? concurrencyOf(trigger);
  const running = state.open.filter((other) => other.status === "Inprogress" && poolOf(other) === pool);
  return running.length < limit ? undefined : `It waits for a place: at most ${limit} may run at once.`;
}

/** Starts the waiting runs that can start, oldest first, and notes why the others wait. Gives when to look again. */
export async function startWaiting(step: TriggerStep<TimedTrigger>): Promise<number | undefined> {
  const { state, nowMs } = step;
  let nextMs: number | undefined;
  for (const run of state.open.filter(({ status }) => status === "Waiting")) {
    if (step.startsOnlyBackfills && run.backfillId === undefined) continue;
    if (!step.hasRoom()) return nowMs;
    const holdUp = holdUpOf(step, run);
    const obstacle = holdUp === undefined ? await firstObstacle(step, run) : undefined;
    const reason = holdUp ?? obstacle;
    // Time spent stopped does not count.
    const sinceMs = Math.max(run.createdAtMs, run.backfillId === undefined ? (state.startedAtMs ?? 0) : 0);
    const givesUpAtMs = sinceMs + LONGEST_DEPENDENCY_WAIT_MS;
    if (reason === undefined) {
      fire(step, run, "Inprogress");
      if (run.status !== "Failed") continue;
      closeRun(state, run, "Failed");
      state.pausedUntilMs = nowMs + PAUSE_AFTER_REFUSAL_MS;
      continue;
    }
    if (obstacle !== undefined && givesUpAtMs <= nowMs) {
      const message = `It gave up after seven days. ${obstacle}`;
      endRun(step, run, { status: "Failed", message }, undefined);
      step.alert({ kind: "triggerRunFailed", run: { ...run, message } });
      nextMs = nowMs;
      continue;
    }
    if (run.message !== reason) step.record(Object.assign(run, { message: reason }));
    const retryAtMs = (run.notBeforeMs ?? nowMs) > nowMs ? run.notBeforeMs : undefined;
    nextMs = earliest(nextMs, obstacle === undefined ? retryAtMs : givesUpAtMs);
  }
  return nextMs;
}

async function firstObstacle(
  step: TriggerStep<TimedTrigger>,
  { firing }: TriggerRun,
): Promise<string | undefined> {
  const { trigger } = step;
  if (trigger.type !== "TumblingWindowTrigger" || !firing.window || trigger.dependsOn.length === 0)
    return undefined;
  for await (const obstacle of obstaclesTo({ ...step, trigger }, firing.window))
    return describeObstacle(obstacle);
  return undefined;
}

function closeRun(state: TriggerState, run: TriggerRun, status: TriggerRun["status"] | "Retried"): void {
  state.open = state.open.filter((open) => open !== run);
  const backfill = state.backfills.find(({ id }) => id === run.backfillId);
  if (!backfill || status === "Retried") return;
  backfill[status === "Succeeded" ? "succeeded" : status === "Failed" ? "failed" : "cancelled"]++;
}

/** Ends an open run, and queues a retry if it failed and the policy allows one. */
export function endRun(
  step: Ledgered,
  run: TriggerRun,
  ending: Pick<TriggerRun, "status" | "message">,
  policy: Pick<TumblingWindowTrigger, "retryCount" | "retryIntervalMs"> | undefined,
): void {
  const retriesUsed = (run.retriesUsed ?? 0) + 1;
  const isRetried = ending.status === "Failed" && policy !== undefined && retriesUsed <= policy.retryCount;
  closeRun(step.state, run, isRetried ? "Retried" : ending.status);
  step.record({ ...run, message: undefined, ...ending });
  if (!isRetried) return;

  const { firing, backfillId, isOverdue, openedAtMs = run.createdAtMs } = run;
  const notBeforeMs = step.nowMs + policy.retryIntervalMs;
  openRun(step.state, {
    ...attemptAfter(run, firing, step.nowMs),
    openedAtMs,
    backfillId,
    isOverdue,
    retriesUsed,
    notBeforeMs,
  });
}
