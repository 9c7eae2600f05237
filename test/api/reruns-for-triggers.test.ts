import { expect, test } from "vitest";
import { sleep } from "../../src/backends/clock.ts";
import { pipeline, trigger } from "../support/definitions.ts";
import { work } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";
import { startTestApi } from "./support.ts";

const HOUR_MS = 3_600_000;

async function start(retryPolicy?: object) {
  const clock = new VirtualClock();
  const at = (hours: number) => new Date(clock.now() + hours * HOUR_MS).toISOString();
  const hour = { frequency: "Hour", interval: 1, startTime: at(-1), endTime: at(0), maxConcurrency: 1 };
  const dependsOn = [
    { type: "TumblingWindowTriggerDependencyReference", referenceTrigger: { referenceName: "Hourly" } },
  ];
  const recurrence = { frequency: "Day", interval: 1, startTime: at(0.01) };
  const steps = (failures: number) => [work("Extract"), work("Load", { failures }, { after: "Extract" })];
  const resources = (failures: number) => ({
    pipelines: [
      pipeline("Orders", steps(failures)),
      pipeline("Stock", steps(failures)),
      pipeline("Report", [work("Sum")]),
    ],
    triggers: [
      trigger("Hourly", "TumblingWindowTrigger", { ...hour, retryPolicy }, "Orders"),
      trigger("After", "TumblingWindowTrigger", { ...hour, dependsOn }, "Report"),
      trigger("Daily", "ScheduleTrigger", { recurrence }, "Stock"),
    ],
  });
  const api = await startTestApi(resources(1), { clock });
  const pass = () => clock.during(sleep(clock, 180_000));
  await pass();
  const runsOf = async (name) =>
    (await api.pipelineRuns()).filter(({ pipelineName }) => pipelineName === name);
  const rerun = ({ pipelineName, runId }, forTrigger = true) =>
    clock.during(
      api.post(
        `/api/pipelines/${pipelineName}/createRun?referencePipelineRunId=${runId}&isRecovery=true&startFromFailure=true&forTrigger=${forTrigger}`,
      ),
    );
  const firingOf = async ({ runId }) => (await api.get(`/api/pipelineruns/${runId}/context`)).body.firing;
  return { ...api, mend: (failures = 0) => api.redeploy(resources(failures)), pass, runsOf, rerun, firingOf };
}

test("a rerun for a window keeps what succeeded, mends the window and frees its dependents", async () => {
  const api = await start();
  const [failed] = await api.runsOf("Orders");
  expect(await api.firingOf(failed)).toMatchObject({
    triggerName: "Hourly",
    status: "Failed",
    rerun: "decides",
  });

  api.mend();
  await api.rerun(failed, false);
  await api.pass();
  expect(await api.firingOf(failed)).toMatchObject({ status: "Failed" });
  expect(await api.runsOf("Report")).toEqual([]);

  const { named } = await api.finish((await api.rerun(failed)).body.runId);
  await api.pass();
  expect(named("Extract").recoveryStatus).toBe("Reused");
  expect(await api.firingOf(failed)).toMatchObject({ status: "Succeeded", rerun: "leaves" });
  expect(await api.runsOf("Report")).toMatchObject([{ status: "Succeeded" }]);
  expect(api.troubles).toEqual([]);
});

test("one that fails is not retried, and cannot spoil a window that has succeeded", async () => {
  const api = await start({ count: 1, intervalInSeconds: 30 });
  const [failed] = await api.runsOf("Orders");
  await api.rerun(failed);
  await api.pass();
  expect(await api.runsOf("Orders")).toHaveLength(3);

  api.mend();
  await api.rerun((await api.runsOf("Orders")).at(-1));
  await api.pass();
  api.mend(1);
  expect(await api.finish((await api.rerun(failed)).body.runId)).toMatchObject({ status: "Failed" });
  await api.pass();
  expect(await api.firingOf(failed)).toMatchObject({ status: "Succeeded" });
});

test("it is refused while the trigger has a retry of its own to come", async () => {
  const api = await start({ count: 1, intervalInSeconds: 3600 });
  const [failed] = await api.runsOf("Orders");
  expect(await api.firingOf(failed)).toMatchObject({ rerun: "refused" });
  expect((await api.rerun(failed)).body.error.code).toBe("TriggerRunNotEnded");
  expect(await api.runsOf("Orders")).toHaveLength(1);
});

test("it mends a schedule's occurrence too", async () => {
  const api = await start();
  const [failed] = await api.runsOf("Stock");
  api.mend();
  await api.rerun(failed);
  await api.pass();
  expect(await api.firingOf(failed)).toMatchObject({ triggerName: "Daily", status: "Succeeded" });
});

test("a window lists the reruns that stood as its attempts, and no others", async () => {
  const api = await start();
  const [failed] = await api.runsOf("Orders");
  const runIds = [failed.runId];
  for (const forTrigger of [true, false, true]) {
    const { runId } = (await api.rerun(failed, forTrigger)).body;
    if (forTrigger) runIds.unshift(runId);
    await api.pass();
  }
  const [{ windowStart }] = (await api.engine.triggers.timetables.firings("Hourly", 0, Infinity, 1)).value;
  const { attempts } = (await api.get(`/api/triggers/Hourly/window?at=${windowStart}`)).body;
  expect(attempts.map(({ attempt, run }) => [attempt, run.runId])).toEqual(
    runIds.map((runId, back) => [3 - back, runId]),
  );
});
