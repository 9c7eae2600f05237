import type { Observer } from "../engine/runtime.ts";
import { messageOf, UserError } from "../values/errors.ts";

type Level = "information" | "warning" | "error";

export type Log = (level: Level, message: string) => void;

/** Every line is one JSON object that starts with `event`. Alerts depend on these names, which docs/reference/azure.md lists. */
type LogEvent =
  | "pipelineRun"
  | "activityRun"
  | "triggerRun"
  | "tick"
  | "action"
  | "problem"
  | "triggerStopped"
  | "rejected"
  | "trouble";

export function logEvent(log: Log, level: Level, event: LogEvent, fields: object): void {
  log(level, JSON.stringify({ event, ...fields }));
}

/** One line of JSON for each run that starts or ends and each activity that ends, always with the run's id. */
export function loggingObserver(log: Log): Observer {
  const write = (event: LogEvent, fields: { status: string } & Record<string, unknown>): void => {
    const isBad = ["Failed", "TimedOut", "Missed"].includes(fields.status);
    logEvent(log, isBad ? "warning" : "information", event, fields);
  };
  return {
    pipelineRun({ runId, pipelineName, status, durationInMs, message }) {
      write("pipelineRun", { runId, pipelineName, status, durationInMs, message });
    },
    activityRun({ pipelineRunId: runId, activityName, status, durationInMs, error: { message } }) {
      if (status === "InProgress") return;
      write("activityRun", { runId, activityName, status, durationInMs, message });
    },
    triggerRun({ triggerName, triggerRunId, status, triggeredPipelines, message }) {
      write("triggerRun", { triggerName, triggerRunId, status, triggeredPipelines, message });
    },
    trouble: (what, error) => logTrouble(log, what, error),
  };
}

export function logTrouble(log: Log, what: string, error: unknown): void {
  const stack = error instanceof Error && !(error instanceof UserError) ? error.stack : undefined;
  logEvent(log, "error", "trouble", { what, message: messageOf(error), stack });
}
