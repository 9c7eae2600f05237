import type { ActivitySummary, OutlinedActivity } from "#api";
import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { ChevronRight, History, RotateCw, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { counted } from "../../ui/numbers.ts";
import { lookOf, Status } from "../../ui/status.tsx";
import { formatDuration } from "../../ui/time.tsx";
import { ProgressMeter } from "../progress-meter.tsx";
import { TypeIcon } from "../type-icon.tsx";
import { describeFigures, describeLoop, durationMsOf, hasRun, statusOf } from "../wording.tsx";

export type NodeData = {
  activity: OutlinedActivity;
  /** Absent for a definition with no run. */
  run?: { summary: ActivitySummary | undefined; nowMs: number };
  /** Where a click on it leads, if anywhere. */
  address?: string;
  /** Where what is inside it is shown. */
  inside?: { label: string; address: string };
  isSelected?: boolean;
};

export type ActivityNode = Node<NodeData>;

const ONE_LINE_CHARS = 21;

const hasFoot = ({ branches, calls, type }: OutlinedActivity, hasRuns: boolean): boolean =>
  branches.length > 0 || calls !== undefined || (hasRuns && /^copy$/i.test(type));

/** It follows from the definition alone, so that nothing moves while a run goes on. */
export function heightOf(activity: OutlinedActivity, hasRuns: boolean): number {
  return 58 + (activity.name.length > ONE_LINE_CHARS ? 17 : 0) + (hasFoot(activity, hasRuns) ? 28 : 0);
}

export function ActivityBox({ data }: NodeProps<ActivityNode>): ReactNode {
  const { activity, run, address, inside, isSelected } = data;
  const { name, type } = activity;
  const summary = run?.summary;
  const tone = lookOf(statusOf(summary)).tone;
  const face = (
    <>
      <span className="name" data-lines={name.length > ONE_LINE_CHARS ? 2 : 1}>
        <TypeIcon type={type} />
        <bdi>{name.split(/(?<=_)/).flatMap((word, position) => [word, <wbr key={position} />])}</bdi>
      </span>{" "}
      <span className="state">
        {run ? (
          <State summary={summary} nowMs={run.nowMs} />
        ) : (
          <span className="muted clipped">{activity.isInactive ? `${type}, inactive` : type}</span>
        )}
      </span>
    </>
  );
  const title = `${name} (${type})`;
  return (
    <div
      className={`activity-box tone-${tone}`}
      role="group"
      aria-label={name}
      data-idle={(run && !hasRun(summary)) || undefined}
      data-selected={isSelected || undefined}
    >
      <Handle type="target" position={Position.Left} isConnectable={false} />
      {address === undefined ? (
        <div className="face" title={title}>
          {face}
        </div>
      ) : (
        <Link
          className="face"
          href={address}
          title={title}
          aria-current={isSelected || undefined}
          draggable={false}
        >
          {face}
        </Link>
      )}
      {inside ? (
        <Link className="foot" href={inside.address} draggable={false}>
          <span className="clipped">{inside.label}</span>
          <ChevronRight />
        </Link>
      ) : (
        hasFoot(activity, run !== undefined) && (
          <span className="foot muted">
            <span className="clipped">
              {summary?.figures
                ? describeFigures(summary.figures)
                : summary?.loop
                  ? describeLoop(summary.loop)
                  : (activity.calls ?? type)}
            </span>
          </span>
        )
      )}
      {summary && <ProgressMeter summary={summary} />}
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </div>
  );
}

function State({ summary, nowMs }: NonNullable<NodeData["run"]>): ReactNode {
  const attempts = (summary?.earlierAttempts.length ?? 0) + 1;
  return (
    <>
      <Status status={statusOf(summary)} />{" "}
      {attempts > 1 && <Mark icon={<RotateCw />} count={attempts} label={counted(attempts, "attempt")} />}
      {summary && summary.warnings > 0 && (
        <Mark
          icon={<TriangleAlert />}
          count={summary.warnings}
          label={counted(summary.warnings, "warning")}
        />
      )}
      {hasRun(summary) && (
        <span className="muted took clipped">
          {summary.isReused ? (
            <>
              <History /> Reused
            </>
          ) : (
            formatDuration(durationMsOf(summary, nowMs))
          )}
        </span>
      )}
    </>
  );
}

function Mark({ icon, count, label }: { icon: ReactNode; count: number; label: string }): ReactNode {
  return (
    <span className="mark tone-waiting" role="img" aria-label={label} title={label}>
      {icon}
      {count}
    </span>
  );
}
