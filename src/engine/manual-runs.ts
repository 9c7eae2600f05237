// Runs that a person or a script asks for: new ones, and reruns.
import type { Pipeline } from "../definitions/model.ts";
import { allActivities } from "../definitions/references.ts";
import { hasEnded, type RunRequest } from "../pipelines/model.ts";
import { newRunRequest, refuseUndeclared } from "../pipelines/request.ts";
import { UserError } from "../values/errors.ts";
import { didYouMean } from "../values/nearest-name.ts";
import type { ValueObject } from "../values/value.ts";
import type { Asked } from "./askers.ts";
import type { Parts } from "./errands.ts";
import { type Claim, claimedRun, claimOf } from "./idempotency.ts";
import { list, supersededRunEntry } from "./queries/listings.ts";
import { groupOf } from "./queries/read-listing.ts";
import { firingOf, type KeptRequest, requireRun, type RunHead } from "./runs/run-head.ts";
import type { Runtime } from "./runtime.ts";
import type { Store } from "./storage/store.ts";
import { HEADER, runPartition } from "./storage/subjects.ts";

/** The options of ADF's `createRun`. */
export interface RunOptions extends Asked {
  /** Asking again with the same key gives the same run, for as long as that run is kept. */
  idempotencyKey?: string;
  parameters?: ValueObject;
  /** Its parameters are used in place of `parameters`. */
  referenceRunId?: string;
  /** Joins the reference run's group. Needed for the next two. */
  isRecovery?: boolean;
  startActivityName?: string;
  startFromFailure?: boolean;
  /** If the run was for a window or an occurrence that failed, the rerun decides what becomes of that. */
  forTrigger?: boolean;
  /** This process drives the run and its children at once. If it dies, they are cancelled. */
  attached?: boolean;
}

export async function createRun(
  { runtime, runs, triggers }: Parts,
  pipelineName: string,
  options: RunOptions,
): Promise<string> {
  const claim = await claimOf(runtime, pipelineName, options);
  const claimed = claim && (await claimedRun(runtime, claim));
  // The first call may have been cut off before the wake, and so slow that the run's reminder was spent.
  if (claimed?.header.progress.status === "Queued") await runs.start(claimed.request);
  let request = claimed?.request;
  if (!request) {
    request = await requestOf(runtime, pipelineName, options, claim);
    await runtime.snapshots.saveFor([{ kind: "startRun", request }]);
    const { referenceRunId } = options;
    const isForTrigger = options.forTrigger && options.isRecovery && referenceRunId !== undefined;
    const awaited =
      isForTrigger && (await firingOf(runtime.store, await requireRun(runtime.store, referenceRunId)));
    if (!awaited || !(await triggers.adopt(awaited, request))) await runs.start(request);
    // Another call with the key may have come first.
    request = (claim && (await claimedRun(runtime, claim)))?.request ?? request;
  }
  // The first call may have been cut off before this.
  if (options.isRecovery) await joinGroup(runtime.store, request);
  return request.runId;
}

async function requestOf(
  runtime: Runtime,
  pipelineName: string,
  options: RunOptions,
  claim: Claim | undefined,
): Promise<KeptRequest> {
  const { store, snapshots } = runtime;
  const launchable = snapshots.launchable(runtime.deployment().factory, pipelineName);
  const { pipeline } = launchable;
  const { parameters = {}, referenceRunId, isRecovery, startActivityName, startFromFailure } = options;
  const reference = referenceRunId === undefined ? undefined : await requireRun(store, referenceRunId);
  if (reference) checkReference(pipeline, reference, options);
  else refuseUndeclared(pipeline, parameters);
  const isPartial = startActivityName !== undefined || startFromFailure === true;
  if ((isRecovery || isPartial) && !(reference && isRecovery)) {
    throw new UserError("InvalidRerun", "A rerun needs both referencePipelineRunId and isRecovery=true.");
  }

  if (isPartial && reference) await keepResults(runtime, reference.request.runId);

  const runId = claim?.runId ?? runtime.newGuid();
  const earlier = reference?.request;
  const request = newRunRequest(launchable, earlier?.parameters ?? parameters, {
    runId,
    groupId: isRecovery && earlier ? earlier.groupId : runId,
    createdAtMs: runtime.clock.now(),
    invoker: { type: "Manual", id: runId, name: "Manual" },
    trigger: earlier?.trigger,
    secureArguments: earlier?.secureParameters,
    recovery:
      isPartial && earlier ? { referenceRunId: earlier.runId, startActivity: startActivityName } : undefined,
    attachedTo: options.attached ? runtime.workerId : undefined,
  });
  return { ...request, requestedBy: options.by, fingerprint: claim?.fingerprint };
}

function checkReference(pipeline: Pipeline, { request, header }: RunHead, options: RunOptions): void {
  if (request.pipelineName.toLowerCase() !== pipeline.name.toLowerCase()) {
    throw new UserError(
      "InvalidRerun",
      `That run belongs to "${request.pipelineName}", not to "${pipeline.name}".`,
    );
  }
  if (options.isRecovery && !hasEnded(header.progress.status)) {
    throw new UserError(
      "PipelineRunNotEnded",
      "That run has not ended. Wait for it, or cancel it, before a rerun.",
    );
  }
  const start = options.startActivityName;
  const names = allActivities(pipeline).map(({ name }) => name);
  if (start !== undefined && !names.some((name) => name.toLowerCase() === start.toLowerCase())) {
    const hint = didYouMean(start, names);
    throw new UserError(
      "InvalidRerun",
      `The pipeline "${pipeline.name}" has no activity named "${start}".${hint}`,
    );
  }
}

async function joinGroup(store: Store, request: RunRequest): Promise<void> {
  const earlier = (await groupOf(store, request.groupId)).filter(
    ({ runId, createdAtMs }) => runId !== request.runId && createdAtMs <= request.createdAtMs,
  );
  await Promise.all(earlier.map((run) => list(store, supersededRunEntry(run))));
}

/** Rewriting the header fails any removal that has not begun, so a rerun never finds half of the results. */
async function keepResults({ store, clock }: Runtime, runId: string): Promise<void> {
  for (;;) {
    const { header, version } = await requireRun(store, runId);
    const record = { ...header, reusedAtMs: clock.now() };
    const change = { kind: "replace", key: HEADER, record, version } as const;
    if ((await store.commit(runPartition(runId), [change])) !== undefined) return;
  }
}
