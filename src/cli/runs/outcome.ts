// What failed, why, and how to run it again.
import type { PipelineRunRecord } from "../../engine/queries/records.ts";
import { hasEnded } from "../../pipelines/model.ts";
import type { CommandTarget } from "../operating/target.ts";
import { commandOn, type NextStep, printSteps } from "../reports/next-steps.ts";
import type { Printer } from "../terminal.ts";
import { placeOf } from "./executions.ts";
import type { Cause } from "./tree.ts";

export function printCause(printer: Printer, { runId }: PipelineRunRecord, cause: Cause): void {
  const { path, message, execution } = cause;
  if (message === "") return;
  const place = execution && placeOf(execution, execution.runId !== runId);
  printer.heading(
    path.length === 0 ? "Cause" : `Cause: ${[path.join(" > "), place].filter(Boolean).join(", ")}`,
  );
  const { errorCode = "", message: whole = message } = execution ?? {};
  printer.block(errorCode ? `  ${errorCode}: ` : "  ", whole, "red");
}

export function lookStep(target: CommandTarget, { path, execution }: Cause): NextStep[] {
  if (!execution) return [];
  const { runId, iteration, errorCode } = execution;
  if (errorCode === "Unsupported" && "local" in target)
    return [
      { purpose: "See what cannot run here, and what to change", command: commandOn(target, "validate") },
    ];
  const which = iteration.length > 0 ? ["--iteration", iteration.join(".")] : [];
  const command = commandOn(target, "show", runId, "--activity", path.at(-1) ?? "", ...which);
  return [{ purpose: "See its input, output and attempts", command }];
}

export function rerunSteps(
  target: CommandTarget,
  { runId, status, invokedBy }: PipelineRunRecord,
): NextStep[] {
  if (!hasEnded(status))
    return [{ purpose: "Follow it", command: commandOn(target, "show", runId, "--follow") }];
  if (status === "Succeeded")
    return [{ purpose: "Run it again", command: commandOn(target, "rerun", runId) }];
  const { pipelineRunId: parentId } = invokedBy;
  const purpose = `Run ${parentId === undefined ? "it" : "its parent"} again, keeping what succeeded`;
  return [{ purpose, command: commandOn(target, "rerun", parentId ?? runId, "--from-failure") }];
}

/** For a run that has been followed to its end. */
export function printAdvice(
  printer: Printer,
  target: CommandTarget,
  run: PipelineRunRecord,
  cause: Cause,
): void {
  if (run.status !== "Succeeded")
    printSteps(printer, [...lookStep(target, cause), ...rerunSteps(target, run)]);
}
