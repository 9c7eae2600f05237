// Works through sibling activities: starts, skips and stops them, and closes the block when all have ended.
import { sortable } from "../values/digest.ts";
import { messageOf } from "../values/errors.ts";
import type { Value } from "../values/value.ts";
import { beginAttempt, endAttempt, execute, latestJob } from "./attempts.ts";
import { consult, controlContext } from "./containers.ts";
import { blamedActivity, readinessOf } from "./dependencies.ts";
import type { Branch, Failure, RunOutcome, StopReason } from "./model.ts";
import type { Node } from "./plan.ts";
import { DETACHED_CHILDREN, setbackPrefix } from "./record-keys.ts";
import { resultOfBranch, userFailure } from "./results.ts";
import type { KeptRun } from "./reuse.ts";
import { addSlot, type Block, makeLive, ongoingOf, type Slot } from "./run-state.ts";
import { endActivity, evaluate, nextSequence, resultOfMistake, save, scopeOf, type Step } from "./step.ts";
import { isBlockStopping, stoppedResult } from "./stopping.ts";

/** Does the next one thing that the block allows, and says whether there was any. Each leaves a valid state. */
export function settleOnce(step: Step, block: Block): boolean {
  const isStopping = isBlockStopping(step.state, block);
  if (isStopping) {
    for (const slot of block.live) if (attend(step, slot, true)) return true;
  } else {
    for (const node of block.toVisit) {
      if (visit(step, block, node)) return true;
      block.toVisit.delete(node);
    }
  }
  if (block.live.size === 0) close(step, block, isStopping);
  return false;
}

function visit(step: Step, block: Block, node: Node): boolean {
  const slot = block.frame.slots.get(node.index);
  if (slot) return block.live.has(slot) && attend(step, slot, false);
  const readiness = readinessOf(block.frame, node);
  if (readiness !== "wait") enter(step, block, node, readiness);
  return readiness !== "wait";
}

function enter(step: Step, block: Block, node: Node, readiness: "start" | "skip"): void {
  const { state, world } = step;
  const { activity } = node;
  const slot = addSlot(block.frame, node, {
    name: activity.name,
    type: activity.type,
    sequence: nextSequence(step),
    attempt: 1,
    status: "InProgress",
    startedAtMs: world.nowMs,
    linkedServiceName: activity.linkedService?.name,
    secureInput: activity.policy.secureInput || undefined,
    secureOutput: activity.policy.secureOutput || undefined,
    ongoing: { phase: "control" },
  });
  makeLive(state, block, slot);

  const isContainer = node.branches.size > 0;
  const isPassedOver = readiness === "skip" || activity.inactiveAs;
  // A container is entered again, and counts as kept until something inside it runs afresh.
  if (isPassedOver || isContainer) slot.run.reused = state.reuse?.isUpstreamKept(block.frame, node);
  if (isPassedOver) return endActivity(step, slot, { status: readiness === "skip" ? "Skipped" : "Inactive" });

  const kept = isContainer ? undefined : state.reuse?.keptResult(state.plan, slot);
  if (kept) return keep(step, slot, kept);
  if (activity.userProperties.length > 0) showUserProperties(step, slot);
  if (node.control) consult(step, slot, (control, context) => control.start(context));
  else beginAttempt(step, slot);
}

function keep(step: Step, slot: Slot, kept: KeptRun): void {
  const { status, input, output = {}, error, userProperties, echoesInput, secureParts } = kept;
  Object.assign(slot.run, { input, userProperties, echoesInput, secureParts, reused: true });
  slot.run.secureInput ||= kept.secureInput;
  slot.run.secureOutput ||= kept.secureOutput;
  try {
    if (status === "Succeeded") slot.node.control?.replay?.(controlContext(step, slot), output);
  } catch (thrown) {
    return endActivity(step, slot, resultOfMistake(slot, thrown));
  }
  endActivity(step, slot, { status, output, error, concealedKeys: kept.concealedKeys });
}

/** These are labels for the monitor, so one that cannot be evaluated does not fail the activity. */
function showUserProperties(step: Step, slot: Slot): void {
  const show = (value: Value): Value => {
    try {
      return evaluate(value, scopeOf(step, slot));
    } catch (error) {
      return messageOf(error);
    }
  };
  const { userProperties } = slot.node.activity;
  slot.run.userProperties = Object.fromEntries(userProperties.map(({ name, value }) => [name, show(value)]));
}

