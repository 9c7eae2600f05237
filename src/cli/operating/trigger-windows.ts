// `trigger windows`.
import { UserError } from "../../values/errors.ts";
import { DAY_MS, HOUR_MS } from "../../values/timestamp.ts";
import { printFiringRecords } from "../reports/timetables.ts";
import { timeText } from "../reports/wording.ts";
import { stdout } from "../terminal.ts";
import { styled } from "../text.ts";
import type { Client } from "./client.ts";
import type { Connection } from "./connection.ts";
import { getBacklog, getFirings } from "./trigger-calls.ts";

const LOOKS_BACK_MS = [36_500 * DAY_MS, 366 * DAY_MS, 31 * DAY_MS, DAY_MS, HOUR_MS];

export interface WindowsOptions {
  from?: number;
  to?: number;
  limit: number;
  all?: boolean;
  json?: boolean;
}

export async function listWindows(
  { client }: Connection,
  name: string,
  options: WindowsOptions,
): Promise<void> {
  const { to: toMs = Date.now(), limit, all = false, json } = options;
  const fromMs = options.from ?? (await defaultStartMs(client, name, toMs, limit));
  if (toMs < fromMs)
    throw new UserError("InvalidRange", "The range ends before it begins. --to is now by default.");
  const page = await getFirings(client, name, [fromMs, toMs], limit);
  if (json) return stdout.json(page);
  if (page.value.length === 0) {
    const since = options.from === undefined ? "" : ` from ${timeText(fromMs)}`;
    stdout.line(`"${name}" has no window or occurrence${since} up to ${timeText(toMs)}.`);
  }
  const isWhole = printFiringRecords(stdout, page.value, !all);
  if (!isWhole) stdout.line(styled("dim", "Add --all to see every line."));
  if (page.nextFrom !== undefined) stdout.line(`There are more: --from ${timeText(page.nextFrom)}`);
}

/** As far back from where the trigger has got to as leaves half of the listing for what follows. */
async function defaultStartMs(client: Client, name: string, toMs: number, limit: number): Promise<number> {
  const { oldestWindowStart } = await getBacklog(client, name);
  const reachedMs = Math.min(toMs, oldestWindowStart === undefined ? toMs : Date.parse(oldestWindowStart));
  let startMs: number | undefined;
  for (const backMs of LOOKS_BACK_MS) {
    const { value, nextFrom } = await getFirings(
      client,
      name,
      [reachedMs - backMs, reachedMs],
      Math.ceil(limit / 2),
    );
    // Of a trigger that ended long ago, too much is better than nothing.
    if (value.length === 0) break;
    startMs = reachedMs - backMs;
    if (nextFrom === undefined) break;
  }
  return startMs ?? reachedMs;
}
