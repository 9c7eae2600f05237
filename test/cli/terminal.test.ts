import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { shellWord } from "../../src/cli/reports/wording.ts";
import { Printer } from "../../src/cli/terminal.ts";
import { styled } from "../../src/cli/text.ts";
import { eventually, MAIN } from "../support/cli.ts";
import { pipeline } from "../support/definitions.ts";
import { call, wait } from "./samples.ts";
import { fakeTerminal } from "./screen.ts";
import { workspace } from "./workspace.ts";

const hasScript = /util-linux/.test(spawnSync("script", ["--version"], { encoding: "utf8" }).stdout ?? "");

beforeEach(() => void vi.stubEnv("NO_COLOR", "1").stubEnv("TERM", "xterm"));
afterEach(() => void vi.unstubAllEnvs());

it.each([
  [true, "", "\u001b[31mno\u001b[39m\n"],
  [true, "1", "no\n"],
  [false, "", "no\n"],
])("colours for terminal %s and NO_COLOR %j", (isTTY, noColour, expected) => {
  vi.stubEnv("NO_COLOR", noColour);
  const write = vi.fn();
  new Printer({ isTTY, write } as never).line(styled("red", "no"));
  expect(write.mock.calls).toEqual([[expected]]);
});

it.each(["\u001b", "\u009b", "\u0085", "\u007f", "\r", "\u202e", "\u2066", "\u200f", "\u061c", "\u2028"])(
  "shows %j as text in lines, tables, frames and JSON",
  (character) => {
    const { printer, screen } = fakeTerminal();
    const text = `a${character}b`;
    printer.line(text);
    printer.table([[text, styled("red", text)]]);
    printer.json(text);
    printer.rewrite([[text]]);
    expect(screen().join("")).toMatch(/^(?:[ "]*a\\(?:u[\da-f]{4}|r)b[ "]*){5}$/);
    printer.rewrite([]);
  },
);

it("aligns columns by their width on the screen", () => {
  const { printer, screen } = fakeTerminal();
  printer.table([
    ["注文", "1"],
    ["📦", "2"],
    ["e\u0301", "3"],
    ["\u0007", "4"],
    ["a\tb", "5"],
  ]);
  expect(screen()).toEqual([
    "  注文    1",
    "  📦      2",
    "  e\u0301       3",
    "  \\u0007  4",
    "  a b     5",
  ]);
});

it("cuts a line to the terminal's width, across styles and wide characters", () => {
  const { printer, screen } = fakeTerminal({ columns: 9 });
  printer.fitted("ab", styled("red", "注文を読む"), "cd");
  expect(screen()).toEqual(["ab注文…"]);
});

it.runIf(process.platform !== "win32")("quotes a word so that a shell takes it as it is", () => {
  const words = ["plain", "two words", "$HOME", "it's `id`", 'a"b\\c', "*", "", "#x;y"];
  const { stdout } = spawnSync("sh", ["-c", `printf '%s\\n' ${words.map(shellWord).join(" ")}`], {
    encoding: "utf8",
  });
  expect(stdout.split("\n").slice(0, -1)).toEqual(words);
});

it.runIf(hasScript)("draws a live tree on a real terminal, and leaves it tidy after Ctrl-C", async () => {
  const { folder } = workspace({
    pipelines: [pipeline("P", [call("Child")]), pipeline("Child", [wait(600)])],
  });
  const command = `stty cols 60 rows 10; exec ${[process.execPath, MAIN, "run", "f", "P"].map(shellWord).join(" ")}`;
  const child = spawn("script", ["--quiet", "--return", "--command", command, "/dev/null"], { cwd: folder });
  onTestFinished(() => void child.kill());
  let written = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (written += text));
  await eventually(() => expect(written).toMatch(/InProgress {7}└─ Pause/));
  for (const line of stripVTControlCharacters(written).split(/[\r\n]/)) expect(line.length).toBeLessThan(60);

  child.stdin.write("\u0003");
  expect(await once(child, "close")).toEqual([1, null]);
  const { write, screen } = fakeTerminal();
  write(written);
  expect(screen().join("\n")).toMatch(
    /^Cancelling the run.*\nCancelled +P .*\n(Cancelled .*└─ .*\n){3}\n# Run it again/,
  );
  expect(written.lastIndexOf("\u001b[?7h")).toBeGreaterThan(written.lastIndexOf("\u001b[?7l"));
});
