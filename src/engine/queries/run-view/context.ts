// What stands round a run: its other attempts, the firing that it is for, and what it waits for.
import { type TriggerRun, isOpen, outcomeOf } from "../../../triggers/trigger-runs.ts";
import type { TriggerState } from "../../../triggers/trigger-step.ts";
import { formatInstant } from "../../../values/timestamp.ts";
import type { GateState } from "../../gates.ts";
import { firingOf } from "../../runs/run-head.ts";
import { readLedger } from "../../storage/ledger.ts";
import { partitionOf } from "../../storage/subjects.ts";
import { runToReplace } from "../../triggers/adoption.ts";
import { FIRINGS } from "../../triggers/trigger-rows.ts";
import { queryPipelineRuns } from "../pipeline-runs.ts";
import type { PipelineRunRecord } from "../records.ts";
import type { ViewedRun } from "./viewed-run.ts";

export interface RunFiring {
  triggerName: string;
  dueAt: string;
  window?: { start: string; end: string };
  /** Of its latest attempt, which may be another run. */
  status: TriggerRun["status"];
  /** What a rerun with `forTrigger` does: decide the firing, leave it as it is, or wait for the trigger's own try. */
  rerun: "decides" | "leaves" | "refused";
}

export interface RunContext {
  /** The newest of its rerun group, oldest first. */
  attempts: Pick<PipelineRunRecord, "runId" | "status" | "runStart">[];
  firing?: RunFiring;
  /** What has already done, or is doing, the work of a rerun from failure. Another would load its data twice. */
  mendedBy?: "rerun" | "firing";
}

export interface RunWait {
  reason: string;
  /** The runs that hold the places which it queues for. */
  runIds?: string[];
}

const MAX_NAMED_HOLDERS = 10;

export async function contextOf(viewed: ViewedRun): Promise<RunContext> {
  const filters = [
    { operand: "RunGroupId", operator: "Equals" as const, values: [viewed.head.request.groupId] },
  ];
  const [group, firing] = await Promise.all([
    queryPipelineRuns(viewed.store, { filters }),
    readFiring(viewed),
  ]);
  const attempts = group.value.map(({ runId, status, runStart }) => ({ runId, status, runStart })).reverse();
  return { attempts, firing, mendedBy: menderOf(viewed, attempts.at(-1), firing) };
}

function menderOf(
  { head }: ViewedRun,
  latest: RunContext["attempts"][number] | undefined,
  firing: RunFiring | undefined,
): RunContext["mendedBy"] {
  const isUnsuccessful = (status: string): boolean => status === "Failed" || status === "Cancelled";
  if (latest && latest.runId !== head.request.runId && !isUnsuccessful(latest.status)) return "rerun";
  return isUnsuccessful(head.header.progress.status) && firing?.status === "Succeeded" ? "firing" : undefined;
}

async function readFiring({ store, head }: ViewedRun): Promise<RunFiring | undefined> {
  const awaited = await firingOf(store, head);
  if (!awaited) return undefined;
  const { triggerName, firingKey } = awaited;
  const subject = { kind: "trigger", name: triggerName } as const;
  const state = await readLedger<TriggerState>(store, subject);
  const latest =
    state?.open.find(({ firing }) => firing.key === firingKey) ??
    (await store.get<TriggerRun>(partitionOf(subject), FIRINGS + firingKey))?.record;
  if (!latest) return undefined;
  const { scheduledAtMs = latest.createdAtMs, window } = latest.firing;
  return {
    triggerName,
    dueAt: formatInstant(scheduledAtMs),
    window: window && { start: formatInstant(window.startMs), end: formatInstant(window.endMs) },
    status: outcomeOf(latest),
    rerun: isOpen(latest)
      ? "refused"
      : runToReplace(latest, head.request.pipelineName)
        ? "decides"
        : "leaves",
  };
}

/** Waits of single activities are in their summaries. */
export async function waitOf({ store, head }: ViewedRun): Promise<RunWait | undefined> {
  const { runId, pipelineName, concurrency } = head.request;
  if (head.header.progress.status !== "Queued") return undefined;
  const gate = { kind: "gate", name: pipelineName } as const;
  const state = concurrency === undefined ? undefined : await readLedger<GateState>(store, gate);
  if (!state || state.holders.length < state.limit || state.holders.includes(runId))
    return {
      reason: "It waits for a worker to take it up. None does while the factory is drained or not served.",
    };
  return {
    reason: `It waits for a place: the pipeline's concurrency lets ${state.limit} run at once, and the queue holds ${state.waiting}.`,
    runIds: state.holders.slice(0, MAX_NAMED_HOLDERS),
  };
}
