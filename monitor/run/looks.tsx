// How an activity is worded and drawn, wherever it appears.
import type { ActivitySummary, AttemptSummary, CopyFigures, LoopCounts } from "#api";
import {
  Box,
  Copy,
  Database,
  FileSearch,
  Funnel,
  GitBranch,
  Globe,
  Hourglass,
  ListPlus,
  type LucideIcon,
  OctagonX,
  Repeat,
  RotateCw,
  Search,
  ShieldCheck,
  Split,
  Trash2,
  Variable,
  Webhook,
  Workflow,
  Zap,
} from "lucide-react";
import type { ReactNode } from "react";
import { counted, formatCount } from "../ui/numbers.ts";
import { lookOf } from "../ui/status.tsx";
import { Time } from "../ui/time.tsx";

const ICONS = new Map<string, LucideIcon>(
  Object.entries({
    appendvariable: ListPlus,
    azurefunctionactivity: Zap,
    copy: Copy,
    delete: Trash2,
    executepipeline: Workflow,
    fail: OctagonX,
    filter: Funnel,
    foreach: Repeat,
    getmetadata: FileSearch,
    ifcondition: GitBranch,
    lookup: Search,
    script: Database,
    setvariable: Variable,
    sqlserverstoredprocedure: Database,
    switch: Split,
    until: RotateCw,
    validation: ShieldCheck,
    wait: Hourglass,
    webactivity: Globe,
    webhook: Webhook,
  }),
);

export function TypeIcon({ type }: { type: string }): ReactNode {
  const Icon = ICONS.get(type.toLowerCase()) ?? Box;
  return <Icon className="muted" />;
}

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

/** The figures stand beside it in words. */
function Meter({ parts, total }: { parts: [status: string, amount: number][]; total: number }): ReactNode {
  return (
    <span className="meter" aria-hidden>
      {parts.map(
        ([status, amount]) =>
          amount > 0 && (
            <span
              key={status}
              className={`tone-${lookOf(status).tone}`}
              style={{ width: `${(100 * amount) / total}%` }}
            />
          ),
      )}
    </span>
  );
}

export function ProgressMeter({
  summary: { loop, figures, status },
}: {
  summary: ActivitySummary;
}): ReactNode {
  if (loop) {
    const statuses = ["Succeeded", "Failed", "Cancelled", "InProgress"] as const;
    return <Meter parts={statuses.map((one) => [one, loop[one]])} total={loop.total ?? loop.begun} />;
  }
  if (status !== "InProgress" || !figures?.dataToRead) return null;
  return <Meter parts={[[status, figures.dataRead ?? 0]]} total={figures.dataToRead} />;
}
