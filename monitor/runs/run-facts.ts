import type { PipelineRunRecord } from "#api";
import { formatDuration } from "../ui/time.tsx";

/** No row shows more, and a value may be megabytes long. */
const MAX_SHOWN_CHARS = 400;
const PASSED_ON = /(?:Operation on target (.+?)|The inner activity "(.+?)") failed: /gy;

export const isGoing = ({ runEnd }: PipelineRunRecord): boolean => runEnd === null;

export const opening = (text: string): string =>
  text.length > MAX_SHOWN_CHARS ? `${text.slice(0, MAX_SHOWN_CHARS)}…` : text;

export function durationText({ status, durationInMs, runStart }: PipelineRunRecord): string {
  return status === "Queued" ? "" : formatDuration(durationInMs ?? Date.now() - Date.parse(runStart));
}

export function parametersText({ parameters }: PipelineRunRecord): string {
  const given = Object.entries(parameters).filter(([, text]) => text !== "");
  return opening(given.map(([name, text]) => `${name}: ${opening(text)}`).join(" · "));
}

/** The activities that passed a failure on become a short trail, so that a row has room for the cause. */
export function causeText({ message }: PipelineRunRecord): string {
  const passedOn = [...opening(message).matchAll(PASSED_ON)];
  const trail = passedOn.map(([, target, inner]) => target ?? inner).join(" › ");
  const cause = opening(message.slice(passedOn.reduce((length, [text]) => length + text.length, 0)));
  return trail ? `${trail}: ${cause}` : cause;
}
