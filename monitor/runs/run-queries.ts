import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { LatestRuns, Page, PipelineRunRecord, WithCause } from "#api";
import { post } from "../server/client.ts";
import { paceOf } from "../server/live.ts";
import { isGoing } from "./run-facts.ts";

/** A page can be short, or empty, and still not be the last. This much is read on without being asked. */
const FEWEST_WANTED = 20;
const MAX_REQUESTS = 4;

type RunPage = Page<WithCause<PipelineRunRecord>>;

interface RunQuery {
  filters: ReturnType<typeof equals>;
  /** How far back from now. It takes the place of `lastUpdatedAfter`. */
  withinMs?: number;
  lastUpdatedAfter?: string;
  lastUpdatedBefore?: string;
  continuationToken?: string;
}

/** Operands with no value are left out. */
export function equals(
  wanted: Record<string, string | string[] | undefined>,
): { operand: string; operator: "In"; values: string[] }[] {
  return Object.entries(wanted).flatMap(([operand, value]) =>
    value ? { operand, operator: "In", values: [value].flat() } : [],
  );
}

async function readRuns({ withinMs, ...query }: RunQuery, signal: AbortSignal): Promise<RunPage> {
  if (withinMs !== undefined) query.lastUpdatedAfter = new Date(Date.now() - withinMs).toISOString();
  const value: RunPage["value"] = [];
  for (let requests = 1; ; requests++) {
    const page = await post<RunPage>("/queryPipelineRuns", { body: query, signal });
    value.push(...page.value);
    query.continuationToken = page.continuationToken;
    if (!page.continuationToken || value.length >= FEWEST_WANTED || requests === MAX_REQUESTS)
      return { ...page, value };
  }
}

export function useRuns(query: RunQuery): UseQueryResult<RunPage> {
  return useQuery({
    queryKey: ["runs", query],
    queryFn: ({ signal }) => readRuns(query, signal),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => paceOf(state.data?.value.some(isGoing)),
  });
}

export async function latestRuns(pipelineNames: string[], signal: AbortSignal): Promise<LatestRuns[]> {
  return (await post<{ value: LatestRuns[] }>("/queryLatestRuns", { body: { pipelineNames }, signal })).value;
}
