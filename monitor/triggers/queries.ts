import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useState } from "react";
import type { TriggerRecord } from "#api";
import { get, route } from "../server/client.ts";
import { BUSY_MS, paceOf, QUIET_MS } from "../server/live.ts";
import { lookOf } from "../ui/status.tsx";

/** Windows fall due with no change to a stopped trigger's revision. */
const CLOCK_MS = 60_000;

const isBusy = ({ running, recent }: TriggerRecord): boolean =>
  running > 0 || lookOf(recent.at(-1)?.status ?? "").tone === "busy";

export const hasWindows = ({ properties }: TriggerRecord): boolean =>
  properties.type === "TumblingWindowTrigger";
export const hasTimetable = (trigger: TriggerRecord): boolean =>
  hasWindows(trigger) || trigger.properties.type === "ScheduleTrigger";
export const takesEvents = ({ properties }: TriggerRecord): boolean =>
  properties.type === "BlobEventsTrigger" || properties.type === "CustomEventsTrigger";
export const nounOf = (trigger: TriggerRecord): string => (hasWindows(trigger) ? "window" : "occurrence");

export function useTriggers(): UseQueryResult<TriggerRecord[]> {
  return useQuery({
    queryKey: ["triggers"],
    queryFn: async ({ signal }) => (await get<{ value: TriggerRecord[] }>("/triggers", { signal })).value,
    refetchInterval: ({ state }) => paceOf(state.data?.some(isBusy)),
  });
}

export function useTrigger(name: string): UseQueryResult<TriggerRecord> {
  return useQuery({
    queryKey: ["trigger", name],
    queryFn: ({ signal }) => get<TriggerRecord>(route`/triggers/${name}`, { signal }),
    refetchInterval: ({ state }) => (state.data && isBusy(state.data) ? BUSY_MS : QUIET_MS),
  });
}

/** Only the trigger itself is polled, which reads one row. What hangs on it is read again when that has changed. */
export function useTriggerPart<T>(
  { name, revision, summary }: TriggerRecord,
  key: unknown[],
  read: (path: string, signal: AbortSignal) => Promise<T>,
): UseQueryResult<T> {
  const [readRevision, setReadRevision] = useState(revision);
  const query = useQuery({
    queryKey: ["trigger part", name, readRevision, summary, ...key],
    queryFn: ({ signal }) => read(route`/triggers/${name}`, signal),
    placeholderData: keepPreviousData,
    refetchInterval: CLOCK_MS,
    gcTime: 0,
  });
  // A read goes on to its end, or a slow one would never finish while the trigger is busy.
  if (!query.isFetching && readRevision !== revision) setReadRevision(revision);
  return query;
}
