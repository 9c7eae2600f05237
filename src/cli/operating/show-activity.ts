// `show --activity`.
import type { ActivityRunRecord, PipelineRunRecord } from "../../engine/queries/records.ts";
import { UserError } from "../../values/errors.ts";
import { didYouMean } from "../../values/nearest-name.ts";
import { printAttempts } from "../reports/attempts.ts";
import { counted, grouped } from "../reports/wording.ts";
import { isFailure, iterationOf } from "../runs/executions.ts";
import { stdout } from "../terminal.ts";
import { styled } from "../text.ts";
import type { Client } from "./client.ts";
import { getNesting, queryActivities } from "./run-calls.ts";

const FAILED_NAMED = 10;

export async function showActivity(
  client: Client,
  run: PipelineRunRecord,
  name: string,
  { iteration: asked, json }: { iteration?: string; json?: boolean },
): Promise<void> {
  // Inputs and outputs may be large, so only those that may be shown are kept.
  const statuses = new Map<string, string>();
  const kept = new Map<string, ActivityRunRecord[]>();
  for await (const record of queryActivities(client, run.runId, name)) {
    const iteration = iterationOf(record.iterationHash).join(".");
    statuses.set(iteration, record.status);
    const isWanted = asked === undefined ? kept.size === 0 || isFailure(record.status) : iteration === asked;
    if (isWanted || kept.has(iteration)) kept.set(iteration, [...(kept.get(iteration) ?? []), record]);
  }
  if (statuses.size === 0) throw await absenceOf(client, run, name);
  const failed = [...statuses].filter(([, status]) => isFailure(status)).map(([iteration]) => iteration);
  const [first = ""] = statuses.keys();
  const shown = asked ?? failed[0] ?? first;
  const attempts = kept.get(shown);
  if (!attempts) {
    const known =
      first === ""
        ? "It is not in a loop."
        : `It ran in ${counted(statuses.size, "iteration")}, such as ${first}.`;
    throw new UserError("IterationNotFound", `"${name}" did not run in iteration ${shown}. ${known}`);
  }
  if (json) return stdout.json({ value: attempts });

  printAttempts(attempts, shown);
  if (statuses.size === 1) return;
  const named = failed.slice(0, FAILED_NAMED).join(", ") + (failed.length > FAILED_NAMED ? ", …" : "");
  const failures = failed.length === 0 ? "" : `, and failed in ${grouped(failed.length)}: ${named}`;
  stdout.line();
  stdout.line(
    styled("dim", `It ran in ${counted(statuses.size, "iteration")}${failures}. --iteration picks one.`),
  );
}

async function absenceOf(
  client: Client,
  { pipelineName, runId }: PipelineRunRecord,
  name: string,
): Promise<UserError> {
  const names = [...(await getNesting(client, runId)).keys()];
  const hint = didYouMean(name, names) || " For an activity of a child run, give that run's id.";
  return new UserError(
    "ActivityNotFound",
    names.some((one) => one.toLowerCase() === name.toLowerCase())
      ? `The activity "${name}" has not run in this run.`
      : `The pipeline "${pipelineName}" has no activity named "${name}".${hint}`,
  );
}
