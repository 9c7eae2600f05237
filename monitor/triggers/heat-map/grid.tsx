// The heat map as something to point at, drag over and walk through by keyboard.
import "./heat-map.css";
import {
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
  useId,
  useMemo,
  useRef,
  useState,
} from "react";
import type { HeatMap } from "#api";
import { counted, formatCount } from "../../ui/numbers.ts";
import { lookOf } from "../../ui/status.tsx";
import { formatTime } from "../../ui/time.tsx";
import { wallClock } from "../wall-clock.ts";
import { between, type Cell, isSelected, type Selection, tally } from "./cells.ts";
import { centreOf, Drawing, frameOf, outlineOf, RING_RADIUS, Swatch } from "./drawing.tsx";
import { type Layout, layOut, nearestTo, neighbour, type Placed } from "./layout.ts";
import type { Range } from "./range.ts";

/** A pointer that moves less than this between press and release has clicked. */
const DRAG_PIXELS = 4;

interface GridProps {
  cells: Cell[];
  cellIs: HeatMap["cellIs"];
  range: Range;
  zone: string;
  noun: string;
  atMs: number | undefined;
  selection: Selection | undefined;
  onOpen: (cell: Cell) => void;
  onSelect: (selection: Selection | undefined) => void;
}

export function Grid(props: GridProps): ReactNode {
  const { cells, cellIs, range, zone, noun } = props;
  const [width, setWidth] = useState(0);
  const layout = useMemo(
    () => width > 0 && layOut(cells, range, wallClock(zone), width),
    [cells, range, zone, width],
  );
  const counts = useMemo(() => tally(cells), [cells]);
  const [measure] = useState(() => (element: HTMLDivElement) => {
    setWidth(element.clientWidth);
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  });
  const helpId = useId();
  const unit = cellIs === "firing" ? noun : cellIs;
  const told = counts.map(
    ({ status, count }) => `${formatCount(count)} ${lookOf(status).label.toLowerCase()}`,
  );
  const label = `Heat map of ${counted(cells.length, unit)}: ${told.join(", ")}`;
  return (
    <div className="heat-map">
      <div ref={measure}>
        {layout && <Surface {...props} layout={layout} label={label} helpId={helpId} />}
      </div>
      <footer className="row">
        <ul className="row" aria-label="Legend">
          {counts.map(({ status, count }) => (
            <li key={status}>
              <Swatch status={status} /> {lookOf(status).label} <strong>{formatCount(count)}</strong>
            </li>
          ))}
        </ul>
        <p id={helpId} className="muted actions">
          {cellIs === "firing"
            ? "Click or Enter for details."
            : `Each cell is one ${cellIs}, and shows its worst ${noun}. Click or Enter to zoom in.`}{" "}
          Drag, Shift-click or Shift-arrow to backfill.
        </p>
      </footer>
    </div>
  );
}

