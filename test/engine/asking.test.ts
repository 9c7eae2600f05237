import { describe, expect, it } from "vitest";
import { sleep } from "../../src/backends/clock.ts";
import { withFaults } from "../support/faults.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { startTestEngine } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";
import { job, MINUTE, schedule, startTriggers } from "./triggers-support.ts";

const pipelines = [job("Quick"), job("Slow", 3600)];
const asked = { idempotencyKey: "order 1", parameters: { label: "a", failures: 0 } };

describe("an idempotency key", () => {
  it("gives one run to calls at once and later, whatever the order of the parameters", async () => {
    const { engine, clock, effects, pipelineRuns } = await startTestEngine({ pipelines });
    const ids = await Promise.all([engine.createRun("Quick", asked), engine.createRun("Quick", asked)]);
    await clock.pass(MINUTE);
    ids.push(await engine.createRun("quick", { ...asked, parameters: { failures: 0, label: "a" } }));
    await clock.pass(MINUTE);
    expect(new Set(ids).size).toBe(1);
    expect(await pipelineRuns()).toHaveLength(1);
    expect(effects).toHaveLength(1);
  });

  it("is refused with another pipeline or other parameters, also in a race", async () => {
    const { engine } = await startTestEngine({ pipelines });
    const outcomes = await Promise.allSettled([
      engine.createRun("Quick", asked),
      engine.createRun("Slow", asked),
      engine.createRun("Quick", { ...asked, parameters: { label: "b" } }),
    ]);
    const conflict = { reason: { code: "IdempotencyKeyConflict" } };
    expect(outcomes).toMatchObject([{ status: "fulfilled" }, conflict, conflict]);
  });

  it.each([0, 1, 2, 3, 4, 5, 6, 7])("gives one run after storage call %i fails", async (failing) => {
    const clock = new VirtualClock();
    let left = -1;
    const backend = withFaults(createMemoryBackend(clock), () => (left-- === 0 ? "loseReply" : undefined));
    const { engine, effects, pipelineRuns } = await startTestEngine({ pipelines }, { clock, backend });
    await clock.pass(10);
    left = failing;
    await engine.createRun("Quick", asked).catch(() => undefined);
    left = -1;
    await clock.pass(10);
    const runId = await engine.createRun("Quick", asked);
    await clock.pass(2 * MINUTE);
    expect(await pipelineRuns()).toMatchObject([{ runId, status: "Succeeded" }]);
    expect(effects).toHaveLength(1);
  });

  it("wakes a run that was stored after its reminder was spent, by a call that then failed", async () => {
    const clock = new VirtualClock();
    let isFaulty = true;
    const backend = withFaults(createMemoryBackend(clock), async ({ method, target }) => {
      if (!isFaulty || method !== "commit" || !target.startsWith("run-")) return undefined;
      isFaulty = false;
      await sleep(clock, MINUTE);
      return "loseReply";
    });
    const { engine, finish } = await startTestEngine({ pipelines }, { clock, backend });
    await expect(clock.during(engine.createRun("Quick", asked))).rejects.toThrow("lost");
    expect((await finish(await engine.createRun("Quick", asked), MINUTE)).status).toBe("Succeeded");
  });
});

describe("who asked", () => {
  it("is shown for a run and its cancel", async () => {
    const { engine, clock, pipelineRuns } = await startTestEngine({ pipelines });
    const runId = await engine.createRun("Slow", { by: "starter" });
    await clock.pass(MINUTE);
    await engine.cancelRun(runId, false, { by: "stopper" });
    await clock.pass(MINUTE);
    const shown = { status: "Cancelled", requestedBy: "starter", cancelledBy: "stopper" };
    expect([await engine.queries.pipelineRun(runId), ...(await pipelineRuns())]).toMatchObject([
      shown,
      shown,
    ]);
  });

  it("is shown for a trigger's stop and rerun", async () => {
    const test = await startTriggers([schedule({ frequency: "Hour" })], [job()]);
    await test.clock.pass(31 * MINUTE);
    const [{ triggerName, triggerRunId }] = await test.triggerRuns();
    await test.engine.triggers.stop(triggerName, { by: "stopper" });
    await test.engine.triggers.rerun(triggerName, triggerRunId, { by: "repeater" });
    await test.clock.pass(MINUTE);
    expect((await test.engine.triggers.views.status(triggerName)).lastChange).toMatchObject({
      to: "Stopped",
      by: "stopper",
    });
    for (const runs of [await test.triggerRuns(), await test.pipelineRuns()])
      expect(runs.map(({ requestedBy }) => requestedBy)).toEqual([undefined, "repeater"]);
  });
});