/** Acts on an activity in progress if it must stop or its time has come. */
function attend(step: Step, slot: Slot, mustStop: boolean): boolean {
  const { phase, stopping, dueAtMs = Infinity, deadlineMs = Infinity } = ongoingOf(slot);
  if (stopping) return false;
  if (mustStop) stop(step, slot, "Cancelled");
  else if (deadlineMs <= step.world.nowMs) stop(step, slot, "TimedOut");
  else if (dueAtMs > step.world.nowMs) return false;
  else if (phase === "paused") beginAttempt(step, slot);
  else if (phase === "suspended") execute(step, slot);
  else endActivity(step, slot, { status: "Succeeded", output: {} });
  return true;
}

/** For a worker that starts nothing, and would otherwise wait for ever on an activity that hangs. */
export function stopOneOverdue(step: Step): void {
  for (const slot of step.state.live.values()) {
    const { phase, stopping, deadlineMs = Infinity } = ongoingOf(slot);
    if (phase === "running" && !stopping && deadlineMs <= step.world.nowMs)
      return stop(step, slot, "TimedOut");
  }
}

function stop(step: Step, slot: Slot, reason: StopReason): void {
  const { state, effects } = step;
  const ongoing = ongoingOf(slot);
  ongoing.stopping = reason;
  save(step, slot);
  for (const inner of slot.openBlocks) state.unsettled.add(inner);

  // A non-recursive cancel leaves child runs alone, as in ADF; a loop that times out does not.
  const stopsChild = state.progress.status !== "Canceling" || state.progress.cancelsChildren;
  const runId = ongoing.childRunId;
  if (runId && stopsChild) effects.push({ kind: "CancelChild", runId });
  // A recursive cancel may still follow.
  else if (runId) step.records.set(DETACHED_CHILDREN + runId, { runId });

  if (ongoing.phase === "running") effects.push({ kind: "AbortAttempt", activityKey: slot.key });
  else if (ongoing.phase === "away") effects.push({ kind: "RecallJob", name: latestJob(slot) });
  else if (slot.openBlocks.size === 0) endAttempt(step, slot, { status: reason });
}

function close(step: Step, block: Block, isStopping: boolean): void {
  const blamed = isStopping ? undefined : blamedActivity(block.frame, block.nodes);
  const failure = failureOf(blamed);
  if (!block.opening)
    return endRun(step, isStopping ? "Cancelled" : failure ? "Failed" : "Succeeded", failure);

  const { container, branch } = block.opening;
  const ongoing = ongoingOf(container);
  container.openBlocks.delete(block);
  ongoing.branches = ongoing.branches?.filter((open) => open !== branch);
  if (container.node.control?.loops === "passes") {
    container.keptFrame = block.frame;
    container.run.keptIteration = branch.iteration;
  }
  if (blamed || isStopping) noteSetback(step, container, branch, blamed);
  save(step, container);

  if (!isStopping) {
    consult(step, container, (control, context) => {
      return control.onBranchEnded?.(context, failure) ?? { end: resultOfBranch(failure) };
    });
  } else if (container.openBlocks.size === 0) {
    endActivity(step, container, stoppedResult(container, ongoing.stopping ?? "Cancelled"));
  }
}

/** Without an activity to blame, the branch was stopped. */
function noteSetback(step: Step, container: Slot, { iteration }: Branch, blamed: Slot | undefined): void {
  const { tally } = container.run;
  if (!tally) return;
  const setback = blamed ? "failed" : "stopped";
  tally[setback] = (tally[setback] ?? 0) + 1;
  // A ForEach reports its first failure, and an Until its last.
  if (!tally.blamedKey || container.node.control?.loops === "passes") tally.blamedKey = blamed?.key;
  if (iteration === undefined) return;
  const record = { iteration, blamedKey: blamed?.key };
  step.records.set(setbackPrefix(container.key, setback) + sortable(iteration), record);
}

function failureOf(blamed: Slot | undefined): Failure | undefined {
  if (!blamed) return undefined;
  const inactive = userFailure("InactiveActivity", "The activity is inactive and marked as Failed.");
  return blamed.run.error ?? { ...inactive, target: blamed.node.name };
}

function endRun({ state }: Step, status: RunOutcome, failure: Failure | undefined): void {
  state.progress.status = status;
  state.progress.error = failure && {
    ...failure,
    message: `Operation on target ${failure.target} failed: ${failure.message}`,
  };
}
