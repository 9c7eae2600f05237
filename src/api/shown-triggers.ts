// A trigger as Millrace has read it, in ADF's shape and in plain words.
import type { Factory } from "../definitions/model.ts";
import type { Recurrence, Trigger, TumblingWindowTrigger } from "../definitions/trigger-model.ts";
import { BLOB_CREATED, BLOB_DELETED } from "../definitions/triggers/read-blob-events.ts";
import { lengthText, timeText, weekDayName } from "../triggers/wording.ts";
import { findTimeZone } from "../values/time-zones.ts";
import { DAY_MS } from "../values/timestamp.ts";
import type { Value } from "../values/value.ts";
import type { ShownDefinitions } from "./shown-definitions.ts";

interface Target {
  pipelineReference: { referenceName: string; type: string };
  parameters: Value;
}

export interface ShownTrigger {
  type: string;
  markedState?: Trigger["runtimeState"];
  annotations: Value[];
  typeProperties: object;
  /** ADF gives one or the other, by the trigger's type. */
  pipeline?: Target;
  pipelines?: Target[];
}

export interface TriggerFacts {
  /** Its first and last moments, if it has a timetable. */
  startTime?: string;
  endTime?: string;
  /** The triggers whose windows it waits for, which may include itself, and those that wait for it. */
  dependsOn: { triggerName: string; range: string }[];
  dependents: string[];
  settings: { label: string; text: string }[];
}

const refer = (referenceName: string, type: string): Target["pipelineReference"] => ({ referenceName, type });
const optionalTime = (timeMs: number | undefined): string | undefined =>
  timeMs === undefined ? undefined : timeText(timeMs);

export function shownTrigger(shown: ShownDefinitions, trigger: Trigger): ShownTrigger {
  const pipelines = trigger.pipelines.map(({ name, parameters }) => ({
    pipelineReference: refer(name, "PipelineReference"),
    parameters: shown.masked(parameters),
  }));
  const hasOne = trigger.type === "TumblingWindowTrigger" || trigger.type === "ChainingTrigger";
  return {
    type: trigger.type === "Other" ? trigger.writtenType : trigger.type,
    markedState: trigger.runtimeState,
    annotations: trigger.annotations,
    typeProperties: typePropertiesOf(shown, trigger),
    ...(hasOne ? { pipeline: pipelines[0] } : { pipelines }),
  };
}

function typePropertiesOf(shown: ShownDefinitions, trigger: Trigger): object {
  switch (trigger.type) {
    case "ScheduleTrigger":
      return { recurrence: recurrenceOf(trigger.recurrence) };
    case "TumblingWindowTrigger":
      return windowSettingsOf(trigger);
    case "RerunTumblingWindowTrigger":
      return {
        parentTrigger: refer(trigger.parentName, "TriggerReference"),
        requestedStartTime: timeText(trigger.fromMs),
        requestedEndTime: timeText(trigger.toMs),
        rerunConcurrency: trigger.concurrency,
      };
    case "BlobEventsTrigger": {
      const { blobPathBeginsWith, blobPathEndsWith, ignoreEmptyBlobs } = trigger;
      const events = trigger.events.map((kind) => (kind === "created" ? BLOB_CREATED : BLOB_DELETED));
      return { blobPathBeginsWith, blobPathEndsWith, ignoreEmptyBlobs, events };
    }
    case "CustomEventsTrigger": {
      const { subjectBeginsWith, subjectEndsWith, eventTypes: events } = trigger;
      const advancedFilters = trigger.filters.map(({ key, operator, values }) => {
        return { key, operatorType: operator, values: shown.masked(values, key.split(".").at(-1)) };
      });
      return { subjectBeginsWith, subjectEndsWith, events, advancedFilters };
    }
    case "ChainingTrigger": {
      const dependsOn = trigger.upstream.map(({ name }) => refer(name, "PipelineReference"));
      return { dependsOn, runDimension: trigger.runDimension };
    }
    case "Other":
      return {};
  }
}

