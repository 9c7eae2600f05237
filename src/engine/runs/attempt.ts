// Executes one attempt of an activity that does I/O, and turns whatever happens into a report.
import {
  type ActivityContext,
  type ActivityInput,
  Relocation,
  Suspension,
} from "../../activities/activity.ts";
import { resolveDataset, resolveLinkedService } from "../../definitions/resolve.ts";
import { allActivities } from "../../definitions/references.ts";
import { inlineSecretsIn } from "../../definitions/secrets.ts";
import type { Scope } from "../../expressions/scope.ts";
import { DataError } from "../../rows/data-error.ts";
import type {
  ActivityRun,
  AttemptOrder,
  AttemptReport,
  Result,
  RunEvent,
  RunRequest,
} from "../../pipelines/model.ts";
import { redactor } from "../../pipelines/redaction.ts";
import { isIncurable, resultOfThrown } from "../../pipelines/results.ts";
import { pipelineValue } from "../../pipelines/run-scope.ts";
import { seededRandom } from "../../values/digest.ts";
import { UserError } from "../../values/errors.ts";
import { stringifyJson } from "../../values/json.ts";
import type { Value, ValueObject } from "../../values/value.ts";
import { callbackUrl } from "../callbacks.ts";
import type { Runtime } from "../runtime.ts";
import type { Snapshot } from "../snapshots.ts";
import { runPartition } from "../storage/subjects.ts";
import { restoreSecrets } from "../withheld-secrets.ts";
import { CheckpointFault, Checkpoints } from "./checkpoints.ts";
import { watchProgress } from "./live-progress.ts";

const MAX_OUTPUT_MB = 128;
const MAX_WARNINGS = 20;

/** What an attempt needs from the worker that holds its lease. */
export interface AttemptHost {
  runtime: Runtime;
  request: RunRequest;
  snapshot: Snapshot;
  isOnOwnWorker: boolean;
  confirmLease(): Promise<void>;
  /** Resolves once the event is stored. */
  report(event: AttemptReport & { kind: "AttemptCheckpointed" }): Promise<void>;
  /** These two are for the worker that drives the run. A job is recalled instead, and is safe to repeat. */
  isCancelled?(): boolean;
  reportWaiting?(event: RunEvent & { kind: "AttemptWaiting" }): Promise<void>;
}

export function isRepeatable(runtime: Runtime, run: ActivityRun): boolean {
  const isResuming = run.ongoing?.resumes === true || run.ongoing?.callback !== undefined;
  const input = run.input as unknown as ActivityInput;
  return runtime.findActivityType(run.type)?.isRepeatable(input, isResuming) ?? true;
}

/** Rejects only for a fault of our own storage, which is not the activity's to fail for. */
export async function executeAttempt(
  host: AttemptHost,
  order: AttemptOrder,
  signal: AbortSignal,
): Promise<AttemptReport> {
  const { runtime, request } = host;
  const { activityKey, attempt, run } = order;
  const checkpoints = new Checkpoints(runtime, runPartition(request.runId));
  const checkpoint = run.ongoing?.resumes ? await checkpoints.load(activityKey, attempt) : undefined;
  const warnings = new Set<string>();
  const secrets: Value[] = [];
  const concealedKeys = new Set<string>();
  let input = run.input as unknown as ActivityInput;
  let result: Result;
  let hasBegun = false;
  let stopWatching: (() => void) | undefined;
  const reportProgress: ActivityContext["reportProgress"] = (read) => {
    stopWatching?.();
    if (!run.secureOutput) stopWatching = watchProgress(host, order, read, signal);
  };
  try {
    const type = runtime.findActivityType(run.type);
    if (!type) throw new UserError("Unsupported", `Millrace cannot run activities of type ${run.type}.`);
    input = withSecrets(host, run, input);
    const notesWait = !runtime.memory.hasRoomFor(type.memoryMb) && !isRepeatable(runtime, run);
    const noteWait = async (waitsForMemory: boolean): Promise<void> =>
      host.reportWaiting?.({ kind: "AttemptWaiting", activityKey, attempt, waitsForMemory });
    // Not waited for, so that it keeps its place in the line. A fault aborts the signal.
    if (notesWait) noteWait(true).catch(() => {});
    const outcome = await runtime.memory.within(type.memoryMb, signal, async (withMemory) => {
      if (notesWait) await noteWait(false);
      // A drain sees only leases, and may have begun and ended its look while the commit was on its way.
      const isHeld = request.attachedTo === undefined && (await runtime.drainSignal.mayBeOn());
      if (isHeld || signal.aborted || host.isCancelled?.()) return undefined;
      hasBegun = true;
      const own = { signal, checkpoint, warnings, secrets, concealedKeys, withMemory, reportProgress };
      return type.run(input, createContext(host, order, checkpoints, own));
    });
    if (outcome === undefined) return { kind: "AttemptWithdrawn", activityKey, attempt };
    if (outcome instanceof Relocation) {
      if (host.isOnOwnWorker) throw new Error("The activity asked to relocate, but has its own worker.");
      return { kind: "AttemptRelocated", activityKey, attempt };
    }
    if (outcome instanceof Suspension) {
      return {
        kind: "AttemptSuspended",
        activityKey,
        attempt,
        untilMs: outcome.untilMs,
        checkpoint: outcome.checkpoint,
      };
    }
    result = { status: "Succeeded", output: withinSizeLimit(outcome) };
  } catch (error) {
    if (signal.aborted && !hasBegun) return { kind: "AttemptWithdrawn", activityKey, attempt };
    if (error instanceof CheckpointFault) {
      runtime.observer.trouble?.(`Saving the place of "${run.name}"`, error.cause);
      const mayRepeat = isRepeatable(runtime, run);
      return { kind: "AttemptInterrupted", activityKey, attempt, crashed: true, isRepeatable: mayRepeat };
    }
    const hidesData = error instanceof DataError && (run.secureInput || run.secureOutput);
    result = resultOfThrown(hidesData ? new UserError(error.code, error.withoutData) : error);
    if (isIncurable(error, runtime.deployment().connections.http.options.mode === "local"))
      result.isIncurable = true;
  } finally {
    stopWatching?.();
  }

  if (concealedKeys.size > 0) result.concealedKeys = [...concealedKeys];
  if (result.error || warnings.size > 0) {
    const redact = redactor([...secrets, ...inlineSecretsIn(input.typeProperties).map(({ parts }) => parts)]);
    if (result.error) result.error.message = redact(result.error.message);
    if (warnings.size > 0) result.warnings = [...warnings].map(redact);
  }
  return { kind: "AttemptEnded", activityKey, attempt, result };
}

