import { secretGlobals } from "../definitions/secrets.ts";
import type { Scope } from "../expressions/scope.ts";
import { UserError } from "../values/errors.ts";
import { didYouMean } from "../values/nearest-name.ts";
import { formatInstant } from "../values/timestamp.ts";
import type { Value, ValueObject } from "../values/value.ts";
import { standingOf } from "./dependencies.ts";
import type { RunRequest } from "./model.ts";
import type { Node } from "./plan.ts";
import { activityRunId } from "./record-keys.ts";
import type { Frame, RunState, Slot } from "./run-state.ts";

/** Told of each secure value that an expression reads, so that what is made from it stays hidden too. */
type OnSecret = (value: Value) => void;

export function runScope(
  state: RunState,
  frame: Frame,
  moment: Pick<Scope, "nowMs" | "random">,
  onSecret: OnSecret,
): Scope {
  const { request } = state;
  const loopFrame = enclosingFrame(frame, (candidate) => candidate.loop?.node.control?.loops === "items");
  return {
    nowMs: moment.nowMs,
    random: moment.random,
    pipeline: () => pipelineValue(request, state.globalParameters, onSecret),
    trigger: () => request.trigger ?? manualTriggerValue(request),
    activity: (name) => activityValue(state, frame, name, onSecret),
    variable(name) {
      const { value, secure } = state.variables.read(name);
      if (secure) onSecret(value);
      return value;
    },
    item:
      loopFrame &&
      (() => {
        const item = loopFrame.loop?.items?.[loopFrame.iteration] ?? null;
        if (loopFrame.loop?.run.secureInput) onSecret(item);
        return item;
      }),
  };
}

export function pipelineValue(
  request: RunRequest,
  globalParameters: ValueObject,
  onSecret: OnSecret,
): ValueObject {
  return {
    parameters: watchSecrets(request.parameters, request.secureParameters, onSecret),
    globalParameters: watchSecrets(globalParameters, secretGlobals(globalParameters), onSecret),
    DataFactory: request.factoryName,
    Pipeline: request.pipelineName,
    RunId: request.runId,
    GroupId: request.groupId,
    TriggerType: request.invoker.type,
    TriggerId: request.invoker.id,
    TriggerName: request.invoker.name,
    TriggerTime: formatInstant(request.createdAtMs),
    TriggeredByPipelineName: request.parent?.pipelineName ?? null,
    TriggeredByPipelineRunId: request.parent?.runId ?? null,
  };
}

function manualTriggerValue(request: RunRequest): ValueObject {
  const time = formatInstant(request.createdAtMs);
  return { name: request.invoker.name, startTime: time, scheduledTime: time };
}

function watchSecrets(object: ValueObject, secureKeys: string[], onSecret: OnSecret): ValueObject {
  if (secureKeys.length === 0) return object;
  const watched = { ...object };
  for (const key of secureKeys) {
    const value = object[key] ?? null;
    const get = (): Value => {
      onSecret(value);
      return value;
    };
    Object.defineProperty(watched, key, { enumerable: true, get });
  }
  return watched;
}

function activityValue(state: RunState, frame: Frame, name: string, onSecret: OnSecret): ValueObject {
  const node = state.plan.nodes.get(name);
  if (!node) {
    const hint = didYouMean(name, state.plan.nodes.names());
    throw new UserError("InvalidTemplate", `The pipeline has no activity named "${name}".${hint}`);
  }
  const slot = visibleSlot(frame, node);
  const run = slot?.run;
  // Handlers that follow several activities read the `error` of each, also of those that were skipped.
  const passedOver = { name: node.name, activityType: node.activity.type, error: null };
  if (run?.endedAtMs === undefined) {
    if (wasPassedOver(frame, node)) return { ...passedOver, status: "Skipped" };
    const reason =
      node.loop && !visibleFrame(frame, node.loop)
        ? `It is inside the loop "${node.loop.name}"; collect its results there with AppendVariable.`
        : "It has not ended yet; add a dependency on it.";
    throw new UserError("InvalidTemplate", `The activity "${node.name}" cannot be read here. ${reason}`);
  }
  if (run.status === "Skipped") return { ...passedOver, status: run.status };
  if (run.status === "Inactive") return { name: node.name, status: run.status };

  const value: ValueObject = {
    name: node.name,
    activityType: run.type,
    status: standingOf(slot) ?? run.status,
    statusCode: run.error ? 400 : 200,
    output: watchSecrets(run.output ?? {}, run.concealedKeys ?? [], onSecret),
    error: run.error ? { ...run.error, details: [] } : null,
    duration: Math.round((run.endedAtMs - run.startedAtMs) / 1000),
    executionStartTime: formatInstant(run.startedAtMs),
    executionEndTime: formatInstant(run.endedAtMs),
    activityRunId: activityRunId(state.request.runId, run),
    pipelineName: state.request.pipelineName,
    pipelineRunId: state.request.runId,
  };
  return watchSecrets(value, run.secureOutput || run.echoesInput ? ["output"] : [], onSecret);
}

/** It never ran and never will, as in the branch that an If did not take. */
function wasPassedOver(from: Frame, node: Node): boolean {
  const { container } = node;
  if (!container) return false;
  const run = visibleSlot(from, container)?.run;
  if (!run) return wasPassedOver(from, container);
  return run.status === "Skipped" || (run.endedAtMs !== undefined && container.control?.loops !== "items");
}

function visibleSlot(from: Frame, node: Node): Slot | undefined {
  return visibleFrame(from, node.loop)?.slots.get(node.index);
}

/** The iteration of `loop` that `from` is inside of, or else the one that the loop has kept. */
function visibleFrame(from: Frame, loop: Node | undefined): Frame | undefined {
  const enclosing = enclosingFrame(from, (frame) => frame.loop?.node === loop);
  return enclosing ?? (loop && visibleSlot(from, loop)?.keptFrame);
}

function enclosingFrame(from: Frame, matches: (frame: Frame) => boolean): Frame | undefined {
  let frame: Frame | undefined = from;
  while (frame && !matches(frame)) frame = frame.loop?.frame;
  return frame;
}
