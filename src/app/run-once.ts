import type { Factory } from "../definitions/model.ts";
import { openEngine, type Engine } from "../engine/engine.ts";
import type { RunOptions } from "../engine/manual-runs.ts";
import type { ActivityRunRecord, PipelineRunRecord } from "../engine/queries/records.ts";
import type { Deployment } from "../engine/runtime.ts";
import { UserError } from "../values/errors.ts";
import type { ValueObject } from "../values/value.ts";
import {
  closingOnFailure,
  loadLocally,
  LOCAL_TIMING,
  localEngineOptions,
  type Listen,
  type LocalOptions,
} from "./local.ts";
import { withOwnApi } from "./own-api.ts";

export interface RunOnceOptions extends Omit<LocalOptions, "publicUrl"> {
  pipeline: string;
  parameters?: ValueObject;
  /** Repeats an earlier run, whose parameters it takes. */
  rerun?: Pick<
    RunOptions,
    "referenceRunId" | "isRecovery" | "startActivityName" | "startFromFailure" | "forTrigger"
  >;
  /** Leaves `activityRuns` empty, which spares reading a long loop back. */
  omitsActivityRuns?: boolean;
  /** Aborting cancels the run and its children. */
  signal?: AbortSignal;
  listen: Listen;
  /** Called once the run is stored. Unless it is a rerun for a trigger, the observer has not heard of it yet. */
  onStart?(run: StartedRun): void;
}

export interface StartedRun {
  runId: string;
  factory: Factory;
  /** It works until the run has ended. */
  engine: Engine;
}

export interface FinishedRun extends PipelineRunRecord {
  /** Oldest first. */
  activityRuns: ActivityRunRecord[];
}

/** Runs one pipeline to its end in this process. It drives that run and its children, and nothing else. */
export async function runOnce(options: RunOnceOptions): Promise<FinishedRun> {
  let address: Promise<string> | undefined;
  const local = { ...options, publicUrl: () => (address ??= options.listen(engine, deployment.factory)) };
  const deployment: Deployment = withOwnApi(loadLocally(local), options.answerOwnCall, () => ({
    // No other worker would drive a run that this one starts through the API.
    engine: { ...engine, createRun: (name, asked) => engine.createRun(name, { ...asked, attached: true }) },
    factory: () => deployment.factory,
  }));
  const engineOptions = await localEngineOptions(local, () => deployment);
  // A rerun that counts for its window must not set the rest of that trigger going.
  const startsOnlyBackfills = options.rerun?.forTrigger === true;
  const opening = openEngine({ ...engineOptions, startsOnlyBackfills });
  const engine: Engine = await closingOnFailure(engineOptions.backend, opening);

  const report = (error: unknown): void => options.observer?.trouble?.("Tending the run", error);
  // A run of a process that died may hold the concurrency slot that this one needs.
  const tidying = setInterval(() => void engine.cancelAbandoned().catch(report), LOCAL_TIMING.leaseMs / 3);
  try {
    await engine.cancelAbandoned();
    const runId = await engine.createRun(options.pipeline, {
      ...options.rerun,
      parameters: options.parameters,
      attached: true,
    });
    options.onStart?.({ runId, factory: deployment.factory, engine });
    const cancel = (): void => void engine.cancelAttached().catch(report);
    if (options.signal?.aborted) cancel();
    options.signal?.addEventListener("abort", cancel);
    await engine.idle();

    const run = await engine.queries.pipelineRun(runId);
    if (run.runEnd === null)
      throw new UserError("RunInterrupted", `The run ${runId} could not be driven to its end.`);
    if (options.omitsActivityRuns) return { ...run, activityRuns: [] };
    return { ...run, activityRuns: (await engine.queries.activityRuns(runId, { pageSize: Infinity })).value };
  } finally {
    clearInterval(tidying);
    await engineOptions.backend.close();
  }
}
