import {
  type ChildResult,
  hasEnded,
  type RunEffect,
  type RunProgress,
  type RunRequest,
} from "../../pipelines/model.ts";
import { runScope } from "../../pipelines/run-scope.ts";
import type { RunState } from "../../pipelines/run-state.ts";
import { evaluate, type Step, type World } from "../../pipelines/step.ts";
import { derivedId } from "../../values/digest.ts";
import { stringifyJson } from "../../values/json.ts";
import type { Value, ValueObject } from "../../values/value.ts";
import { jobIdOf } from "../jobs/job-id.ts";
import { runEndedErrands } from "../notice-errands.ts";
import type { Runtime } from "../runtime.ts";
import { endedRunEntry } from "../queries/listings.ts";
import type { Errand } from "../storage/outbox.ts";

/** What a step of a run has to make happen outside the run. */
export function errandsOf(
  runtime: Runtime,
  request: RunRequest,
  progress: RunProgress,
  effects: readonly RunEffect[],
): Errand[] {
  const errands: Errand[] = [];
  for (const effect of effects) {
    if (effect.kind === "StartChild") errands.push({ kind: "startRun", request: effect.request });
    if (effect.kind === "CancelChild") errands.push({ kind: "cancelRun", runId: effect.runId });
    if (effect.kind === "QueueJob")
      errands.push({ kind: "queueJob", jobId: jobIdOf(request.runId, effect.name) });
    if (effect.kind === "RecallJob")
      errands.push({ kind: "recallJob", jobId: jobIdOf(request.runId, effect.name) });
  }
  const { status, error } = progress;
  if (!hasEnded(status)) return errands;

  const { runId, pipelineName, createdAtMs, awaitedBy, parent } = request;
  const child: ChildResult = { runId, pipelineName, status, error };
  errands.push({ kind: "list", entry: endedRunEntry(request, progress) });
  if (request.concurrency !== undefined) {
    errands.push({ kind: "leaveGate", request: { runId, pipelineName, createdAtMs, awaitedBy } });
  }
  if (awaitedBy) errands.push({ kind: "tellTrigger", awaitedBy, child });
  if (parent?.waits) errands.push({ kind: "tellParent", parent, child });
  if (progress.cancelsChildren) errands.push({ kind: "cancelDetachedChildren", runId });
  return [...errands, ...runEndedErrands(runtime, request, progress)];
}

/** Tells the chaining triggers that follow this run's pipeline, if it has just succeeded. */
export function chainErrands(runtime: Runtime, { state, world }: Step): Errand[] {
  const { request, progress } = state;
  if (progress.status !== "Succeeded") return [];
  const { triggers, pipelines } = runtime.deployment().factory;
  const { runId, pipelineName } = request;
  const isThis = ({ name }: { name: string }): boolean => pipelines.get(name)?.name === pipelineName;
  const chains = [...triggers].filter(
    (trigger) => trigger.type === "ChainingTrigger" && trigger.upstream.some(isThis),
  );
  if (chains.length === 0) return [];
  try {
    const runDimensions = dimensionsOf(state, world, runtime.salt);
    const success = { runId, pipelineName, endedAtMs: progress.updatedAtMs, runDimensions };
    return chains.map(({ name }) => ({ kind: "tellChain", triggerName: name, success }));
  } catch (error) {
    // The run has succeeded all the same.
    runtime.observer.trouble?.(`Evaluating the runDimensions of run ${runId}`, error);
    return [];
  }
}

/** One that is made from a secret still tells runs apart, but only its digest is passed on. */
function dimensionsOf(state: RunState, world: World, salt: string): ValueObject {
  const entries = Object.entries(state.plan.pipeline.runDimensions ?? {}).map(
    ([name, written]): [string, Value] => {
      let isSecure = false;
      const value = evaluate(
        written,
        runScope(state, state.top.frame, world, () => (isSecure = true)),
      );
      return [name, isSecure ? derivedId(salt, stringifyJson(value)) : value];
    },
  );
  return Object.fromEntries(entries);
}
