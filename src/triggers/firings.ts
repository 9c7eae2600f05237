import { digest, sortable } from "../values/digest.ts";
import { formatInstant } from "../values/timestamp.ts";
import type { ValueObject } from "../values/value.ts";
import { type BlobEvent, blobEventBody } from "./blob-events.ts";
import type { CustomEvent } from "./custom-events.ts";
import type { Window } from "./windows.ts";

/** Why a trigger fires. */
export interface Firing {
  /** The same for every repeat of one cause, which is how repeats are recognised. */
  key: string;
  triggerType:
    | "ScheduleTrigger"
    | "TumblingWindowTrigger"
    | "BlobEventsTrigger"
    | "CustomEventsTrigger"
    | "ChainingTrigger";
  /** An occurrence's time, or a window's end. Keys of one type sort by it. */
  scheduledAtMs?: number;
  window?: Window;
  /** What `triggerBody()` gives. */
  body?: ValueObject;
  /** What the trigger run shows of its cause. Unlike the body, it is small and holds no user's data. */
  summary?: ValueObject;
}

export function occurrenceFiring(scheduledAtMs: number): Firing {
  return { key: `s${sortable(scheduledAtMs)}`, triggerType: "ScheduleTrigger", scheduledAtMs };
}

export function windowFiring(window: Window): Firing {
  const scheduledAtMs = window.endMs;
  return { key: `w${sortable(scheduledAtMs)}`, triggerType: "TumblingWindowTrigger", scheduledAtMs, window };
}

export function blobFiring(event: BlobEvent): Firing {
  const blob = digest(`${event.account}/${event.container}/${event.name}`);
  const key = `e${blob}${digest(`${event.kind}:${event.version}:${event.changeStamp ?? ""}`).slice(0, 16)}`;
  const body = blobEventBody(event);
  return { key, triggerType: "BlobEventsTrigger", body, summary: { ...body, eventKind: event.kind } };
}

/** It has no `fileName`, so that a pipeline written for one file fails instead of skipping the others. */
export function batchFiring(lastPosition: number, members: Firing[]): Firing {
  const files = members.map(({ body = {} }) => body);
  const summary = { fileCount: files.length };
  return { key: batchKey(lastPosition), triggerType: "BlobEventsTrigger", body: { files }, summary };
}

/** By its last member, so that a scan forwards from any member's position finds it. */
export function batchKey(lastPosition: number): string {
  return `b${sortable(lastPosition)}`;
}

export function customFiring({ id, body }: CustomEvent): Firing {
  const summary = { eventId: id, eventType: body.eventType ?? null, subject: body.subject ?? null };
  return {
    key: `c${digest(JSON.stringify([body.topic, id]))}`,
    triggerType: "CustomEventsTrigger",
    body: { event: body },
    summary,
  };
}

/** `runId` is the run that completed the set. */
export function chainFiring(runId: string, upstreamRuns: ValueObject, runDimension: ValueObject): Firing {
  const body = { upstreamRuns, runDimension };
  return { key: chainKey(runId), triggerType: "ChainingTrigger", body, summary: { upstreamRuns } };
}

export function chainKey(runId: string): string {
  return `h${runId}`;
}

export function windowTimes({ startMs, endMs }: Window): { windowStartTime: string; windowEndTime: string } {
  return { windowStartTime: formatInstant(startMs), windowEndTime: formatInstant(endMs) };
}

/** What `trigger()` gives. */
export function triggerValue(
  name: string,
  { scheduledAtMs, window, body }: Firing,
  nowMs: number,
): ValueObject {
  const outputs = { ...(body && { body }), ...(window && windowTimes(window)) };
  return {
    name,
    startTime: formatInstant(nowMs),
    scheduledTime: formatInstant(scheduledAtMs ?? nowMs),
    outputs,
  };
}
