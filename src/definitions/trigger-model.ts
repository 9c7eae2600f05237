import type { Value } from "../values/value.ts";
import type { Reference, Resource } from "./model.ts";
import type { OperatorName } from "./triggers/event-filters.ts";

interface TriggerBase extends Resource {
  /** As the file says. Absent counts as Stopped, except that `simulate` runs it. */
  runtimeState?: "Started" | "Stopped";
  /** The pipelines it starts, with their arguments. */
  pipelines: Reference[];
  /** Features it uses that Millrace lacks, such as `trigger:BlobTrigger`. Any one keeps it from starting. */
  missing: string[];
  annotations: Value[];
}

/** Sunday is 0. */
export type WeekDay = 0 | 1 | 2 | 3 | 4 | 5 | 6;

export interface Recurrence {
  frequency: "Minute" | "Hour" | "Day" | "Week" | "Month" | "Year";
  interval: number;
  startMs: number;
  /** The start on the wall clock, when a clock change skips that time and so `startMs` does not show it. */
  startLocalMs?: number;
  /** An occurrence at exactly this time still fires. */
  endMs?: number;
  /** A Windows or IANA name that `findTimeZone` knows. */
  timeZone: string;
  /** None of these five lists is empty. */
  minutes?: number[];
  hours?: number[];
  weekDays?: WeekDay[];
  monthDays?: number[];
  monthlyOccurrences?: { day: WeekDay; occurrence?: number }[];
}

export interface ScheduleTrigger extends TriggerBase {
  type: "ScheduleTrigger";
  recurrence: Recurrence;
}

export interface TumblingWindowTrigger extends TriggerBase {
  type: "TumblingWindowTrigger";
  frequency: "Minute" | "Hour" | "Month";
  interval: number;
  startMs: number;
  endMs?: number;
  delayMs: number;
  maxConcurrency: number;
  retryCount: number;
  retryIntervalMs: number;
  dependsOn: WindowDependency[];
  /** A window that is not done this long after it was opened is reported as overdue. Default: an hour. */
  overdueAfterMs?: number;
}

/** A window waits for the upstream windows in `[its start + offsetMs, that + sizeMs)`. */
export interface WindowDependency {
  /** Absent for the trigger's own earlier windows. */
  triggerName?: string;
  offsetMs: number;
  /** Absent for the length of the waiting window. */
  sizeMs?: number;
}

/** Starting it runs a range of its parent's windows again, once. It has no pipelines of its own. */
export interface RerunWindowsTrigger extends TriggerBase {
  type: "RerunTumblingWindowTrigger";
  parentName: string;
  fromMs: number;
  toMs: number;
  concurrency: number;
}

export interface BlobEventsTrigger extends TriggerBase {
  type: "BlobEventsTrigger";
  /** The storage account named by `scope`, in lower case; undefined when `scope` is blank or a placeholder. */
  account?: string;
  events: ("created" | "deleted")[];
  blobPathBeginsWith?: string;
  blobPathEndsWith?: string;
  ignoreEmptyBlobs: boolean;
  /** A run starts when this many files wait, or the first has waited this long. */
  batch?: { maxFiles: number; maxWaitMs: number };
  /** How often the store is listed for blobs whose event never came. Absent for never. */
  catchUpEveryMs?: number;
}

export interface EventFilter {
  /** A dotted path into the event, such as `data.region`. */
  key: string;
  operator: OperatorName;
  values: Value[];
}

export interface CustomEventsTrigger extends TriggerBase {
  type: "CustomEventsTrigger";
  /** The Event Grid topic named by `scope`, in lower case; undefined when `scope` is blank or a placeholder. */
  topic?: string;
  eventTypes: string[];
  subjectBeginsWith?: string;
  subjectEndsWith?: string;
  filters: EventFilter[];
}

/** Fires each time all of `upstream` have succeeded since it last fired. */
export interface ChainingTrigger extends TriggerBase {
  type: "ChainingTrigger";
  upstream: Reference[];
  /** Runs are counted apart for each value that their pipelines give this dimension. */
  runDimension?: string;
}

/** A kind that Millrace does not run; `missing` names it. */
interface OtherTrigger extends TriggerBase {
  type: "Other";
  writtenType: string;
}

export type Trigger =
  | ScheduleTrigger
  | TumblingWindowTrigger
  | RerunWindowsTrigger
  | BlobEventsTrigger
  | CustomEventsTrigger
  | ChainingTrigger
  | OtherTrigger;

/** As ADF names it, also for a kind that Millrace does not run. */
export function adfTypeOf(trigger: Trigger): string {
  return trigger.type === "Other" ? trigger.writtenType : trigger.type;
}
