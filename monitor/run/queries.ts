// What the page reads. Nothing about a run's activities is asked for again once the run has ended.
import type { FrameView, IterationPage, Outline, RunContext, RunView, ShownValue } from "#api";
import { queryOptions, useQuery, type UseQueryOptions, type UseQueryResult } from "@tanstack/react-query";
import { type Call, get, route } from "../server/client.ts";
import { BUSY_MS } from "../server/live.ts";

/** The run on the page, as its parts need it. */
export interface Watched {
  runId: string;
  /** False once it has ended. */
  pollMs: number | false;
  nowMs: number;
}

const WAITING_MS = 5000;

export const runKey = (runId: string): unknown[] => ["run", runId];

export function partOfRun<T>(
  { runId, pollMs }: Pick<Watched, "runId" | "pollMs">,
  part: string,
  query?: Call["query"],
): UseQueryOptions<T> {
  return {
    queryKey: [...runKey(runId), part, query],
    queryFn: ({ signal }) => get<T>(route`/pipelineruns/${runId}/${part}`, { query, signal }),
    refetchInterval: pollMs,
    refetchOnWindowFocus: pollMs !== false,
  };
}

/** For what never changes. */
function useFixed<T>(runId: string, part: string, query?: Call["query"]): UseQueryResult<T> {
  const options = partOfRun<T>({ runId, pollMs: false }, part, query);
  return useQuery({
    ...options,
    queryKey: ["fixed", ...options.queryKey],
    staleTime: "static",
    refetchInterval: ({ state }) => state.data === undefined && WAITING_MS,
  });
}

export function pollMsOf({ run, activities, now }: RunView): Watched["pollMs"] {
  if (run.runEnd !== null) return false;
  const going = activities.filter(({ status }) => status === "InProgress");
  const isResting = going.every(
    ({ waits }) => Date.parse(waits?.until ?? now) > Date.parse(now) + WAITING_MS,
  );
  return isResting && going.length > 0 && run.status === "InProgress" ? WAITING_MS : BUSY_MS;
}

export function useRunView(runId: string): UseQueryResult<RunView> {
  return useQuery(
    queryOptions({
      ...partOfRun<RunView>({ runId, pollMs: false }, "view"),
      refetchInterval: ({ state }) => (state.data ? pollMsOf(state.data) : WAITING_MS),
    }),
  );
}

export const useOutline = (runId: string): UseQueryResult<Outline> => useFixed(runId, "outline");

/** Someone else may rerun a run that has ended, so this goes on, slowly. */
export function useRunContext(runId: string): UseQueryResult<RunContext> {
  return useQuery({
    ...partOfRun<RunContext>({ runId, pollMs: WAITING_MS }, "context"),
    refetchInterval: ({ state }) => (state.data?.firing?.status === "Inprogress" ? 1 : 3) * WAITING_MS,
  });
}

export function frameQuery(watched: Watched, frame: string): UseQueryOptions<FrameView> {
  return partOfRun(watched, "frame", { frame });
}

export function iterationsQuery(
  watched: Watched,
  key: string,
  from: number,
  status?: string,
): UseQueryOptions<IterationPage> {
  return partOfRun(watched, "iterations", { key, from, status });
}

export function useItems(runId: string, key: string, iterations: number[]): (ShownValue | null)[] {
  const query = { key, iterations: iterations.join() };
  return useFixed<{ value: (ShownValue | null)[] }>(runId, "items", query).data?.value ?? [];
}
