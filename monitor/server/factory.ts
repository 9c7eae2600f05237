import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { FactoryRecord } from "#api";
import { get } from "./client.ts";

const WELL_MS = 20_000;
const AWAY_MS = 3000;

/** The shell polls this, and any page may read it at no cost. */
export function useFactory({ polls = false } = {}): UseQueryResult<FactoryRecord> {
  return useQuery({
    queryKey: ["factory"],
    queryFn: ({ signal }) => get<FactoryRecord>("/factory", { signal }),
    refetchInterval: ({ state }) => polls && (state.error ? AWAY_MS : WELL_MS),
    refetchOnMount: false,
    retryOnMount: false,
  });
}
