// Storage and activities that are slow, where recovery.test.ts has those that stop.
import { expect, test } from "vitest";
import { sleep } from "../../src/backends/clock.ts";
import { withFaults } from "../support/faults.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { activity, pipeline, pipelineReference } from "../support/definitions.ts";
import { startTestEngine, work, workActivity } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";

const only = (...activities) => ({ pipelines: [pipeline("P", activities)] });
const call = (name, extras = {}) =>
  activity("Call", "ExecutePipeline", { pipeline: pipelineReference(name) }, extras);
function setUp() {
  const clock = new VirtualClock();
  const backend = createMemoryBackend(clock);
  const withCommit = (commit) => ({ ...backend, rows: { ...backend.rows, commit } });
  return { clock, backend, withCommit };
}

test("an attempt that outlives its abort grace gives its memory back", async () => {
  const { clock, backend } = setUp();
  // Slow to notice the abort, as a drain, an fsync or a SQL statement is.
  const deaf = {
    ...workActivity(clock, []),
    memoryMb: 64,
    async run({ typeProperties }, context) {
      await sleep(clock, typeProperties.seconds * 1000);
      await context.confirmLease();
      return {};
    },
  };
  const resources = {
    pipelines: [
      pipeline("Slow", [work("A", { seconds: 20 })]),
      pipeline("Quick", [work("A", { seconds: 1 })]),
    ],
  };
  const t = await startTestEngine(resources, { clock, backend, findActivityType: () => deaf });
  const ids = [];
  for (let n = 0; n < 16; n++) ids.push(await t.engine.createRun("Slow"));
  await clock.pass(2000);
  for (const id of ids) await t.engine.cancelRun(id, true);
  await clock.pass(60_000);
  expect((await t.finish(await t.engine.createRun("Quick"), 3600_000)).status).toBe("Succeeded");
});

test("a wake that reaches a worker which has lost the run is not dropped", async () => {
  const { clock, backend, withCommit } = setUp();
  const resources = {
    pipelines: [
      pipeline("P", [work("A", { seconds: 15 }), call("Child", { after: "A" })]),
      pipeline("Child", [work("B", { seconds: 50 })]),
    ],
  };
  let hangs = false;
  const flaky = withCommit(async (partition, writes) => {
    if (hangs && partition.startsWith("run-")) {
      hangs = false;
      await sleep(clock, 110_000);
    }
    return backend.rows.commit(partition, writes);
  });
  const receivingWhen = (own, isOn) => ({
    ...own,
    messages: { ...own.messages, receive: async (...args) => (isOn() ? own.messages.receive(...args) : []) },
  });
  const startMs = clock.now();
  const isOthersTurn = () => clock.now() - startMs > 5000 && clock.now() - startMs < 90_000;
  const stale = await startTestEngine(resources, {
    clock,
    backend: receivingWhen(flaky, () => !isOthersTurn()),
  });
  await startTestEngine(resources, { clock, backend: receivingWhen(backend, isOthersTurn) });
  const runId = await stale.engine.createRun("P");
  await clock.pass(5000);
  hangs = true;
  expect((await stale.finish(runId)).durationInMs).toBeLessThan(300_000);
});

test("a renewal whose reply comes after the lease has lapsed confirms nothing", async () => {
  const { clock, backend, withCommit } = setUp();
  const resources = only(work("Publish", { seconds: 35 }));
  let commits = 0;
  let isSlow = false;
  const slow = withCommit(async (partition, writes) => {
    const version = await backend.rows.commit(partition, writes);
    // One reply takes 28 seconds, so the activity has to confirm; that reply takes 100.
    if (isSlow && partition.startsWith("run-")) await sleep(clock, [28_000, 100_000][commits++] ?? 0);
    return version;
  });
  const first = await startTestEngine(resources, { clock, backend: slow, idleMs: 10 ** 9 });
  const runId = await first.engine.createRun("P");
  await clock.pass(5000);
  isSlow = true;
  const second = await startTestEngine(resources, { clock, backend });
  await second.finish(runId);
  await clock.pass(200_000);
  expect([first.effects.length, second.effects.length]).toEqual([0, 1]);
});

