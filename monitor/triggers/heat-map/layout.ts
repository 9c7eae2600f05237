// Where each cell and label goes. Few long lanes lie as rows, like a calendar, and many short ones stand as columns.
import { DAY_MS, type WallClock } from "../wall-clock.ts";
import { type Calendar, calendarFor, monthLabel } from "./calendars.ts";
import type { Cell } from "./cells.ts";
import type { Range } from "./range.ts";

const MAX_ROWS = 31;
const TOP = 22;
const RIGHT = 8;
const PLOT_HEIGHT = 264;
const LARGEST_CELL = { width: 96, height: 30 };
const LABEL_ROOM = { x: 52, y: 16 };
/** Of these, the least that leaves labels their room is how many steps lie between two. */
const LABEL_STEPS = [1, 2, 3, 6, 12, 24, 48, 96];

export interface Placed extends Cell {
  column: number;
  row: number;
}

export interface Label {
  /** In columns or rows. */
  place: number;
  text: string;
}

export interface Layout {
  cells: Placed[];
  /** Time runs along rows, or else down columns. */
  isByRow: boolean;
  left: number;
  top: number;
  cellWidth: number;
  cellHeight: number;
  columnCount: number;
  rowCount: number;
  columnLabels: Label[];
  rowLabels: Label[];
}

export function layOut(cells: Cell[], range: Range, clock: WallClock, width: number): Layout {
  // The last may be cut short by the trigger's end.
  const whole = cells.length > 1 ? cells.slice(0, -1) : cells;
  const gapMs = whole.reduce((least, { startMs, endMs }) => Math.min(least, endMs - startMs), Infinity);
  const dayCount = (range.lastDayMs - range.firstDayMs) / DAY_MS + 1;
  const calendar = calendarFor(gapMs, dayCount);
  const { slotCount } = calendar;
  const lanesOf = (fromMs: number, toMs: number): [first: number, count: number] => [
    calendar.laneOf(fromMs),
    calendar.laneOf(toMs) - calendar.laneOf(fromMs) + 1,
  ];
  const inRange = lanesOf(range.firstDayMs, range.lastDayMs + DAY_MS - 1);
  const isByRow = inRange[1] <= MAX_ROWS && slotCount >= inRange[1];
  // Rows from before the trigger's start, or after its end, would only push the rest down.
  const [firstMs = 0, lastMs = 0] = [cells[0]?.startMs, cells.at(-1)?.startMs];
  const [firstLane, laneCount] = isByRow ? lanesOf(clock.toWall(firstMs), clock.toWall(lastMs)) : inRange;
  const [columnCount, rowCount] = isByRow ? [slotCount, laneCount] : [laneCount, slotCount];

  const left = isByRow ? 76 : 44;
  const room = Math.min((width - left - RIGHT) / columnCount, LARGEST_CELL.width);
  const cellWidth = room >= 8 ? Math.floor(room) : room;
  const cellHeight = Math.min(
    Math.max(Math.floor(PLOT_HEIGHT / rowCount), isByRow ? 10 : 1),
    LARGEST_CELL.height,
  );
  const [across, down] = [LABEL_ROOM.x / cellWidth, LABEL_ROOM.y / cellHeight];
  const lanes = laneLabels(
    calendar,
    firstLane,
    laneCount,
    isByRow ? down : across,
    !isByRow && dayCount > MAX_ROWS,
  );
  const slots = slotLabels(calendar, isByRow ? across : down);
  return {
    cells: cells.map(({ startMs, endMs, lastMs, status }) => {
      const wallMs = clock.toWall(startMs);
      const [lane, slot] = [calendar.laneOf(wallMs) - firstLane, calendar.slotOf(wallMs)];
      return { startMs, endMs, lastMs, status, column: isByRow ? slot : lane, row: isByRow ? lane : slot };
    }),
    isByRow,
    left,
    top: TOP,
    cellWidth,
    cellHeight,
    columnCount,
    rowCount,
    columnLabels: isByRow ? slots : lanes,
    rowLabels: isByRow ? lanes : slots,
  };
}

function thinned(labels: Label[], leastGap: number): Label[] {
  const gap = (labels[1]?.place ?? Infinity) - (labels[0]?.place ?? 0);
  const step = LABEL_STEPS.find((one) => one * gap >= leastGap) ?? labels.length;
  return labels.filter((_, position) => position % step === 0);
}

function slotLabels({ slotLabels: texts, slotCount }: Calendar, leastGap: number): Label[] {
  const labels = texts.map((text, position) => ({ text, place: (position * slotCount) / texts.length }));
  return thinned(labels, Math.max(leastGap, 1));
}

function laneLabels(
  calendar: Calendar,
  first: number,
  count: number,
  leastGap: number,
  byMonth: boolean,
): Label[] {
  const labelOf = (lane: number): string =>
    (byMonth ? monthLabel : calendar.laneLabel)(calendar.laneStartMs(lane));
  const labels = Array.from({ length: count }, (_, place) => ({ place, text: labelOf(first + place) }));
  return thinned(
    byMonth ? labels.filter(({ place, text }) => text !== labelOf(first + place - 1)) : labels,
    leastGap,
  );
}

/** The cell nearest to a point of the map, and how many pixels away it is. */
export function nearestTo(layout: Layout, x: number, y: number): { cell?: Placed; distance: number } {
  const { left, top, cellWidth, cellHeight } = layout;
  let nearest: { cell?: Placed; distance: number } = { distance: Infinity };
  for (const cell of layout.cells) {
    const offX = Math.abs(left + (cell.column + 0.5) * cellWidth - x) - cellWidth / 2;
    const offY = Math.abs(top + (cell.row + 0.5) * cellHeight - y) - cellHeight / 2;
    const distance = Math.max(offX, 0) + Math.max(offY, 0);
    if (distance < nearest.distance) nearest = { cell, distance };
  }
  return nearest;
}

/** Where a key leads: along a lane to the next cell in time, or across to the closest in the next lane. */
export function neighbour({ cells, isByRow }: Layout, from: Placed, key: string): Placed | undefined {
  if (key === "Home" || key === "End") return cells.at(key === "Home" ? 0 : -1);
  if (!key.startsWith("Arrow")) return undefined;
  const step = key === "ArrowRight" || key === "ArrowDown" ? 1 : -1;
  const isAlong = isByRow === (key === "ArrowLeft" || key === "ArrowRight");
  if (isAlong) return cells[cells.indexOf(from) + step] ?? from;
  const [lane, slot] = isByRow ? (["row", "column"] as const) : (["column", "row"] as const);
  const beyond = cells.filter((cell) => (cell[lane] - from[lane]) * step > 0);
  const nextLane = beyond.at(step > 0 ? 0 : -1)?.[lane];
  const offBy = (cell: Placed): number => Math.abs(cell[slot] - from[slot]);
  return beyond.filter((cell) => cell[lane] === nextLane).sort((a, b) => offBy(a) - offBy(b))[0] ?? from;
}
