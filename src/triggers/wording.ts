// Triggers in plain words, for the monitor and the command line alike.
import type {
  BlobEventsTrigger,
  CustomEventsTrigger,
  Recurrence,
  Trigger,
  TumblingWindowTrigger,
} from "../definitions/trigger-model.ts";
import { EN_US } from "../values/cultures.ts";
import { findTimeZone } from "../values/time-zones.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../values/timestamp.ts";
import { startLocalMsOf } from "./schedule.ts";

const ORDINALS = ["", "first", "second", "third", "fourth", "fifth"];
const MAX_LISTED_TIMES = 6;
const UNITS = { week: 7 * DAY_MS, day: DAY_MS, hour: HOUR_MS, minute: MINUTE_MS, second: 1000 };

export const weekDayName = (day: number): string => EN_US.days[day] ?? "";

/** When it fires. */
export function triggerText(trigger: Trigger): string {
  switch (trigger.type) {
    case "ScheduleTrigger":
      return scheduleText(trigger.recurrence);
    case "TumblingWindowTrigger":
      return windowsText(trigger);
    case "RerunTumblingWindowTrigger":
      return `Reruns ${trigger.parentName} from ${timeText(trigger.fromMs)} to ${timeText(trigger.toMs)}, once`;
    case "BlobEventsTrigger":
      return blobsText(trigger);
    case "CustomEventsTrigger":
      return customEventsText(trigger);
    case "ChainingTrigger": {
      const names = trigger.upstream.map(({ name }) => name);
      const apart = trigger.runDimension === undefined ? "" : `, for each ${trigger.runDimension}`;
      return `After ${listed(names)} succeeded${apart}`;
    }
    case "Other":
      return "Millrace does not run this type of trigger";
  }
}

/** What a start from that time means for that type of trigger. */
export function handOverText(type: string, fromMs: number, nowMs: number): string {
  const from = timeText(fromMs);
  if (type === "TumblingWindowTrigger") return `Windows that end by ${from} are skipped.`;
  if (type === "RerunTumblingWindowTrigger") return "It reruns its whole range.";
  if (type !== "ScheduleTrigger") return `Events count from ${from}.`;
  const late =
    fromMs < nowMs ? " Of those already due the latest fires, and a backfill runs the others." : "";
  return `Occurrences count from ${from}.${late}`;
}

/** To the second, in UTC. */
export function timeText(time: number | string): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, "Z");
}

/** In the largest unit that fits exactly. */
export function lengthText(lengthMs: number): string {
  const [unit, unitMs] = Object.entries(UNITS).find(([, ms]) => lengthMs % ms === 0) ?? ["second", 1000];
  return `${lengthMs / unitMs} ${unit}${lengthMs === unitMs ? "" : "s"}`;
}

function listed(items: readonly (string | number)[], word = "and"): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} ${word} ${items.at(-1)}`;
}

const twoDigits = (count: number): string => String(count).padStart(2, "0");
const ascending = (counts: readonly number[]): number[] => [...counts].sort((a, b) => a - b);

function everyText(interval: number, frequency: string): string {
  const unit = frequency.toLowerCase();
  return interval === 1 ? unit : `${interval} ${unit}s`;
}

function scheduleText(recurrence: Recurrence): string {
  const { frequency, interval, timeZone, hours } = recurrence;
  const start = new Date(startLocalMsOf(recurrence, findTimeZone(timeZone)));
  const [days, times] = [daysText(recurrence, start), timesText(recurrence, start)];
  const hasZone =
    /\d:/.test(times) || hours !== undefined || (frequency !== "Minute" && frequency !== "Hour");
  const parts = [`Every ${everyText(interval, frequency)}`, days && `on ${days}`, times && `at ${times}`];
  return [...parts, hasZone && timeZone].filter(Boolean).join(" ");
}

function daysText(recurrence: Recurrence, start: Date): string {
  const { frequency, weekDays, monthDays = [], monthlyOccurrences = [] } = recurrence;
  const fromEnd = (place: number): string => (place === -1 ? "last" : `${ORDINALS[-place] ?? -place} last`);
  const days = [
    ...ascending(weekDays ?? []).map(weekDayName),
    ...monthDays.map((day) => (day > 0 ? `day ${day}` : `the ${fromEnd(day)} day`)),
    ...monthlyOccurrences.map(({ day, occurrence }) => {
      if (occurrence === undefined) return `each ${weekDayName(day)}`;
      return `the ${occurrence > 0 ? ORDINALS[occurrence] : fromEnd(occurrence)} ${weekDayName(day)}`;
    }),
  ];
  if (days.join() === EN_US.days.slice(1, 6).join()) return "Monday to Friday";
  if (days.join() === EN_US.days.join()) return "all days";
  if (days.length > 0) return listed(days);
  if (frequency === "Week") return weekDayName(start.getUTCDay());
  if (frequency === "Year") return `day ${start.getUTCDate()} of month ${start.getUTCMonth() + 1}`;
  return frequency === "Month" ? `day ${start.getUTCDate()}` : "";
}

function timesText({ frequency, interval, hours, minutes }: Recurrence, start: Date): string {
  const ofHour = ascending(minutes ?? [start.getUTCMinutes()]).map(twoDigits);
  const past = listed(ofHour.map((minute) => `:${minute}`));
  if (frequency === "Minute" && !minutes) return hours ? `hours ${listed(ascending(hours))}` : "";
  if (!hours && frequency === "Hour" && interval > 1 && 24 % interval === 0)
    return `${past}, from ${twoDigits(start.getUTCHours())}:${ofHour[0]}`;
  if (!hours && (frequency === "Hour" || frequency === "Minute")) return past;
  if (!hours && minutes) return `${past} of every hour`;
  const ofDay = ascending(hours ?? [start.getUTCHours()]).map(twoDigits);
  if (ofDay.length * ofHour.length > MAX_LISTED_TIMES) return `${past} of hours ${listed(ofDay)}`;
  return listed(ofDay.flatMap((hour) => ofHour.map((minute) => `${hour}:${minute}`)));
}

function windowsText({ frequency, interval, delayMs }: TumblingWindowTrigger): string {
  const size =
    frequency === "Month"
      ? everyText(interval, frequency)
      : lengthText(interval * (frequency === "Hour" ? HOUR_MS : MINUTE_MS)).replace(/^1 /, "");
  return `A window every ${size}${delayMs > 0 ? `, run ${lengthText(delayMs)} after its end` : ""}`;
}

function blobsText(trigger: BlobEventsTrigger): string {
  const { account, events, blobPathBeginsWith = "", blobPathEndsWith = "", batch } = trigger;
  const path = `${blobPathBeginsWith}*${blobPathEndsWith}`;
  const blob = `${path === "*" ? "a blob" : path}${account ? ` in ${account}` : ""}`;
  const files = `${batch?.maxFiles} file${batch?.maxFiles === 1 ? "" : "s"}`;
  const batches = batch ? `, in batches of ${files} or ${lengthText(batch.maxWaitMs)}` : "";
  return `When ${blob} is ${listed(events, "or")}${batches}`;
}

function customEventsText(trigger: CustomEventsTrigger): string {
  const { topic, eventTypes, subjectBeginsWith = "", subjectEndsWith = "", filters } = trigger;
  const subject = `${subjectBeginsWith}*${subjectEndsWith}`;
  return [
    `On ${listed(eventTypes, "or") || "no event"}`,
    topic ? ` from ${topic}` : "",
    subject === "*" ? "" : ` for ${subject}`,
    filters.length > 0 ? `, filtered by ${listed([...new Set(filters.map(({ key }) => key))])}` : "",
  ].join("");
}
