// Runs in the shapes of ADF's management API. Everything that leaves the engine passes through here,
// so this is where secure values are masked.
import { inlineSecretsIn } from "../../definitions/secrets.ts";
import { type ActivityRun, hasEnded, type RunRequest, type RunStatus } from "../../pipelines/model.ts";
import { activityRunId, readActivityKey } from "../../pipelines/record-keys.ts";
import { inputRedactor, MASK } from "../../pipelines/redaction.ts";
import { windowTimes } from "../../triggers/firings.ts";
import { type TriggerRun, triggerRunId } from "../../triggers/trigger-runs.ts";
import { toText } from "../../values/text.ts";
import { formatInstant } from "../../values/timestamp.ts";
import { isObject, type Value, type ValueObject } from "../../values/value.ts";
import type { Askers } from "../askers.ts";
import type { KeptProgress, KeptRequest } from "../runs/run-head.ts";
import { isWithheld, mapTexts } from "../withheld-secrets.ts";

export interface PipelineRunRecord extends Askers {
  runId: string;
  runGroupId: string;
  isLatest: boolean;
  pipelineName: string;
  parameters: Record<string, string>;
  invokedBy: {
    id: string;
    name: string;
    invokedByType: string;
    pipelineName?: string;
    pipelineRunId?: string;
  };
  runStart: string;
  runEnd: string | null;
  durationInMs: number | null;
  status: RunStatus;
  message: string;
  lastUpdated: string;
  annotations: Value[];
}

/** A parameter's or a variable's value. */
export function shownValue(name: string, value: Value, isSecure = false): Value {
  return isSecure ? MASK : (hideInlineSecrets({ [name]: value })[name] ?? null);
}

export function pipelineRunRecord(request: KeptRequest, progress: KeptProgress): PipelineRunRecord {
  const { invoker, parent, secureParameters } = request;
  const startedAtMs = progress.startedAtMs ?? request.createdAtMs;
  const isOver = hasEnded(progress.status);
  const parameters = Object.entries(request.parameters).map(([name, value]): [string, string] => {
    return [name, toText(shownValue(name, value, secureParameters.includes(name)))];
  });
  return {
    runId: request.runId,
    runGroupId: request.groupId,
    isLatest: true,
    pipelineName: request.pipelineName,
    parameters: Object.fromEntries(parameters),
    invokedBy: {
      id: invoker.id,
      name: invoker.name,
      invokedByType: invoker.type,
      pipelineName: parent?.pipelineName,
      pipelineRunId: parent?.runId,
    },
    requestedBy: request.requestedBy,
    cancelledBy: progress.cancelledBy,
    runStart: formatInstant(startedAtMs),
    runEnd: isOver ? formatInstant(progress.updatedAtMs) : null,
    durationInMs: isOver ? progress.updatedAtMs - startedAtMs : null,
    status: progress.status,
    message: progress.error?.message ?? "",
    lastUpdated: formatInstant(progress.updatedAtMs),
    annotations: request.annotations,
  };
}

export interface ActivityRunRecord {
  activityRunId: string;
  activityName: string;
  activityType: string;
  pipelineName: string;
  pipelineRunId: string;
  linkedServiceName: string;
  status: ActivityRun["status"];
  activityRunStart: string;
  activityRunEnd: string | null;
  durationInMs: number | null;
  input: Value;
  output: Value;
  error: { errorCode: string; message: string; failureType: string; target: string; details: [] };
  /** Null for the first try. */
  retryAttempt: number | null;
  /** Empty outside loops. */
  iterationHash: string;
  userProperties: ValueObject;
  /** `Reused` when a rerun kept the earlier result. */
  recoveryStatus: "None" | "Reused";
  warnings: string[];
}

/** ADF lists no record for a skipped activity, nor for a retry that has yet to begin. */
export function isListed(run: ActivityRun): boolean {
  return run.status !== "Skipped" && run.ongoing?.phase !== "paused";
}

