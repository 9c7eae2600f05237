import { readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { eventually } from "../support/cli.ts";
import { activity, declare, pipeline, pipelineReference, trigger } from "../support/definitions.ts";
import { call, copy, LAKE, sixWindows, stopped, wait } from "./samples.ts";
import { workspace } from "./workspace.ts";

const HOURS = ["00", "01", "20", "21", "22", "23"];
const RANGE = ["--from", "2025-03-01T20:00Z", "--to", "2025-03-02T02:00Z"];
const HOUR = "@{pipeline().parameters.hour}";
const parameters = declare({ hour: "String" });

function hourly(name: string, target: string, settings = {}) {
  const hour = "@formatDateTime(trigger().outputs.windowStartTime, 'HH')";
  return trigger(name, "TumblingWindowTrigger", { ...sixWindows(), ...settings }, target, { hour });
}

/** Each run of Load adds a file, so a second run of a window shows. The window at 22:00 lingers. */
function loading({
  lingerSeconds = 0,
  pipelines = [] as object[],
  triggers = [stopped(hourly("Hourly", "Load"))] as object[],
} = {}) {
  const linger = wait(`@if(equals(pipeline().parameters.hour, '22'), ${lingerSeconds}, 0)`);
  const load = copy(`in/${HOUR}.csv`, `out/${HOUR}_@{pipeline().RunId}.csv`, { after: "Pause" });
  const space = workspace({
    ...LAKE,
    pipelines: [pipeline("Load", [linger, load], { parameters }), ...pipelines],
    triggers,
  });
  const supply = (hours: string[]) =>
    hours.forEach((hour) => space.store(`lake/data/in/${hour}.csv`, "n\n1\n"));
  const loaded = () =>
    readdirSync(space.stored("lake/data/out"))
      .filter((name) => name.endsWith(".csv"))
      .map((name) => name.slice(0, 2))
      .sort();
  return { ...space, supply, loaded };
}

const callLoad = activity("Call", "ExecutePipeline", {
  pipeline: pipelineReference("Load"),
  parameters: { hour: HOUR },
});

describe("backfill", () => {
  it("runs the missing, then the failed, then all, with no serve", async () => {
    const space = loading();
    space.supply(HOURS.slice(1));
    const backfill = (...args: string[]) => space.run("backfill", "f", "Hourly", ...RANGE, ...args);
    expect((await backfill("--dry-run")).stdout).toMatch(/^(NotRun +window .*\n){6}It would run 6 windows/);

    const first = await backfill();
    expect(first.status).toBe(1);
    expect(first.stdout).toMatch(
      /1 failed: .*00\.csv[^]*window 2025-03-02T00:00:00Z .* run [^]*5 of 6 windows succeeded, 1 failed/,
    );
    expect(await backfill()).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("No missing window"),
    });

    space.supply(["00"]);
    expect(JSON.parse((await backfill("--failed", "--json")).stdout)).toMatchObject({
      status: "Succeeded",
      succeeded: 1,
    });
    expect(space.loaded()).toEqual(HOURS);
    expect(await backfill("--all", "--concurrency", "4")).toMatchObject({ status: 0, stderr: "" });
    expect(space.loaded()).toEqual([...HOURS, ...HOURS].sort());
  });

  it("drives its runs' children, and nothing else", async () => {
    const space = loading({
      pipelines: [
        pipeline("Parent", [callLoad], { parameters }),
        pipeline("Next", [copy("in/00.csv", "out/next.csv")]),
      ],
      triggers: [
        hourly("Hourly", "Parent"),
        hourly("Other", "Load"),
        trigger("Chain", "ChainingTrigger", { dependsOn: [pipelineReference("Parent")] }, "Next"),
      ],
    });
    space.supply(HOURS);
    await space.run("trigger", "start", "f", "--marked");
    const ended = await space.run(
      "backfill",
      "f",
      "Hourly",
      "--from",
      "2025-03-01T21:00Z",
      "--to",
      "2025-03-01T23:00Z",
    );
    expect(ended).toMatchObject({ status: 0, stderr: "" });
    expect(space.loaded()).toEqual(["21", "22"]);

    await space.serve();
    await eventually(() => expect(space.loaded()).toEqual([...HOURS, ...HOURS, "ne"].sort()));
  });

  it("waits for a child that outlasts its parent, in a schedule's occurrences", async () => {
    const detached = activity("Call", "ExecutePipeline", {
      ...callLoad.typeProperties,
      waitOnCompletion: false,
    });
    const recurrence = { frequency: "Day", interval: 1, startTime: "2025-03-01T06:00:00Z" };
    const space = loading({
      lingerSeconds: 1,
      pipelines: [pipeline("Parent", [detached], { parameters })],
      triggers: [trigger("Daily", "ScheduleTrigger", { recurrence }, "Parent", { hour: "22" })],
    });
    space.supply(["22"]);
    const { stdout } = await space.run(
      "backfill",
      "f",
      "Daily",
      "--from",
      "2025-03-01",
      "--to",
      "2025-03-03",
    );
    expect(stdout).toContain("2 of 2 occurrences succeeded");
    expect(space.loaded()).toEqual(["22", "22"]);
  });

  async function killed() {
    const pipelines = [pipeline("Parent", [callLoad], { parameters })];
    const space = loading({ lingerSeconds: 2, pipelines, triggers: [stopped(hourly("Hourly", "Parent"))] });
    space.supply(HOURS);
    const running = space.start("backfill", "f", "Hourly", ...RANGE, "--all");
    await eventually(() => expect(space.loaded().length).toBeGreaterThanOrEqual(2));
    await running.stop("SIGKILL");
    expect(space.loaded().length).toBeLessThan(HOURS.length);
    return space;
  }

  it("is joined by the same command after a kill, and doubles nothing", async () => {
    const space = await killed();
    const { status, stdout } = await space.run("backfill", "f", "Hourly", ...RANGE, "--all");
    expect([status, stdout]).toEqual([0, expect.stringMatching(/^Joining [^]*6 of 6 windows succeeded/)]);
    expect(space.loaded()).toEqual(HOURS);
  });

  it("is finished by serve after a kill", async () => {
    const space = await killed();
    const server = await space.serve();
    await server.printed(/Fired +Hourly +window 2025-03-02T01[^]*Succeeded +Parent/);
    expect(space.loaded()).toEqual(HOURS);
  });

  it.runIf(process.platform !== "win32")("is cancelled by Ctrl-C", async () => {
    const space = workspace({
      pipelines: [pipeline("Parent", [call("Slow")], { parameters }), pipeline("Slow", [wait(600)])],
      triggers: [stopped(hourly("Hourly", "Parent"))],
    });
    const running = space.start("backfill", "f", "Hourly", ...RANGE, "--concurrency", "2", "--json");
    await running.printed("0 of 6 done, 2 running");
    const { status, stdout, stderr } = await running.stop("SIGINT");
    expect([status, stderr]).toEqual([1, expect.stringContaining("2 cancelled, 4 not run")]);
    expect(JSON.parse(stdout)).toMatchObject({ status: "Cancelled", running: 0 });
  });

  it("says what it waits for, and goes on when that is met", async () => {
    const referenceTrigger = { referenceName: "First", type: "TriggerReference" };
    const dependsOn = [{ type: "TumblingWindowTriggerDependencyReference", referenceTrigger }];
    const space = loading({ triggers: [hourly("First", "Load"), hourly("Second", "Load", { dependsOn })] });
    space.supply(HOURS);
    const second = space.start("backfill", "f", "Second", ...RANGE);
    await second.printed(
      /It waits for the window of "First" .*\nTo run a window that it waits for.*\nOnly this backfill runs here/,
    );
    expect((await space.run("backfill", "f", "First", ...RANGE)).status).toBe(0);
    expect((await second.ended).status).toBe(0);
    expect(space.loaded()).toEqual([...HOURS, ...HOURS].sort());
  });

  it("runs each window once beside serve", async () => {
    const space = loading();
    space.supply(HOURS);
    await space.serve();
    const ended = await space.run("backfill", "f", "Hourly", ...RANGE, "--concurrency", "3");
    expect(ended).toMatchObject({ status: 0, stderr: "" });
    expect(space.loaded()).toEqual(HOURS);
  });

  it("leaves the work to a server with --url, waiting or not", async () => {
    const space = loading({ lingerSeconds: 1 });
    space.supply(HOURS);
    const { url } = await space.serve();
    const asked = await space.run("backfill", "--url", url, "Hourly", ...RANGE, "--no-wait", "--json");
    expect(JSON.parse(asked.stdout)).toMatchObject({ status: "InProgress", planned: 6 });
    expect((await space.run("backfill", "f", "Hourly", "--url", url, ...RANGE)).status).toBe(0);
    expect(space.loaded()).toEqual(HOURS);
  });

  it.each([
    [[...RANGE, "--failed", "--all"], /cannot be used with/],
    [[...RANGE, "--no-wait"], /--no-wait needs --url/],
    [["--from", "2025-03-02", "--to", "2025-03-01"], /ends before it begins/],
  ])("refuses %j", async (args, message) => {
    const { status, stderr } = await loading().run("backfill", "f", "Hourly", ...args);
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});
