// Each race that the design closes, provoked on purpose. test/simulation meets them at random.
import { describe, expect, test } from "vitest";
import { withFaults } from "../support/faults.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { activity, pipeline, pipelineReference } from "../support/definitions.ts";
import { startTestEngine, TIMING, withOneQueue, work } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";

const NEVER = new Promise(() => {});

function sharedBackend() {
  const clock = new VirtualClock();
  const backend = createMemoryBackend(clock);
  /** A worker whose storage calls can be held up, for a while or for ever. */
  async function worker(resources, overrides = {}) {
    let held: Promise<unknown> | undefined;
    const own = withFaults(overrides.backend ?? backend, async () => void (await held));
    const started = await startTestEngine(resources, { ...overrides, clock, backend: own });
    const pause = (durationMs) => void (held = new Promise((resume) => clock.after(durationMs, resume)));
    return { ...started, pause, crash: () => void (held = NEVER) };
  }
  const agenda = () => backend.rows.scan("agenda", { from: "0", before: "~" });
  return { clock, backend, worker, agenda };
}

const only = (...activities) => ({ pipelines: [pipeline("P", activities)] });

describe("after a crash", () => {
  test("a repeatable activity restarts within a lease, and those before it do not run again", async () => {
    const { clock, worker } = sharedBackend();
    const resources = only(work("A"), work("B", { seconds: 100 }, { after: "A" }));
    const first = await worker(resources);
    const runId = await first.engine.createRun("P");
    await clock.pass(5000);
    first.crash();

    const second = await worker(resources);
    const run = await second.finish(runId);
    expect(run.statuses).toEqual({ A: "Succeeded", B: "Succeeded" });
    expect(second.effects.map(({ name }) => name)).toEqual(["B"]);
    expect(run.named("B").retryAttempt).toBeNull();
    expect(run.durationInMs).toBeLessThan(100_000 + TIMING.leaseMs + 5000);
  });

  test.each([
    [0, ["Failed"]],
    [1, ["Failed", "Succeeded"]],
  ])(
    "one that is not repeatable fails as Interrupted, and a retry policy of %i decides",
    async (retry, statuses) => {
      const { clock, worker } = sharedBackend();
      const resources = only(work("Post", { seconds: 100, repeatable: false }, { policy: { retry } }));
      const first = await worker(resources);
      const runId = await first.engine.createRun("P");
      await clock.pass(5000);
      first.crash();

      const { activities } = await (await worker(resources)).finish(runId);
      expect(activities.map(({ status }) => status)).toEqual(statuses);
      expect(activities[0].error.errorCode).toBe("Interrupted");
    },
  );

  test("an activity that kills every worker is given three restarts, and its handler then runs", async () => {
    const { clock, worker } = sharedBackend();
    const resources = only(work("Hog", { seconds: 1000 }), work("Alert", {}, { after: { Hog: "Failed" } }));
    let current = await worker(resources);
    const runId = await current.engine.createRun("P");
    for (let crashes = 0; crashes < 4; crashes++) {
      await clock.pass(TIMING.leaseMs * 2);
      expect((await current.activityRuns(runId))[0].status).toBe("InProgress");
      current.crash();
      current = await worker(resources);
    }
    const run = await current.finish(runId);
    expect(run.statuses).toEqual({ Hog: "Failed", Alert: "Succeeded" });
    expect(run.named("Hog").error.message).toContain("3 restarts");
  });

  test("one that is not repeatable, and was still waiting for memory, runs", async () => {
    const { clock, worker } = sharedBackend();
    const post = (name) => work(name, { seconds: 100, repeatable: false });
    const resources = only(post("A"), post("B"), post("C"));
    const first = await worker(resources, { memoryBudgetMb: 1 });
    const runId = await first.engine.createRun("P");
    await clock.pass(150_000);
    first.crash();

    const run = await (await worker(resources)).finish(runId);
    expect(run.statuses).toEqual({ A: "Succeeded", B: "Failed", C: "Succeeded" });
  });

  test("a run whose wake was never sent is found through the agenda", async () => {
    const { backend, worker } = sharedBackend();
    const mute = { ...backend, messages: { ...backend.messages, send: async () => {} } };
    const first = await worker(only(work("A")), { backend: mute });
    const runId = await first.engine.createRun("P");
    first.crash();
    expect((await (await worker(only(work("A")))).finish(runId)).status).toBe("Succeeded");
  });

  test("an attached run is cancelled with its children, frees its slot, and is never resumed", async () => {
    const { clock, worker } = sharedBackend();
    const call = activity("Call", "ExecutePipeline", { pipeline: pipelineReference("Child") });
    const resources = {
      pipelines: [
        pipeline("P", [call], { concurrency: 1 }),
        pipeline("Child", [work("A", { seconds: 100 })]),
      ],
    };
    const first = await worker(resources);
    await first.engine.createRun("P", { attached: true });
    await clock.pass(5000);
    first.crash();

    const second = await worker(resources);
    const next = await second.run("P");
    expect(next.status).toBe("Succeeded");
    const statuses = (await second.pipelineRuns()).map(({ status }) => status);
    expect(statuses).toEqual(["Cancelled", "Cancelled", "Succeeded", "Succeeded"]);
    expect(second.effects).toHaveLength(1);
  });
});

