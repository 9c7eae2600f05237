import { describe, expect, it } from "vitest";
import { trigger } from "../support/definitions.ts";
import {
  at,
  brokenJob,
  failsAt,
  HOUR,
  iso,
  job,
  MINUTE,
  schedule,
  starting,
  startTriggers,
  stopped,
  windows,
  withProperties,
} from "./triggers-support.ts";

const JOBS = [job("Job", 60)];
const start = (triggers, pipelines = JOBS, overrides = {}) =>
  startTriggers(triggers, pipelines, { idleMs: 20 * MINUTE, ...overrides });
const statuses = async (test, from: number, to: number) =>
  (await test.firings("T", from, to)).map(({ status }) => status);

describe("a hand-over", () => {
  it.each([
    [-2, ["22-23", "23-00", "00-01"]],
    [-1.5, ["22-23", "23-00", "00-01"]],
    [-50, ["21-22", "22-23", "23-00", "00-01"]],
    [1, []],
  ])("from hour %d runs the window that holds that time, and all later ones", async (hour, labels) => {
    const test = await start([stopped(windows())]);
    expect((await test.triggers.views.backlog("T", at(hour))).count).toBe(Math.max(0, labels.length - 1));
    await test.triggers.start("T", { fromMs: at(hour) });
    await test.clock.pass(90 * MINUTE);
    expect(await test.labels()).toEqual(labels);
  });

  it("can be put right with an earlier time, which runs nothing twice", async () => {
    const test = await start([stopped(windows())]);
    await test.triggers.start("T", { fromMs: at(-1) });
    await test.clock.pass(5 * MINUTE);
    await test.triggers.start("T", { fromMs: at(10_000) });
    expect(await test.triggers.views.backlog("T", at(-2))).toMatchObject({
      count: 1,
      oldestWindowStart: "2025-12-31T22:00:00.0000000Z",
    });
    await test.triggers.start("T", { fromMs: at(-2) });
    await test.clock.pass(HOUR);
    expect(await test.timeline()).toEqual(["23-00@0", "22-23@5", "00-01@60"]);
    expect(await statuses(test, -3, 2)).toEqual(["Skipped", "Succeeded", "Succeeded", "Succeeded", "NotRun"]);
  });

  it("of a schedule treats the time since as an outage, and waits for a time to come", async () => {
    const test = await start([stopped(schedule()), stopped(schedule({}, "Later"))]);
    await test.triggers.start("T", { fromMs: at(-2) });
    await test.triggers.start("Later", { fromMs: at(1.5) });
    await test.clock.pass(2 * HOUR);
    expect(await statuses(test, -3, 0)).toEqual(["Skipped", "Missed", "Succeeded"]);
    expect(await test.timeline("Later")).toEqual(["01:30@100"]);
  });
});

