import { describe, expect, it } from "vitest";
import { withFaults } from "../support/faults.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { Inventory } from "../../src/engine/blobs/inventory.ts";
import { Store } from "../../src/engine/storage/store.ts";
import { HEADER, partitionOf } from "../../src/engine/storage/subjects.ts";
import { digest } from "../../src/values/digest.ts";
import { activity, declare, pipeline, pipelineReference } from "../support/definitions.ts";
import { withContents } from "../backends/contents.ts";
import { withOneQueue, work } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";
import { DAY, HOUR, job, MINUTE, onBlobs, send, startTriggers, windows } from "./triggers-support.ts";

const pause = (days: number, extras = {}) =>
  activity("Pause", "Wait", { waitTimeInSeconds: days * 86_400 }, extras);
const NOT_FOUND = { code: "PipelineRunNotFound", message: expect.stringContaining("retentionDays") };
/** Too large for a row, also when compressed. */
const LONG_TEXT = "x".repeat(500_000);

const heavy = pipeline(
  "Heavy",
  [
    activity("Each", "ForEach", { items: "@range(0, 120)", activities: [work("Item")] }),
    work("Copy", { large: true, parts: 1, value: "@pipeline().parameters.text", failures: 1 }),
  ],
  { parameters: declare({ text: "String" }) },
);

async function keepingTwoDays(triggers, pipelines, decide = () => undefined) {
  const clock = new VirtualClock();
  const { backend, contents } = withContents(createMemoryBackend(clock));
  const settings = { retentionDays: 2 };
  const options = { clock, settings, jobsAtOnce: 1, idleMs: 10 * MINUTE };
  const test = await startTriggers(triggers, pipelines, {
    ...options,
    backend: withFaults(withOneQueue(backend), decide),
  });
  return { ...test, contents };
}

describe("an ended run", () => {
  it("stays for retentionDays, and then leaves no row, payload, job, index entry or snapshot", async () => {
    const { engine, clock, contents, troubles } = await keepingTwoDays([], [heavy]);
    const runId = await engine.createRun("Heavy", { parameters: { text: LONG_TEXT } });
    await clock.pass(2 * DAY);
    expect(await contents()).toEqual(["job", "meta", "payload run", "pipelineRuns", "run", "snapshots"]);
    await clock.pass(1.5 * DAY);
    expect([await contents(), troubles]).toEqual([["meta"], []]);
    await expect(engine.createRun("Heavy", { referenceRunId: runId })).rejects.toMatchObject(NOT_FOUND);

    await engine.createRun("Heavy");
    await clock.pass(HOUR);
    expect((await engine.queries.pipelineRuns()).value).toMatchObject([
      { status: "Failed", message: expect.stringContaining("Copy failed") },
    ]);
  });

  it("is whole or absent, and goes in the end, wherever its removal is cut off", async () => {
    for (let failing = 0, left = -1; left < 0; failing++) {
      const decide = ({ method }) => (method !== "receive" && left-- === 0 ? "loseReply" : undefined);
      const { engine, worker, clock, contents } = await keepingTwoDays([], [heavy], decide);
      const runId = await engine.createRun("Heavy", { parameters: { text: LONG_TEXT } });
      await clock.pass(HOUR);
      await clock.during(worker.stop(0));
      clock.jump(4 * DAY);
      left = failing;
      await engine.tick().catch(() => {});
      const unused = left;
      left = -1;
      const shown = await engine.queries.activityRuns(runId, { pageSize: Infinity }).catch(() => undefined);
      expect(shown?.value.length ?? 122).toBe(122);
      expect((await engine.queries.pipelineRuns()).value.length).toBeLessThan(2);
      clock.jump(7 * HOUR);
      await engine.tick();
      expect(await contents()).toEqual(["meta"]);
      left = unused;
    }
  }, 120_000);

  it("keeps its definitions while a rerun keeps it, and no longer", async () => {
    const test = await keepingTwoDays([], [pipeline("P", [work("Work", { failures: 1 })])]);
    const referenceRunId = await test.engine.createRun("P");
    await test.clock.pass(1.9 * DAY);
    await test.edit([], [pipeline("P", [work("Work")])]);
    await test.engine.createRun("P", { referenceRunId, isRecovery: true, startFromFailure: true });
    await test.clock.pass(1.7 * DAY);
    const { engine } = await test.restart();
    expect((await engine.runViews.outline(referenceRunId)).activities).toHaveLength(1);
    await test.clock.pass(2 * DAY);
    expect(await test.contents()).toEqual(["meta"]);
  });

  it("frees its idempotency key only when it goes", async () => {
    const { engine, clock, effects } = await keepingTwoDays([], [job()]);
    for (const [days, count] of [
      [1.9, 1],
      [1, 1],
      [0.1, 2],
    ]) {
      await engine.createRun("Job", { idempotencyKey: "key" });
      await clock.pass(days * DAY);
      expect(effects).toHaveLength(count);
    }
  });

  it("leaves its key a new id, and in the end no row", async () => {
    const { engine, clock, contents } = await keepingTwoDays([], [job()]);
    const runIds = new Set();
    for (const days of [1, 3, 4]) {
      runIds.add(await engine.createRun("Job", { idempotencyKey: "key" }));
      await clock.pass(days * DAY);
    }
    expect([runIds.size, await contents()]).toEqual([2, ["meta"]]);
  });

  it("leaves its key a new child, though the old one is still there", async () => {
    const call = activity("Call", "ExecutePipeline", {
      pipeline: pipelineReference("Slow"),
      waitOnCompletion: false,
    });
    const slow = pipeline("Slow", [work("First"), pause(9, { after: "First" })]);
    const { engine, clock, effects } = await keepingTwoDays([], [pipeline("Main", [call]), slow]);
    for (const count of [1, 2]) {
      await engine.createRun("Main", { idempotencyKey: "key" });
      await clock.pass(3 * DAY);
      expect(effects).toHaveLength(count);
    }
  });
});

