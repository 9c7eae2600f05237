import type { CellStatus, HeatMap } from "#api";

export interface Cell {
  startMs: number;
  /** Where the next begins. */
  endMs: number;
  /** What a backfill must reach to take it in: the end of a window, or the time of an occurrence. */
  lastMs: number;
  status: CellStatus;
}

export interface Selection {
  fromMs: number;
  toMs: number;
}

/** In the legend's order. Where cells share a place, the earlier here is drawn on top. */
export const STATUSES: CellStatus[] = [
  "Failed",
  "Inprogress",
  "Waiting",
  "Missed",
  "Cancelled",
  "Succeeded",
  "Skipped",
  "NotRun",
  "Upcoming",
];

export function expand({ cells, cellIs }: HeatMap, areWindows: boolean): Cell[] {
  return cells.flatMap(([firstMs, stepMs, count, status]) =>
    Array.from({ length: count }, (_, position) => {
      const startMs = firstMs + position * stepMs;
      const endMs = startMs + stepMs;
      return {
        startMs,
        endMs,
        status,
        lastMs: areWindows ? endMs : cellIs === "firing" ? startMs : endMs - 1,
      };
    }),
  );
}

export function isSelected({ startMs, lastMs }: Cell, { fromMs, toMs }: Selection): boolean {
  return startMs >= fromMs && lastMs <= toMs;
}

export function between(one: Cell, other: Cell): Selection {
  return { fromMs: Math.min(one.startMs, other.startMs), toMs: Math.max(one.lastMs, other.lastMs) };
}

export function tally(cells: Cell[]): { status: CellStatus; count: number }[] {
  const counts = new Map<CellStatus, number>();
  for (const { status } of cells) counts.set(status, (counts.get(status) ?? 0) + 1);
  return STATUSES.map((status) => ({ status, count: counts.get(status) ?? 0 })).filter(
    ({ count }) => count > 0,
  );
}
