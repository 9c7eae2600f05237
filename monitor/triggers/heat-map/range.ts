// The days that the map shows. They count back from a last day, so a year is full in January too.
import type { TriggerRecord } from "#api";
import { DAY_MS, HOUR_MS, isoOf, MINUTE_MS, readTime, type WallClock } from "../wall-clock.ts";

const DAYS = { day: 1, week: 7, month: 31, quarter: 92, year: 366, decade: 3653 };
type RangeName = keyof typeof DAYS;

export interface Range {
  name: RangeName;
  /** These three are midnights on the wall clock. */
  firstDayMs: number;
  lastDayMs: number;
  todayMs: number;
  fromMs: number;
  toMs: number;
}

export const dayText = (wallMs: number): string => isoOf(wallMs).slice(0, 10);

/** The shortest time between its next firings. */
function cadenceOf({ upcoming }: TriggerRecord): number {
  const timesMs = upcoming.map(({ dueAt }) => Date.parse(dueAt));
  const gapsMs = timesMs.slice(1).map((timeMs, position) => timeMs - (timesMs[position] ?? 0));
  return gapsMs.length > 0 ? Math.min(...gapsMs) : HOUR_MS;
}

export function rangeNames(trigger: TriggerRecord): RangeName[] {
  const cadenceMs = cadenceOf(trigger);
  if (cadenceMs > 6 * DAY_MS) return ["quarter", "year", "decade"];
  return cadenceMs > 22 * HOUR_MS
    ? ["month", "quarter", "year"]
    : ["day", "week", "month", "quarter", "year"];
}

/** The shortest that holds the trigger's life, as long as each firing keeps a cell of its own. */
function defaultName(trigger: TriggerRecord, lifeMs: number): RangeName {
  const cadenceMs = cadenceOf(trigger);
  if (cadenceMs < 5 * MINUTE_MS) return "day";
  if (cadenceMs < HOUR_MS) return "week";
  const names = rangeNames(trigger).filter((name) => name !== "day");
  return names.find((name) => DAYS[name] * DAY_MS > lifeMs) ?? names.at(-1) ?? "year";
}

export function chosenRange(
  trigger: TriggerRecord,
  choices: Record<string, string | undefined>,
  clock: WallClock,
): Range {
  const dayOf = (timeMs: number): number => Math.floor(clock.toWall(timeMs) / DAY_MS) * DAY_MS;
  const todayMs = dayOf(Date.now());
  const startMs = readTime(trigger.facts?.startTime) ?? Date.now();
  const latestMs = Math.min(todayMs, dayOf(readTime(trigger.facts?.endTime) ?? Date.now()));
  const name =
    (Object.keys(DAYS) as RangeName[]).find((one) => one === choices.range) ??
    defaultName(trigger, latestMs - dayOf(startMs));
  const backMs = (DAYS[name] - 1) * DAY_MS;

  // A link to one window need not say which days to show.
  const wantedMs = readTime(choices.at ?? choices.from);
  const wantedDayMs = wantedMs === undefined ? latestMs : dayOf(wantedMs);
  const isNear = wantedDayMs >= latestMs - backMs && wantedDayMs <= latestMs;
  const aroundMs = isNear ? latestMs : wantedDayMs + Math.floor(DAYS[name] / 2) * DAY_MS;
  const lastDayMs = readTime(choices.until?.slice(0, 10)) ?? aroundMs;
  const firstDayMs = lastDayMs - backMs;
  const [fromMs, toMs] = [clock.fromWall(firstDayMs), clock.fromWall(lastDayMs + DAY_MS)];
  return { name, firstDayMs, lastDayMs, todayMs, fromMs, toMs };
}

/** What puts this range in the address, or the one that many lengths later. */
export function rangeChoices({ name, lastDayMs }: Range, shift = 0): Record<string, string> {
  return { range: name, until: dayText(lastDayMs + shift * DAYS[name] * DAY_MS) };
}
