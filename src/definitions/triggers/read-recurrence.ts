import { EN_US } from "../../values/cultures.ts";
import { UserError } from "../../values/errors.ts";
import { findTimeZone, UTC, type TimeZone } from "../../values/time-zones.ts";
import { toUtc, type Timestamp } from "../../values/timestamp.ts";
import type { Recurrence, WeekDay } from "../trigger-model.ts";
import { oneOf, TEXT, wholeNumber, type TriggerSection, type Shape } from "./section.ts";
import { wallClockTimes } from "./wall-clock-times.ts";
import { reportEarlyEnd, TIME } from "./written-time.ts";

type Schedule = Pick<Recurrence, "minutes" | "hours" | "weekDays" | "monthDays" | "monthlyOccurrences">;

const FREQUENCY = oneOf(["Minute", "Hour", "Day", "Week", "Month", "Year"]);
const DAY_NAME = oneOf(EN_US.days);
const WEEK_DAY: Shape<WeekDay> = {
  ...DAY_NAME,
  read(value) {
    const name = DAY_NAME.read(value);
    return name === undefined ? undefined : (EN_US.days.indexOf(name) as WeekDay);
  },
};

function fromEitherEnd(max: number): Shape<number> {
  return {
    expected: `a whole number from 1 to ${max}, or from -1 to -${max} to count from the end of the month`,
    read: (value) => wholeNumber(-max, max).read(value) || undefined,
  };
}

export function readRecurrence(settings: TriggerSection): Recurrence | undefined {
  settings.expectOnly("frequency", "interval", "startTime", "endTime", "timeZone", "schedule", "count");
  const frequency = settings.required("frequency", FREQUENCY);
  const interval = settings.optional("interval", wholeNumber(1)) ?? 1;
  if (interval > 1000) {
    settings.warnNotPortable("interval", "documents intervals up to 1000", "Use a larger frequency.");
  }
  if (settings.value("count") !== undefined) {
    const message = 'A limit on the number of runs, "count", is not supported.';
    settings.lacks("count", "setting:count", message, 'Use "endTime" instead.');
  }
  const schedule = readSchedule(settings.section("schedule"), frequency);
  const start = settings.required("startTime", TIME);
  const end = settings.optional("endTime", TIME);
  const zone = readTimeZone(settings, start);
  if (!start || !zone) return undefined;

  const startMs = toUtc(start, zone).localMs;
  const endMs = end && toUtc(end, zone).localMs;
  if (endMs !== undefined && endMs < startMs) reportEarlyEnd(settings, '"startTime"');
  if (!frequency || settings.isFaulty) return undefined;

  const shownAsMs = startMs + zone.offsetMsAt(startMs);
  const startLocalMs = start.offsetMs === undefined ? start.localMs : shownAsMs;
  const recurrence: Recurrence = { frequency, interval, startMs, endMs, timeZone: zone.name, ...schedule };
  if (startLocalMs !== shownAsMs) recurrence.startLocalMs = startLocalMs;

  const firstLocalMs = wallClockTimes(recurrence, startLocalMs, startLocalMs).next().value;
  if (firstLocalMs === undefined) {
    const message = `Counting from "startTime" with an interval of ${interval}, no ${frequency.toLowerCase()} ever fits this schedule.`;
    settings.error("schedule", "NeverFires", message, 'Change the schedule, "interval" or "startTime".');
  } else if (endMs !== undefined && zone.toUtcMs(firstLocalMs) > endMs) {
    reportEarlyEnd(settings, "the first time on the schedule");
  }
  return recurrence;
}

function readTimeZone(settings: TriggerSection, start: Timestamp | undefined): TimeZone | undefined {
  let zone: TimeZone;
  try {
    zone = findTimeZone(settings.optional("timeZone", TEXT) ?? "UTC");
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    settings.error("timeZone", error.code, error.message, 'Correct the name, or set it to "UTC".');
    return undefined;
  }
  if (zone === UTC && start && start.offsetMs === undefined) {
    settings.warnNotPortable("startTime", 'needs a "Z" after a UTC time', 'Add the "Z".');
  }
  if (zone === UTC || start?.offsetMs !== 0) return zone;
  const message = `A start time in UTC makes the whole schedule run in UTC, so "${zone.name}" has no effect.`;
  settings.warn("startTime", "TimeZoneOverridden", message, 'Remove the "Z", or set "timeZone" to "UTC".');
  return UTC;
}

function readSchedule(settings: TriggerSection, frequency: Recurrence["frequency"] | undefined): Schedule {
  settings.expectOnly("minutes", "hours", "weekDays", "monthDays", "monthlyOccurrences");
  const needs = { weekDays: "Week", monthDays: "Month", monthlyOccurrences: "Month" };
  for (const [key, needed] of Object.entries(needs)) {
    if (frequency === undefined || frequency === needed || settings.value(key) === undefined) continue;
    const message = `"${key}" needs the frequency ${needed}, and this trigger's is ${frequency}.`;
    settings.error(key, "InvalidSetting", message, `Set "frequency" to "${needed}", or remove "${key}".`);
  }
  const occurrences = settings.sections("monthlyOccurrences").flatMap((entry) => {
    entry.expectOnly("day", "occurrence");
    const day = entry.required("day", WEEK_DAY);
    const occurrence = entry.optional("occurrence", fromEitherEnd(5));
    return day === undefined ? [] : [{ day, occurrence }];
  });
  const schedule = {
    minutes: settings.list("minutes", wholeNumber(0, 59)),
    hours: settings.list("hours", wholeNumber(0, 23)),
    weekDays: settings.list("weekDays", WEEK_DAY),
    monthDays: settings.list("monthDays", fromEitherEnd(31)),
    monthlyOccurrences: occurrences.length > 0 ? occurrences : undefined,
  };
  if (schedule.monthDays && schedule.monthlyOccurrences) {
    const message =
      'Data Factory does not say how this combines with "monthDays". Here a day in either list fires.';
    settings.warn("monthlyOccurrences", "AmbiguousSchedule", message, "Use one trigger for each list.");
  }
  return schedule;
}
