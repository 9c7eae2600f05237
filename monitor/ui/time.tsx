import type { ReactNode } from "react";
import { usePreference } from "./preferences.ts";

/** UTC unless the user chose otherwise, since windows and expressions are in UTC. */
export function useTimeZone(): string {
  const [zone] = usePreference("zone");
  return zone === "local" ? Intl.DateTimeFormat().resolvedOptions().timeZone : "UTC";
}

const formats = new Map<string, Intl.DateTimeFormat>();

/** As 2026-01-15 06:00:00. */
export function formatTime(at: string | number, timeZone: string): string {
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
  formats.set(timeZone, format);
  return format.format(new Date(at));
}

export function Time({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={at}>
      {formatTime(at, useTimeZone())}
    </time>
  );
}

export function formatDuration(durationMs: number): string {
  if (durationMs < 1000) return `${Math.max(0, Math.round(durationMs))} ms`;
  if (durationMs < 59_950) return `${(durationMs / 1000).toFixed(1)} s`;
  const seconds = Math.round(durationMs / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 1440) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${Math.floor(minutes / 1440)} d ${Math.floor(minutes / 60) % 24} h`;
}
