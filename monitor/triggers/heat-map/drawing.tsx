// One path for each status, so that ten thousand cells are a dozen elements, and CSS gives them their colours.
import { memo, type ReactNode } from "react";
import type { CellStatus } from "#api";
import { lookOf } from "../../ui/status.tsx";
import { STATUSES } from "./cells.ts";
import type { Layout, Placed } from "./layout.ts";

/** A cell smaller than this has no room for its mark. */
const MARK_SIZE = 10;
/** Up to so many small cells of a status get a ring. More would hide the map and tell nothing. */
const MAX_RINGS: Partial<Record<CellStatus, number>> = {
  Failed: 150,
  Waiting: 12,
  Missed: 12,
  Cancelled: 12,
};
const LABEL_WIDTH = 24;
export const RING_RADIUS = 7;

/** Drawn from a cell's centre, so that colour is never all that tells two statuses apart. */
const MARKS: Partial<Record<CellStatus, string>> = {
  Failed: "m-2.5-2.5l5 5m0-5l-5 5",
  Inprogress: "m-1.5-2.5l3 2.5l-3 2.5",
  Waiting: "m-1.5-2.5v5m3 0v-5",
  Missed: "m0-3v3m0 2.5v.5",
  Cancelled: "m-2.5 2.5l5-5",
  Skipped: "m-2.5 0h5",
  NotRun: "m0 0v.1",
};

const classOf = (status: CellStatus): string => `cells-${status} tone-${lookOf(status).tone}`;

export function centreOf(layout: Layout, { column, row }: Placed): { x: number; y: number } {
  return {
    x: layout.left + (column + 0.5) * layout.cellWidth,
    y: layout.top + (row + 0.5) * layout.cellHeight,
  };
}

/** With `gap`, cells that have room for it stand apart. Neighbours that do not are drawn as one. */
export function outlineOf(layout: Layout, cells: Placed[], gap = 0): string {
  const { left, top, cellWidth, cellHeight } = layout;
  const gapFor = (size: number): number => (size >= 20 ? 2 * gap : size >= 6 ? gap : 0);
  const [gapX, gapY] = [gapFor(cellWidth), gapFor(cellHeight)];
  const joinsAcross = gapX === 0 && (gapY > 0 || layout.isByRow);
  const joinsDown = gapY === 0 && !joinsAcross;
  const open = new Map<number, { column: number; row: number; columns: number; rows: number }>();
  const boxes = [];
  for (const { column, row } of cells) {
    const box = open.get(joinsAcross ? row : column);
    if (box && joinsAcross && box.column + box.columns === column) box.columns++;
    else if (box && joinsDown && box.row + box.rows === row) box.rows++;
    else {
      const fresh = { column, row, columns: 1, rows: 1 };
      open.set(joinsAcross ? row : column, fresh);
      boxes.push(fresh);
    }
  }
  return boxes
    .map(({ column, row, columns, rows }) => {
      const x = Math.round(left + column * cellWidth);
      const width = Math.max(Math.round(left + (column + columns) * cellWidth) - x - gapX, 1);
      return `M${x} ${top + row * cellHeight}h${width}v${Math.max(rows * cellHeight - gapY, 2)}h${-width}z`;
    })
    .join("");
}

/** It lies round the cell, so that a narrow one still shows inside it. */
export function frameOf(layout: Layout, cell: Placed, leastSize = 0): string {
  const { x, y } = centreOf(layout, cell);
  const isSmall = Math.min(layout.cellWidth, layout.cellHeight) < MARK_SIZE;
  const sizeFor = (size: number): number => (isSmall ? Math.max(size + 4, leastSize) : size);
  const [width, height] = [sizeFor(layout.cellWidth), sizeFor(layout.cellHeight)];
  return `M${x - width / 2 - 0.5} ${y - height / 2 - 0.5}h${width}v${height}h${-width}z`;
}

export const Drawing = memo(function Drawing({ layout }: { layout: Layout }): ReactNode {
  const { left, top, cellWidth, cellHeight } = layout;
  const hasMarks = Math.min(cellWidth, cellHeight) >= MARK_SIZE;
  const fromCentres = (cells: Placed[], shape: string): string =>
    cells
      .map((cell) => centreOf(layout, cell))
      .map(({ x, y }) => `M${x - 0.5} ${y - 0.5}${shape}`)
      .join("");
  const ring = `m-${RING_RADIUS} 0a1 1 0 0 0 ${2 * RING_RADIUS} 0a1 1 0 0 0-${2 * RING_RADIUS} 0`;
  return (
    <>
      {layout.columnLabels
        .filter(({ place }) => (layout.columnCount - place) * cellWidth >= LABEL_WIDTH)
        .map(({ place, text }) => (
          <text key={place} x={left + place * cellWidth} y={top - 8}>
            {text}
          </text>
        ))}
      {layout.rowLabels.map(({ place, text }) => (
        <text key={place} x={left - 8} y={top + (place + 0.5) * cellHeight + 3} textAnchor="end">
          {text}
        </text>
      ))}
      {STATUSES.toReversed().map((status) => {
        const cells = layout.cells.filter((cell) => cell.status === status);
        const isRinged = !hasMarks && cells.length <= (MAX_RINGS[status] ?? 0);
        return (
          <g key={status} className={classOf(status)}>
            <path className="fill" d={outlineOf(layout, cells, 1)} />
            {hasMarks && MARKS[status] && <path className="mark" d={fromCentres(cells, MARKS[status])} />}
            {isRinged && <path className="ring" d={fromCentres(cells, ring)} />}
          </g>
        );
      })}
      {cellWidth < 6 && (
        <path
          className="rules"
          d={layout.columnLabels
            .map(
              ({ place }) =>
                `M${Math.round(left + place * cellWidth) - 0.5} ${top}v${layout.rowCount * cellHeight}`,
            )
            .join("")}
        />
      )}
    </>
  );
});

export function Swatch({ status }: { status: CellStatus }): ReactNode {
  return (
    <svg className={classOf(status)} width={12} height={12} aria-hidden>
      <path className="fill" d="M0 0h12v12H0z" />
      <path className="mark" d={`M6 6${MARKS[status] ?? ""}`} />
    </svg>
  );
}
