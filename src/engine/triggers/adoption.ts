// A rerun that keeps earlier results can stand as the next attempt at the window or occurrence it repeats.
import { openRun } from "../../triggers/open-runs.ts";
import { attemptAfter, isOpen, type StartedRun, type TriggerRun } from "../../triggers/trigger-runs.ts";
import { UserError } from "../../values/errors.ts";
import type { Askers } from "../askers.ts";
import type { KeptRequest } from "../runs/run-head.ts";
import type { Runtime } from "../runtime.ts";
import { latestRun, recordRun, type TriggerTransaction } from "./trigger-rows.ts";

/** The run of that pipeline which a firing's latest attempt started, if it is what keeps the firing from success. */
export function runToReplace(latest: TriggerRun, pipelineName: string): StartedRun | undefined {
  const runs = latest.pipelineRuns.filter(
    (run) => run.pipelineName.toLowerCase() === pipelineName.toLowerCase(),
  );
  // Where a trigger starts a pipeline twice, the name does not tell which of the two is meant.
  const outcome = runs.length === 1 ? runs[0]?.outcome : undefined;
  return outcome === "Failed" || outcome === "Cancelled" ? runs[0] : undefined;
}

/** It starts at once, as any run that someone asks for, and holds one of the trigger's places while it lasts. */
export async function adoptRerun(
  runtime: Runtime,
  transaction: TriggerTransaction,
  firingKey: string,
  request: KeptRequest,
): Promise<boolean> {
  const { name, state, errands, nowMs } = transaction;
  const { runId, pipelineName, requestedBy } = request;
  const latest = await latestRun(runtime.store, transaction, firingKey);
  if (!latest) return false;
  // If this edit runs again after its commit went through, it finds its own attempt.
  if (latest.pipelineRuns.some((run) => run.runId === runId)) return true;
  if (isOpen(latest)) {
    throw new UserError(
      "TriggerRunNotEnded",
      `The trigger "${name}" is already trying this again. Wait for that, or cancel it first.`,
    );
  }
  const replaced = runToReplace(latest, pipelineName);
  if (!replaced) return false;

  const trigger = runtime.deployment().factory.triggers.get(name);
  // An occurrence of which another pipeline could not even start is still short of that.
  const isShort = latest.pipelineRuns.length < (trigger?.pipelines.length ?? 0) && latest.status === "Failed";
  const run: TriggerRun & Askers = {
    ...attemptAfter(latest, latest.firing, nowMs),
    status: latest.firing.window ? "Inprogress" : isShort ? "Failed" : "Succeeded",
    message: isShort ? latest.message : undefined,
    pipelineRuns: latest.pipelineRuns.map((one) =>
      one === replaced ? { ...one, runId, outcome: undefined } : one,
    ),
    // A retry would repeat the activities that this rerun was asked to keep.
    retriesUsed: trigger?.type === "TumblingWindowTrigger" ? trigger.retryCount : undefined,
    requestedBy,
  };
  if (isOpen(run)) openRun(state, run);
  recordRun(transaction, run);
  const awaitedBy = { triggerName: name, firingKey, attempt: run.attempt };
  errands.push({ kind: "startRun", request: { ...request, awaitedBy } });
  return true;
}
