// Lays the rows of a tree out: which of them fit, and the lines that join them.
import { counted, statusText } from "../reports/wording.ts";
import type { Printer } from "../terminal.ts";
import { styled, type Text } from "../text.ts";
import type { Row } from "./tree-rows.ts";

export function printRows(printer: Printer, rows: Row[]): void {
  const [top, ...rest] = joined(rows);
  // It has the run's id, which must stay whole.
  if (top) printer.line(...top);
  for (const line of rest) printer.fitted(...line);
}

export function linesOf(rows: Row[], mostLines: number): Text[][] {
  if (rows.length <= mostLines) return joined(rows);
  const kept = mostNeeded(rows, Math.max(mostLines - 1, 1));
  return [
    ...joined(kept),
    [statusText(""), styled("dim", ` … ${counted(rows.length - kept.length, "more line")}`)],
  ];
}

/** A row stays only with those that it stands under. Of those that have ended, the latest stay. */
function mostNeeded(rows: Row[], count: number): Row[] {
  const trail: Row[] = [];
  const candidates = rows.map((row, at) => {
    trail.splice(row.depth, Infinity, row);
    return { trail: [...trail], rank: row.rank, order: row.status === "Succeeded" ? -at : at };
  });
  const kept = new Set<Row>();
  for (const candidate of candidates.sort((a, b) => a.rank - b.rank || a.order - b.order))
    for (const row of candidate.trail) if (kept.size < count) kept.add(row);
  return rows.filter((row) => kept.has(row));
}

/** From the bottom up, since a branch's shape depends on whether another follows it. */
function joined(rows: Row[]): Text[][] {
  const isFollowed: boolean[] = [];
  const lines = rows.toReversed().map(({ depth, status, text }) => {
    const guides = Array.from({ length: depth }, (_, at) => {
      if (at < depth - 1 || status === "") return isFollowed[at] ? "│  " : "   ";
      return isFollowed[at] ? "├─ " : "└─ ";
    });
    isFollowed.length = depth;
    if (depth > 0 && status !== "") isFollowed[depth - 1] = true;
    return [statusText(status), " ", styled("dim", guides.join("")), ...text];
  });
  return lines.reverse();
}
