// A page of runs from the embedded backend, with a short history and a long one.
import { join } from "node:path";
import { findActivityType } from "../dist/src/activities/registry.js";
import { openEmbeddedBackend } from "../dist/src/backends/embedded.js";
import { systemClock } from "../dist/src/backends/clock.js";
import { loadLocally, LOCAL_TIMING } from "../dist/src/app/local.js";
import { openEngine } from "../dist/src/engine/engine.js";
import { createdRunEntry, endedRunEntry, list } from "../dist/src/engine/queries/listings.js";
import { Queries } from "../dist/src/engine/queries/queries.js";
import { Store } from "../dist/src/engine/storage/store.js";
import { derivedId } from "../dist/src/values/digest.js";
import { activity, pipeline, times } from "./definitions.js";
import { inScratchFolder, median, printTable, writeFactory } from "./support.js";

const SIZES = [1000, 100_000];
const ROUNDS = 41;
const NOW_MS = Date.parse("2026-01-01");
const APART_MS = 30_000;
const GROUP_ID = derivedId("group");

const equals = (operand, value) => ({ filters: [{ operand, operator: "Equals", values: [value] }] });
const by = (orderBy, order) => ({ orderBy: [{ orderBy, order }] });
const QUERIES = {
  "Latest 100 runs": {},
  "Latest of one pipeline": equals("PipelineName", "Rare"),
  "Latest that failed": equals("Status", "Failed"),
  "Reruns in one group": equals("RunGroupId", GROUP_ID),
  "Updated in the last 30 minutes": { updatedAfterMs: NOW_MS - 1_800_000, updatedBeforeMs: NOW_MS },
  "By start, latest first": by("RunStart", "DESC"),
  "By end, latest first": by("RunEnd", "DESC"),
  "By start, oldest first": by("RunStart", "ASC"),
};

/** Lists runs as the engine does, without running them. At any size, 100 are `Rare`, 100 have failed and 5 are reruns. */
async function listRuns(store, count) {
  async function add(n) {
    const runId = derivedId(n);
    const createdAtMs = NOW_MS - (n + 3) * APART_MS;
    const request = {
      runId,
      groupId: n % (count / 5) === 2 ? GROUP_ID : runId,
      createdAtMs,
      pipelineName: n % (count / 100) === 0 ? "Rare" : "Common",
      invoker: { type: "ScheduleTrigger", id: runId, name: "Often" },
      parameters: { day: "2026-01-01" },
      secureParameters: [],
      annotations: [],
    };
    const status = n % (count / 100) === 1 ? "Failed" : "Succeeded";
    const progress = {
      status,
      startedAtMs: createdAtMs + 50,
      updatedAtMs: createdAtMs + (n % 9) * 10_000 + 100,
    };
    await list(store, createdRunEntry(request));
    await list(store, endedRunEntry(request, progress));
  }
  for (let first = 0; first < count; first += 1000)
    await Promise.all(Array.from({ length: 1000 }, (_, n) => add(first + n)));
}

/** Really runs a loop of `count` activities, and gives the run's id. */
async function runLoop(folder, backend, count) {
  const loop = times(count, activity("Inner", "Wait", { waitTimeInSeconds: 0 }));
  const factory = writeFactory(join(folder, "factory"), { pipeline: [pipeline("Loop", [loop])] });
  const deployment = loadLocally({ factory, home: folder });
  const engine = await openEngine({
    backend,
    clock: systemClock,
    timing: LOCAL_TIMING,
    deployment: () => deployment,
    findActivityType,
  });
  const runId = await engine.createRun("Loop", { attached: true });
  await engine.idle();
  return runId;
}

/** The sizes take turns, so that a change in the machine's load falls on both. */
async function compare(title, stores, read) {
  const timesMs = stores.map(() => []);
  const counts = new Set();
  for (let round = 0; round < ROUNDS; round++) {
    for (const [position, stored] of stores.entries()) {
      const beganMs = performance.now();
      counts.add((await read(stored)).value.length);
      timesMs[position].push(performance.now() - beganMs);
    }
  }
  if (counts.size > 1 || counts.has(0))
    throw new Error(`"${title}" gave pages of ${[...counts].join(" and ")}.`);
  const [few, many] = timesMs.map(median);
  return [title, ...counts, few.toFixed(2), many.toFixed(2), (many / few).toFixed(2)];
}

export function run() {
  return inScratchFolder(async (folder) => {
    const stores = SIZES.map((size) => {
      const backend = openEmbeddedBackend(join(folder, `${size}`), systemClock);
      return { size, backend, queries: new Queries(new Store(backend)) };
    });
    try {
      const rows = [["", "records", "ms with 1,000", "ms with 100,000", "ratio"]];
      for (const { backend, size } of stores) await listRuns(new Store(backend), size);
      for (const [title, query] of Object.entries(QUERIES))
        rows.push(await compare(title, stores, ({ queries }) => queries.pipelineRuns(query)));
      for (const stored of stores)
        stored.runId = await runLoop(join(folder, `${stored.size}`), stored.backend, stored.size);
      rows.push(
        await compare("Activity runs of a loop", stores, ({ queries, runId }) => queries.activityRuns(runId)),
      );
      printTable("One page of a query, on one machine (medians)", rows);
    } finally {
      await Promise.all(stores.map(({ backend }) => backend.close()));
    }
  });
}
