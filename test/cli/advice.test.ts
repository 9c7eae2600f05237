// What the commands say to someone who has slipped.
import { expect, it } from "vitest";
import { activity, declare, pipeline, trigger } from "../support/definitions.ts";
import { copy, LAKE, sixWindows, wait } from "./samples.ts";
import { wordsOf, workspace } from "./workspace.ts";

const parameters = { ...declare({ day: "String" }), size: { type: "Int", defaultValue: 1 } };
const FACTORY = {
  ...LAKE,
  pipelines: [
    pipeline("Daily", [wait(0)], { parameters }),
    pipeline("Train", [activity("Fit", "DatabricksNotebook", { notebookPath: "/fit" })]),
    pipeline("Load", [copy("in.csv", "out.csv")]),
  ],
  triggers: [trigger("Hourly", "TumblingWindowTrigger", sixWindows(), "Load")],
};

it.each([
  ["run f Daily day=1", "put --param before each name=value"],
  ["run f Daily now", "unexpected argument 'now'"],
  ["runs http://127.0.0.1:7071", "put --url before an address"],
  ["runs --url 127.0.0.1:7071", "such as http://127.0.0.1:7071"],
  ["trigger f", "list, start, stop or windows"],
  ["show f abcd --live", "no live runs yet in"],
])("`%s` says: %s", async (words, advice) => {
  const { status, stderr } = await workspace(FACTORY).run(...words.split(" "));
  expect([status, stderr]).toEqual([2, expect.stringContaining(advice)]);
});

it.each([[[]], [["--no-wait"]]])("warns of a parameter that is left null, with %j", async (options) => {
  const { run } = workspace(FACTORY);
  expect(await run("run", "f", "Daily", ...options)).toMatchObject({
    status: 0,
    stderr: 'The parameter "day" has no default, so it is null. To set it, add --param day=VALUE\n',
  });
  expect((await run("run", "f", "Daily", "--param", "DAY=", ...options)).stderr).toBe("");
});

it("points to validate when an activity cannot run here", async () => {
  expect((await workspace(FACTORY).run("run", "f", "Train")).stdout).toMatch(
    /what to change\n.* validate f\n/,
  );
});

it("says that no run has such an id, once there are runs", async () => {
  const { run } = workspace(FACTORY);
  await run("run", "f", "Daily");
  expect((await run("show", "f", "abcd-")).stderr).toBe('No run has an id that starts with "abcd-".\n');
});

it("ends a failed backfill with a command that shows the cause", async () => {
  const { run } = workspace(FACTORY);
  const { stdout } = await run(
    "backfill",
    "f",
    "Hourly",
    "--from",
    "2025-03-01T20:00Z",
    "--to",
    "2025-03-01T21:00Z",
  );
  expect((await run(...wordsOf(stdout.trimEnd().split("\n").at(-1)))).stdout).toContain("Cause: Move");
});