test("a worker paused past its lease can neither publish nor commit", async () => {
  const { clock, worker } = sharedBackend();
  const resources = only(work("Publish", { seconds: 25 }), work("Next", {}, { after: "Publish" }));
  const sleeper = await worker(resources);
  const runId = await sleeper.engine.createRun("P");
  await clock.pass(1000);
  sleeper.pause(120_000);

  const other = await worker(resources);
  const run = await other.finish(runId);
  await clock.pass(200_000);
  expect(other.effects.map(({ name }) => name)).toEqual(["Publish", "Next"]);
  expect(sleeper.effects).toEqual([]);
  expect(await other.activityRuns(runId)).toEqual(run.activities);
});

test("a cancel that lands just as the holder releases is acted on at once", async () => {
  const { clock, backend, worker } = sharedBackend();
  const resources = only(
    work("A", { seconds: 1 }),
    activity("Month", "Wait", { waitTimeInSeconds: 2_600_000 }, { after: "A" }),
  );
  const canceller = await worker(resources, { idleMs: 10 ** 9 });
  let hasRaced = false;
  async function commit(partition, writes) {
    if (!hasRaced && writes[0].value?.includes("wakeAtMs")) {
      hasRaced = true;
      await canceller.engine.cancelRun(partition.slice("run-".length), false);
    }
    return backend.rows.commit(partition, writes);
  }
  const holder = await worker(resources, { backend: { ...backend, rows: { ...backend.rows, commit } } });
  const runId = await holder.engine.createRun("P");
  await clock.pass(1500);
  expect(hasRaced).toBe(true);
  expect((await holder.engine.queries.pipelineRun(runId)).status).toBe("Cancelled");
});

test("a holder sees a cancel from another worker while a long activity runs", async () => {
  const { clock, worker } = sharedBackend();
  const holder = await worker(only(work("A", { seconds: 3600 })));
  const runId = await holder.engine.createRun("P");
  await clock.pass(1000);
  await (await worker(only())).engine.cancelRun(runId, false);
  expect((await holder.engine.queries.pipelineRun(runId)).status).toBe("Canceling");
  await clock.pass(TIMING.pollMs);
  expect((await holder.engine.queries.pipelineRun(runId)).status).toBe("Cancelled");
});

test("a cancel that the holder has not seen yet keeps the next activity from acting", async () => {
  const { clock, worker } = sharedBackend();
  const holder = await worker(only(work("A", { seconds: 1 }), work("Post", {}, { after: "A" })));
  const runId = await holder.engine.createRun("P");
  await clock.pass(500);
  await (await worker(only())).engine.cancelRun(runId, false);
  expect((await holder.finish(runId)).statuses).toEqual({ A: "Succeeded", Post: "Cancelled" });
  expect(holder.effects.map(({ name }) => name)).toEqual(["A"]);
});

test("one failed write of a child's definitions interrupts nothing", async () => {
  const { backend, worker } = sharedBackend();
  let writes = 0;
  const flaky = withFaults(backend, ({ method, target }) =>
    method === "commit" && target === "snapshots" && ++writes === 2 ? "fail" : undefined,
  );
  const call = activity("Call", "ExecutePipeline", { pipeline: pipelineReference("Child") }, { after: "A" });
  const parent = pipeline("P", [
    work("Post", { seconds: 60, repeatable: false }),
    work("A", { seconds: 1 }),
    call,
  ]);
  const { run } = await worker({ pipelines: [parent, pipeline("Child", [work("A")])] }, { backend: flaky });
  expect([(await run("P")).status, writes]).toEqual(["Succeeded", 3]);
});

test("storage that is away for a moment does not restart a running activity", async () => {
  const { clock, backend, worker } = sharedBackend();
  let isAway = false;
  const flaky = withFaults(backend, () => (isAway ? "fail" : undefined));
  const { engine, finish } = await worker(only(work("Post", { seconds: 60, repeatable: false })), {
    backend: flaky,
  });
  const runId = await engine.createRun("P");
  await clock.pass(5000);
  isAway = true;
  await clock.pass(15_000);
  isAway = false;
  expect(await finish(runId)).toMatchObject({ status: "Succeeded", durationInMs: 60_000 });
});