function withinSizeLimit(output: ValueObject): ValueObject {
  if (stringifyJson(output).length <= MAX_OUTPUT_MB * 2 ** 20) return output;
  throw new UserError(
    "OutputTooLarge",
    `The activity's output is larger than the limit of ${MAX_OUTPUT_MB} MB.`,
  );
}

function withSecrets(
  { runtime, request, snapshot }: AttemptHost,
  run: ActivityRun,
  input: ActivityInput,
): ActivityInput {
  if (!snapshot.withholdsSecrets) return input;
  const pipeline = runtime.deployment().factory.pipelines.get(request.pipelineName);
  const current = pipeline && allActivities(pipeline).find(({ name }) => name === run.name);
  return {
    ...input,
    typeProperties: restoreSecrets(input.typeProperties, current?.typeProperties, runtime.salt),
  };
}

function createContext(
  host: AttemptHost,
  { activityKey, attempt, activityRunId, run }: AttemptOrder,
  checkpoints: Checkpoints,
  own: Pick<ActivityContext, "signal" | "checkpoint" | "withMemory" | "reportProgress"> & {
    warnings: Set<string>;
    secrets: Value[];
    concealedKeys: Set<string>;
  },
): ActivityContext {
  const { runtime, request, snapshot } = host;
  const { factory, connections } = runtime.deployment();
  const { signal, checkpoint, warnings, secrets, concealedKeys, withMemory, reportProgress } = own;
  // A dataset's `utcNow()` and `guid()` give the same again after a restart, so it writes the same file.
  const scope: Scope = {
    nowMs: run.startedAtMs,
    random: seededRandom(activityRunId),
    pipeline: () => pipelineValue(request, snapshot.globalParameters, (secret) => secrets.push(secret)),
  };
  return {
    activityName: run.name,
    activityRunId,
    pipelineRunId: request.runId,
    now: () => runtime.clock.now(),
    signal,
    connections,
    checkpoint,
    callback: run.ongoing?.callback,
    callbackUrl: () => callbackUrl(runtime, { runId: request.runId, activityKey, attempt }),
    dataset(reference) {
      const dataset = resolveDataset(reference, { ...factory, datasets: snapshot.datasets }, scope);
      if (!snapshot.withholdsSecrets) return dataset;
      const current = factory.datasets.get(dataset.name)?.typeProperties;
      return { ...dataset, typeProperties: restoreSecrets(dataset.typeProperties, current, runtime.salt) };
    },
    linkedService: (reference) => resolveLinkedService(reference, factory.linkedServices, scope),
    async confirmLease() {
      // The driver of an attempt that was given up may be gone, and would never answer.
      signal.throwIfAborted();
      await host.confirmLease();
      signal.throwIfAborted();
    },
    async saveCheckpoint(value) {
      const shortened = await checkpoints.shorten(value);
      signal.throwIfAborted();
      await host.report({ kind: "AttemptCheckpointed", activityKey, attempt, checkpoint: shortened });
    },
    warn(message, withoutData = message) {
      if (warnings.size < MAX_WARNINGS)
        warnings.add(run.secureInput || run.secureOutput ? withoutData : message);
    },
    concealOutput: (keys) => keys.forEach((key) => concealedKeys.add(key)),
    reportProgress,
    isOnOwnWorker: host.isOnOwnWorker,
    withMemory,
  };
}
