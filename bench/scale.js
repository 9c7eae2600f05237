// Whether time and memory grow with the length of a loop, or of the history.
import { inScratchFolder, median, printTable, replyOf } from "./support.js";

const LOOPS = [10_000, 100_000];
const LOOP_ROUNDS = 3;
const RUNS = 120_000;
const FIGURES = ["runsPerSecond", "heapMb", "residentMb"];

const endure = (job, size) =>
  inScratchFolder((folder) =>
    replyOf(new URL("orchestrators/endure.js", import.meta.url), [job, size, folder], ["--expose-gc"]),
  );

async function compareLoops() {
  const rounds = LOOPS.map(() => []);
  for (let round = 0; round < LOOP_ROUNDS; round++)
    for (const [n, items] of LOOPS.entries()) rounds[n].push(await endure("loop", items));
  const timesMs = rounds.map((all) => median(all.map(({ tookMs }) => tookMs)));
  printTable("A ForEach of GetMetadata, 50 at once (medians)", [
    ["items", "seconds", "times the first", "peak MB"],
    ...LOOPS.map((items, n) => [
      items,
      (timesMs[n] / 1000).toFixed(2),
      (timesMs[n] / timesMs[0]).toFixed(1),
      Math.max(...rounds[n].map(({ peakMb }) => peakMb)).toFixed(0),
    ]),
  ]);
}

async function compareAges() {
  const parts = await endure("runs", RUNS);
  const row = (title, some) => [
    title,
    ...FIGURES.map((name) => median(some.map((part) => part[name])).toFixed(0)),
  ];
  printTable("One process that runs windows of 3 activities, 50 at once (medians of parts of 2,500)", [
    ["", "runs a second", "heap MB", "resident MB"],
    // The first part pays for compiling.
    row("Runs 2,500 to 15,000", parts.slice(1, 6)),
    row("Runs 107,500 to 120,000", parts.slice(-5)),
  ]);
}

export async function run() {
  await compareLoops();
  console.log();
  await compareAges();
}
