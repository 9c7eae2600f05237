import { Printer } from "../../src/cli/terminal.ts";

/** Acts on the few control sequences that the printer uses. `screen` gives the lines that would be seen. */
export function fakeTerminal(settings: { isTTY?: boolean; columns?: number; rows?: number } = {}) {
  const lines = [""];
  let [row, column] = [0, 0];
  function write(text: string) {
    // eslint-disable-next-line no-control-regex
    for (const [piece, count, action] of text.matchAll(/\u001b\[\??(\d*)([AJKhlm])|[^]/gu)) {
      if (action === "A") row -= Number(count);
      else if (action === "J" || action === "K") lines[row] = lines[row].slice(0, column);
      else if (piece === "\r") column = 0;
      else if (piece === "\n") [lines[row + 1], row, column] = [lines[row + 1] ?? "", row + 1, 0];
      else if (!action)
        lines[row] = lines[row].slice(0, column) + piece + lines[row].slice((column += piece.length));
      if (action === "J") lines.length = row + 1;
    }
  }
  const stream = { isTTY: true, columns: 120, rows: 40, ...settings, write };
  const screen = () => lines.join("\n").trimEnd().split("\n");
  return { stream, write, screen, printer: new Printer(stream as never) };
}
