import { inlineSecretsIn } from "../../definitions/secrets.ts";
import type { Trigger } from "../../definitions/trigger-model.ts";
import { resolveObject } from "../../expressions/evaluate.ts";
import type { Scope } from "../../expressions/scope.ts";
import { redactor, repeatsAny } from "../../pipelines/redaction.ts";
import { newRunRequest } from "../../pipelines/request.ts";
import { triggerValue } from "../../triggers/firings.ts";
import { type StartedRun, type TriggerRun, triggerRunId } from "../../triggers/trigger-runs.ts";
import { derivedId } from "../../values/digest.ts";
import { required } from "../../values/errors.ts";
import type { Askers } from "../askers.ts";
import type { Runtime } from "../runtime.ts";
import type { TriggerTransaction } from "./trigger-rows.ts";

export function launchedRunId(
  { salt }: Runtime,
  { name }: Trigger,
  { firing, attempt }: Pick<TriggerRun, "firing" | "attempt">,
  position: number,
): string {
  return derivedId(salt, name.toLowerCase(), position, firing.key, attempt);
}

/** Adds the errand that starts one of a trigger's pipelines. Throws `UserError` if that cannot start. */
export function launch(
  runtime: Runtime,
  { errands, nowMs }: TriggerTransaction,
  trigger: Trigger,
  run: TriggerRun & Askers,
  position: number,
): StartedRun {
  const { factory } = runtime.deployment();
  const { firing, attempt } = run;
  const target = required(trigger.pipelines[position], "the trigger's pipeline");
  const value = triggerValue(trigger.name, firing, nowMs);
  const scope: Scope = {
    nowMs,
    random: runtime.random,
    trigger: () => value,
    pipeline: () => ({ globalParameters: factory.globalParameters, DataFactory: factory.name }),
  };
  const launchable = runtime.snapshots.launchable(factory, target.name);
  const isTimed = firing.scheduledAtMs !== undefined;
  const given = resolveObject(target.parameters, scope);
  const redact = redactor(inlineSecretsIn(factory.globalParameters).map(({ parts }) => parts));
  const request = newRunRequest(launchable, given, {
    secureArguments: Object.keys(given).filter((name) => repeatsAny(given[name], redact)),
    runId: launchedRunId(runtime, trigger, run, position),
    createdAtMs: nowMs,
    invoker: { type: trigger.type, id: triggerRunId(trigger.name, run), name: trigger.name },
    trigger: value,
    awaitedBy: isTimed ? { triggerName: trigger.name, firingKey: firing.key, attempt } : undefined,
  });
  errands.push({ kind: "startRun", request: { ...request, requestedBy: run.requestedBy } });
  return { position, pipelineName: request.pipelineName, runId: request.runId };
}