function recurrenceOf(recurrence: Recurrence): object {
  const { frequency, interval, startMs, endMs, timeZone, minutes, hours, monthDays } = recurrence;
  const schedule = {
    minutes,
    hours,
    weekDays: recurrence.weekDays?.map(weekDayName),
    monthDays,
    monthlyOccurrences: recurrence.monthlyOccurrences?.map((one) => ({ ...one, day: weekDayName(one.day) })),
  };
  // A time with a Z would make the whole schedule UTC, so these are on the zone's own clock.
  const zone = findTimeZone(timeZone);
  const written = (timeMs: number): string =>
    timeZone === "UTC" ? timeText(timeMs) : timeText(timeMs + zone.offsetMsAt(timeMs)).replace("Z", "");
  const endTime = endMs === undefined ? undefined : written(endMs);
  return { frequency, interval, startTime: written(startMs), endTime, timeZone, schedule };
}

function windowSettingsOf(trigger: TumblingWindowTrigger): object {
  const { frequency, interval, maxConcurrency } = trigger;
  return {
    frequency,
    interval,
    startTime: timeText(trigger.startMs),
    endTime: optionalTime(trigger.endMs),
    delay: timespanText(trigger.delayMs),
    maxConcurrency,
    retryPolicy: { count: trigger.retryCount, intervalInSeconds: trigger.retryIntervalMs / 1000 },
    dependsOn: trigger.dependsOn.map(({ triggerName, offsetMs, sizeMs }) => ({
      type: triggerName
        ? "TumblingWindowTriggerDependencyReference"
        : "SelfDependencyTumblingWindowTriggerReference",
      referenceTrigger: triggerName && refer(triggerName, "TriggerReference"),
      offset: timespanText(offsetMs),
      size: sizeMs === undefined ? undefined : timespanText(sizeMs),
    })),
  };
}

function timespanText(lengthMs: number): string {
  const days = Math.floor(Math.abs(lengthMs) / DAY_MS);
  const clock = timeText(Math.abs(lengthMs) % DAY_MS).slice(11, 19);
  return `${lengthMs < 0 ? "-" : ""}${days > 0 ? `${days}.` : ""}${clock}`;
}

export function factsOf({ triggers }: Factory, trigger: Trigger): TriggerFacts {
  const dependenciesOf = (one: Trigger): TumblingWindowTrigger["dependsOn"] =>
    one.type === "TumblingWindowTrigger" ? one.dependsOn : [];
  const isDependent = (other: Trigger): boolean =>
    dependenciesOf(other).some(({ triggerName }) => triggerName && triggers.get(triggerName) === trigger);
  const span =
    trigger.type === "ScheduleTrigger" ? trigger.recurrence : "startMs" in trigger ? trigger : undefined;
  return {
    startTime: optionalTime(span?.startMs),
    endTime: optionalTime(span?.endMs),
    dependsOn: dependenciesOf(trigger).map(({ triggerName = trigger.name, offsetMs, sizeMs }) => {
      const length = sizeMs === undefined ? "the same length of time" : lengthText(sizeMs);
      const shift = `${lengthText(Math.abs(offsetMs))} ${offsetMs < 0 ? "before" : "after"} `;
      const range = `${length}, from ${offsetMs === 0 ? "" : shift}its own start`;
      return { triggerName, range: offsetMs === 0 && sizeMs === undefined ? "the same period" : range };
    }),
    dependents: [...triggers].filter(isDependent).map(({ name }) => name),
    settings: Object.entries(settingsOf(trigger)).map(([label, text]) => ({ label, text })),
  };
}

function settingsOf(trigger: Trigger): Record<string, string> {
  if (trigger.type === "TumblingWindowTrigger") {
    const { maxConcurrency, retryCount, retryIntervalMs } = trigger;
    const retries = retryCount > 0 ? `${retryCount}, after ${lengthText(retryIntervalMs)}` : "None";
    return { "At once": String(maxConcurrency), Retries: retries };
  }
  if (trigger.type !== "BlobEventsTrigger") return {};
  const { ignoreEmptyBlobs, catchUpEveryMs } = trigger;
  return {
    "Empty blobs": ignoreEmptyBlobs ? "Ignored" : "Taken",
    "Catch-up listing": catchUpEveryMs === undefined ? "Off" : `Every ${lengthText(catchUpEveryMs)}`,
  };
}
