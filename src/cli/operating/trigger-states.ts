// `trigger list`, `start` and `stop`.
import type { TriggerRecord } from "../../api/trigger-routes.ts";
import { handOverText } from "../../triggers/wording.ts";
import { UserError } from "../../values/errors.ts";
import { formatInstant } from "../../values/timestamp.ts";
import { EXIT } from "../exit-status.ts";
import { confirm } from "../question.ts";
import { printSteps } from "../reports/next-steps.ts";
import { backfillText, backlogText } from "../reports/timetables.ts";
import { counted, durationText, statusText, UNDER_NAME } from "../reports/wording.ts";
import { printerBeside, stderr, stdout } from "../terminal.ts";
import type { Connection } from "./connection.ts";
import { getBacklog, getTrigger, getTriggers } from "./trigger-calls.ts";

/** A backlog of more windows than this is started only with consent. */
const LARGE_BACKLOG = 100;
/** Faults of one trigger, which hold back no other. */
const UNSTARTABLE = ["InvalidDefinition", "Unsupported"];

export interface StartOptions {
  from?: number;
  marked?: boolean;
  yes?: boolean;
  json?: boolean;
}

export async function listTriggers({ client }: Connection, { json }: { json?: boolean }): Promise<void> {
  const triggers = await getTriggers(client);
  if (json) return stdout.json({ value: triggers });
  if (triggers.length === 0) stdout.line("The factory has no triggers.");
  const rows = [];
  for (const trigger of triggers) {
    const { name, properties } = trigger;
    const notes = notesOn(trigger);
    rows.push([statusText(properties.runtimeState), name, properties.type ?? "", notes.join("; ")]);
  }
  stdout.table(rows);
}

function notesOn({ properties, problems, backlog, backfills }: TriggerRecord): string[] {
  const { runtimeState, markedState = runtimeState } = properties;
  const notes = markedState === runtimeState ? [] : [`its file says ${markedState}`];
  if (problems[0]) notes.push(`blocked by ${problems[0].code} in ${problems[0].file}`);
  return [...notes, ...(backlog.count > 0 ? [backlogText(backlog)] : []), ...backfills.map(backfillText)];
}

export async function startTriggers(
  { client, local }: Connection,
  name: string,
  options: StartOptions,
): Promise<void> {
  const { from: fromMs, marked, yes, json } = options;
  const printer = printerBeside(json);
  const from = fromMs === undefined ? undefined : formatInstant(fromMs);
  const triggers = marked
    ? (await getTriggers(client)).filter(mayBeMarked)
    : [await getTrigger(client, name)];
  if (triggers.length === 0) printer.line("No trigger's file marks it as Started.");

  let dueCount = 0;
  for (const trigger of triggers.filter(({ problems }) => problems.length === 0)) {
    const backlog = await getBacklog(client, trigger.name, from);
    if (backlog.count > 0) printer.line(`${trigger.name} has ${backlogText(backlog)}.`);
    dueCount += backlog.count;
  }
  if (dueCount > LARGE_BACKLOG && !yes) await requireConsent(dueCount);

  const started: TriggerRecord[] = [];
  for (const { name, properties } of triggers) {
    try {
      await client.order(["triggers", name, "start"], { from });
    } catch (error) {
      if (!marked || !(error instanceof UserError) || !UNSTARTABLE.includes(error.code)) throw error;
      stderr.line(statusText("Blocked"), ` ${name}`);
      stderr.block(UNDER_NAME, error.message);
      process.exitCode = EXIT.failure;
      continue;
    }
    const handOver =
      fromMs === undefined ? "" : `  ${handOverText(properties.type ?? "", fromMs, Date.now())}`;
    printer.line(statusText("Started"), ` ${name}${handOver}`);
    started.push(await getTrigger(client, name));
  }
  if (fromMs !== undefined && fromMs > Date.now() && started.length > 0) {
    const ahead = durationText(fromMs - Date.now());
    printer.line(`That time is ${ahead} from now. To undo this, start again with an earlier --from.`);
  }
  if (local && started.length > 0) printSteps(printer, [local.serveStep]);
  if (json) stdout.json(marked ? { value: started } : started[0]);
}

/** A file that cannot be read may well say Started, so it is reported instead of passed over. */
function mayBeMarked({ properties }: TriggerRecord): boolean {
  return properties.markedState === "Started" || properties.type === undefined;
}

async function requireConsent(dueCount: number): Promise<void> {
  const backlog = counted(dueCount, "window");
  const alternative = "--from <time> skips the windows that end by then.";
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    throw new UserError(
      "ConsentNeeded",
      `Nothing was changed: that would run ${backlog}, and there is no terminal to ask on.\n--yes runs them all. ${alternative}`,
    );
  }
  if (!(await confirm(`Run ${backlog}?`)))
    throw new UserError("ConsentNeeded", `Nothing was changed. ${alternative}`);
}

export async function stopTrigger(
  { client }: Connection,
  name: string,
  { json }: { json?: boolean },
): Promise<void> {
  await client.order(["triggers", name, "stop"]);
  if (!json) return stdout.line(statusText("Stopped"), ` ${name}  Runs in progress and backfills go on.`);
  stdout.json(await getTrigger(client, name));
}
