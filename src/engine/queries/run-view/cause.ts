// Follows a failure down through containers, iterations and child runs, by what each of them blamed.
import type { ActivityRun, Failure } from "../../../pipelines/model.ts";
import { loopsAround, readActivityKey, ROOT_FRAME } from "../../../pipelines/record-keys.ts";
import { readRun } from "../../runs/run-head.ts";
import { childRunIdOf } from "./summaries.ts";
import { type ActivityRow, ViewedRun } from "./viewed-run.ts";

export interface CauseStep {
  runId: string;
  pipelineName: string;
  frame: string;
  activityName: string;
  /** For a loop: the iteration that the next step is in, and how many failed in all. */
  iteration?: number;
  failedIterations?: number;
}

export interface Cause {
  /** Outermost first. It is empty if the run was given up with no activity to blame. */
  steps: CauseStep[];
  error: Failure;
}

/** A container that timed out, or could not evaluate its condition, has only itself to blame. */
export function blamedKeyOf({ error, tally }: ActivityRun): string | undefined {
  return error?.errorCode === "ActionFailed" ? tally?.blamedKey : undefined;
}

export async function causeOf(viewed: ViewedRun): Promise<Cause | undefined> {
  const { request, header } = viewed.head;
  const { status, error } = header.progress;
  if (status !== "Failed" || !error) return undefined;
  const cause: Cause = { steps: [], error };
  let row: ActivityRow | undefined = (await viewed.frame(ROOT_FRAME)).findLast(
    ({ record }) => record.name === error.target,
  );
  while (row) {
    const { key, record: run }: ActivityRow = row;
    const blamedKey = blamedKeyOf(run);
    const { frameId: frame } = readActivityKey(key);
    const innerFrame = blamedKey === undefined ? frame : readActivityKey(blamedKey).frameId;
    const iteration = innerFrame === frame ? undefined : loopsAround(innerFrame).at(-1)?.iteration;
    cause.steps.push({
      runId: request.runId,
      pipelineName: request.pipelineName,
      frame,
      activityName: run.name,
      iteration,
      failedIterations: iteration === undefined ? undefined : run.tally?.failed,
    });
    cause.error = run.error ?? cause.error;

    const childRunId = childRunIdOf(run);
    const child = childRunId && (await readRun(viewed.store, childRunId));
    const inner = child && !child.header.isExpired && (await causeOf(new ViewedRun(viewed.store, child)));
    if (inner) return { steps: [...cause.steps, ...inner.steps], error: inner.error };
    row = blamedKey === undefined ? undefined : await viewed.activity(blamedKey);
  }
  return cause;
}
