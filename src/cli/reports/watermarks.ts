import type { Watermark } from "../../app/watermarks.ts";
import { stdout } from "../terminal.ts";
import { styled } from "../text.ts";
import { counted, timeText } from "./wording.ts";

export function printWatermarks(marks: Watermark[]): void {
  if (marks.length === 0)
    stdout.line("There are no marks yet. A table gets one when its first rows are loaded.");
  for (const [index, { table, mark, history }] of marks.entries()) {
    if (index > 0) stdout.line();
    stdout.line(styled("bold", table), `  ${mark}`);
    stdout.table(
      history.map(({ changedAt, outcome, oldMark, newMark, rowsCopied, runId }) => [
        timeText(changedAt),
        styled(outcome === "Advanced" ? "green" : "yellow", outcome),
        `${oldMark ?? "none"} to ${newMark ?? "none"}`,
        styled(
          "dim",
          [rowsCopied !== null && counted(rowsCopied, "row"), runId && `run ${runId}`]
            .filter(Boolean)
            .join(", "),
        ),
      ]),
    );
  }
}
