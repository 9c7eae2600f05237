import type { PipelineRunRecord } from "#api";
import { formatDuration } from "../ui/time.tsx";

/** No row shows more, and a value may be megabytes long. */
const MAX_SHOWN_CHARS = 400;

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
