import { describe, expect, it } from "vitest";
import { sleep } from "../../src/backends/clock.ts";
import { withFaults } from "../support/faults.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { pipeline } from "../support/definitions.ts";
import { startTestEngine, withOneQueue, work } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";
import { HOUR, job, MINUTE, onBlobs, send, startTriggers, windows } from "./triggers-support.ts";

function loading(large = false, value = 1) {
  const once = { seconds: 120, repeatable: false, large, value };
  return { pipelines: [pipeline("Load", [work("First", once), work("Second", once, { after: "First" })])] };
}

/** The run's first activity is under way on `busy`. `idle` is another instance. */
async function midRun(resources = loading()) {
  const clock = new VirtualClock();
  const backend = withOneQueue(createMemoryBackend(clock));
  const start = (deployed = resources) => startTestEngine(deployed, { clock, backend, jobsAtOnce: 1 });
  const busy = await start();
  const runId = await busy.engine.createRun("Load");
  await clock.pass(5000);
  const idle = await start();
  const stopBoth = () => clock.during(Promise.all([busy.worker.stop(2000), idle.worker.stop(2000)]));
  const done = () => [...busy.effects, ...idle.effects].map(({ name }) => name);
  return { clock, start, busy, idle, runId, stopBoth, done, drain: idle.engine.drain };
}

describe("a deployment in mid-run", () => {
  it("loses no run, but interrupts an activity that cannot be repeated", async () => {
    const { start, runId, stopBoth } = await midRun();
    await stopBoth();
    const run = await (await start(loading(false, 2))).finish(runId);
    expect(run.named("First")).toMatchObject({ status: "Failed", error: { errorCode: "Interrupted" } });
  });

  it.each([false, true])("interrupts nothing after a drain (large: %s)", async (large) => {
    const { clock, start, runId, stopBoth, done, drain } = await midRun(loading(large));
    await drain.begin(60);
    await clock.pass(MINUTE);
    expect(await drain.status()).toMatchObject({ state: "Draining", busyRunIds: [runId] });
    await clock.pass(10 * MINUTE);
    expect(await drain.status()).toMatchObject({ state: "Drained", busyRunIds: [] });

    // The old instances linger beside the new one, and stay drained.
    const next = await start(loading(large, 2));
    expect(await next.engine.drain.status()).toMatchObject({ state: "Running" });
    expect(done()).toEqual(["First"]);
    await stopBoth();
    expect((await next.finish(runId, 10 * MINUTE)).statuses).toEqual({
      First: "Succeeded",
      Second: "Succeeded",
    });
    expect(next.effects.map(({ name }) => name)).toEqual(["Second"]);
  });
});

