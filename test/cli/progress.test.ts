import { afterEach, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { nestingOf } from "../../src/cli/runs/nesting.ts";
import { RunProgress } from "../../src/cli/runs/progress.ts";
import { RunTree } from "../../src/cli/runs/tree.ts";
import { Printer } from "../../src/cli/terminal.ts";
import { fakeTerminal } from "./screen.ts";

const PROGRESS = { dataRead: 45e6, dataWritten: 0, dataToRead: 2e8, rowsCopied: 12_345, throughput: 20_000 };
const FIGURES = "12,345 rows, 45.0 MB of 200.0 MB, 20.5 MB/s";
const leaf = (name: string) => ({ name, type: "Copy", dependsOn: [], branches: [] });
const each = {
  ...leaf("Each"),
  type: "ForEach",
  loops: "items",
  branches: [{ activities: [leaf("Inner")] }],
};

beforeEach(() => void vi.useFakeTimers().stubEnv("NO_COLOR", "1").stubEnv("TERM", "xterm"));
afterEach(() => void vi.useRealTimers().unstubAllEnvs());

function following(activities: object[], settings = {}) {
  const terminal = fakeTerminal(settings);
  const nesting = nestingOf(activities as never);
  const progress = new RunProgress(terminal.printer, new RunTree("id", () => nesting));
  onTestFinished(() => progress.stop());
  const start = new Date().toISOString();
  const run = { runId: "id", pipelineName: "P", status: "InProgress", runStart: start, durationInMs: null };
  progress.pipelineRun({ ...run, invokedBy: {} } as never);
  const tell = (
    activityName: string,
    status: string,
    { at = -1, message = "", retry = 0, input = {} } = {},
  ) => {
    const activityRunId = `${activityName}${at}${retry}`;
    progress.activityRun({
      ...{
        activityRunId,
        activityName,
        status,
        input,
        pipelineRunId: "id",
        activityRunStart: start,
        warnings: [],
      },
      activityType: activityName === "Each" ? "ForEach" : "Copy",
      iterationHash: at < 0 ? "" : `0.${at}-`,
      retryAttempt: retry || null,
      durationInMs: status === "InProgress" ? null : 5,
      error: { errorCode: message && "Bad", message },
    } as never);
    return activityRunId;
  };
  const shown = (afterMs = 125) => (vi.advanceTimersByTime(afterMs), terminal.screen());
  return { ...terminal, progress, tell, shown };
}

it("redraws a copy's figures in place, below other output, and leaves none behind", () => {
  const { progress, tell, shown, stream } = following([leaf("Load"), leaf("Tidy")]);
  progress.activityProgress(tell("Load", "InProgress"), PROGRESS);
  const tree = [
    "InProgress P  2.0 s, run id",
    `InProgress ├─ Load  Copy, 2.0 s, ${FIGURES}`,
    "Pending    └─ Tidy",
  ];
  expect(shown(2000)).toEqual(tree);
  new Printer({ ...stream } as never).line("Trouble");
  expect(shown()).toEqual(["Trouble", ...tree]);
  progress.stop();
  expect(shown()).toEqual(["Trouble"]);
});

it("folds 100,000 iterations into a few lines, with the failed ones first", () => {
  const { progress, tell, shown } = following([each]);
  tell("Each", "InProgress", { input: { ItemsCount: 100_001 } });
  for (let at = 0; at < 99_993; at++)
    tell("Inner", at % 10_000 === 9 ? "Failed" : "Succeeded", {
      at,
      message: at % 10_000 === 9 ? `No ${at}.\nMore` : "",
    });
  for (let at = 99_993; at < 100_000; at++)
    progress.activityProgress(tell("Inner", "InProgress", { at }), PROGRESS);
  expect(
    shown()
      .slice(1)
      .map((line) => line.slice(11).trim()),
  ).toEqual([
    "└─ Each  ForEach, iteration 100,000 of 100,001",
    "└─ Inner  Copy, 10 failed, 99,983 succeeded, 7 running",
    ...[9, 10_009, 20_009].map((at) => `iteration ${at + 1}  Bad: No ${at}. …`),
    "and 7 more that failed",
    ...[4, 5, 6, 7, 8].map((last) => `iteration 9999${last}  ${FIGURES}`),
    "and 2 more under way",
  ]);
});

it("counts a retry in place of the failure before it, in whichever order they are heard of", () => {
  const { tell, shown } = following([each]);
  const attempts = [
    ["Failed", { message: "No." }],
    ["Succeeded", { retry: 1 }],
  ] as const;
  for (const [status, extras] of attempts) tell("Inner", status, { at: 0, ...extras });
  for (const [status, extras] of attempts.toReversed()) tell("Inner", status, { at: 1, ...extras });
  expect(shown().at(-1)).toBe("Succeeded     └─ Inner  Copy, 2 succeeded");
});

it("keeps what needs attention when the terminal shrinks, and the rest when it grows again", () => {
  const names = Array.from({ length: 30 }, (_, at) => `Step ${at}`);
  const { tell, shown, stream } = following(names.map(leaf));
  for (const name of names)
    tell(name, { "Step 3": "Failed", "Step 9": "InProgress" }[name] ?? "Succeeded", { message: "No." });
  expect(shown()).toHaveLength(32);
  Object.assign(stream, { columns: 26, rows: 8 });
  expect(shown()).toEqual([
    "InProgress P  run id",
    "Failed     ├─ Step 3  Co…",
    "           │     Bad: No.",
    "InProgress ├─ Step 9  Co…",
    "Succeeded  └─ Step 29  C…",
    "           … 27 more lin…",
  ]);
  stream.rows = 40;
  expect(shown()).toHaveLength(32);
});

it("prints a plain line ever more rarely in a pipe", () => {
  const { progress, tell, shown } = following([leaf("Load")], { isTTY: false });
  progress.activityProgress(tell("Load", "InProgress"), PROGRESS);
  const lines = Array(4).fill(`  InProgress Load  ${FIGURES}`);
  expect(shown(60_000)).toEqual(["Running P as id", "  InProgress Load  Copy", ...lines]);
});
