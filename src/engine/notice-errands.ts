// Which outcomes anyone has asked for, and the errands that post their notices.
import type { OutcomeKind } from "../definitions/settings.ts";
import type { RunProgress, RunRequest } from "../pipelines/model.ts";
import { windowTimes } from "../triggers/firings.ts";
import { triggerRunId } from "../triggers/trigger-runs.ts";
import type { Alert } from "../triggers/trigger-step.ts";
import { derivedId } from "../values/digest.ts";
import { formatInstant } from "../values/timestamp.ts";
import { addressOf } from "./notices.ts";
import type { Outcome } from "./outcome.ts";
import { pipelineRunRecord } from "./queries/records.ts";
import type { Runtime } from "./runtime.ts";
import type { Errand } from "./storage/outbox.ts";

export function isWanted(runtime: Runtime, kind: OutcomeKind): boolean {
  return targetsOf(runtime, [kind]).length > 0;
}

function targetsOf(runtime: Runtime, kinds: OutcomeKind[]): string[] {
  const { factory, publish } = runtime.deployment();
  const wanted = (publish ? (factory.settings.notifications ?? []) : []).filter(({ on }) =>
    on.some((kind) => kinds.includes(kind)),
  );
  return [...new Set(wanted.map(addressOf))];
}

function errandsFor(targets: string[], outcome: Outcome): Errand[] {
  return targets.map((target) => ({ kind: "notify", notice: { outcome, target } }));
}

/** A run from the command line has someone watching it, and no worker to send the notice. */
export function runEndedErrands(runtime: Runtime, request: RunRequest, progress: RunProgress): Errand[] {
  const targets = targetsOf(runtime, progress.status === "Failed" ? ["ended", "failed"] : ["ended"]);
  if (targets.length === 0 || request.attachedTo !== undefined) return [];
  return errandsFor(targets, {
    id: derivedId(request.runId, "ended"),
    time: formatInstant(progress.updatedAtMs),
    factoryName: request.factoryName,
    kind: "runEnded",
    run: pipelineRunRecord(request, progress),
    errorCode: progress.error?.errorCode,
  });
}

export function alertErrands(runtime: Runtime, triggerName: string, alert: Alert, nowMs: number): Errand[] {
  const about = { time: formatInstant(nowMs), factoryName: runtime.deployment().factory.name, triggerName };
  if (alert.kind === "triggerRunFailed") {
    const id = triggerRunId(triggerName, alert.run);
    const outcome = { ...about, kind: alert.kind, triggerRunId: id, message: alert.run.message ?? "" };
    return errandsFor(targetsOf(runtime, ["failed"]), {
      ...outcome,
      id: derivedId(runtime.salt, id),
    });
  }
  const { windowStartTime: windowStart, windowEndTime: windowEnd } = windowTimes(alert.window);
  const outcome = { ...about, kind: alert.kind, windowStart, windowEnd, message: alert.message };
  const id = derivedId(runtime.salt, triggerName, windowStart, nowMs);
  return errandsFor(targetsOf(runtime, ["overdue"]), { ...outcome, id });
}
