import "./gantt.css";
import type { FrameView, IterationPage, Outline, RunView } from "#api";
import { useQueries } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useRef, useState } from "react";
import { ErrorNote } from "../../ui/states.tsx";
import { formatDuration } from "../../ui/time.tsx";
import { frameQuery, iterationsQuery, type Watched } from "../queries.ts";
import { GanttRow } from "./gantt-row.tsx";
import { afterToggle, rowsOf, type Unfolded } from "./rows.ts";

interface GanttProps {
  watched: Watched;
  view: RunView;
  outline: Outline;
  /** The iterations round what is selected, which are unfolded at first. */
  loops: FrameView["loops"];
  selected: { frame: string; name: string };
}

const ROW_HEIGHT = 30;
const MAX_TICKS = 6;
const STEPS_MS = [1, 1000, 60_000, 3_600_000, 86_400_000].flatMap((unit) =>
  (unit === 1
    ? [1, 2, 5, 10, 20, 50, 100, 200, 500]
    : unit === 3_600_000
      ? [1, 2, 6, 12]
      : [1, 2, 5, 10, 30]
  ).map((count) => count * unit),
);

const hasEnded = (page: IterationPage | undefined): boolean =>
  page?.nextFrom !== undefined && page.value.every(({ status }) => status !== "InProgress");

export function Gantt({ watched, view, outline, loops, selected }: GanttProps): ReactNode {
  const [unfolded, setUnfolded] = useState<Unfolded>(() => ({
    pages: new Map(loops.map(({ key, iteration }) => [key, [iteration]])),
    frames: new Set(loops.map(({ frame }) => frame)),
    closed: new Set(),
  }));
  const askedPages = [...unfolded.pages].flatMap(([key, starts]) => starts.map((from) => ({ key, from })));
  const askedFrames = [...unfolded.frames];
  const pages = useQueries({
    queries: askedPages.map(({ key, from }) => ({
      ...iterationsQuery(watched, key, from),
      refetchInterval: ({ state }: { state: { data?: IterationPage } }) =>
        !hasEnded(state.data) && watched.pollMs,
    })),
  });
  const frames = useQueries({ queries: askedFrames.map((frame) => frameQuery(watched, frame)) });
  const rows = rowsOf(outline.activities, unfolded, {
    frame: (frame) => (frame === "" ? view : frames[askedFrames.indexOf(frame)]?.data),
    page: (loopKey, start) =>
      pages[askedPages.findIndex(({ key, from }) => key === loopKey && from === start)]?.data,
  });

  const scroller = useRef<HTMLDivElement>(null);
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    // The next row is there for the Tab key to reach.
    overscan: 8,
  });

  const startMs = Date.parse(view.run.runStart);
  const lengthMs = Math.max(view.run.durationInMs ?? watched.nowMs - startMs, 1);
  const stepMs = STEPS_MS.find((step) => step * MAX_TICKS >= lengthMs) ?? lengthMs / MAX_TICKS;
  // The axis ends on a tick, so that bars grow along it and it is seldom drawn anew.
  const ticks = Math.ceil(lengthMs / stepMs);
  const axis = { startMs, lengthMs: ticks * stepMs, nowMs: watched.nowMs };
  return (
    <div
      ref={scroller}
      className="gantt"
      role="region"
      aria-label="Gantt chart"
      tabIndex={0}
      style={{ "--ticks": ticks } as object}
    >
      <div className="gantt-row gantt-axis" aria-hidden>
        <span>Time since the start</span>
        <span />
        <span className="track">
          {Array.from({ length: ticks }, (_, tick) => (
            <span key={tick}>
              {tick === 0 ? "0" : formatDuration(tick * stepMs).replace(/\.0| 0 \w+$/, "")}
            </span>
          ))}
        </span>
      </div>
      <ErrorNote error={[...pages, ...frames].find(({ error, data }) => error && !data)?.error ?? null} />
      <ol style={{ height: virtual.getTotalSize() }}>
        {virtual.getVirtualItems().map(({ index, start }) => {
          const row = rows[index];
          return (
            row && (
              <li
                key={row.id}
                className="gantt-row"
                aria-level={row.depth + 1}
                aria-posinset={index + 1}
                aria-setsize={rows.length}
                style={{ top: start }}
              >
                <GanttRow
                  row={row}
                  axis={axis}
                  runId={watched.runId}
                  isSelected={row.id === `${selected.frame}|${selected.name}`}
                  onToggle={() => setUnfolded(afterToggle(unfolded, row))}
                />
              </li>
            )
          );
        })}
      </ol>
    </div>
  );
}
