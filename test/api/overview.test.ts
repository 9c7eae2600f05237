import { expect, it } from "vitest";
import { HOUR_MS } from "../../src/values/timestamp.ts";
import { activity, pipeline, pipelineReference, trigger } from "../support/definitions.ts";
import { work } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";
import { startTestApi } from "./support.ts";

const failing = (name: string) => pipeline(name, [work("Work", { failures: 1 })]);
const working = (name: string, seconds = 0) => pipeline(name, [work("Work", { seconds })]);

async function start(pipelines: object[], windows?: object, settings?: object) {
  const clock = new VirtualClock();
  const [startTime, endTime] = [-2, 0].map((hours) => new Date(clock.now() + hours * HOUR_MS).toISOString());
  const hourly = { frequency: "Hour", interval: 1, startTime, endTime, maxConcurrency: 1, ...windows };
  const triggers = windows ? [trigger("Hourly", "TumblingWindowTrigger", hourly, "Load")] : [];
  const api = await startTestApi({ pipelines, triggers, settings }, { clock });
  const overview = async (query = "") => (await api.get(`/api/overview${query}`)).body;
  return {
    ...api,
    overview,
    mend: () => api.redeploy({ pipelines: [working("Load")], triggers }),
    failures: async (query = "") =>
      (await overview(query)).failedRuns.map(({ count, latest }) => `${latest[0].pipelineName} ${count}`),
    async rerun(referenceRunId: string) {
      await clock.pass(1000);
      return api.finish(await api.engine.createRun("Load", { referenceRunId, isRecovery: true }));
    },
  };
}

it("counts a rerun group once until it succeeds, and only for the days asked", async () => {
  const { run, rerun, mend, failures, clock } = await start([failing("Load")]);
  const [first] = [await run("Load"), await run("Load")];
  await rerun(first.runId);
  expect(await failures()).toEqual(["Load 2"]);
  mend();
  await run("Load");
  expect(await failures()).toEqual(["Load 2"]);
  await rerun(first.runId);
  expect(await failures()).toEqual(["Load 1"]);
  await clock.pass(25 * HOUR_MS);
  expect([await failures("?days=1"), await failures("?days=2")]).toEqual([[], ["Load 1"]]);
});

it("shows a failure behind many of another pipeline, and a child only if its parent did not fail", async () => {
  const call = (name: string, waitOnCompletion: boolean) =>
    pipeline(name, [
      activity("Call", "ExecutePipeline", { pipeline: pipelineReference("Child"), waitOnCompletion }),
    ]);
  const { run, failures, overview } = await start([
    failing("Child"),
    failing("Noisy"),
    call("Waits", true),
    call("Forgets", false),
  ]);
  await run("Waits");
  await run("Forgets");
  for (let count = 0; count < 120; count++) await run("Noisy");
  expect((await failures()).sort()).toEqual(["Child 1", "Noisy 120", "Waits 1"]);
  expect((await overview()).failedRuns[0].latest).toHaveLength(5);
});

it("counts a window and its retries once, until it has run again", async () => {
  const retryPolicy = { count: 2, intervalInSeconds: 30 };
  const { clock, engine, overview, failures, mend } = await start([failing("Load")], { retryPolicy });
  await clock.pass(600_000);
  const { failedFirings } = await overview();
  expect([await failures(), failedFirings]).toMatchObject([["Load 2"], [{ count: 2 }]]);
  mend();
  await clock.during(engine.triggers.rerun("Hourly", failedFirings[0].latest[0].triggerRunId));
  await clock.pass(120_000);
  expect([await failures(), (await overview()).failedFirings]).toMatchObject([["Load 1"], [{ count: 1 }]]);
});

it("takes a rerun of a window's pipeline run as making the window good", async () => {
  const { clock, post, overview, failures, mend } = await start([failing("Load")], {});
  await clock.pass(120_000);
  mend();
  const { runId } = (await overview()).failedRuns[0].latest[0];
  await clock.during(
    post(`/api/pipelines/Load/createRun?referencePipelineRunId=${runId}&isRecovery=true&forTrigger=true`),
  );
  await clock.pass(120_000);
  expect([await failures(), (await overview()).failedFirings]).toMatchObject([["Load 1"], [{ count: 1 }]]);
});

it("tells of a window that is overdue, and of a stopped trigger that is marked Started", async () => {
  const settings = { triggers: { Hourly: { overdueAfterSeconds: 300 } } };
  const { clock, overview, post } = await start([working("Load", 3600)], {}, settings);
  await clock.pass(120_000);
  expect(await overview()).toMatchObject({
    overdueWindows: [],
    idleTriggers: [],
    running: [{ pipelineName: "Load" }],
  });
  await clock.pass(300_000);
  expect((await overview()).overdueWindows).toMatchObject([{ triggerName: "Hourly" }]);
  await clock.during(post("/api/triggers/Hourly/stop"));
  expect(await overview()).toMatchObject({ overdueWindows: [], idleTriggers: [{ name: "Hourly" }] });
});

it("gives a form's values as text, and leaves out what is masked", async () => {
  const parameters = {
    id: { type: "Int", defaultValue: 9223372036854775807n },
    hidden: { type: "SecureString", defaultValue: "a secret" },
    password: { type: "String", defaultValue: "a secret too" },
  };
  const labels = { description: "Loads.", folder: { name: "Sales" } };
  const { run, get } = await start([pipeline("Load", [], { parameters, ...labels })]);
  const { runId } = await run("Load", { id: 7 });
  expect((await get(`/api/pipelines/load/parameters?runId=${runId}`)).body.value).toEqual([
    {
      name: "id",
      type: "Int",
      defaultText: "9223372036854775807",
      hasDefault: true,
      earlierText: "7",
      isSecure: false,
    },
    { name: "hidden", type: "SecureString", hasDefault: true, isSecure: true },
    { name: "password", type: "String", hasDefault: true, isSecure: true },
  ]);
  expect((await get("/api/pipelines/Load")).body.properties).toMatchObject(labels);
});
