import { describe, expect, it } from "vitest";
import { DEMO_FACTORY, STACK_TRACE } from "../support/cli.ts";
import { trigger } from "../support/definitions.ts";
import { workspace } from "./workspace.ts";

describe("the program", () => {
  it.each([
    [[], "Usage: millrace"],
    [["valdate", "."], "Did you mean validate?"],
    [["validate", "nowhere", "--json"], "There is no file or folder at nowhere."],
    [["run", DEMO_FACTORY, "MergeDailyOrder", "--json"], 'Did you mean "MergeDailyOrders"?'],
    [["run", DEMO_FACTORY, "MergeDailyOrders", "--param", "dey=1"], 'Did you mean "day"?'],
    [["run", DEMO_FACTORY, "MergeDailyOrders", "--param", "day"], "name=value"],
    [["next", DEMO_FACTORY, "EveryMornin"], 'Did you mean "EveryMorning"?'],
    [["next", DEMO_FACTORY, "PriceListDropped"], "has no timetable"],
    [["next", DEMO_FACTORY, "EveryMorning", "--after", "soon"], "Give a time such as"],
    [["next", DEMO_FACTORY, "EveryMorning", "--count", "1e9"], "from 1 to 100000"],
    [["eval", "@true", "--context", "[1]"], "--context needs a JSON object"],
    [["serve", "nowhere", "--port", "0"], "There is no file or folder"],
    [["runs", DEMO_FACTORY, "--limt", "1"], "Did you mean --limit?"],
    [["runs", DEMO_FACTORY, "--status", "failed,canceled"], 'Did you mean "Cancelled"?'],
    [["runs", DEMO_FACTORY, "--pipeline", "MergeDailyOrder"], 'Did you mean "MergeDailyOrders"?'],
    [["runs", DEMO_FACTORY, "--trigger", "HourlyOrder"], 'Did you mean "HourlyOrders"?'],
    [["runs", DEMO_FACTORY, "--since", "24x"], "an age such as"],
    [["runs", DEMO_FACTORY, "--since", "1h", "--until", "2h"], "ends before it begins"],
    [["show", DEMO_FACTORY, "latest"], "no runs yet"],
    [["show", DEMO_FACTORY, "abc"], "first 4 or more characters"],
    [["show", DEMO_FACTORY, "latest", "--iteration", "1"], "--iteration needs --activity"],
    [["rerun", DEMO_FACTORY, "latest", "--from", "A", "--from-failure"], "cannot be used with"],
    [["cancel", DEMO_FACTORY, "abcd"], "no runs yet"],
    [["cancel", DEMO_FACTORY, "0123abcd_w1_1"], "no trigger run with the id"],
    [["new", "x", "--template", "watermak"], 'Did you mean "watermark"?'],
    [["demo", "--live"], "always local"],
    [["--\u001b[2J"], String.raw`--\u001b[2J`],
  ])("exits with 2 for wrong call %#", async (args, message) => {
    const { status, stdout, stderr } = await workspace().run(...args);
    expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(STACK_TRACE);
  });

  it("suggests the schema that the name of a watermark's table lacks", async () => {
    const { run } = workspace();
    await run("new", "f", "--template", "watermark");
    await run("run", "f", "LoadTable");
    const { stderr } = await run("watermarks", "f", "FactTrips", "--rewind-to", "2020-01-01");
    expect(stderr).toContain('Did you mean "dbo.FactTrips"?');
  });

  it("writes all of a large result to a pipe", async () => {
    const { stdout } = await workspace().start("eval", "@range(0, 100000)").ended;
    expect(JSON.parse(stdout)).toHaveLength(100_000);
  });

  it("takes a closed pipe quietly", async () => {
    const { child, ended } = workspace().start("next", DEMO_FACTORY, "EveryMorning", "--count", "5000");
    child.stdout.destroy();
    expect(await ended).toMatchObject({ status: 0, stderr: "" });
  });
});

describe("eval", () => {
  it("prints exact values from the context", async () => {
    const context = '{"parameters": {"id": 9007199254740993}, "now": "2026-01-15T09:30:00Z"}';
    const text = "@createArray(add(pipeline().parameters.id, 2), utcNow('yyyy'))";
    const { status, stdout } = await workspace().run("eval", text, "--context", context);
    expect([status, stdout.replace(/\s/g, "")]).toEqual([0, '[9007199254740995,"2026"]']);
  });

  it("escapes every control character, and keeps the value", async () => {
    const text = "a\u001b\u009b\u007f\u202eb";
    const { stdout } = await workspace().run("eval", text);
    expect(stdout).toMatch(/^[ -~]+\n$/);
    expect(JSON.parse(stdout)).toBe(text);
  });

  it("exits with 1 for a bad expression", async () => {
    const { status, stdout, stderr } = await workspace().run("eval", "@concatt('a')");
    expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
    expect(stderr).toMatch(/"concat".*\^/s);
  });

  it("points out a forgotten @", async () => {
    const { stdout, stderr } = await workspace().run("eval", "add(1, 2)");
    expect([stdout, stderr]).toEqual(['"add(1, 2)"\n', expect.stringContaining("start it with @")]);
  });
});

describe("next", () => {
  it("says which misspelt keys it ignores", async () => {
    const recurrence = { frequency: "Day", interval: 1, startTime: "2026-01-01T00:00:00", timezon: "UTC" };
    const triggers = [trigger("Daily", "ScheduleTrigger", { recurrence }, "P")];
    const { status, stderr } = await workspace({ triggers }).run("next", "f", "Daily");
    expect([status, stderr]).toEqual([0, expect.stringMatching(/"timezon" is not a setting.*"timeZone"/)]);
  });

  const next = (...args: string[]) => workspace().run("next", DEMO_FACTORY, ...args);

  it("lists a schedule's firings strictly after a time", async () => {
    const { stdout } = await next(
      "EveryMorning",
      "--after",
      "2026-01-15T06:00:00Z",
      "--count",
      "2",
      "--json",
    );
    expect(JSON.parse(stdout)).toEqual([
      { dueAt: "2026-01-16T06:00:00.0000000Z" },
      { dueAt: "2026-01-17T06:00:00.0000000Z" },
    ]);
  });

  it("lists windows until the trigger ends", async () => {
    const args = ["HourlyOrders", "--after", "2025-03-02T01:00:00Z"];
    const [windowStart, windowEnd] = ["2025-03-02T01:00:00.0000000Z", "2025-03-02T02:00:00.0000000Z"];
    expect(JSON.parse((await next(...args, "--json")).stdout)).toEqual([
      { dueAt: windowEnd, windowStart, windowEnd },
    ]);
    expect((await next(...args)).stdout).toContain("window 2025-03-02T01:00:00Z to 2025-03-02T02:00:00Z");
    expect((await next("HourlyOrders")).stdout).toContain("does not fire after");
  });
});
