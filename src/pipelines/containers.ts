// Runs control activities: hands each its context, and carries out the move that it answers with.
import { derivedId } from "../values/digest.ts";
import { required, UserError } from "../values/errors.ts";
import { withinDepthLimit } from "../values/json.ts";
import { property, type Value, type ValueObject } from "../values/value.ts";
import type { Control, ControlContext, Move } from "./control/control.ts";
import type { RunRequest, StoredVariable } from "./model.ts";
import {
  activityRunId,
  AWAITED_CHILDREN,
  DETACHED_CHILDREN,
  itemsKey,
  RETURN_VALUE_KEY,
} from "./record-keys.ts";
import { newRunRequest } from "./request.ts";
import { ongoingOf, openBlock, type Slot } from "./run-state.ts";
import { endActivity, evaluate, nextSequence, resultOfMistake, save, scopeOf, type Step } from "./step.ts";

export const MAX_CHILD_DEPTH = 100;

/** Lets the control activity in `slot` react to something, and does what it asks. */
export function consult(
  step: Step,
  slot: Slot,
  ask: (control: Control, context: ControlContext) => Move,
): void {
  const control = required(slot.node.control, `the control activity "${slot.node.name}"`);
  let move: Move;
  try {
    move = ask(control, controlContext(step, slot));
  } catch (error) {
    move = { end: resultOfMistake(slot, error) };
  }
  if ("end" in move) return endActivity(step, slot, move.end);

  const ongoing = ongoingOf(slot);
  for (const branch of move.open ?? []) {
    openBlock(step.state, slot, branch);
    (slot.run.tally ??= { branch: branch.name, opened: 0 }).opened++;
  }
  if (move.open) ongoing.branches = [...(ongoing.branches ?? []), ...move.open];
  ongoing.memo = move.memo ?? ongoing.memo;
  ongoing.deadlineMs = move.deadlineMs ?? ongoing.deadlineMs;
  ongoing.dueAtMs = move.dueAtMs;
  slot.run.output = move.output;
  save(step, slot);
}

export function controlContext(step: Step, slot: Slot): ControlContext {
  const { state, records } = step;
  const { run, node } = slot;
  const scope = scopeOf(step, slot);
  const stored = (value: Value): StoredVariable => {
    // The value is both the input and the output.
    if (run.secureInput || run.secureOutput) run.secureInput = run.secureOutput = true;
    return { sequence: nextSequence(step), value: withinDepthLimit(value), secure: run.secureOutput };
  };
  return {
    activity: node.activity,
    nowMs: step.world.nowMs,
    memo: run.ongoing?.memo,
    openBranches: slot.openBlocks.size,
    itemCount: slot.items?.length ?? 0,
    evaluate: (value, item) => evaluate(value, item ? { ...scope, item } : scope),
    read: (name) => evaluate(property(node.activity.typeProperties, name), scope),
    isInputSecure: () => run.secureInput ?? false,
    showInput: (input) => void (run.input = input),
    hideOutput: () => void (run.secureOutput = true),
    setItems(items) {
      slot.items = items;
      records.set(itemsKey(slot.key), items);
    },
    setVariable(name, value) {
      const { key, record } = state.variables.set(name, stored(value));
      records.set(key, record);
      return record.value;
    },
    appendVariable(name, value) {
      const { key, record } = state.variables.append(name, stored(value));
      records.set(key, record);
    },
    setReturnValue: (value) => void records.set(RETURN_VALUE_KEY, stored(value)),
    startChild(pipelineName, parameters, waits) {
      const request = childRequest(step, slot, pipelineName, parameters, waits);
      step.effects.push({ kind: "StartChild", request });
      if (waits) ongoingOf(slot).childRunId = request.runId;
      records.set((waits ? AWAITED_CHILDREN : DETACHED_CHILDREN) + request.runId, { runId: request.runId });
      return request;
    },
  };
}

function childRequest(
  step: Step,
  slot: Slot,
  name: string,
  written: ValueObject,
  waits: boolean,
): RunRequest {
  const { request: parent } = step.state;
  const depth = (parent.parent?.depth ?? 0) + 1;
  if (depth > MAX_CHILD_DEPTH) {
    throw new UserError(
      "TooDeep",
      `Pipelines call each other more than ${MAX_CHILD_DEPTH} levels deep, the limit.`,
    );
  }

  const secureArguments: string[] = [];
  const given = Object.entries(written).map(([parameter, value]): [string, Value] => {
    // Each argument is judged by itself, so one secret does not hide the child's other parameters.
    let isSecure = slot.node.activity.policy.secureInput;
    const scope = scopeOf(step, slot, () => (isSecure = true));
    const argument = evaluate(value, scope);
    if (isSecure) secureArguments.push(parameter);
    return [parameter, argument];
  });

  const callerId = activityRunId(parent.runId, slot.run);
  const launchable = step.world.launchable(name);
  const recovery = step.state.reuse?.recoveryOfChild(slot, launchable.pipeline.name);
  const request = newRunRequest(launchable, Object.fromEntries(given), {
    runId: derivedId(callerId, "child"),
    createdAtMs: step.world.nowMs,
    invoker: { type: "PipelineActivity", id: callerId, name: slot.node.name },
    parent: { runId: parent.runId, pipelineName: parent.pipelineName, activityKey: slot.key, waits, depth },
    attachedTo: parent.attachedTo,
    recovery,
    secureArguments,
  });
  if (request.secureParameters.length > 0) slot.run.secureInput = true;
  return request;
}
