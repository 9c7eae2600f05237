// What is said of an activity, wherever it appears.
import type { ActivitySummary, AttemptSummary, CopyFigures, LoopCounts } from "#api";
import type { ReactNode } from "react";
import { counted, formatCount } from "../ui/numbers.ts";
import { Time } from "../ui/time.tsx";

/** A retry that has yet to begin is not at work. */
export function statusOf(summary: ActivitySummary | undefined): string {
  const phase = summary?.waits?.phase;
  return phase === "paused" ? "Waiting" : (summary?.status ?? "NotRun");
}

export function durationMsOf({ start, end }: Pick<AttemptSummary, "start" | "end">, nowMs: number): number {
  return (end === undefined ? nowMs : Date.parse(end)) - Date.parse(start);
}

export function hasRun(summary: ActivitySummary | undefined): summary is ActivitySummary {
  return !["NotRun", "Skipped", "Inactive", "Waiting"].includes(statusOf(summary));
}

/** Follows the activity's name. */
export function describeWait({ waits }: ActivitySummary): ReactNode {
  if (!waits) return null;
  if (!waits.until) return "is a large copy, which waits for a worker of its own or is running there.";
  const verb =
    waits.phase === "paused"
      ? "failed, and is tried again at"
      : waits.phase === "suspended"
        ? "waits for something outside, and looks again by"
        : "waits until";
  return (
    <>
      {verb} <Time at={waits.until} />.
    </>
  );
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function describeFigures({ rowsCopied, filesWritten, dataRead = 0 }: CopyFigures): string {
  const count = rowsCopied === undefined ? filesWritten : rowsCopied;
  const what = count === undefined ? [] : [counted(count, rowsCopied === undefined ? "file" : "row")];
  return [...what, formatBytes(dataRead)].join(" · ");
}

export function describeLoop({ total, begun, InProgress, Failed }: LoopCounts): string {
  const isOver = begun === total && InProgress === 0;
  const done =
    total === undefined
      ? counted(begun, "pass", "passes")
      : isOver
        ? counted(total, "item")
        : `${formatCount(begun - InProgress)} of ${formatCount(total)}`;
  return Failed > 0 ? `${done} · ${formatCount(Failed)} failed` : done;
}