test("a run that no worker can drive ends as Failed, and tells its parent", async () => {
  const { backend, worker } = sharedBackend();
  const commit = async (partition, writes) => {
    if (writes.some(({ key, value }) => key.startsWith("a|") && value.includes("Cursed")))
      throw new Error("No.");
    return backend.rows.commit(partition, writes);
  };
  const call = activity("Call", "ExecutePipeline", { pipeline: pipelineReference("Child") });
  const resources = { pipelines: [pipeline("P", [call]), pipeline("Child", [work("Cursed")])] };
  const { run } = await worker(resources, { backend: { ...backend, rows: { ...backend.rows, commit } } });
  const parent = await run("P");
  expect(parent.status).toBe("Failed");
  expect(parent.named("Call").error.errorCode).toBe("Interrupted");
});

test("a run that is given up stops the children and jobs that it waits for, and no others", async () => {
  const { clock, backend, worker } = sharedBackend();
  const commit = async (partition, writes) => {
    if (writes.some(({ key, value }) => key.startsWith("a|") && value.includes("Cursed")))
      throw new Error("No.");
    return backend.rows.commit(partition, writes);
  };
  const call = (name, waitOnCompletion) =>
    activity(name, "ExecutePipeline", { pipeline: pipelineReference(name), waitOnCompletion });
  const slow = (name, large = false) => work(name, { seconds: 3600, large });
  const pause = activity("Pause", "Wait", { waitTimeInSeconds: 10 });
  const activities = [call("Awaited", true), call("Detached", false), slow("Copy", true), pause];
  const pipelines = [
    pipeline("P", [...activities, work("Cursed", {}, { after: "Pause" })]),
    ...["Awaited", "Detached"].map((name) => pipeline(name, [slow(name)])),
  ];
  const own = withOneQueue({ ...backend, rows: { ...backend.rows, commit } });
  const { run, effects } = await worker({ pipelines }, { backend: own, jobsAtOnce: 1 });
  expect((await run("P")).message).toContain("Workers failed");
  await clock.pass(2 * 3600_000);
  expect(effects.map(({ name }) => name)).toEqual(["Detached"]);
});

describe("a worker that leaves", () => {
  test("does not begin an activity whose commit came back after the grace", async () => {
    const { clock, worker } = sharedBackend();
    const resources = only(
      work("A", { seconds: 1 }),
      work("B", { seconds: 600, repeatable: false }, { after: "A" }),
    );
    const first = await worker(resources);
    const runId = await first.engine.createRun("P");
    await clock.pass(500);
    first.pause(3000);
    await clock.pass(1000);
    await clock.during(first.worker.stop(0), 10_000);
    expect((await (await worker(resources)).finish(runId)).status).toBe("Succeeded");
  });

  test("lets a short activity end, starts nothing more, and hands the run on without waiting for the lease", async () => {
    const { clock, worker } = sharedBackend();
    const resources = only(
      work("A", { seconds: 2, repeatable: false }),
      work("B", { repeatable: false }, { after: "A" }),
    );
    const first = await worker(resources);
    const runId = await first.engine.createRun("P");
    await clock.pass(500);
    await clock.during(first.worker.stop(5000));
    const second = await worker(resources);
    const run = await second.finish(runId);
    expect([first, second].map(({ effects }) => effects.map(({ name }) => name))).toEqual([["A"], ["B"]]);
    expect(run.durationInMs).toBeLessThan(5000);
  });

  test("does not count as a crash, however often it happens", async () => {
    const { clock, worker } = sharedBackend();
    const resources = only(work("Long", { seconds: 60 }));
    let current = await worker(resources);
    const runId = await current.engine.createRun("P");
    for (let restarts = 0; restarts < 12; restarts++) {
      await clock.pass(5000);
      await clock.during(current.worker.stop(1000));
      current = await worker(resources);
    }
    expect((await current.finish(runId)).status).toBe("Succeeded");
  });
});

test("nothing is left on the agenda or the queue once all runs have ended", async () => {
  const { clock, backend, worker, agenda } = sharedBackend();
  const wait = activity("Hour", "Wait", { waitTimeInSeconds: 3600 }, { after: "A" });
  const { engine, finish } = await worker({
    pipelines: [pipeline("P", [work("A", { seconds: 90 }), wait], { concurrency: 1 })],
  });
  const runIds = [await engine.createRun("P"), await engine.createRun("P")];
  for (const runId of runIds) expect((await finish(runId)).durationInMs).toBe(3_690_000);
  await clock.pass(2 * 3600_000);
  expect(await agenda()).toEqual([]);
  expect(await backend.messages.receive("work", 32, 1000)).toEqual([]);
});