/** A run that was given up leaves its activities as they were. */
export function asOfRunEnd(run: ActivityRun, { status, updatedAtMs, error }: KeptProgress): ActivityRun {
  const wasCutOff = run.status === "InProgress" && hasEnded(status);
  return wasCutOff ? { ...run, status: "Failed", endedAtMs: updatedAtMs, error } : run;
}

export function activityRunRecord(request: RunRequest, key: string, run: ActivityRun): ActivityRunRecord {
  const { endedAtMs, error, secureInput } = run;
  // What came from a secure input may be echoed in the output or a label.
  const scrubbed = <T extends Value>(value: T): T =>
    secureInput ? mapTexts(value, inputRedactor(run)) : value;
  const { typeProperties, ...references } = run.input ?? {};
  const input = isObject(typeProperties) ? { ...typeProperties, ...references } : run.input;
  const userProperties = run.userProperties ?? {};
  return {
    activityRunId: activityRunId(request.runId, run),
    activityName: run.name,
    activityType: run.type,
    pipelineName: request.pipelineName,
    pipelineRunId: request.runId,
    linkedServiceName: run.linkedServiceName ?? "",
    status: run.status,
    activityRunStart: formatInstant(run.startedAtMs),
    activityRunEnd: endedAtMs === undefined ? null : formatInstant(endedAtMs),
    durationInMs: endedAtMs === undefined ? null : endedAtMs - run.startedAtMs,
    input: secureInput ? { SecureInput: MASK } : input ? hideInlineSecrets(input) : null,
    output: run.secureOutput ? { SecureOutput: MASK } : scrubbed(shownOutput(run)),
    error: { errorCode: "", message: "", failureType: "", target: run.name, ...error, details: [] },
    retryAttempt: run.attempt > 1 ? run.attempt - 1 : null,
    iterationHash: readActivityKey(key).frameId,
    userProperties: secureInput ? mapTexts(userProperties, () => MASK) : userProperties,
    recoveryStatus: run.reused ? "Reused" : "None",
    warnings: run.warnings ?? [],
  };
}

function shownOutput({ output, concealedKeys }: ActivityRun): ValueObject | null {
  if (!output || !concealedKeys) return output ?? null;
  return { ...output, ...Object.fromEntries(concealedKeys.map((key) => [key, MASK])) };
}

function hideInlineSecrets(input: ValueObject): ValueObject {
  const secrets = new Set(inlineSecretsIn(input).map(({ text }) => text));
  return mapTexts(input, (text) => (secrets.has(text) || isWithheld(text) ? MASK : text));
}

export interface TriggerRunRecord extends Askers {
  triggerRunId: string;
  triggerName: string;
  triggerType: string;
  triggerRunTimestamp: string;
  status: TriggerRun["status"];
  message: string;
  properties: ValueObject;
  triggeredPipelines: Record<string, string>;
}

export function triggerRunRecord(triggerName: string, run: TriggerRun & Askers): TriggerRunRecord {
  const { triggerType, scheduledAtMs, window, summary } = run.firing;
  const triggerRunTimestamp = formatInstant(run.createdAtMs);
  const properties: ValueObject = {
    TriggerTime: triggerRunTimestamp,
    attempt: run.attempt,
    ...(scheduledAtMs !== undefined && { ScheduleTime: formatInstant(scheduledAtMs) }),
    ...(window && windowTimes(window)),
    ...(run.backfillId !== undefined && { backfillId: run.backfillId }),
    ...summary,
  };
  return {
    triggerRunId: triggerRunId(triggerName, run),
    triggerName,
    triggerType,
    triggerRunTimestamp,
    status: run.status,
    message: run.message ?? "",
    requestedBy: run.requestedBy,
    cancelledBy: run.cancelledBy,
    properties,
    triggeredPipelines: Object.fromEntries(
      run.pipelineRuns.map(({ pipelineName, runId }) => [pipelineName, runId]),
    ),
  };
}
