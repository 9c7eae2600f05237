import type { AttemptSummary } from "#api";
import { ChevronDown, ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { counted, formatCount } from "../../ui/numbers.ts";
import { lookOf, Status } from "../../ui/status.tsx";
import { formatDuration } from "../../ui/time.tsx";
import { TypeIcon } from "../type-icon.tsx";
import { describeLoop, durationMsOf, hasRun, statusOf } from "../wording.tsx";
import { usePlaces } from "../place.ts";
import type { Row } from "./rows.ts";

interface Axis {
  startMs: number;
  lengthMs: number;
  nowMs: number;
}

type Span = Pick<AttemptSummary, "status" | "start" | "end">;

interface RowProps {
  row: Row;
  axis: Axis;
  runId: string;
  isSelected: boolean;
  onToggle: () => void;
}

export function GanttRow({ row, axis, runId, isSelected, onToggle }: RowProps): ReactNode {
  const at = usePlaces(runId);
  const indent = { paddingLeft: 6 + 16 * row.depth };
  if (row.kind === "more") {
    return (
      <>
        <span className="label" style={indent}>
          <button type="button" className="quiet" onClick={onToggle}>
            Show more of {counted(row.count, "iteration")}
          </button>
        </span>
        <span />
        <span className="track" />
      </>
    );
  }

  const name =
    row.kind === "activity" ? row.activity.name : `Iteration ${formatCount(row.iteration.iteration + 1)}`;
  const summary = row.kind === "activity" ? row.summary : undefined;
  const spans = spansOf(row);
  const last = spans.at(-1);
  return (
    <>
      <span className="label" style={indent}>
        <span className="toggle">
          {row.isOpen !== undefined && (
            <button
              type="button"
              className="quiet"
              aria-expanded={row.isOpen}
              aria-label={`Inside ${name}`}
              onClick={onToggle}
            >
              {row.isOpen ? <ChevronDown /> : <ChevronRight />}
            </button>
          )}
        </span>
        <Status status={row.kind === "activity" ? statusOf(summary) : row.iteration.status} iconOnly />
        {row.kind === "activity" ? (
          <Link
            href={at({ frame: row.frame, activity: name })}
            title={name}
            aria-current={isSelected || undefined}
          >
            <TypeIcon type={row.activity.type} />
            <bdi className="clipped">{name}</bdi>
          </Link>
        ) : (
          <span className="clipped">{name}</span>
        )}
      </span>
      <span className="muted took">
        {summary?.isReused ? "Reused" : last && formatDuration(durationMsOf(last, axis.nowMs))}
      </span>
      <span className="track">
        {spans.map((span, position) => {
          const label = [
            spans.length > 1 && `Attempt ${position + 1}`,
            lookOf(span.status).label,
            summary?.loop && describeLoop(summary.loop),
          ];
          return (
            <Bar
              key={position}
              span={span}
              axis={axis}
              label={label.filter(Boolean).join(", ")}
              isContainer={row.isOpen !== undefined}
            />
          );
        })}
      </span>
    </>
  );
}

function spansOf(row: Exclude<Row, { kind: "more" }>): Span[] {
  if (row.kind === "activity")
    return [...(row.summary?.earlierAttempts ?? []), ...(hasRun(row.summary) ? [row.summary] : [])];
  const { status, start, end } = row.iteration;
  return start === undefined ? [] : [{ status, start, end }];
}

function Bar({
  span,
  axis,
  label,
  isContainer,
}: {
  span: Span;
  axis: Axis;
  label: string;
  isContainer: boolean;
}): ReactNode {
  const afterMs = Date.parse(span.start) - axis.startMs;
  const durationMs = durationMsOf(span, axis.nowMs);
  const share = (ms: number): string => `${(100 * Math.max(ms, 0)) / axis.lengthMs}%`;
  const title = `${label}: ${formatDuration(durationMs)}, from ${formatDuration(afterMs)}`;
  return (
    <span
      className={`bar tone-${lookOf(span.status).tone}`}
      role="img"
      aria-label={title}
      title={title}
      data-container={isContainer || undefined}
      style={{ left: share(afterMs), width: share(durationMs) }}
    />
  );
}