describe("a backfill of windows", () => {
  it.each([
    ["missing", ["21-22@5"]],
    ["failed", ["22-23@5"]],
    ["all", ["21-22@5", "22-23@6", "23-00@7"]],
  ])("of the %s ones runs what its plan says, and nothing that is not due", async (which, added) => {
    const test = await start([stopped(windows({}, failsAt("22")))]);
    await test.triggers.start("T", { fromMs: at(-2) });
    await test.clock.pass(5 * MINUTE);
    await test.edit([windows()]);
    const plan = await test.timetables.plan("T", { fromMs: at(-9), toMs: at(9), which }, 1);
    expect([plan.count, plan.value.length]).toEqual([added.length, 1]);
    const { id } = await test.backfill(-9, 9, which);
    await test.clock.pass(10 * MINUTE);
    expect((await test.timeline()).slice(2)).toEqual(added);
    expect(await test.timetables.backfillStatus("T", id)).toMatchObject({
      status: "Succeeded",
      planned: added.length,
      succeeded: added.length,
    });
  });

  it("ahead of the cursor is not repeated by the trigger, nor counted as backlog", async () => {
    const test = await start([stopped(windows())]);
    await test.backfill(-2, -1);
    expect((await test.triggers.views.backlog("T", undefined)).count).toBe(2);
    await test.triggers.start("T");
    await test.clock.pass(10 * MINUTE);
    expect(await test.timeline()).toEqual(["22-23@0", "21-22@1", "23-00@2"]);
  });

  it("with its own concurrency runs beside the trigger, and they share no window", async () => {
    const test = await start([windows({ startTime: iso(-6) })]);
    await test.backfill(-6, 0, "missing", 2);
    await test.clock.pass(10 * MINUTE);
    const runs = await test.timeline();
    expect(runs.map((run) => run.slice(0, 2))).toEqual(["18", "19", "20", "21", "22", "23"]);
    expect(runs.map((run) => run.at(-1))).toEqual(["0", "0", "0", "1", "1", "1"]);
  });

  it("follows the retry policy, counts a window once, and takes a failure only once", async () => {
    const retryPolicy = { count: 1, intervalInSeconds: 0 };
    const test = await start([windows({ retryPolicy }, failsAt("22"))], [job()]);
    const { id } = await test.backfill(-3, 0, "failed");
    await test.clock.pass(MINUTE);
    expect((await test.labels()).filter((label) => label === "22-23")).toHaveLength(4);
    expect(await test.timetables.backfillStatus("T", id)).toMatchObject({ status: "Failed", failed: 1 });
  });

  it("says what it waits for while the pipeline is broken, and outlasts a restart", async () => {
    const definition = stopped(windows());
    const first = await start([definition]);
    await first.backfill(-3, -2);
    const { id } = await first.backfill(-2, 0);
    expect((await first.timetables.backfillStatus("T", id)).waitingFor).toEqual([
      expect.stringContaining("a place"),
    ]);
    await first.edit([definition], [brokenJob()]);
    await first.clock.pass(5 * MINUTE);
    expect((await first.timetables.backfillStatus("T", id)).waitingFor).toEqual([
      expect.stringContaining("mended"),
    ]);
    const test = await first.restart();
    await test.clock.pass(5 * MINUTE);
    expect(await test.timeline()).toEqual(["21-22@0", "22-23@5", "23-00@6"]);
  });

  it("is one of at most ten, which may overlap and still run each window once", async () => {
    const test = await start([stopped(windows({ startTime: iso(-600) }))]);
    await Promise.all(Array.from({ length: 10 }, () => test.backfill(-600, 0, "all", 50)));
    await expect(test.backfill(-600, 0)).rejects.toThrow("10 backfills");
    expect(await test.statuses()).toEqual(Array(500).fill("Inprogress"));
    await test.clock.pass(3 * MINUTE);
    expect(await test.statuses()).toEqual(Array(600).fill("Succeeded"));
    expect([await test.timetables.backfills("T"), test.troubles]).toEqual([[], []]);
  }, 60_000);

  it("can be cancelled with more open than one commit holds", async () => {
    const dependsOn = [{ type: "SelfDependencyTumblingWindowTriggerReference", offset: "-01:00:00" }];
    const test = await start([stopped(windows({ startTime: iso(-300), maxConcurrency: 200, dependsOn }))]);
    const { id } = await test.backfill(-300, 0);
    await test.timetables.cancelBackfill("T", id);
    await test.clock.pass(5 * MINUTE);
    expect(await test.timetables.backfillStatus("T", id)).toMatchObject({
      status: "Cancelled",
      cancelled: 200,
    });
    expect([await test.timeline(), test.troubles]).toEqual([["12-13@0 Cancelled"], []]);
  });

  it("passes over more history than one commit looks at", async () => {
    const test = await start([stopped(windows({ startTime: iso(-12_000) }, failsAt("23")))]);
    await test.triggers.start("T", { fromMs: at(-1) });
    await test.clock.pass(2 * MINUTE);
    await test.backfill(-12_000, 0, "failed");
    expect(await test.labels()).toEqual(["23-00", "23-00"]);
  });
});

