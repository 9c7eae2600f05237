// `rerun` and `cancel`, and `run` and `show --follow` beside a server.
import { describe, expect, it } from "vitest";
import { eventually } from "../support/cli.ts";
import { pipeline, trigger } from "../support/definitions.ts";
import { call, copy, LAKE, sixWindows, stopped, wait } from "./samples.ts";
import { workspace } from "./workspace.ts";

const FIRST_WINDOW = ["--from", "2025-03-01T20:00Z", "--to", "2025-03-01T21:00Z"];
const hourly = trigger("Hourly", "TumblingWindowTrigger", sixWindows(), "Load");

/** Load fails at its second activity until `mend` is called. */
function factory(triggers: object[] = []) {
  const space = workspace({
    ...LAKE,
    pipelines: [
      pipeline("Load", [wait(0), copy("in.csv", "out.csv", { after: "Pause" })]),
      pipeline("Parent", [call("Slow")]),
      pipeline("Slow", [wait(600)]),
    ],
    triggers,
  });
  return {
    ...space,
    mend: () => space.store("lake/data/in.csv", "a\n1\n"),
    windows: async (name = "Hourly", ...range: string[]) =>
      (await space.json("trigger", "windows", "f", name, ...range)).value,
    statuses: async () =>
      (await space.json("runs", "f", "--all")).value.map((run) => `${run.pipelineName} ${run.status}`).sort(),
  };
}

const kept = (run) => run.activityRuns.map(({ recoveryStatus }) => recoveryStatus).join();

describe("rerun", () => {
  it("runs here: whole, from the failure, or from an activity", async () => {
    const { run, json, mend } = factory();
    const { runId } = await json("run", "f", "Load");
    expect((await run("rerun", "f", runId)).status).toBe(1);
    mend();
    const recovered = await json("rerun", "f", "latest", "--from-failure");
    expect([recovered.status, recovered.runGroupId, kept(recovered)]).toEqual([
      "Succeeded",
      runId,
      "Reused,None",
    ]);
    expect(kept(await json("rerun", "f", "latest", "--from", "move"))).toBe("Reused,None");
    expect(kept(await json("rerun", "f", "latest"))).toBe("None,None");
    expect(await run("rerun", "f", runId, "--from", "Mov")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Did you mean "Move"?'),
    });
  });

  it("does not mend a run twice, and names a rerun that has failed since", async () => {
    const { run, json, mend, statuses } = factory();
    const { runId } = await json("run", "f", "Load");
    const second = await json("rerun", "f", runId, "--from-failure");
    mend();
    expect(await run("rerun", "f", runId, "--from-failure")).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(`has been rerun as ${second.runId}, which is Failed.`),
    });
    expect(await run("rerun", "f", runId, "--from-failure")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("which is Succeeded. Nothing was started."),
    });
    expect(await statuses()).toEqual(["Load Failed", "Load Failed", "Load Succeeded"]);
  });

  it("does not mend the run of a window that a backfill has put right", async () => {
    const { run, json, mend } = factory([hourly]);
    await run("backfill", "f", "Hourly", ...FIRST_WINDOW);
    const { runId } = await json("show", "f", "latest");
    mend();
    await run("backfill", "f", "Hourly", ...FIRST_WINDOW, "--failed");
    expect((await run("rerun", "f", runId, "--from-failure")).stderr).toContain(
      "has since succeeded. Nothing was",
    );
  });

  it("puts a failed window right unless told not to, and starts no other", async () => {
    const { run, json, mend, windows, statuses } = factory([hourly]);
    await run("backfill", "f", "Hourly", ...FIRST_WINDOW);
    mend();
    expect((await run("rerun", "f", "latest", "--pipeline-only")).stdout).toMatch(
      /^The window .* of Hourly stays Failed/,
    );
    expect((await windows())[0].status).toBe("Failed");

    expect((await run("rerun", "f", "latest", "--from-failure")).stdout).toMatch(
      /^This rerun decides .*\nRunning Load[^]*Succeeded +Load/,
    );
    const [first, second] = await windows();
    expect([first.status, second.status]).toEqual(["Succeeded", "NotRun"]);
    expect(await json("rerun", "f", first.triggerRunId)).toMatchObject({ status: "Succeeded", succeeded: 1 });
    expect(await statuses()).toEqual(["Load Failed", ...Array(3).fill("Load Succeeded")]);
  });

  it("fires an occurrence again by its trigger run's id, with no serve", async () => {
    const recurrence = { frequency: "Day", interval: 1, startTime: "2025-03-01T20:30:00Z" };
    const { run, mend, windows } = factory([
      stopped(trigger("Daily", "ScheduleTrigger", { recurrence }, "Load")),
    ]);
    await run("backfill", "f", "Daily", ...FIRST_WINDOW);
    const [{ triggerRunId }] = await windows("Daily", ...FIRST_WINDOW);
    expect((await run("rerun", "f", triggerRunId, "--from-failure")).status).toBe(2);
    expect((await run("rerun", "f", triggerRunId)).status).toBe(1);
    mend();
    expect(await run("rerun", "f", triggerRunId)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^Fired +Daily .*attempt 3[^]*Succeeded +Load/),
    });
  });
});

