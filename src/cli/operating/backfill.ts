// Asks for a backfill, or joins the same one if it is still going, and follows it to its end.
import type { BackfillRecord, FiringRecord } from "../../engine/triggers/timetable-records.ts";
import { formatInstant } from "../../values/timestamp.ts";
import { EXIT } from "../exit-status.ts";
import { interruption } from "../interrupts.ts";
import { BackfillProgress } from "../reports/backfill-progress.ts";
import { printBackfillResult, printPlan } from "../reports/backfill-result.ts";
import { commandOn, printSteps } from "../reports/next-steps.ts";
import { counted } from "../reports/wording.ts";
import { printerBeside, stdout } from "../terminal.ts";
import { tellHoldUps } from "./backfill-hold-ups.ts";
import type { Client } from "./client.ts";
import type { Connection } from "./connection.ts";
import { poll } from "./polling.ts";
import {
  cancelBackfill,
  getBackfill,
  getBackfills,
  getFirings,
  getTrigger,
  MAX_LISTED_FIRINGS,
} from "./trigger-calls.ts";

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
  const { client, target } = connection;
  const { concurrency, json } = options;
  const printer = printerBeside(json);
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
  const failures = await failuresOf(client, ended);
  printBackfillResult(printer, ended, failures, noun);
  const [failedRunId] = failures.flatMap(({ pipelineRunIds }) =>
    pipelineRunIds.length === 1 ? pipelineRunIds : [],
  );
  if (failedRunId !== undefined)
    printSteps(printer, [
      { purpose: "See why a run failed", command: commandOn(target, "show", failedRunId) },
    ]);
  if (json) stdout.json(ended);
  if (ended.status !== "Succeeded") process.exitCode = EXIT.failure;
}

function follow(
  connection: Connection,
  asked: BackfillRecord,
  progress: BackfillProgress,
  cancelling: AbortSignal,
): Promise<BackfillRecord> {
  const { client, local } = connection;
  const driver = local?.drive(asked);
  const outageAdvice = "The backfill is stored, and the same command follows it again.";
  const interrupt = { signal: cancelling, act: () => cancelBackfill(client, asked) };
  return poll(connection, { outageAdvice, interrupt }, async () => {
    const backfill = await getBackfill(client, asked);
    progress.show(backfill);
    if (backfill.status === "InProgress") await tellHoldUps(connection, backfill, progress);
    else if (cancelling.aborted || !(await driver?.hasUnfinishedRuns())) return backfill;
    else if (progress.isHeldUp) progress.tell(["It waits for child runs that outlast their parents."]);
    return undefined;
  });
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
