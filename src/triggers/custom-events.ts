import { asText } from "../definitions/fields.ts";
import type { CustomEventsTrigger } from "../definitions/trigger-model.ts";
import { passesFilter } from "../definitions/triggers/event-filters.ts";
import { topicOf } from "../definitions/triggers/read-custom-events.ts";
import { UserError } from "../values/errors.ts";
import { formatInstant, parseInstantMs } from "../values/timestamp.ts";
import { dig, isObject, type Value, type ValueObject } from "../values/value.ts";
import { type Filter, firstMismatch, type Mismatch } from "./mismatch.ts";

export interface CustomEvent {
  /** Its publisher chose it, so it is unique only together with `body.topic`. */
  id: string;
  /** In lower case. Absent when the event does not say which topic it came through; then it may be any. */
  topic?: string;
  occurredAtMs: number;
  /** The event in the Event Grid schema. A CloudEvent also keeps its own attributes, for filters to read. */
  body: ValueObject;
}

/** Reads an event in either schema. A CloudEvent need not have a time, and then takes `receivedAtMs`. */
export function readCustomEvent(sent: Value, receivedAtMs?: number): CustomEvent {
  if (!isObject(sent)) malformed("it is not a JSON object");
  const text = (key: string): string | undefined => {
    const value = dig(sent, key) ?? null;
    return value === null || typeof value === "string"
      ? asText(value)
      : malformed(`its "${key}" is not text`);
  };

  const isCloudEvent = text("eventType") === undefined;
  const eventType = text("eventType") ?? text("type") ?? malformed('it has no "eventType" or "type"');
  const id = text("id") ?? malformed('it has no "id"');
  const origin = text(isCloudEvent ? "source" : "topic");
  const timeKey = isCloudEvent ? "time" : "eventTime";
  const eventTime =
    text(timeKey) ??
    (isCloudEvent && receivedAtMs !== undefined
      ? formatInstant(receivedAtMs)
      : malformed(`it has no "${timeKey}"`));
  const occurredAtMs = parseInstantMs(eventTime) ?? malformed(`its "${timeKey}" is not a timestamp`);

  const body = {
    ...sent,
    id,
    topic: origin ?? "",
    subject: text("subject") ?? "",
    eventType,
    eventTime,
    data: dig(sent, "data") ?? null,
    dataVersion: dig(sent, "dataVersion") ?? "",
    metadataVersion: dig(sent, "metadataVersion") ?? "1",
  };
  return { id, topic: origin && topicNamedBy(origin, isCloudEvent), occurredAtMs, body };
}

/** Event Grid stamps `topic`, but leaves a CloudEvent's `source` as its publisher wrote it. */
function topicNamedBy(origin: string, isCloudEvent: boolean): string | undefined {
  const isOtherResource = !isCloudEvent || /^\/subscriptions\//i.test(origin);
  return topicOf(origin) ?? (isOtherResource ? origin.toLowerCase() : undefined);
}

function malformed(reason: string): never {
  throw new UserError("MalformedEvent", `The event cannot be read: ${reason}.`);
}

const lowered = (text: Value | undefined): string => asText(text)?.toLowerCase() ?? "";

/** As in Event Grid, letter case never counts, and the event type "All" stands for any. */
const FILTERS: Filter<CustomEventsTrigger, CustomEvent>[] = [
  {
    passes: (trigger, { topic }) =>
      trigger.topic === undefined || topic === undefined || trigger.topic === topic,
    reason: ({ topic }) => `It listens to the topic "${topic}".`,
  },
  {
    passes: ({ eventTypes }, { body }) =>
      eventTypes.some((type) => ["all", lowered(body.eventType)].includes(type.toLowerCase())),
    reason: ({ eventTypes }) => `It takes only events of the type ${eventTypes.join(" or ")}.`,
  },
  {
    passes: ({ subjectBeginsWith = "" }, { body }) =>
      lowered(body.subject).startsWith(subjectBeginsWith.toLowerCase()),
    reason: ({ subjectBeginsWith }) => `The subject does not begin with "${subjectBeginsWith}".`,
  },
  {
    passes: ({ subjectEndsWith = "" }, { body }) =>
      lowered(body.subject).endsWith(subjectEndsWith.toLowerCase()),
    reason: ({ subjectEndsWith }) => `The subject does not end with "${subjectEndsWith}".`,
  },
  {
    passes: ({ filters }, { body }) => filters.every((filter) => passesFilter(filter, body)),
    reason({ filters }, { body }) {
      const missed = filters.find((filter) => !passesFilter(filter, body));
      return `The event's "${missed?.key}" does not pass the filter ${missed?.operator}.`;
    },
  },
];

export function customMismatch(trigger: CustomEventsTrigger, event: CustomEvent): Mismatch | undefined {
  return firstMismatch(FILTERS, trigger, event);
}

export function matchesCustomEvent(trigger: CustomEventsTrigger, event: CustomEvent): boolean {
  return customMismatch(trigger, event) === undefined;
}