describe("cancel", () => {
  it("ends a stored run with no serve, and refuses one that has ended", async () => {
    const { run, json } = factory();
    const { runId, status } = await json("run", "f", "Slow", "--no-wait");
    expect([status, (await run("rerun", "f", runId)).status]).toEqual(["Queued", 2]);
    expect((await run("show", "f", runId)).stdout).toContain("It waits for a worker");
    expect(await json("cancel", "f", runId.slice(0, 6))).toMatchObject({ runId, status: "Cancelled" });
    expect(await run("cancel", "f", runId)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("already ended"),
    });
  });

  it("ends the waiting runs that a stopped serve has left, children included", async () => {
    const { run, serve, statuses } = factory();
    const server = await serve();
    await server.post("pipelines/Parent/createRun");
    await eventually(async () => expect(await statuses()).toEqual(["Parent InProgress", "Slow InProgress"]));
    await server.stop("SIGTERM");
    await run("cancel", "f", "latest");
    expect(await statuses()).toEqual(["Parent Cancelled", "Slow Cancelled"]);
  });

  it("ends a run that another command drives, with its children", async () => {
    const { run, start, statuses } = factory();
    const running = start("run", "f", "Parent");
    await eventually(async () => expect(await statuses()).toEqual(["Parent InProgress", "Slow InProgress"]));
    expect((await run("cancel", "f", "latest")).status).toBe(0);
    expect([(await running.ended).status, await statuses()]).toEqual([
      1,
      ["Parent Cancelled", "Slow Cancelled"],
    ]);
  });
});

it("runs, follows, reruns and cancels beside a server, locally and with --url", async () => {
  const slowly = stopped(trigger("Hourly", "TumblingWindowTrigger", sixWindows(), "Slow"));
  const { run, json, serve, mend, windows, statuses } = factory([slowly]);
  const server = await serve();
  const url = ["--url", server.url];
  expect(server.output.stdout).toContain(`Monitor  ${server.url}/\n`);

  const failed = await run("run", ...url, "Load");
  const [, runId] = /Running Load as (\S+)/.exec(failed.stdout);
  expect([failed.status, failed.stdout]).toEqual([
    1,
    expect.stringContaining(`rerun ${url.join(" ")} ${runId} --from-failure`),
  ]);
  await server.printed(`${server.url}/#/runs/${runId}`);
  mend();
  expect(kept(await json("rerun", ...url, runId, "--from-failure"))).toBe("Reused,None");
  expect((await run("rerun", "f", runId)).status).toBe(0);
  await run("rerun", "f", runId, "--no-wait");
  expect((await run("show", ...url, "latest", "--follow")).status).toBe(0);

  await run("run", ...url, "Parent", "--no-wait");
  await eventually(async () => expect(await statuses()).toContain("Slow InProgress"));
  await run("cancel", "f", "latest", "--no-children");
  expect((await statuses()).slice(-2)).toEqual(["Parent Cancelled", "Slow InProgress"]);

  const { id } = await json(
    "backfill",
    ...url,
    "Hourly",
    "--from",
    "2025-03-01",
    "--to",
    "2025-03-03",
    "--no-wait",
  );
  const [{ triggerRunId }] = await windows();
  expect(await json("cancel", ...url, triggerRunId)).toMatchObject({ triggerRunId, status: "Cancelled" });
  expect(await json("cancel", "f", id.slice(0, 8))).toMatchObject({ id, status: "Cancelled" });
});

it.runIf(process.platform !== "win32")(
  "leaves a run going on Ctrl-C when following, and cancels it when running",
  async () => {
    const { start, serve, statuses } = factory();
    const url = ["--url", (await serve()).url];
    const running = start("run", ...url, "Slow");
    await running.printed("Running Slow");
    const following = start("show", "f", "latest", "--follow");
    await following.printed("Running Slow");
    expect(await following.stop("SIGINT")).toMatchObject({ status: 130, stderr: "The run goes on.\n" });
    expect(await statuses()).toEqual(["Slow InProgress"]);
    expect([(await running.stop("SIGINT")).status, await statuses()]).toEqual([1, ["Slow Cancelled"]]);
  },
);

it("counts an idle factory as drained, however short the time-out", async () => {
  expect(await factory().json("drain", "f", "--timeout", "0")).toMatchObject({ state: "Drained" });
});
