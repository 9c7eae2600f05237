// A worker that dies holding a message hides it for ten minutes. No run may have to wait for that.
import { expect, test } from "vitest";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { activity, pipeline, pipelineReference } from "../support/definitions.ts";
import { startTestEngine, work } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";

const WORK_SECONDS = 1000;

/** The first message that is sent once the work has ended never shows. */
async function startLosingOneWake(pipelines) {
  const clock = new VirtualClock();
  const memory = createMemoryBackend(clock);
  const losesAtMs = clock.now() + WORK_SECONDS * 1000;
  const lost = [];
  const send = async (queue, body, delayMs) =>
    lost.length === 0 && clock.now() >= losesAtMs
      ? void lost.push(JSON.parse(body).runId)
      : memory.messages.send(queue, body, delayMs);
  const backend = { ...memory, messages: { ...memory.messages, send } };
  return { ...(await startTestEngine({ pipelines }, { clock, backend })), lost };
}

test("a parent goes on soon after its child ends", async () => {
  const { run, lost } = await startLosingOneWake([
    pipeline("Parent", [activity("Call", "ExecutePipeline", { pipeline: pipelineReference("Child") })]),
    pipeline("Child", [work("Slow", { seconds: WORK_SECONDS })]),
  ]);
  const { runId, status, durationInMs } = await run("Parent");
  expect([status, lost]).toEqual(["Succeeded", [runId]]);
  expect(durationInMs).toBeLessThan((WORK_SECONDS + 90) * 1000);
});

test("a run that has queued for long starts soon after it gets its place", async () => {
  const { engine, clock, finish, lost } = await startLosingOneWake([
    pipeline("Single", [work("Slow", { seconds: WORK_SECONDS })], { concurrency: 1 }),
  ]);
  const firstId = await engine.createRun("Single");
  await clock.pass(10);
  const secondId = await engine.createRun("Single");
  const [first, second] = [await finish(firstId), await finish(secondId)];
  expect(lost).toEqual([secondId]);
  expect(Date.parse(second.runStart) - Date.parse(first.runEnd)).toBeLessThan(90_000);
});
