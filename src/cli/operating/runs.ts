// `runs`.
import type { PipelineRunRecord } from "../../engine/queries/records.ts";
import { UserError } from "../../values/errors.ts";
import { didYouMean } from "../../values/nearest-name.ts";
import { formatInstant } from "../../values/timestamp.ts";
import { printRuns } from "../reports/run-list.ts";
import { stdout } from "../terminal.ts";
import { styled } from "../text.ts";
import type { Client } from "./client.ts";
import type { Connection } from "./connection.ts";
import { findRun, getGroup, noRunsText, queryRuns, where } from "./run-calls.ts";

export interface RunsOptions {
  pipeline?: string;
  status?: string[];
  trigger?: string;
  group?: string;
  since?: number;
  until?: number;
  all?: boolean;
  limit: number;
  json?: boolean;
}

export async function listRuns(connection: Connection, options: RunsOptions): Promise<void> {
  const { client } = connection;
  const { pipeline, status, trigger, group, since, until, all, limit, json } = options;
  if (since !== undefined && until !== undefined && until < since)
    throw new UserError("InvalidRange", "The range ends before it begins: --until is earlier than --since.");
  // A rerun is started by hand, so the run that a trigger started would vanish from its own list.
  const foldsReruns = !all && group === undefined && trigger === undefined;
  const hidesChildren = foldsReruns && pipeline === undefined;
  const filters = where({
    PipelineName: pipeline,
    Status: status,
    TriggeredByName: trigger,
    RunGroupId: group === undefined ? undefined : (await findRun(connection, group)).runGroupId,
    LatestOnly: foldsReruns ? "true" : undefined,
  });
  const [lastUpdatedAfter, lastUpdatedBefore] = [since, until].map((ms) =>
    ms === undefined ? ms : formatInstant(ms),
  );

  const found: PipelineRunRecord[] = [];
  for await (const run of queryRuns(client, { filters, lastUpdatedAfter, lastUpdatedBefore })) {
    if (hidesChildren && run.invokedBy.pipelineRunId !== undefined) continue;
    if (found.push(run) > limit) break;
  }
  const value = found.slice(0, limit);
  if (value.length === 0) {
    await requireDefined(client, "pipeline", pipeline);
    if (trigger?.toLowerCase() !== "manual") await requireDefined(client, "trigger", trigger);
  }
  if (json) return stdout.json({ value });
  if (value.length === 0) {
    const isFiltered = [pipeline, status, trigger, since, until].some((given) => given !== undefined);
    const advice = foldsReruns ? " --all takes in child runs, and runs that have been rerun." : "";
    return stdout.line(isFiltered ? `No run matches.${advice}` : noRunsText(connection));
  }

  const listed = [];
  for (const run of value) {
    const others = foldsReruns && run.runGroupId !== run.runId ? await getGroup(client, run) : [];
    listed.push({ run, earlier: others.filter(({ runId }) => runId !== run.runId) });
  }
  printRuns(listed);
  if (found.length > limit) stdout.line(styled("dim", "There are more. Raise --limit, or give --until."));
}

/** Asked only when nothing matches, since the runs of a definition outlast it. */
async function requireDefined(client: Client, kind: string, name: string | undefined): Promise<void> {
  if (name === undefined) return;
  const names = (await client.get<{ value: { name: string }[] }>([`${kind}s`])).value.map((one) => one.name);
  if (names.some((one) => one.toLowerCase() === name.toLowerCase())) return;
  throw new UserError("UnknownName", `There is no ${kind} named "${name}".${didYouMean(name, names)}`);
}
