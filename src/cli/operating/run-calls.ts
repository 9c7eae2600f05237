// What the routes about pipeline runs give.
import type { Page, Query } from "../../engine/queries/filters.ts";
import type { ActivityRunRecord, PipelineRunRecord } from "../../engine/queries/records.ts";
import type { RunContext } from "../../engine/queries/run-view/context.ts";
import type { Outline } from "../../engine/queries/run-view/outline.ts";
import type { RunView } from "../../engine/queries/run-view/run-views.ts";
import { UserError } from "../../values/errors.ts";
import { grouped } from "../reports/wording.ts";
import { type Nesting, nestingOf } from "../runs/nesting.ts";
import { type Client, holding, unless } from "./client.ts";
import type { Connection } from "./connection.ts";

const ID_LENGTH = 36;
/** Only so many of the newest runs are searched for the start of an id. */
const RECENT_RUNS = 2000;
const ID_START = /^[\da-f][\da-f-]{3,34}$/;

export interface QueryBody extends Pick<Query, "filters" | "continuationToken"> {
  lastUpdatedAfter?: string;
  lastUpdatedBefore?: string;
}

/** Filters for the operands that are given a value. */
export function where(operands: Record<string, string | string[] | undefined>): Query["filters"] {
  return Object.entries(operands).flatMap(([operand, values]) =>
    values === undefined ? [] : { operand, operator: "In" as const, values: [values].flat() },
  );
}

/** A page may be short, or empty, and still have a token. */
export async function* recordsOf<T>(client: Client, route: string[], query: QueryBody): AsyncGenerator<T> {
  let continuationToken: string | undefined;
  do {
    const page = await client.post<Page<T>>(route, { ...query, continuationToken }).then(holding("value"));
    yield* page.value;
    continuationToken = page.continuationToken;
  } while (continuationToken);
}

export async function allOf<T>(records: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const record of records) all.push(record);
  return all;
}

/** Newest first. */
export function queryRuns(client: Client, query: QueryBody = {}): AsyncGenerator<PipelineRunRecord> {
  return recordsOf(client, ["queryPipelineRuns"], query);
}

export function activityRoute(runId: string): string[] {
  return ["pipelineruns", runId, "queryActivityruns"];
}

/** Oldest first. */
export function queryActivities(
  client: Client,
  runId: string,
  name?: string,
): AsyncGenerator<ActivityRunRecord> {
  return recordsOf(client, activityRoute(runId), { filters: where({ ActivityName: name }) });
}

export function getRun(client: Client, runId: string): Promise<PipelineRunRecord> {
  return client.get<PipelineRunRecord>(["pipelineruns", runId]).then(holding("runId"));
}

/** Undefined for a run that has expired, or whose start is still on its way. */
export function getRunIfStored(client: Client, runId: string): Promise<PipelineRunRecord | undefined> {
  return getRun(client, runId).catch(unless("PipelineRunNotFound"));
}

/** A run and its reruns, newest first. */
export function getGroup(client: Client, { runGroupId }: PipelineRunRecord): Promise<PipelineRunRecord[]> {
  return allOf(queryRuns(client, { filters: where({ RunGroupId: runGroupId }) }));
}

export function getContext(client: Client, runId: string): Promise<RunContext> {
  return client.get(["pipelineruns", runId, "context"]);
}

/** Of the definition that the run started with. */
export async function getNesting(client: Client, runId: string): Promise<Nesting> {
  return nestingOf((await client.get<Outline>(["pipelineruns", runId, "outline"])).activities);
}

export function getView(client: Client, runId: string): Promise<RunView> {
  return client.get(["pipelineruns", runId, "view"]);
}

export async function createRun(client: Client, pipeline: string, body: object, query = {}): Promise<string> {
  const route = ["pipelines", pipeline, "createRun"];
  return (await client.post<{ runId: string }>(route, body, query).then(holding("runId"))).runId;
}

export function cancelRun(client: Client, runId: string, isRecursive: boolean): Promise<void> {
  return client.order(["pipelineruns", runId, "cancel"], { isRecursive });
}

/** `given` is an id, the start of a recent one, or `latest`. */
export async function findRun(connection: Connection, given: string): Promise<PipelineRunRecord> {
  const { client } = connection;
  const wanted = given.toLowerCase();
  if (wanted === "latest") return latestRun(connection);
  if (wanted.length === ID_LENGTH) return getRun(client, wanted);
  if (!ID_START.test(wanted))
    throw notFound(
      `"${given}" is not a run's id. Give one that \`runs\` lists, its first 4 or more characters, or latest.`,
    );

  const matches: PipelineRunRecord[] = [];
  let lookedAt = 0;
  for await (const run of queryRuns(client)) {
    if (run.runId.startsWith(wanted)) matches.push(run);
    if (++lookedAt === RECENT_RUNS) break;
  }
  const [match, other] = matches;
  if (match && !other) return match;
  if (match) {
    const lines = matches.map(({ runId, pipelineName, status }) => `  ${runId}  ${pipelineName}, ${status}`);
    throw new UserError(
      "AmbiguousRunId",
      [`Several runs have an id that starts with "${given}":`, ...lines].join("\n"),
    );
  }
  if (lookedAt === 0) throw notFound(noRunsText(connection));
  if (lookedAt < RECENT_RUNS) throw notFound(`No run has an id that starts with "${given}".`);
  throw notFound(
    `None of the newest ${grouped(RECENT_RUNS)} runs has an id that starts with "${given}". Give the whole id.`,
  );
}

async function latestRun(connection: Connection): Promise<PipelineRunRecord> {
  for await (const run of queryRuns(connection.client))
    if (run.invokedBy.pipelineRunId === undefined) return run;
  throw notFound(noRunsText(connection));
}

/** Locally the usual cause is that the runs were made from another working folder. */
export function noRunsText({ local }: Connection): string {
  if (!local) return "There are no runs yet.";
  const { home, mode } = local.places;
  const advice = "For those made from another folder, work there or give its --home.";
  return `There are no ${mode === "live" ? "live " : ""}runs yet in ${home}. ${advice}`;
}

function notFound(message: string): UserError {
  return new UserError("PipelineRunNotFound", message);
}
