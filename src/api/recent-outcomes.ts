// A trigger with no timetable is not told how its runs end, so they are looked up.
import type { Queries } from "../engine/queries/queries.ts";
import type { PipelineRunRecord } from "../engine/queries/records.ts";
import type { TriggerStatus } from "../engine/triggers/trigger-views.ts";
import { RECENT_COUNT } from "../triggers/outcomes.ts";

type Noted = TriggerStatus["recent"];

export interface RecentRun {
  at: string;
  status: Noted[number]["status"] | PipelineRunRecord["status"];
}

/** Oldest first. What only says `Fired` gives way to the runs, unless they are no longer kept. */
export async function followRecent(queries: Queries, name: string, noted: Noted): Promise<RecentRun[]> {
  const others = noted.filter(({ status }) => status !== "Fired");
  const runs = others.length < noted.length ? await queries.triggeredRuns(name, RECENT_COUNT) : [];
  if (runs.length === 0) return noted;
  return [...others, ...runs.reverse()]
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at))
    .slice(-RECENT_COUNT);
}
