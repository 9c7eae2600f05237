import type { ResultSet } from "../../activities/sql/result-sets.ts";
import { stringifyJson } from "../../values/json.ts";
import type { Value } from "../../values/value.ts";
import { stdout } from "../terminal.ts";
import { aligned, columnWidths, styled, type Text } from "../text.ts";
import { counted } from "./wording.ts";

/** A longer value is shown whole, but does not widen its column for every other row. */
const MAX_COLUMN_WIDTH = 60;

/** Line breaks and tabs are common in data, and read best as JSON's escapes. */
function cellText(value: Value): string {
  if (typeof value !== "string") return value === null ? "NULL" : stringifyJson(value);
  return value.replace(/\p{Cc}/gu, (control) => JSON.stringify(control).slice(1, -1));
}

export function printResultSet({ columns, rows }: ResultSet): void {
  const names = columns.map(({ name }) => styled("bold", cellText(name) || "(no name)"));
  const cell = (value: Value): Text => (value === null ? styled("dim", cellText(value)) : cellText(value));
  const cells = rows.map((row) => columns.map(({ name }) => cell(row[name] ?? null)));
  const rules = columnWidths([names, ...cells], MAX_COLUMN_WIDTH).map((width) =>
    styled("dim", "-".repeat(width)),
  );
  for (const line of aligned([names, rules, ...cells], MAX_COLUMN_WIDTH)) stdout.line(...line);
  stdout.line(styled("dim", `(${counted(rows.length, "row")})`));
}
