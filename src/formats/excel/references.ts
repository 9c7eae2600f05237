export const MAX_SHEET_COLUMNS = 16_384;

/** Rows count from 1, as Excel shows them, and columns from 0. */
interface CellPlace {
  row: number;
  column: number;
}

/** Both ends are included. With no end, it reaches as far as the data does. */
export interface CellRange {
  start: CellPlace;
  end?: CellPlace;
}

/** The column of a reference such as `AB12`, or -1 if it starts with no letter. */
export function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; at < reference.length; at++) {
    const letter = (reference.charCodeAt(at) | 0x20) - 0x60;
    if (letter < 1 || letter > 26) break;
    column = column * 26 + letter;
  }
  return column - 1;
}

export function cellName(column: number, row: number): string {
  let letters = "";
  for (let rest = column; rest >= 0; rest = Math.floor(rest / 26) - 1) {
    letters = String.fromCharCode(0x41 + (rest % 26)) + letters;
  }
  return `${letters}${row}`;
}

export function parseRange(text: string): CellRange | undefined {
  const corners = text.split(":").map(parseCell);
  const [start, end] = corners;
  if (!start || corners.length > 2 || corners.includes(undefined)) return undefined;
  return end && (end.row < start.row || end.column < start.column) ? undefined : { start, end };
}

function parseCell(text: string): CellPlace | undefined {
  const [, letters = "", row] = /^\$?([a-z]{1,3})\$?([1-9]\d{0,8})$/i.exec(text.trim()) ?? [];
  const column = columnOf(letters);
  return column >= 0 && column < MAX_SHEET_COLUMNS ? { row: Number(row), column } : undefined;
}
