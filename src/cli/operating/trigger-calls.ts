// What the routes about triggers give.
import type { TriggerRecord } from "../../api/trigger-routes.ts";
import type { BackfillRecord, FiringRecord } from "../../engine/triggers/timetable-records.ts";
import type { Backlog } from "../../engine/triggers/trigger-views.ts";
import { formatInstant } from "../../values/timestamp.ts";
import { type Client, holding } from "./client.ts";

export const MAX_LISTED_FIRINGS = 10_000;

interface FiringPage {
  value: FiringRecord[];
  nextFrom?: string;
}

export async function getTriggers(client: Client): Promise<TriggerRecord[]> {
  return (await client.get<{ value: TriggerRecord[] }>(["triggers"]).then(holding("value"))).value;
}

export function getTrigger(client: Client, name: string): Promise<TriggerRecord> {
  return client.get<TriggerRecord>(["triggers", name]).then(holding("properties"));
}

export function getBacklog(client: Client, name: string, from?: string): Promise<Backlog> {
  return client.get<Backlog>(["triggers", name, "backlog"], { from }).then(holding("count"));
}

export function getFirings(
  client: Client,
  name: string,
  [fromMs, toMs]: [number, number],
  limit: number,
): Promise<FiringPage> {
  const range = { from: formatInstant(fromMs), to: formatInstant(toMs), limit };
  return client.get<FiringPage>(["triggers", name, "windows"], range).then(holding("value"));
}

/** Those that are still going. */
export async function getBackfills(client: Client, name: string): Promise<BackfillRecord[]> {
  return (await client.get<{ value: BackfillRecord[] }>(["triggers", name, "backfills"])).value;
}

export function getBackfill(client: Client, { triggerName, id }: BackfillRecord): Promise<BackfillRecord> {
  return client.get(["triggers", triggerName, "backfills", id]);
}

export function cancelBackfill(client: Client, { triggerName, id }: BackfillRecord): Promise<void> {
  return client.order(["triggers", triggerName, "backfills", id, "cancel"]);
}