describe("a drain", () => {
  it("outlasts a restart, and ends by itself", async () => {
    const { clock, start, runId, stopBoth, drain } = await midRun();
    await drain.begin(30);
    await clock.pass(5 * MINUTE);
    await stopBoth();
    const next = await start();
    await clock.pass(24 * MINUTE);
    expect(next.effects).toEqual([]);
    expect((await next.finish(runId, 5 * MINUTE)).status).toBe("Succeeded");
  });

  it("waits for an activity no longer than its time-out", async () => {
    const hung = work("First", { seconds: 100_000 }, { policy: { timeout: "00:05:00", retry: 1 } });
    const { clock, idle, runId, drain } = await midRun({ pipelines: [pipeline("Load", [hung])] });
    await drain.begin(60);
    await clock.pass(6 * MINUTE);
    expect((await drain.status()).state).toBe("Drained");
    expect(await idle.activityRuns(runId)).toMatchObject([{ status: "TimedOut" }]);
  });

  it("lets the run that it waits for be cancelled", async () => {
    const { clock, idle, runId, drain } = await midRun();
    await drain.begin(60);
    await clock.pass(30_000);
    await idle.engine.cancelRun(runId, true);
    expect((await idle.finish(runId, 20_000)).status).toBe("Cancelled");
    expect((await drain.status()).state).toBe("Drained");
  });

  it.each(["run", "job"])("holds a %s that was still being loaded when it began", async (kind) => {
    const clock = new VirtualClock();
    const stored = withOneQueue(createMemoryBackend(clock));
    let isSlow = true;
    async function get(partition, key) {
      const isLoading = kind === "run" ? partition === "snapshots" : key.startsWith("a|");
      if (isLoading && isSlow) await sleep(clock, 25_000).then(() => (isSlow = false));
      return stored.rows.get(partition, key);
    }
    const backend = { ...stored, rows: { ...stored.rows, get } };
    const start = () => startTestEngine(loading(kind === "job"), { clock, backend, jobsAtOnce: 1 });
    const asked = await start();
    await clock.during(asked.worker.stop(0));
    const { drain } = asked.engine;
    const test = await start();
    const runId = await test.engine.createRun("Load");
    await clock.pass(2000);
    await drain.begin(60);
    await clock.pass(21_000);
    expect([isSlow, (await drain.status()).state]).toEqual([true, "Drained"]);
    await clock.pass(10 * MINUTE);
    expect(test.effects).toEqual([]);

    await drain.resume();
    expect((await test.finish(runId, 10 * MINUTE)).status).toBe("Succeeded");
  });

  describe("beside a write that stalls", () => {
    /** The first commit that `isStalled` picks takes `stallMs` to reach storage. */
    async function stalling(stallMs: number, isStalled) {
      const clock = new VirtualClock();
      const stored = createMemoryBackend(clock);
      let hasStalled = false;
      async function commit(partition, writes) {
        if (!hasStalled && (hasStalled = writes.some(isStalled))) await sleep(clock, stallMs);
        return stored.rows.commit(partition, writes);
      }
      const backend = { ...stored, rows: { ...stored.rows, commit } };
      const start = () => startTestEngine(loading(), { clock, backend });
      const asked = await start();
      await clock.during(asked.worker.stop(0));
      return { ...(await start()), drain: asked.engine.drain };
    }
    const startsActivity = ({ key }) => key.startsWith("a|");

    it("gives workers time to hear of it, from when its order was stored", async () => {
      const { clock, drain } = await stalling(25_000, ({ key }) => key === "drain");
      expect((await clock.during(drain.begin(60))).state).toBe("Draining");
      await clock.pass(20_000);
      expect((await drain.status()).state).toBe("Drained");
    });

    it("holds a run whose lease was still on its way", async () => {
      const { engine, clock, drain, effects } = await stalling(25_000, startsActivity);
      await engine.createRun("Load");
      await clock.pass(1000);
      await drain.begin(60);
      await clock.pass(21_000);
      expect((await drain.status()).state).toBe("Drained");
      await clock.pass(10 * MINUTE);
      expect(effects).toEqual([]);
    });

    it("waits for a run whose reminder was put off before its lease arrived", async () => {
      const { engine, clock, drain } = await stalling(10 * MINUTE, startsActivity);
      const runId = await engine.createRun("Load");
      await clock.pass(10 * MINUTE + 1000);
      await drain.begin(60);
      await clock.pass(21_000);
      expect(await drain.status()).toMatchObject({ state: "Draining", busyRunIds: [runId] });
    });
  });

  it("keeps events, windows and asked-for runs until it is ended", async () => {
    const test = await startTriggers([windows({ startTime: "2026-01-01T00:00:00Z" }), onBlobs({}, "Drop")]);
    const { engine, clock, effects } = test;
    await engine.drain.begin(180);
    expect(await send(test, "a.csv")).toEqual(["Fired"]);
    await engine.createRun("Job", { parameters: { label: "asked" } });
    await clock.pass(2.5 * HOUR);
    expect(effects).toEqual([]);

    await engine.drain.resume();
    await clock.pass(MINUTE);
    expect((await test.labels()).sort()).toEqual(["00-01", "01-02", "a.csv", "asked"]);
    expect(effects).toHaveLength(4);
  });
});

describe("health", () => {
  it("shows a silent timer and what is overdue, and names nothing", async () => {
    const { engine, worker, clock } = await startTriggers([windows()], [job()]);
    await clock.pass(MINUTE);
    expect(await engine.health()).toMatchObject({ status: "ok", backlog: { dueWork: 0 } });
    await clock.during(worker.stop(0));
    await clock.pass(69 * MINUTE);
    expect(await engine.health()).toEqual({
      status: "timerSilent",
      timerLagSeconds: expect.toSatisfy((seconds) => seconds >= 69 * 60),
      backlog: { dueWork: 1, oldestDueSeconds: 600, waitingCopies: 0 },
      isDraining: false,
    });
  });

  it("counts the copies that no worker has taken", async () => {
    const { engine, clock } = await startTestEngine(loading(true), { jobsAtOnce: 1 });
    await Promise.all([engine.createRun("Load"), engine.createRun("Load")]);
    await clock.pass(10 * MINUTE);
    await engine.drain.begin(1);
    expect(await engine.health()).toMatchObject({ backlog: { waitingCopies: 2 }, isDraining: true });
  });

  it("says only that storage is away", async () => {
    const clock = new VirtualClock();
    let isAway = false;
    const backend = withFaults(createMemoryBackend(clock), () => (isAway ? "fail" : undefined));
    const { engine } = await startTestEngine({}, { clock, backend });
    isAway = true;
    expect(await engine.health()).toEqual({ status: "storageAway" });
  });
});
