// Text as a terminal shows it: with no control sequence in it, and measured in columns.
import measure from "fast-string-truncated-width";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

export type Text = string | { style: Style; text: string };

/** Controls other than the tab, line separators, and the marks that reorder text. */
// eslint-disable-next-line no-control-regex -- finding them is its job
const UNSAFE = /[\0-\b\n-\u001f\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
const GAP = 2;
const ELLIPSIS = "…";

export function styled(style: Style, text: string): Text {
  return { style, text };
}

export function escaped(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** JSON breaks lines only between values, and has the rest only inside strings, where an escape means the same. */
export function escapedJson(json: string): string {
  return json.replace(UNSAFE, (character) => (character === "\n" ? character : escaped(character)));
}

/** A tab's width depends on where it stands, so text that is measured has spaces in its place. */
export function measurable(part: Text): Text {
  return withText(part, escaped(textOf(part)).replaceAll("\t", " "));
}

/** Of text that is `measurable`. */
export function widthOf(part: Text): number {
  return measure(textOf(part)).width;
}

/** As much of a line as fits, with an ellipsis if that is not all. */
export function cutTo(columns: number, line: Text[]): Text[] {
  const parts = line.map(measurable);
  const whole = parts.map(textOf).join("");
  if (widthOf(whole) <= columns) return parts;
  let left = lengthWithin(columns - widthOf(ELLIPSIS), whole);
  const kept = parts.map((part) => {
    const text = textOf(part).slice(0, left);
    left -= text.length;
    return withText(part, text);
  });
  return [...kept, ELLIPSIS];
}

/** Pads each column but the last to its widest cell. A cell wider than `widest` does not widen its column. */
export function aligned(table: Text[][], widest = Infinity): Text[][] {
  const rows = table.map((row) => row.map(measurable));
  const widths = columnWidths(rows, widest);
  return rows.map((row) =>
    row.flatMap((cell, at) => {
      if (at === row.length - 1) return cell;
      return [cell, " ".repeat(Math.max((widths[at] ?? 0) - widthOf(cell), 0) + GAP)];
    }),
  );
}

export function columnWidths(rows: Text[][], widest: number): number[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [at, cell] of row.entries())
      widths[at] = Math.max(widths[at] ?? 0, Math.min(widthOf(cell), widest));
  return widths;
}

/** The library's own place to cut overshoots after characters such as those that draw a tree. */
function lengthWithin(columns: number, text: string): number {
  let [fits, overflows] = [0, text.length];
  while (overflows - fits > 1) {
    const middle = (fits + overflows) >> 1;
    if (widthOf(text.slice(0, middle)) <= columns) fits = middle;
    else overflows = middle;
  }
  return text.slice(0, fits).replace(/[\ud800-\udbff]$/, "").length;
}

function textOf(part: Text): string {
  return typeof part === "string" ? part : part.text;
}

function withText(part: Text, text: string): Text {
  return typeof part === "string" ? text : { ...part, text };
}
