// One long job in a process of its own, so that the memory is that job's. It sends its figures to the parent.
import { chainOf, hourlyWindows, loopOf, pipeline, writeProbe } from "../definitions.js";
import { serveResources } from "./served.js";
import { AT_ONCE, ITEMS, STEPS_PER_WINDOW } from "./workloads.js";

const RUNS_PER_PART = 2500;

async function timeMs(work) {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

async function loop(folder, items) {
  const { engine, stop, untilEnded } = await serveResources(folder, {
    pipeline: [pipeline("Warm", loopOf(ITEMS, AT_ONCE)), pipeline("Loop", loopOf(items, AT_ONCE))],
  });
  const run = (name) => untilEnded(1, () => engine.createRun(name));
  // Otherwise compiling would be much of the shorter loop's time, and flatter the ratio.
  for (let round = 0; round < 10; round++) await run("Warm");
  const tookMs = await timeMs(() => run("Loop"));
  await stop();
  return { tookMs, peakMb: process.resourceUsage().maxRSS / 1024 };
}

async function runs(folder, count) {
  const names = Array.from({ length: count / RUNS_PER_PART }, (_, part) => `Part${part}`);
  const { engine, stop, untilEnded } = await serveResources(folder, {
    pipeline: [pipeline("Window", chainOf(STEPS_PER_WINDOW))],
    trigger: names.map((name) => hourlyWindows(name, "Window", RUNS_PER_PART, AT_ONCE)),
  });
  const parts = [];
  for (const name of names) {
    const tookMs = await timeMs(() => untilEnded(RUNS_PER_PART, () => engine.triggers.start(name)));
    globalThis.gc();
    const { heapUsed, rss } = process.memoryUsage();
    parts.push({
      runsPerSecond: (RUNS_PER_PART * 1000) / tookMs,
      heapMb: heapUsed / 2 ** 20,
      residentMb: rss / 2 ** 20,
    });
  }
  await stop();
  return parts;
}

const [job, size, folder] = process.argv.slice(2);
writeProbe(folder);
process.send(await { loop, runs }[job](folder, Number(size)), () => process.exit());