test("a slow errand does not cost a running activity its lease", async () => {
  const { clock, backend } = setUp();
  const resources = {
    pipelines: [
      pipeline("P", [work("Post", { seconds: 60, repeatable: false }), call("Child")]),
      pipeline("Child", [work("B")]),
    ],
  };
  let sends = 0;
  const send = async (...args) => {
    if (++sends === 2) await sleep(clock, 45_000);
    return backend.messages.send(...args);
  };
  const first = await startTestEngine(resources, {
    clock,
    backend: { ...backend, messages: { ...backend.messages, send } },
    idleMs: 10 ** 9,
  });
  const runId = await first.engine.createRun("P");
  await clock.pass(1000);
  const second = await startTestEngine(resources, { clock, backend });
  expect((await second.finish(runId)).statuses.Post).toBe("Succeeded");
});

test("a POST that was still waiting for memory at shutdown is not failed", async () => {
  const { clock, backend } = setUp();
  const resources = only(work("Copy", { seconds: 60 }), work("Post", { repeatable: false }));
  const first = await startTestEngine(resources, { clock, backend, memoryBudgetMb: 1 });
  const runId = await first.engine.createRun("P");
  await clock.pass(5000);
  await clock.during(first.worker.stop(1000));
  expect(first.effects).toEqual([]);
  const second = await startTestEngine(resources, { clock, backend });
  expect((await second.finish(runId)).statuses.Post).toBe("Succeeded");
});

test("a parent of many children in turn keeps few reminders", async () => {
  const { clock, backend } = setUp();
  const loop = activity("Each", "ForEach", {
    items: "@range(0, 300)",
    isSequential: true,
    activities: [call("Child")],
  });
  const resources = { pipelines: [pipeline("P", [loop]), pipeline("Child", [work("B", { seconds: 45 })])] };
  const { engine } = await startTestEngine(resources, { clock, backend });
  await engine.createRun("P");
  await clock.pass(290 * 45_000);
  expect((await backend.rows.scan("agenda", { from: "0", before: "~" })).length).toBeLessThan(10);
});

test("a worker whose clock is behind still leaves a reminder for its lease", async () => {
  const { clock, backend } = setUp();
  const resources = {
    pipelines: [
      pipeline("P", [call("Child"), work("Long", { seconds: 100 }, { after: "Call" })]),
      pipeline("Child", [work("B", { seconds: 27 })]),
    ],
  };
  const timer = { ...clock, now: () => clock.now() + 5000, during: (work) => clock.during(work) };
  let isDead = false;
  const NEVER = new Promise(() => {});
  // As on Azure, a received message is hidden for ten minutes.
  const hiding = {
    ...backend,
    messages: { ...backend.messages, receive: (q, n) => backend.messages.receive(q, n, 600_000) },
  };
  const first = await startTestEngine(resources, {
    clock,
    backend: withFaults(hiding, () => (isDead ? NEVER : undefined)),
  });
  const deaf = {
    ...hiding,
    messages: { ...hiding.messages, receive: async (...a) => (isDead ? hiding.messages.receive(...a) : []) },
  };
  const second = await startTestEngine(resources, { clock: timer, backend: deaf });
  const runId = await first.engine.createRun("P");
  await clock.pass(40_000);
  isDead = true;
  expect((await second.finish(runId)).durationInMs).toBeLessThan(300_000);
});

test("an attached run whose process is only suspended is not cancelled", async () => {
  const { clock, backend } = setUp();
  const resources = only(work("A", { seconds: 10 }));
  const suspension = { held: undefined };
  const owner = await startTestEngine(resources, {
    clock,
    backend: withFaults(backend, () => suspension.held),
    workerId: "owner",
  });
  const runId = await owner.engine.createRun("P", { attached: true });
  await clock.pass(1000);
  suspension.held = sleep(clock, 600_000);
  const other = await startTestEngine(resources, { clock, backend, isWorkerAlive: (id) => id === "owner" });
  expect((await other.finish(runId)).status).toBe("Succeeded");
});

test("a timer that reaches a worker whose clock is behind is set again", async () => {
  const { clock, backend } = setUp();
  const early = {
    ...backend.messages,
    send: (queue, body, delayMs) =>
      backend.messages.send(queue, body, delayMs > 10_000 ? delayMs - 5000 : delayMs),
  };
  const { run } = await startTestEngine(only(activity("W", "Wait", { waitTimeInSeconds: 100 })), {
    clock,
    backend: { ...backend, messages: early },
  });
  expect((await run("P")).durationInMs).toBe(100_000);
});
