import { describe, expect, it } from "vitest";
import { eventually } from "../support/cli.ts";
import { declare, pipeline, trigger } from "../support/definitions.ts";
import { sixWindows, stopped, wait } from "./samples.ts";
import { workspace } from "./workspace.ts";

const pipelines = [pipeline("P", [wait(0)], { parameters: declare({ start: "String" }) })];
const windows = (name: string, settings = {}) =>
  trigger(name, "TumblingWindowTrigger", { ...sixWindows(), ...settings }, "P", {
    start: "@trigger().outputs.windowStartTime",
  });

describe("trigger", () => {
  it("records a hand-over with no serve, which then runs the rest", async () => {
    const space = workspace({ pipelines, triggers: [stopped(windows("Hourly"))] });
    const started = await space.run("trigger", "start", "f", "hourly", "--from", "2025-03-02T00:30Z");
    expect(started.stdout).toMatch(
      /backlog of 2 windows since 2025-03-02T00:00:00Z[^]*`serve` does the work/,
    );
    expect((await space.run("trigger", "list", "f")).stdout).toMatch(
      /Started +Hourly +TumblingWindowTrigger +its file says Stopped; a backlog of 2 windows/,
    );

    const server = await space.serve();
    await eventually(() => expect(server.output.stdout.match(/Succeeded +P/g)).toHaveLength(2));
    await eventually(async () => {
      const { value } = JSON.parse((await space.run("trigger", "windows", "f", "Hourly", "--json")).stdout);
      expect(value.map(({ status }: { status: string }) => status).join()).toBe(
        "Skipped,Skipped,Skipped,Skipped,Succeeded,Succeeded",
      );
    });
  });

  it("starts and stops in a home that serve has open", async () => {
    const space = workspace({ pipelines, triggers: [stopped(windows("Hourly"))] });
    const server = await space.serve();
    await space.run("trigger", "start", "f", "Hourly");
    await eventually(() => expect(server.output.stdout.match(/Succeeded +P/g)).toHaveLength(6));

    await space.run("trigger", "stop", "f", "Hourly");
    const listed = await space.run("trigger", "list", "--url", server.url, "--json");
    expect(JSON.parse(listed.stdout).value).toMatchObject([{ properties: { runtimeState: "Stopped" } }]);
  });

  it("refuses a large backlog with no terminal, unless told", async () => {
    const long = stopped(windows("Hourly", { startTime: "2025-01-01T00:00:00Z" }));
    const space = workspace({ pipelines, triggers: [long] });
    const refused = await space.run("trigger", "start", "f", "Hourly");
    expect([refused.status, refused.stderr]).toEqual([2, expect.stringMatching(/1,442 windows.*\n--yes/)]);
    expect((await space.run("trigger", "list", "f")).stdout).toContain("Stopped");

    const { stdout } = await space.run("trigger", "start", "f", "Hourly", "--yes", "--json");
    expect(JSON.parse(stdout)).toMatchObject({ name: "Hourly", properties: { runtimeState: "Started" } });
    const listing = (await space.run("trigger", "windows", "f", "Hourly")).stdout;
    expect(listing).toMatch(/NotRun +\.\.\. 1,440 more\n[^]*--all/);
  });

  it("starts the marked ones, past one that is broken", async () => {
    const broken = trigger("Broken", "TumblingWindowTrigger", sixWindows(), "Absent");
    const space = workspace({ pipelines, triggers: [broken, windows("Marked"), stopped(windows("Other"))] });
    const { status, stdout, stderr } = await space.run(
      "trigger",
      "start",
      "f",
      "--marked",
      "--live",
      "--json",
    );
    expect([status, stderr]).toEqual([1, expect.stringMatching(/Blocked +Broken[^]*serve f --live/)]);
    expect(JSON.parse(stdout).value).toMatchObject([
      { name: "Marked", properties: { runtimeState: "Started" } },
    ]);
  });

  it("does not pass over a trigger that cannot be read", async () => {
    const space = workspace({ pipelines, triggers: [windows("Odd", { frequency: "Fortnight" })] });
    expect((await space.run("trigger", "list", "f")).stdout).toMatch(/Odd +blocked by InvalidSetting/);
    const { status, stdout, stderr } = await space.run("trigger", "start", "f", "--marked");
    expect([status, stdout + stderr]).toEqual([1, expect.stringMatching(/Blocked +Odd[^]*Fortnight/)]);
  });

  it("says what a window waits for", async () => {
    const referenceTrigger = { referenceName: "First", type: "TriggerReference" };
    const dependsOn = [{ type: "TumblingWindowTriggerDependencyReference", referenceTrigger }];
    const space = workspace({
      pipelines,
      triggers: [stopped(windows("First")), windows("Second", { dependsOn })],
    });
    const { url } = await space.serve();
    expect((await space.run("trigger", "windows", "--url", `${url}/api/`, "Second")).stdout).toMatch(
      /^Waiting +window 2025-03-01T20:00:00Z .*\n +It waits for the window of "First" .* has not run yet/,
    );
  });

  it.each([
    [["start", "f"], /give a factory or --url, and then the trigger/],
    [["start", "f", "Hourly", "--marked"], /unexpected argument 'Hourly'/],
    [["stop", "f", "Hourl"], /Did you mean "Hourly"/],
    [["list", "f", "--key", "k"], /--key needs --url/],
    [["list", "f", "--url", ""], /--url takes an address/],
    [["windows", "f", "Hourly", "--from", "2999-01-01"], /ends before it begins/],
  ])("refuses %j", async (args, message) => {
    const { status, stderr } = await workspace({ pipelines, triggers: [windows("Hourly")] }).run(
      "trigger",
      ...args,
    );
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});
