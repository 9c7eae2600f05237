// The embedded backend beside DBOS Transact. Both sync each step to disk before its successor starts.
import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { WORKLOADS } from "./orchestrators/workloads.js";
import { startPostgres } from "./postgres.js";
import { inScratchFolder, median, printTable, replyOf } from "./support.js";

const MEASURE = new URL("orchestrators/measure.js", import.meta.url);
const SIDES = ["millrace", "dbos"];
const TURNS = 5;

/** The sides take turns, so that a busy moment slows both. Each turn has a fresh process and an empty store. */
async function compare(workload, folder, postgresUrl) {
  const timesMs = SIDES.map(() => []);
  for (let turn = 0; turn < TURNS; turn++) {
    for (const [n, side] of SIDES.entries()) {
      const store = `${side}_${workload}_${turn}`;
      const args = [side, workload, join(folder, store), `${postgresUrl}/${store}`];
      timesMs[n].push(...(await replyOf(MEASURE, args, ["--no-deprecation"])));
    }
  }
  return timesMs.map(median);
}

/** Both sides pay this for each step of a chain, so it bounds that ratio. */
function syncMs(folder) {
  const file = openSync(join(folder, "synced"), "w");
  const timesMs = Array.from({ length: 1000 }, () => {
    const startMs = performance.now();
    writeSync(file, Buffer.alloc(8192), 0, 8192, 0);
    fsyncSync(file);
    return performance.now() - startMs;
  });
  closeSync(file);
  return median(timesMs);
}

export function run() {
  return inScratchFolder(async (folder) => {
    const postgres = await startPostgres(folder);
    const rows = [["", "Millrace ms", "DBOS ms", "times as fast", "one sync ms"]];
    try {
      for (const [workload, { title }] of Object.entries(WORKLOADS)) {
        const [ours, theirs] = await compare(workload, folder, postgres.url);
        rows.push([
          title,
          ours.toFixed(1),
          theirs.toFixed(1),
          (theirs / ours).toFixed(2),
          syncMs(folder).toFixed(2),
        ]);
      }
    } finally {
      await postgres.stop();
    }
    printTable("Orchestration on one machine (medians, after warm-up rounds)", rows);
  });
}
