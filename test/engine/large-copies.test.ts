// Each worker here reads a queue only when the test says so, as Azure gives each queue its own instances.
import { describe, expect, test } from "vitest";
import { sleep } from "../../src/backends/clock.ts";
import { withFaults } from "../support/faults.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { COPIES_QUEUE, WORK_QUEUE } from "../../src/engine/runtime.ts";
import { activity, pipeline } from "../support/definitions.ts";
import { startTestEngine, TIMING, work } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";

const NEVER = new Promise(() => {});
const HIDE_MS = 600_000;

const large = (script = {}, extras = {}) => work("Big", { large: true, value: "done", ...script }, extras);
const valuesOf = ({ effects }) => effects.map(({ value }) => value);

async function started(...activities) {
  const resources = { pipelines: [pipeline("P", activities)] };
  const clock = new VirtualClock();
  const backend = createMemoryBackend(clock);
  const driver = await startTestEngine(resources, { clock, backend, jobsAtOnce: 2 });
  const runId = await driver.engine.createRun("P");
  await clock.pass(1000);

  /** A worker that reads only the queue for large copies. */
  async function copier() {
    let held: Promise<unknown> | undefined;
    const own = withFaults(backend, async () => void (await held));
    const receive = (_queue, limit) => own.messages.receive(COPIES_QUEUE, limit, HIDE_MS);
    const ownBackend = { ...own, messages: { ...own.messages, receive } };
    const worker = await startTestEngine(resources, { clock, backend: ownBackend, jobsAtOnce: 2 });
    return { ...worker, pause: (ms) => void (held = sleep(clock, ms)), crash: () => void (held = NEVER) };
  }

  const nextMessage = async () =>
    JSON.parse((await backend.messages.receive(COPIES_QUEUE, 1, HIDE_MS))[0].body);
  const header = async () => JSON.parse((await backend.rows.get(`run-${runId}`, "h")).value);
  return { clock, backend, driver, runId, copier, nextMessage, header, finish: () => driver.finish(runId) };
}

describe("a large copy", () => {
  test("runs on another worker as the same attempt, while nobody holds its run", async () => {
    const next = work("Next", { value: "@activity('Big').output.value" }, { after: "Big" });
    const { clock, backend, driver, runId, copier, header, finish } = await started(
      large({ seconds: 40, parts: 2 }),
      next,
    );
    const [waiting] = await driver.activityRuns(runId);
    const worker = await copier();
    await clock.pass(100_000);
    expect((await header()).lease).toBeUndefined();

    const run = await finish();
    expect(run.named("Big")).toMatchObject({
      activityRunId: waiting.activityRunId,
      output: { value: "done" },
    });
    expect(valuesOf(worker)).toEqual(["part 1", "part 2", "done"]);
    expect(driver.effects).toEqual([{ name: "Next", runId, value: "done" }]);
    expect([...driver.troubles, ...worker.troubles]).toEqual([]);

    await clock.pass(120_000);
    const agenda = await backend.rows.scan("agenda", { from: "0", before: "~" });
    expect(agenda.filter(({ key }) => key.includes("job"))).toEqual([]);
    for (const queue of [COPIES_QUEUE, WORK_QUEUE])
      expect(await backend.messages.receive(queue, 1, 1)).toEqual([]);
  });

  test("stays where it is on a host with no such queue", async () => {
    const { run, effects } = await startTestEngine({ pipelines: [pipeline("P", [large()])] });
    expect((await run("P")).status).toBe("Succeeded");
    expect(effects).toHaveLength(1);
  });

  test("runs once however often its message comes", async () => {
    const { clock, backend, copier, nextMessage, finish } = await started(large({ seconds: 20 }));
    const message = await nextMessage();
    const workers = [await copier(), await copier()];
    for (const delayMs of [0, 0, 5000, 60_000])
      await backend.messages.send(COPIES_QUEUE, JSON.stringify(message), delayMs);
    await clock.during(Promise.all(workers.map(({ engine }) => engine.handleMessage(message))));
    expect((await finish()).status).toBe("Succeeded");
    await clock.pass(120_000);
    expect(workers.flatMap(valuesOf)).toEqual(["done"]);
  });

  test("does not wait for a message that a dead worker has hidden", async () => {
    const { copier, nextMessage, finish } = await started(large());
    await nextMessage();
    await copier();
    const { status, durationInMs } = await finish();
    expect(status).toBe("Succeeded");
    expect(durationInMs).toBeLessThan(TIMING.leaseMs + 5000);
  });

  test("is retried by its policy, from the queue again", async () => {
    const { copier, finish } = await started(large({ failures: 1 }, { policy: { retry: 1 } }));
    const worker = await copier();
    expect((await finish()).activities.map(({ status }) => status)).toEqual(["Failed", "Succeeded"]);
    expect(valuesOf(worker)).toEqual(["done"]);
  });

  test("waits in the queue while a worker is full, and goes to one that has room", async () => {
    const each = activity("Each", "ForEach", {
      items: "@range(0, 5)",
      activities: [large({ seconds: 100 })],
    });
    const { clock, copier, finish } = await started(each);
    const first = await copier();
    // Out of step with the first, which would otherwise always poll just ahead of it.
    await clock.pass(30_500);
    const second = await copier();
    await clock.pass(75_000);
    expect([first.effects.length, second.effects.length]).toEqual([2, 0]);
    expect((await finish()).status).toBe("Succeeded");
    expect([first.effects.length, second.effects.length].sort()).toEqual([2, 3]);
  });
});

