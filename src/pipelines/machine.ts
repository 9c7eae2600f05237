// The run state machine. It has no clock, randomness or I/O: the same state, events and world give
// the same records and effects. It updates the state in place, because a step must cost only what it changes.
import { required } from "../values/errors.ts";
import { applyAttemptEvent } from "./attempts.ts";
import { settleOnce, stopOneOverdue } from "./blocks.ts";
import { consult } from "./containers.ts";
import { hasEnded, type RunEvent } from "./model.ts";
import { ongoingOf, revisit, type RunState } from "./run-state.ts";
import type { Step, World } from "./step.ts";

/** Each event writes at most two records, so endings always fit in their step. */
export const MAX_EVENTS_PER_STEP = 32;
// Bounds a loop that rewrites the same few records, so that it still commits and can be cancelled.
const MAX_MOVES_PER_STEP = 1000;

interface StepLimits {
  /** No further move is begun once this many records have changed. With 0, events are only recorded. */
  records: number;
  /** An activity that is running past its time-out is stopped all the same. */
  stopsOverdue?: boolean;
}

/** Applies `events`, then starts whatever can start. The state is unsettled afterwards if more remains. */
export function advance(
  state: RunState,
  events: readonly RunEvent[],
  world: World,
  limits: StepLimits,
): Step {
  const step: Step = {
    state,
    world,
    records: new Map(),
    effects: [],
    progressed: false,
    secretsRead: new Map(),
  };
  const { progress, unsettled } = state;
  const statusBefore = progress.status;
  for (const event of events) if (!hasEnded(progress.status)) applyEvent(step, event);
  if (!isMoving(state)) return step;

  for (const slot of state.live.values()) {
    const { dueAtMs = Infinity, deadlineMs = Infinity } = ongoingOf(slot);
    if (slot.block && Math.min(dueAtMs, deadlineMs) <= world.nowMs) revisit(state, slot.block, [slot.node]);
  }

  if (limits.stopsOverdue && step.records.size === 0) stopOneOverdue(step);
  let moves = 0;
  const hasRoom = (): boolean => moves++ < MAX_MOVES_PER_STEP && step.records.size < limits.records;
  for (const block of unsettled) {
    let isSettled = false;
    while (!isSettled && hasRoom()) isSettled = !settleOnce(step, block);
    if (!isSettled) break;
    unsettled.delete(block);
  }
  if (step.records.size > 0 || progress.status !== statusBefore) progress.updatedAtMs = world.nowMs;
  return step;
}

/** Whether `advance` has more to do without any event or wait. */
export function isUnsettled(state: RunState): boolean {
  return isMoving(state) && state.unsettled.size > 0;
}

function isMoving({ progress }: RunState): boolean {
  return progress.status === "InProgress" || progress.status === "Canceling";
}

function applyEvent(step: Step, event: RunEvent): void {
  const { state } = step;
  const { progress } = state;
  switch (event.kind) {
    case "Admitted":
      if (progress.status === "Queued")
        Object.assign(progress, { status: "InProgress", startedAtMs: step.world.nowMs });
      return;
    case "CancelRequested":
      progress.status = "Canceling";
      progress.cancelsChildren ||= event.recursive;
      state.unsettled.add(state.top);
      return;
    case "ChildEnded": {
      const slot = state.live.get(event.activityKey);
      if (slot?.run.ongoing?.childRunId !== event.child.runId) return;
      return consult(step, slot, (control, context) => {
        return required(control.onChildEnded?.(context, event.child), "the reaction to a child run");
      });
    }
    default:
      return applyAttemptEvent(step, event);
  }
}
