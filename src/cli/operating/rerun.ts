// `rerun`.
import type { PipelineRunRecord } from "../../engine/queries/records.ts";
import { UserError } from "../../values/errors.ts";
import { firingLabel } from "../reports/timetables.ts";
import { printerBeside } from "../terminal.ts";
import { type Connection, withConnection } from "./connection.ts";
import { attendRun } from "./follow.ts";
import { rerunTriggerRun } from "./rerun-trigger.ts";
import { createRun, findRun, getContext } from "./run-calls.ts";
import type { CommandTarget } from "./target.ts";
import { findTriggerRun, isTriggerRunId } from "./trigger-runs.ts";

export interface RerunOptions {
  fromFailure?: boolean;
  from?: string;
  pipelineOnly?: boolean;
  wait: boolean;
  json?: boolean;
}

export async function rerun(target: CommandTarget, given: string, options: RerunOptions): Promise<void> {
  const { from: startActivityName, fromFailure: startFromFailure, pipelineOnly, wait, json } = options;
  if (isTriggerRunId(given)) {
    if (startActivityName !== undefined || startFromFailure || pipelineOnly)
      throw new UserError(
        "InvalidRerun",
        "A trigger run is rerun whole. For less, give the id of its pipeline run.",
      );
    return withConnection(target, async (connection) =>
      rerunTriggerRun(connection, await findTriggerRun(connection.client, given), options),
    );
  }

  const toRunHere = await withConnection(target, async (connection) => {
    const { client, local } = connection;
    const run = await findRun(connection, given);
    const { pipelineName: pipeline, runId } = run;
    const forTrigger = await tellReach(connection, run, options);
    const recovery = { isRecovery: true, startActivityName, startFromFailure, forTrigger };
    if (local && wait) return { pipeline, rerun: { ...recovery, referenceRunId: runId } };
    const query = { ...recovery, referencePipelineRunId: runId };
    return void (await attendRun(connection, () => createRun(client, pipeline, {}, query), options));
  });
  if (toRunHere && "local" in target)
    await (await import("../runs/run-here.ts")).runHere(target.local, toRunHere, json);
}

/** Says what else the rerun does or does not put right, and gives whether it is to count for the run's trigger. */
async function tellReach(
  { client }: Connection,
  { runId, runEnd, invokedBy }: PipelineRunRecord,
  { fromFailure, pipelineOnly, json }: RerunOptions,
): Promise<boolean> {
  if (runEnd === null)
    throw new UserError("PipelineRunNotEnded", `The run ${runId} has not ended. Wait for it, or cancel it.`);
  const printer = printerBeside(json);
  const { firing, attempts, mendedBy } = await getContext(client, runId);
  const later = attempts.at(-1)?.runId === runId ? undefined : attempts.at(-1);
  const rerunSince = later && `The run ${runId} has been rerun as ${later.runId}, which is ${later.status}.`;
  if (fromFailure && rerunSince && mendedBy === "rerun") throw alreadyMended(rerunSince);
  if (fromFailure && !pipelineOnly && firing && mendedBy === "firing")
    throw alreadyMended(`The ${firingLabel(firing)} has since succeeded.`);
  if (rerunSince) printer.line(rerunSince, fromFailure ? " What succeeded only there runs again." : "");
  if (invokedBy.pipelineRunId !== undefined)
    printer.line(
      `This repeats only the child. Its parent, the run ${invokedBy.pipelineRunId}, stays as it is.`,
    );
  if (!firing) return false;
  const label = firingLabel(firing);
  if (firing.rerun === "refused" && !pipelineOnly) {
    const advice = "Wait for that, or add --pipeline-only to run the pipeline beside it.";
    throw new UserError("TriggerRunNotEnded", `The ${label} is already being tried again. ${advice}`);
  }
  const decides = firing.rerun === "decides" && !pipelineOnly;
  printer.line(
    decides ? `This rerun decides what becomes of the ${label}.` : `The ${label} stays ${firing.status}.`,
  );
  return decides;
}

/** The command that a failure prints is easily given twice, and would then load the same data twice. */
function alreadyMended(cause: string): UserError {
  const advice = "To repeat the work all the same, use --from <activity>, or rerun it whole.";
  return new UserError("AlreadyRerun", `${cause} Nothing was started.\n${advice}`);
}
