// `drain`.
import type { DrainStatus } from "../../engine/operations/drain.ts";
import { MINUTE_MS } from "../../values/timestamp.ts";
import { EXIT } from "../exit-status.ts";
import { stderr, stdout } from "../terminal.ts";
import { holding } from "./client.ts";
import type { Connection } from "./connection.ts";
import { onlyWaiting, poll } from "./polling.ts";

const MAX_NAMED_RUNS = 10;

export interface DrainOptions {
  timeout: number;
  hold: number;
  resume?: boolean;
  json?: boolean;
}

export async function drain(connection: Connection, options: DrainOptions): Promise<void> {
  const { resume, json } = options;
  const status = await (resume
    ? connection.client.post<DrainStatus>(["drain", "resume"], {}).then(holding("state"))
    : waitUntilDrained(connection, options));
  if (json) stdout.json(status);
  else if (resume) stdout.line("Resumed.");
  else if (status.state === "Drained")
    stdout.line(`Drained. Work goes on at ${status.until}, with new definitions, or with --resume.`);
  if (resume || status.state === "Drained") return;
  stderr.block("", failureText(status));
  process.exitCode = EXIT.failure;
}

async function waitUntilDrained(
  connection: Connection,
  { timeout, hold }: DrainOptions,
): Promise<DrainStatus> {
  const { client } = connection;
  const deadlineMs = performance.now() + timeout * MINUTE_MS;
  const { until } = await client
    .post<DrainStatus>(["drain"], { minutes: timeout + hold })
    .then(holding("state"));
  const waiting = onlyWaiting(`Nothing new starts until ${until}, or --resume.`);
  let shownCount = 0;
  const status = await poll(connection, waiting, async () => {
    const now = await client.get<DrainStatus>(["drain"]);
    const count = now.busyRunIds.length;
    // The time-out is for activities. The moment that workers need to hear of a drain is always waited for.
    if (now.state !== "Draining" || (count > 0 && performance.now() >= deadlineMs)) return now;
    if (count > 0 && count !== shownCount) stderr.line(`Runs with activities to wait for: ${count}`);
    shownCount = count;
    return undefined;
  });
  // The hold counts from the end of the wait.
  return status.state === "Drained" ? client.post<DrainStatus>(["drain"], { minutes: hold }) : status;
}

function failureText({ state, until, busyRunIds }: DrainStatus): string {
  if (state === "Running") return "The drain was ended meanwhile, by --resume or by new definitions.";
  return [
    `Not drained in time. Nothing new starts until ${until}, or --resume.`,
    ...busyRunIds.slice(0, MAX_NAMED_RUNS).map((runId) => `Still busy: run ${runId}`),
  ].join("\n");
}