describe("after an edit of size, no span runs again unless asked", () => {
  const sized = (interval: number, parameters = {}) =>
    stopped(windows({ startTime: iso(-12), interval }, parameters));
  /** Edits the size, backfills, and gives the labels of the runs that this adds. */
  async function fill(test, interval: number, from: number, to: number, which: string, parameters = {}) {
    await test.edit([sized(interval, parameters)]);
    const before = (await test.labels()).length;
    await test.backfill(from, to, which);
    await test.clock.pass(15 * MINUTE);
    return (await test.labels()).slice(before);
  }

  it("when longer windows are partly covered", async () => {
    const test = await start([sized(1)]);
    await fill(test, 1, -11, -9, "missing", failsAt("14"));
    expect(await fill(test, 6, -12, 0, "missing")).toEqual(["12-13", "15-18", "18-00"]);
    expect(await statuses(test, -12, 0)).toEqual(["Failed", "Succeeded"]);
    expect(await fill(test, 6, -12, 0, "failed")).toEqual(["14-15"]);
    expect(await fill(test, 6, -12, -6, "all")).toEqual(["12-18"]);
  });

  it("when shorter windows are run again inside a longer one, or at its end", async () => {
    const test = await start([sized(12)]);
    await fill(test, 12, -12, 0, "missing");
    expect(await fill(test, 1, -11, 0, "all")).toHaveLength(11);
    expect(await fill(test, 1, -12, 0, "missing")).toEqual([]);
    await test.triggers.start("T");
    expect(await test.labels()).toHaveLength(12);
  });

  it("when a longer window has since made up for a failed one", async () => {
    const test = await start([sized(1)]);
    await fill(test, 1, -12, -10, "missing", failsAt("12"));
    await fill(test, 6, -12, -6, "all");
    expect(await fill(test, 1, -12, 0, "failed")).toEqual([]);
  });

  it("when the trigger comes to what a backfill has partly run", async () => {
    const test = await start([sized(1)]);
    await fill(test, 1, -10, -9, "missing");
    await fill(test, 1, -7, -6, "missing");
    await test.edit([sized(6)]);
    await test.triggers.start("T");
    await test.clock.pass(10 * MINUTE);
    expect((await test.labels()).slice(2)).toEqual(["12-14", "15-17", "18-00"]);
  });
});

describe("a backfill of a schedule", () => {
  it("runs missed occurrences one at a time, with both ends included", async () => {
    const test = await (await start([schedule()])).restart(3 * HOUR);
    await test.backfill(-0.5, 2.5);
    await test.clock.pass(10 * MINUTE);
    expect(await test.timeline()).toEqual(["02:30@180", "23:30@180", "00:30@181", "01:30@182"]);
  });

  it("by a passing command is neither repeated nor written off as missed by the next worker", async () => {
    const passing = await (
      await start([schedule()])
    ).restart(3 * HOUR, undefined, { startsOnlyBackfills: true });
    await passing.backfill(1, 3);
    await passing.clock.pass(5 * MINUTE);
    const test = await passing.restart(MINUTE, undefined, { startsOnlyBackfills: false });
    expect(await statuses(test, 0, 3)).toEqual(["Missed", "Succeeded", "Succeeded"]);
    expect(await test.statuses()).toHaveLength(3);
  });

  it("of the failed ones runs only the pipelines that failed, and none that is still running", async () => {
    const both = starting(schedule(), ["Job", "Bad"], {});
    const test = await start([both], [job("Job", 3600), brokenJob("Bad")]);
    await test.clock.pass(110 * MINUTE);
    await test.edit([both], [job("Job", 3600), job("Bad")]);
    const { planned } = await test.backfill(0, 2, "failed");
    await test.clock.pass(MINUTE);
    expect((await test.pipelineRuns()).map(({ pipelineName }) => pipelineName)).toEqual([
      "Job",
      "Job",
      "Bad",
    ]);
    expect([planned, ...(await statuses(test, 0, 2))]).toEqual([1, "Succeeded", "Inprogress"]);
  });
});

describe("a rerun trigger", () => {
  const again = (from: number) =>
    withProperties(
      trigger(
        "Again",
        "RerunTumblingWindowTrigger",
        {
          parentTrigger: { referenceName: "T", type: "TriggerReference" },
          requestedStartTime: iso(from),
          requestedEndTime: iso(0),
          rerunConcurrency: 2,
        },
        "",
      ),
      { pipelines: undefined, runtimeState: "Stopped" },
    );

  it("reruns its range once, however often it is started, and again for another range", async () => {
    const test = await start([windows(), again(-3)]);
    for (const command of ["start", "stop", "start"]) {
      await test.clock.pass(5 * MINUTE);
      await test.triggers[command]("Again");
    }
    await test.edit([windows(), again(-1)]);
    await test.clock.pass(5 * MINUTE);
    expect((await test.timeline()).slice(3)).toEqual(["21-22@5", "22-23@5", "23-00@6", "23-00@15"]);
  });

  it("waits while its parent's pipeline is broken", async () => {
    const triggers = [stopped(windows()), withProperties(again(-1), { runtimeState: "Started" })];
    const test = await start(triggers, [brokenJob()]);
    await test.edit(triggers, JOBS);
    expect([await test.labels(), test.troubles]).toEqual([["23-00"], []]);
  });
});
