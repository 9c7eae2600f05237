import { expect, test } from "vitest";
import { sleep } from "../../src/backends/clock.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { digest } from "../../src/values/digest.ts";
import { activity, pipeline } from "../support/definitions.ts";
import { startTestEngine, withOneQueue } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";
import { Relocation } from "../../src/activities/activity.ts";

const FILES = Array.from({ length: 5000 }, (_, index) => digest(String(index)));

/** Saves its list ten times, on a worker that leaves half way. Gives the payloads that were written. */
async function saveOften(jobsAtOnce: number, failingWrites = 0) {
  const clock = new VirtualClock();
  const memory = createMemoryBackend(clock);
  const names = new Set<string>();
  const payloads = {
    read: (name) => memory.payloads.read(name),
    async write(name, text) {
      if (failingWrites-- > 0) throw new Error("Storage is away.");
      if (text.includes(FILES[0])) names.add(name);
      await memory.payloads.write(name, text);
    },
  };
  const saving = {
    memoryMb: 1,
    isRepeatable: () => true,
    async run(_, context) {
      if (!context.isOnOwnWorker) return new Relocation();
      const { files = FILES, done: first = 0 } = context.checkpoint ?? {};
      for (let done = first + 1; done <= 10; done++) {
        await sleep(clock, 10_000);
        await context.saveCheckpoint({ files, done });
      }
      return { hasResumed: first > 0, isIntact: files.join() === FILES.join() };
    },
  };
  const resources = { pipelines: [pipeline("P", [activity("A", "Work", {})])] };
  const backend = withOneQueue({ ...memory, payloads });
  const start = () =>
    startTestEngine(resources, { clock, backend, jobsAtOnce, findActivityType: () => saving });
  const first = await start();
  const runId = await first.engine.createRun("P");
  await clock.pass(55_000);
  await clock.during(first.worker.stop(0));
  return { run: await (await start()).finish(runId), names };
}

test.each([0, 1])("a list that every checkpoint holds is stored once, with %i jobs at once", async (jobs) => {
  const { run, names } = await saveOften(jobs);
  expect(run.named("A").output).toEqual({ hasResumed: true, isIntact: true });
  expect(names.size).toBe(1);
});

test.each([1, 6, 20])("%i storage faults in saving the list do not fail the activity", async (faults) => {
  expect((await saveOften(0, faults)).run.status).toBe("Succeeded");
});
