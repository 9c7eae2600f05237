// Asks for a backfill, or joins the same one if it is still going, and follows it to its end.
import { setTimeout as sleep } from "node:timers/promises";
import type { PipelineRunRecord } from "../../engine/queries/records.ts";
import type { BackfillRecord, FiringRecord } from "../../engine/triggers/timetable-records.ts";
import { UserError } from "../../values/errors.ts";
import { formatInstant } from "../../values/timestamp.ts";
import { EXIT } from "../exit-status.ts";
import { interruption } from "../interrupts.ts";
import { BackfillProgress } from "../reports/backfill-progress.ts";
import { printBackfillResult, printPlan } from "../reports/backfill-result.ts";
import { backfillText } from "../reports/timetables.ts";
import { counted } from "../reports/wording.ts";
import { stderr, stdout } from "../terminal.ts";
import { type Client, isPassing } from "./client.ts";
import type { Connection } from "./connection.ts";
import { getBackfills, getFirings, getTrigger, MAX_LISTED_FIRINGS } from "./trigger-calls.ts";

const FIRST_POLL_MS = 10;
/** On Azure every request is a billed execution. */
const POLL_MS = { local: 100, remote: 2000 };
/** A backfill that has got nowhere for this long is asked why. */
const HELD_UP_MS = 1000;
/** Long enough for a server to restart. */
const OUTAGE_MS = 120_000;

export interface BackfillOptions {
  from: number;
  to: number;
  failed?: boolean;
  all?: boolean;
  dryRun?: boolean;
  concurrency?: number;
  wait: boolean;
  json?: boolean;
}

export async function runBackfill(
  connection: Connection,
  trigger: string,
  options: BackfillOptions,
): Promise<void> {
  const { client } = connection;
  const { concurrency, json } = options;
  const printer = json ? stderr : stdout;
  const { name, properties } = await getTrigger(client, trigger);
  const noun = properties.type === "ScheduleTrigger" ? "occurrence" : "window";
  const route = ["triggers", name, "backfills"];
  const which = options.all ? "all" : options.failed ? "failed" : "missing";
  const request = { from: formatInstant(options.from), to: formatInstant(options.to), which, concurrency };
  if (options.dryRun) {
    const plan = await client.post<{ count: number; value: FiringRecord[] }>(route, {
      ...request,
      dryRun: true,
    });
    return json ? stdout.json(plan) : printPlan(plan, noun);
  }

  const progress = new BackfillProgress(printer);
  const cancelling = interruption(options.wait ? "Cancelling the backfill." : "Stopping.");
  const joined = (await getBackfills(client, name)).find(
    (going) => going.from === request.from && going.to === request.to && going.which === which,
  );
  const asked = joined ?? (await client.post<BackfillRecord>(route, request));
  const verb = joined ? "Joining the unfinished backfill" : "Backfill";
  printer.line(`${verb} ${asked.id} of ${name}: ${counted(asked.planned, noun)} to run.`);
  if (joined && concurrency !== undefined && concurrency !== joined.concurrency)
    printer.line("It keeps the concurrency that it began with.");
  if (!options.wait) {
    if (asked.status === "InProgress")
      printer.line("The server does the work. The same command without --no-wait follows it.");
    return json ? stdout.json(asked) : undefined;
  }

  const ended = await follow(connection, asked, progress, cancelling).finally(() => progress.clear());
  printBackfillResult(printer, ended, await failuresOf(client, ended), noun);
  if (json) stdout.json(ended);
  if (ended.status !== "Succeeded") process.exitCode = EXIT.failure;
}

async function follow(
  connection: Connection,
  asked: BackfillRecord,
  progress: BackfillProgress,
  cancelling: AbortSignal,
): Promise<BackfillRecord> {
  const { client, local } = connection;
  const route = ["triggers", asked.triggerName, "backfills", asked.id];
  const driver = local?.drive(asked);
  let [isCancelled, answeredAtMs] = [false, performance.now()];
  for (
    let pauseMs = FIRST_POLL_MS;
    ;
    pauseMs = Math.min(pauseMs * 1.5, POLL_MS[local ? "local" : "remote"])
  ) {
    try {
      if (cancelling.aborted && !isCancelled) {
        await client.order([...route, "cancel"]);
        [isCancelled, pauseMs] = [true, FIRST_POLL_MS];
      }
      const backfill = await client.get<BackfillRecord>(route);
      answeredAtMs = performance.now();
      progress.show(backfill);
      if (backfill.status !== "InProgress") {
        if (isCancelled || !(await driver?.hasUnfinishedRuns())) return backfill;
        if (progress.stillForMs > HELD_UP_MS)
          progress.tell(["It waits for child runs that outlast their parents."]);
      } else if (progress.stillForMs > HELD_UP_MS) progress.tell(await holdUpsOf(connection, backfill));
    } catch (error) {
      if (!isPassing(error)) throw error;
      if (performance.now() - answeredAtMs > OUTAGE_MS) {
        const advice = "The backfill is stored, and the same command follows it again.";
        throw new UserError("RunInterrupted", `${error.message} ${advice}`);
      }
      progress.tell([`${error.message} Trying again.`]);
    }
    await sleep(pauseMs, undefined, { signal: cancelling.aborted ? undefined : cancelling }).catch(() => {});
  }
}

const DEPENDENCY_ADVICE =
  "To run a window that it waits for, backfill that window's trigger from another terminal, with --failed if it failed.";

async function holdUpsOf({ client, local }: Connection, backfill: BackfillRecord): Promise<string[]> {
  const { triggerName, id, running, waitingFor, pipelineRunIds } = backfill;
  const reasons = running > 0 ? await queueingOf(client, pipelineRunIds) : waitingFor;
  if (!local || reasons.length === 0) return reasons;
  const others = (await getBackfills(client, triggerName)).filter((other) => other.id !== id);
  return [
    ...reasons,
    ...others.map((other) => `There is also a ${backfillText(other)}.`),
    ...(running > 0 ? [] : [DEPENDENCY_ADVICE]),
    `Only this backfill runs here. Started triggers and other runs are left to: ${local.serveCommand}`,
  ];
}

/** Runs queue oldest first, so if the first is held back then all are. */
async function queueingOf(client: Client, [runId]: string[]): Promise<string[]> {
  if (runId === undefined) return [];
  const run = await client.get<PipelineRunRecord>(["pipelineruns", runId]).catch((error: unknown) => {
    if (error instanceof UserError && error.code === "PipelineRunNotFound") return undefined;
    throw error;
  });
  if (run?.status !== "Queued") return [];
  return [`Its run of "${run.pipelineName}" is queued, for a worker or behind the pipeline's concurrency.`];
}

async function failuresOf(client: Client, backfill: BackfillRecord): Promise<FiringRecord[]> {
  const { id, triggerName, to, failed } = backfill;
  const failures: FiringRecord[] = [];
  for (let from: string | undefined = backfill.from; from !== undefined && failures.length < failed;) {
    const page = await getFirings(
      client,
      triggerName,
      [Date.parse(from), Date.parse(to)],
      MAX_LISTED_FIRINGS,
    );
    failures.push(...page.value.filter(({ status, backfillId }) => status === "Failed" && backfillId === id));
    from = page.nextFrom;
  }
  return failures;
}
