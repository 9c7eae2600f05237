// What a tree keeps of a record: no input and no output, either of which may be large.
import type { Progress } from "../../copy/attempt.ts";
import type { ActivityRunRecord, PipelineRunRecord } from "../../engine/queries/records.ts";
import { loopsAround } from "../../pipelines/record-keys.ts";
import { figuresOf } from "../reports/activity-line.ts";

/** One run of a pipeline, or the latest attempt of an activity in one iteration. */
export interface Execution {
  /** For an activity, that of the run which it is in. */
  runId: string;
  /** Counted from 1, for each loop around it, outermost first. */
  iteration: number[];
  status: string;
  startedAt: string;
  /** Null until it ends. */
  durationInMs: number | null;
  retries: number;
  figures: string[];
  errorCode: string;
  message: string;
  warnings: string[];
  progress?: Progress;
}

export function isFailure(status: string): boolean {
  return status === "Failed" || status === "TimedOut";
}

export function iterationOf(iterationHash: string): number[] {
  return loopsAround(iterationHash).map(({ iteration }) => iteration + 1);
}

export function executionOfRun(run: PipelineRunRecord): Execution {
  const { runId, status, runStart: startedAt, durationInMs, message } = run;
  const nothing = { iteration: [], retries: 0, figures: [], errorCode: "", warnings: [] };
  return { runId, status, startedAt, durationInMs, message, ...nothing };
}

export function executionOfActivity(record: ActivityRunRecord): Execution {
  const { pipelineRunId, status, activityRunStart, durationInMs, retryAttempt, error, warnings } = record;
  return {
    runId: pipelineRunId,
    iteration: iterationOf(record.iterationHash),
    status,
    startedAt: activityRunStart,
    durationInMs,
    retries: retryAttempt ?? 0,
    figures: figuresOf(record),
    errorCode: error.errorCode,
    message: error.message,
    warnings,
  };
}

export function placeOf(
  { iteration, runId }: Pick<Execution, "iteration" | "runId">,
  namesRun: boolean,
): string {
  const places = [iteration.length > 0 && `iteration ${iteration.join(".")}`, namesRun && `run ${runId}`];
  return places.filter(Boolean).join(" of ");
}