describe("stopping a large copy", () => {
  test("a cancel reaches its worker", async () => {
    const { clock, driver, runId, copier, finish } = await started(large({ seconds: 100 }));
    const worker = await copier();
    await clock.pass(10_000);
    await driver.engine.cancelRun(runId, false);
    const run = await finish();
    expect([run.status, run.statuses.Big]).toEqual(["Cancelled", "Cancelled"]);
    expect(run.durationInMs).toBeLessThan(11_000 + TIMING.pollMs + 3000);
    await clock.pass(200_000);
    expect(worker.effects).toEqual([]);
  });

  test("a cancel needs no worker while it is in the queue, and it never starts", async () => {
    const { clock, driver, runId, copier, finish } = await started(large());
    await driver.engine.cancelRun(runId, false);
    expect((await finish()).statuses).toEqual({ Big: "Cancelled" });
    const worker = await copier();
    await clock.pass(100_000);
    expect(worker.effects).toEqual([]);
  });

  test.each([
    ["alive", () => {}],
    ["dead", (worker) => worker.crash()],
  ])("its time-out holds when its worker is %s", async (_, befall) => {
    const { clock, copier, finish } = await started(
      large({ seconds: 1000 }, { policy: { timeout: "00:00:20" } }),
    );
    const worker = await copier();
    await clock.pass(15_000);
    befall(worker);
    const run = await finish();
    expect(run.statuses).toEqual({ Big: "TimedOut" });
    expect(run.durationInMs).toBeLessThan(20_000 + TIMING.leaseMs);
  });
});

describe("when the worker of a large copy", () => {
  test("dies, the sweep finds the copy, and it resumes from its checkpoint", async () => {
    const { clock, copier, finish } = await started(large({ seconds: 10, parts: 4 }));
    const first = await copier();
    await clock.pass(25_000);
    first.crash();
    const second = await copier();
    const run = await finish();
    expect(valuesOf(second)).toEqual(["part 3", "part 4", "done"]);
    expect(run.named("Big")).toMatchObject({ status: "Succeeded", retryAttempt: null });
    expect(run.durationInMs).toBeLessThan(60_000 + TIMING.leaseMs);
  });

  test("dies, a copy that is not repeatable fails as Interrupted", async () => {
    const { clock, copier, finish } = await started(large({ seconds: 100, repeatable: false }));
    const first = await copier();
    await clock.pass(5000);
    first.crash();
    const second = await copier();
    expect((await finish()).named("Big").error.errorCode).toBe("Interrupted");
    expect(second.effects).toEqual([]);
  });

  test.each([
    ["no progress, it ends as Interrupted", { seconds: 1000 }, "Interrupted"],
    ["progress, it goes on", { seconds: 10, parts: 30 }, ""],
  ])("dies again after each of three restarts with %s", async (_, script, errorCode) => {
    const { clock, copier, finish } = await started(large(script));
    for (let crashes = 0; crashes < 4; crashes++) {
      const worker = await copier();
      await clock.pass(TIMING.leaseMs * 2);
      worker.crash();
    }
    await copier();
    expect((await finish()).named("Big").error.errorCode).toBe(errorCode);
  });

  test("wakes from a long pause, it publishes nothing and its result is not taken", async () => {
    const { clock, copier, finish } = await started(large({ seconds: 60 }));
    const first = await copier();
    await clock.pass(5000);
    first.pause(70_000);
    const second = await copier();
    expect((await finish()).statuses).toEqual({ Big: "Succeeded" });
    expect([valuesOf(first), valuesOf(second)]).toEqual([[], ["done"]]);
  });

  test("shuts down, it hands over without waiting for the lease, and that is no crash", async () => {
    const { clock, copier, finish } = await started(large({ seconds: 20, parts: 1 }));
    const workers = [];
    for (const runsForMs of [25_000, 5000, 5000, 5000, 5000]) {
      const worker = await copier();
      await clock.pass(runsForMs);
      await clock.during(worker.worker.stop(1000));
      workers.push(worker);
    }
    workers.push(await copier());
    const run = await finish();
    expect(workers.flatMap(valuesOf)).toEqual(["part 1", "done"]);
    expect(run.durationInMs).toBeLessThan(80_000);
  });

  test("can never begin it, the poison queue ends it as Interrupted", async () => {
    const { clock, driver, nextMessage, finish } = await started(large());
    for (let poisonings = 0; poisonings < 4; poisonings++) {
      await driver.engine.handleMessage(await nextMessage(), true);
      await clock.pass(1000);
    }
    expect((await finish()).named("Big").error.errorCode).toBe("Interrupted");
  });
});

test("an activity that is away shows its progress", async () => {
  const { clock, driver, runId, copier } = await started(large({ seconds: 10, parts: 4 }));
  await copier();
  await clock.pass(27_000);
  expect(await driver.activityRuns(runId)).toMatchObject([{ status: "InProgress", output: { dataRead: 2 } }]);
});
