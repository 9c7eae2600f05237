// Why a backfill has got nowhere for a while.
import type { BackfillRecord } from "../../engine/triggers/timetable-records.ts";
import type { BackfillProgress } from "../reports/backfill-progress.ts";
import { backfillText } from "../reports/timetables.ts";
import type { Client } from "./client.ts";
import type { Connection } from "./connection.ts";
import { getRunIfStored } from "./run-calls.ts";
import { getBackfills } from "./trigger-calls.ts";

const DEPENDENCY_ADVICE =
  "To run a window that it waits for, backfill that window's trigger from another terminal, with --failed if it failed.";

export async function tellHoldUps(
  { client, local }: Connection,
  { triggerName, id, running, waitingFor, pipelineRunIds }: BackfillRecord,
  progress: BackfillProgress,
): Promise<void> {
  if (!progress.isHeldUp) return;
  const reasons = running > 0 ? await queueingOf(client, pipelineRunIds) : waitingFor;
  if (!local || reasons.length === 0) return progress.tell(reasons);
  const others = (await getBackfills(client, triggerName)).filter((other) => other.id !== id);
  progress.tell([
    ...reasons,
    ...others.map((other) => `There is also a ${backfillText(other)}.`),
    ...(running > 0 ? [] : [DEPENDENCY_ADVICE]),
    `Only this backfill runs here. Started triggers and other runs are left to: ${local.serveStep.command}`,
  ]);
}

/** Runs queue oldest first, so if the first is held back then all are. */
async function queueingOf(client: Client, [runId]: string[]): Promise<string[]> {
  const run = runId === undefined ? undefined : await getRunIfStored(client, runId);
  if (run?.status !== "Queued") return [];
  return [`Its run of "${run.pipelineName}" is queued, for a worker or behind the pipeline's concurrency.`];
}
