// What a heartbeat costs, and how soon `serve` reacts.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { loadLocally, localEngineOptions } from "../dist/src/app/local.js";
import { systemClock } from "../dist/src/backends/clock.js";
import { openEngine } from "../dist/src/engine/engine.js";
import { startWorker } from "../dist/src/engine/worker.js";
import { serve } from "../dist/src/index.js";
import { chainOf, hourlyTrigger, pipeline, reference, storeResources, writeProbe } from "./definitions.js";
import { inScratchFolder, median, printTable, writeFactory } from "./support.js";

const HOUR_MS = 3600_000;
const TEN_YEARS_OF_HOURS = 87_660;
const ROUNDS = 31;
const TRIGGERS = 500;
const target = { pipelineReference: reference("Pipeline", "Job") };

const windowTrigger = (name, startMs, settings) =>
  hourlyTrigger(name, "Job", { startTime: new Date(startMs).toISOString(), ...settings }, "Started");

function factoryIn(home, trigger) {
  writeProbe(home);
  return writeFactory(join(home, "factory"), {
    ...storeResources(),
    pipeline: [pipeline("Job", chainOf(1))],
    trigger,
  });
}

/** The embedded backend, with its calls counted and a clock that can be put forward. */
async function open(home, triggers) {
  const local = { factory: factoryIn(home, triggers), home };
  const deployment = loadLocally(local);
  const options = await localEngineOptions(local, () => deployment);
  const meter = { calls: 0, aheadMs: 0 };
  const backend = { ...options.backend };
  for (const part of ["rows", "messages", "payloads"]) {
    backend[part] = new Proxy(backend[part], { get: (calls, name) => (meter.calls++, calls[name]) });
  }
  const clock = { ...systemClock, now: () => Date.now() + meter.aheadMs };
  return { options: { ...options, backend, clock }, meter, factory: deployment.factory };
}

async function timedTick(engine, meter) {
  const [startMs, callsBefore] = [performance.now(), meter.calls];
  await engine.tick();
  return { ms: performance.now() - startMs, calls: meter.calls - callsBefore };
}

async function runWindows(options, count) {
  let onDone;
  const done = new Promise((resolve) => (onDone = resolve));
  const worker = await startWorker(
    { ...options, observer: { pipelineRun: (run) => run.runEnd && --count === 0 && onDone() } },
    100,
  );
  await done;
  await worker.stop(1000);
}

/** Gives a function that lets an hour pass and times two ticks: one that starts a window, and an idle one. */
async function openHourly(home, { hoursDue, hasRunThem }) {
  const startMs = Date.now() - (hoursDue + 0.5) * HOUR_MS;
  const { options, meter, factory } = await open(home, [
    windowTrigger("Hourly", startMs, { maxConcurrency: 50 }),
  ]);
  if (hasRunThem) await runWindows(options, hoursDue);
  // No worker drives the runs, and each round allows one more, so that a backlog too starts one window a tick.
  const trigger = factory.triggers.get("Hourly");
  trigger.maxConcurrency = 0;
  const engine = await openEngine(options);
  const round = async () => {
    trigger.maxConcurrency++;
    meter.aheadMs += HOUR_MS;
    return { due: await timedTick(engine, meter), idle: await timedTick(engine, meter) };
  };
  return { round, close: () => options.backend.close() };
}

async function tickCosts(folder) {
  const cases = {
    "No backlog or history": { hoursDue: 0 },
    "Ten years of backlog": { hoursDue: TEN_YEARS_OF_HOURS },
    "Ten years of history": { hoursDue: TEN_YEARS_OF_HOURS, hasRunThem: true },
  };
  const opened = [];
  for (const [title, settings] of Object.entries(cases)) {
    opened.push({
      title,
      ticks: [],
      ...(await openHourly(join(folder, String(opened.length)), settings)),
    });
  }
  // They take turns, so that a busy moment slows all three.
  for (let round = 0; round < ROUNDS; round++) for (const one of opened) one.ticks.push(await one.round());
  await Promise.all(opened.map(({ close }) => close()));
  const figure = (ticks, kind, unit) => median(ticks.map((tick) => tick[kind][unit]));
  printTable("A tick with one hourly trigger (medians)", [
    ["", "starting a window, ms", "calls", "idle, ms", "calls"],
    ...opened.map(({ title, ticks }) => [
      title,
      ...["due", "idle"].flatMap((kind) => [
        figure(ticks, kind, "ms").toFixed(2),
        figure(ticks, kind, "calls"),
      ]),
    ]),
  ]);
}

async function idleTick(home) {
  const triggers = Array.from({ length: TRIGGERS }, (_, n) =>
    windowTrigger(`T${n}`, Date.now(), { maxConcurrency: 1 }),
  );
  const { options, meter } = await open(home, triggers);
  await (await openEngine(options)).tick();
  // A new instance, as each timer execution on Azure may be.
  meter.calls = 0;
  const engine = await openEngine(options);
  await engine.tick();
  const cold = meter.calls;
  const { calls } = await timedTick(engine, meter);
  await options.backend.close();
  printTable(`An idle tick over ${TRIGGERS} triggers`, [
    ["", "storage calls"],
    ["On a new instance, opening included", cold],
    ["Afterwards", calls],
  ]);
}

async function delays(home) {
  const SAMPLES = 11;
  // Each trigger has a window that falls due a little after the last one's.
  const dueTimesMs = Array.from({ length: SAMPLES }, (_, n) => Date.now() + 2000 + n * 337);
  const windows = dueTimesMs.map((dueMs, n) =>
    windowTrigger(`W${n}`, dueMs - HOUR_MS, { maxConcurrency: 1 }),
  );
  const typeProperties = { events: ["Microsoft.Storage.BlobCreated"], blobPathBeginsWith: "/drop/blobs/" };
  const drop = {
    name: "Drop",
    properties: { type: "BlobEventsTrigger", runtimeState: "Started", pipelines: [target], typeProperties },
  };
  const dropFolder = join(home, "storage", "bench", "drop");
  mkdirSync(dropFolder, { recursive: true });

  let onActivity;
  const nextActivity = () => new Promise((resolve) => (onActivity = () => resolve(Date.now())));
  const observer = { activityRun: ({ status }) => status === "InProgress" && onActivity() };
  const { stop } = await serve({ factory: factoryIn(home, [...windows, drop]), home, observer });
  const [afterWindow, afterFile] = [[], []];
  for (const dueMs of dueTimesMs) afterWindow.push((await nextActivity()) - dueMs);
  for (let n = 0; n < SAMPLES; n++) {
    await pause(137);
    writeFileSync(join(dropFolder, `${n}.csv`), "a,b\n");
    const landedMs = Date.now();
    afterFile.push((await nextActivity()) - landedMs);
  }
  await stop();
  printTable("Delay until the first activity starts, under serve", [
    ["", "median ms", "longest ms"],
    ["From a window falling due", median(afterWindow), Math.max(...afterWindow)],
    ["From a file landing", median(afterFile), Math.max(...afterFile)],
  ]);
}

export function run() {
  return inScratchFolder(async (folder) => {
    await tickCosts(folder);
    await idleTick(join(folder, "idle"));
    await delays(join(folder, "delays"));
  });
}