function Surface(props: GridProps & { layout: Layout; label: string; helpId: string }): ReactNode {
  const { layout, zone, atMs, onOpen, onSelect } = props;
  const { cells, left, top, cellWidth, cellHeight } = layout;
  // Cells are named by their times, which stay when a poll brings new cells.
  const [cursorMs, setCursorMs] = useState<number>();
  const [pointedMs, setPointedMs] = useState<number>();
  const [dragged, setDragged] = useState<Selection>();
  const anchor = useRef<Cell>(undefined);
  const pressed = useRef<{ x: number; y: number }>(undefined);

  const cellAt = (timeMs = NaN): Placed | undefined => cells.findLast(({ startMs }) => startMs <= timeMs);
  const opened = atMs !== undefined && atMs < props.range.toMs ? cellAt(atMs) : undefined;
  const latest = (): Placed | undefined => cells.findLast(({ status }) => status !== "Upcoming") ?? cells[0];
  const cursor = cellAt(cursorMs) ?? opened ?? latest();
  const pointed = cellAt(pointedMs);
  const selection = dragged ?? props.selection;

  function cellUnder({ clientX, clientY, currentTarget }: PointerEvent): Placed | undefined {
    const box = currentTarget.getBoundingClientRect();
    const [x, y] = [clientX - box.left, clientY - box.top];
    const { cell, distance } = nearestTo(layout, x, y);
    if (pressed.current) return cell;
    // A failure in a crowded map is a few pixels wide, so all of its ring leads to it.
    const failed = nearestTo({ ...layout, cells: cells.filter(({ status }) => status === "Failed") }, x, y);
    if (cellWidth < RING_RADIUS && failed.distance < RING_RADIUS / 2) return failed.cell;
    return distance <= RING_RADIUS ? cell : undefined;
  }

  function press(event: PointerEvent): void {
    const cell = event.button === 0 ? cellUnder(event) : undefined;
    if (!cell) return;
    const from = event.shiftKey ? (anchor.current ?? opened) : undefined;
    setCursorMs(cell.startMs);
    if (from) return onSelect(between(from, cell));
    anchor.current = cell;
    pressed.current = { x: event.clientX, y: event.clientY };
    event.currentTarget.setPointerCapture(event.pointerId);
  }

  function draggedTo(event: PointerEvent): Selection | undefined {
    if (!pressed.current || !anchor.current) return undefined;
    const moved = Math.hypot(event.clientX - pressed.current.x, event.clientY - pressed.current.y);
    return moved >= DRAG_PIXELS ? between(anchor.current, cellUnder(event) ?? anchor.current) : undefined;
  }

  function release(event: PointerEvent): void {
    const range = draggedTo(event);
    if (range) onSelect(range);
    else if (pressed.current && anchor.current) onOpen(anchor.current);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, shiftKey } = event;
    if (!cursor || event.altKey || event.ctrlKey || event.metaKey) return;
    const next = neighbour(layout, cursor, key);
    if (key === "Escape") onSelect(undefined);
    else if (key === "Enter" || key === " ") onOpen(cursor);
    else if (!next) return;
    else {
      anchor.current = shiftKey ? (anchor.current ?? cursor) : next;
      if (shiftKey) onSelect(between(anchor.current, next));
      setCursorMs(next.startMs);
      setPointedMs(next.startMs);
    }
    event.preventDefault();
  }

  const [fromMs, toMs] = [selection?.fromMs, selection?.toMs];
  const [inside, outside] = useMemo(() => {
    if (fromMs === undefined || toMs === undefined) return [];
    const thoseThat = (are: boolean): Placed[] =>
      layout.cells.filter((cell) => isSelected(cell, { fromMs, toMs }) === are);
    return [outlineOf(layout, thoseThat(true), 1), outlineOf(layout, thoseThat(false))];
  }, [layout, fromMs, toMs]);
  const describe = ({ startMs, status }: Cell): string =>
    `${formatTime(startMs, zone)}: ${lookOf(status).label}`;
  const tip = pointed && centreOf(layout, pointed);
  const plotWidth = left + layout.columnCount * cellWidth;
  return (
    <div
      className="surface"
      role="application"
      aria-label={props.label}
      aria-describedby={props.helpId}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onPointerDown={press}
      onPointerMove={(event) => {
        setPointedMs(cellUnder(event)?.startMs);
        setDragged(draggedTo(event));
      }}
      onPointerUp={release}
      onLostPointerCapture={() => setDragged((pressed.current = undefined))}
      onPointerLeave={() => setPointedMs(undefined)}
      onBlur={() => setPointedMs(undefined)}
    >
      <svg height={top + layout.rowCount * cellHeight + RING_RADIUS} aria-hidden>
        <Drawing layout={layout} />
        <path className="veil" d={outside} />
        <path className="chosen" d={inside} />
        {opened && <path className="opened" d={frameOf(layout, opened, 3 * RING_RADIUS)} />}
        {pointed && <path className="pointed" d={frameOf(layout, pointed)} />}
        {cursor && <path className="cursor" d={frameOf(layout, cursor)} />}
      </svg>
      {tip && (
        <div
          className="tip"
          aria-hidden
          style={{
            left: tip.x,
            top: tip.y - cellHeight / 2,
            translate: `${(-100 * tip.x) / plotWidth}% -100%`,
          }}
        >
          <Swatch status={pointed.status} /> {describe(pointed)}
        </div>
      )}
      <span className="unseen" aria-live="polite">
        {cursorMs !== undefined && cursor && describe(cursor)}
      </span>
    </div>
  );
}
