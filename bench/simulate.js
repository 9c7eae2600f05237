// The whole `simulate` command over hourly windows, each with a real activity. Its cost must follow the runs.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { chainOf, hourlyTrigger, pipeline, storeResources, writeProbe } from "./definitions.js";
import { inScratchFolder, median, MILLRACE, printTable, writeFactory } from "./support.js";

const ROUNDS = 3;
const MOST_TIMES_A_MONTH = 15;
const FROM = "2026-01-01T01:00:00Z";
const RANGES = [
  { title: "a month", to: "2026-02-01", runs: 744 },
  { title: "a year", to: "2027-01-01", runs: 8760 },
];

const HOURLY = hourlyTrigger("Hourly", "One", { startTime: "2016-01-01T00:00:00Z", maxConcurrency: 1 });

function timeMs(factory, home, { to, runs }) {
  const args = [MILLRACE, "simulate", factory, "--from", FROM, "--to", to, "--home", home];
  const startMs = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  const elapsedMs = performance.now() - startMs;
  const isRight = status === 0 && stdout.endsWith(`runs: ${runs.toLocaleString("en-US")} succeeded.\n`);
  if (!isRight) throw new Error(stdout + stderr);
  return elapsedMs;
}

export function run() {
  return inScratchFolder((home) => {
    writeProbe(home);
    const resources = { ...storeResources(), pipeline: [pipeline("One", chainOf(1))], trigger: [HOURLY] };
    const factory = writeFactory(join(home, "factory"), resources);
    // The two take turns, so that a busy moment slows both.
    const rounds = Array.from({ length: ROUNDS }, () => RANGES.map((range) => timeMs(factory, home, range)));
    const mediansMs = RANGES.map((_, at) => median(rounds.map((round) => round[at])));
    printTable("Simulating hourly windows (medians)", [
      ["", "runs", "seconds", "times a month"],
      ...RANGES.map(({ title, runs }, at) => [
        title,
        runs,
        (mediansMs[at] / 1000).toFixed(2),
        (mediansMs[at] / mediansMs[0]).toFixed(1),
      ]),
    ]);
    if (mediansMs[1] > MOST_TIMES_A_MONTH * mediansMs[0]) {
      throw new Error(`A year took more than ${MOST_TIMES_A_MONTH} times as long as a month.`);
    }
  });
}