describe("a payload outside any run", () => {
  it("goes when its definitions, or the event that brought it, have expired", async () => {
    const large = pipeline("Job", [work("Work", { value: LONG_TEXT })], {
      parameters: declare({ label: "String" }),
    });
    const test = await keepingTwoDays([onBlobs({}, "T", ["Job"], "@triggerBody().url")], [large]);
    expect(await send(test, "a.csv", { url: LONG_TEXT })).toEqual(["Fired"]);
    await test.clock.pass(2 * DAY);
    expect(await test.triggerRuns()).toMatchObject([{ properties: { url: LONG_TEXT } }]);
    await test.clock.pass(4 * DAY);
    expect([await test.contents(), test.troubles]).toEqual([["meta", "trigger"], []]);
  });

  it("goes with the notes of a burst of events", async () => {
    const test = await keepingTwoDays([], [job()]);
    // Text that does not compress.
    const name = (n) =>
      Array.from({ length: 500 }, (_, at) =>
        String.fromCodePoint(0x4e00 + (parseInt(digest(`${n} ${at}`).slice(0, 4), 16) % 20_000)),
      ).join("");
    const sent = (n) => ({ subject: name(n) + name(n + 100), eventType: name(n + 200) });
    await Promise.all(Array.from({ length: 25 }, (_, n) => test.triggers.eventNotes.ignored(sent(n), "No.")));
    expect(String(await test.contents())).toContain("payload");
    await test.clock.pass(6 * DAY);
    expect([await test.contents(), test.troubles]).toEqual([["meta"], []]);
  });

  it("stays while a run has those definitions", async () => {
    const slow = pipeline("Slow", [pause(9), work("Last", { value: LONG_TEXT }, { after: "Pause" })]);
    const test = await keepingTwoDays([], [slow]);
    const runId = await test.engine.createRun("Slow");
    await test.clock.pass(8.9 * DAY);
    const next = await test.restart();
    await test.clock.pass(0.2 * DAY);
    expect((await next.engine.queries.pipelineRun(runId)).status).toBe("Succeeded");
  });
});

describe("an unfinished run", () => {
  it("keeps its rows, its children and its definitions", async () => {
    const call = activity("Call", "ExecutePipeline", { pipeline: pipelineReference("Job") });
    const slow = pipeline("Slow", [call, pause(6, { after: "Call" }), work("Last", {}, { after: "Pause" })]);
    const test = await keepingTwoDays([], [slow, job()]);
    const runId = await test.engine.createRun("Slow");
    await test.clock.pass(5 * DAY);
    expect(await test.pipelineRuns()).toHaveLength(2);
    const next = await test.restart(DAY);
    expect((await next.finish(runId, HOUR)).statuses).toEqual({
      Call: "Succeeded",
      Pause: "Succeeded",
      Last: "Succeeded",
    });
  });

  it("keeps the run whose results it reuses", async () => {
    const check = (failures) => work("Check", { failures });
    const later = [pause(5, { after: "Check" }), work("Last", {}, { after: "Pause" })];
    const test = await keepingTwoDays([], [pipeline("P", [work("Once"), check(1), ...later])]);
    const referenceRunId = await test.engine.createRun("P");
    await test.clock.pass(DAY);
    await test.edit([], [pipeline("P", [work("Once"), check(0), ...later])]);
    await test.engine.createRun("P", { referenceRunId, isRecovery: true, startFromFailure: true });
    await test.clock.pass(4.5 * DAY);
    expect(await test.pipelineRuns()).toHaveLength(2);
    await test.clock.pass(1.5 * DAY);
    expect(await test.pipelineRuns()).toMatchObject([{ status: "Succeeded" }]);
  });
});

describe("a rerun", () => {
  const call = activity("Call", "ExecutePipeline", { pipeline: pipelineReference("Child") });
  const child = pipeline("Child", [work("Once"), work("Check", { failures: 1 }, { after: "Once" })]);

  it("finds what a failed child had done, though that ended long before its parent", async () => {
    const test = await keepingTwoDays([], [pipeline("P", [call, pause(1.5)]), child]);
    const referenceRunId = await test.engine.createRun("P");
    await test.clock.pass(3 * DAY);
    await test.engine.createRun("P", { referenceRunId, isRecovery: true, startFromFailure: true });
    await test.clock.pass(HOUR);
    expect(test.effects.map(({ name }) => name)).toEqual(["Once"]);
    await test.clock.pass(3.5 * DAY);
    expect([await test.contents(), test.troubles]).toEqual([["meta"], []]);
  });

  it("is refused once a child has begun to go, wherever that is cut off", async () => {
    for (let failing = 0, left = -1; left < 0; failing++) {
      const decide = ({ method }) => (method !== "receive" && left-- === 0 ? "fail" : undefined);
      const test = await keepingTwoDays([], [pipeline("P", [call]), child], decide);
      const { engine, clock } = test;
      const runId = await engine.createRun("P");
      await clock.pass(HOUR);
      const childId = (await test.activityRuns(runId))[0].output.pipelineRunId;
      await clock.during(test.worker.stop(0));
      clock.jump(4 * DAY);
      left = failing;
      await engine.tick().catch(() => {});
      const unused = left;
      left = -1;
      const isKept = (id) => engine.queries.pipelineRun(id).then(Boolean, () => false);
      expect([await isKept(runId), await isKept(childId)]).not.toEqual([true, false]);
      left = unused;
    }
  }, 120_000);
});

describe("a concurrency slot", () => {
  it("is freed if it has leaked to a run that has expired since", async () => {
    const test = await keepingTwoDays([], [pipeline("P", [work("Work")], { concurrency: 1 })]);
    const expiredId = await test.engine.createRun("P");
    await test.clock.pass(3 * DAY);
    const state = { limit: 1, holders: [expiredId], waiting: 0 };
    const gate = partitionOf({ kind: "gate", name: "P" });
    await new Store(test.backend).put(gate, HEADER, { state, remindAtMs: 0 });
    await test.engine.createRun("P");
    await test.clock.pass(HOUR);
    expect(test.effects).toHaveLength(2);
  });
});

describe("a trigger", () => {
  it("remembers windows whose runs are gone: they are not missing, and can be rerun", async () => {
    const test = await keepingTwoDays([windows({ endTime: "2026-01-01T00:00:00Z" })], [job()]);
    await test.clock.pass(4 * DAY);
    expect([await test.pipelineRuns(), await test.triggerRuns(), await test.contents()]).toEqual([
      [],
      [],
      ["meta", "trigger"],
    ]);
    expect(await test.backfill(-3, 0)).toMatchObject({ planned: 0 });
    const firings = await test.firings("T", -3, 0);
    expect(firings.map(({ status }) => status)).toEqual(["Succeeded", "Succeeded", "Succeeded"]);
    await test.triggers.rerun("T", firings[0].triggerRunId);
    await test.clock.pass(HOUR);
    expect([await test.labels(), test.effects.length]).toEqual([["21-22"], 4]);
  });

  it("loses its inventory only when it has long been removed", async () => {
    const test = await keepingTwoDays([onBlobs()], [job()]);
    const known = [{ path: "in/a", version: "1", atMs: 0 }];
    await new Inventory(new Store(test.backend), "T", { id: "lake" }).put(known);
    await test.clock.pass(3 * DAY);
    await test.edit([]);
    await test.clock.pass(DAY);
    expect(await test.contents()).toContain("blobs");
    await test.clock.pass(2 * DAY);
    expect(await test.contents()).not.toContain("blobs");
  });
});
