// Whole commands, from process start to exit, beside the least that Node could do in their place.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { chainOf, pipeline, storeResources, writeProbe } from "./definitions.js";
import { inScratchFolder, median, MILLRACE, pathOf, printTable, writeFactory } from "./support.js";

const ROUNDS = 15;
const LARGE_FACTORY = pathOf("../shared/corpus/factories/Cosmo-Tech__azure-asset-integration-accelerators");

const READ_AND_PARSE = `
  const { readdirSync, readFileSync } = require("node:fs");
  for (const kind of ["pipeline", "dataset", "linkedService"]) {
    const folder = process.argv[1] + "/" + kind + "/";
    for (const file of readdirSync(folder)) JSON.parse(readFileSync(folder + file, "utf8").trim());
  }`;

function timeMs(args, allowedStatus) {
  const startMs = performance.now();
  const { status, stderr } = spawnSync(process.execPath, args, { maxBuffer: 2 ** 28 });
  if (status > allowedStatus) throw new Error(String(stderr));
  return performance.now() - startMs;
}

/** The two take turns, so that a busy moment slows both. */
function compare(title, ours, bare, allowedStatus = 0) {
  const pairs = Array.from({ length: ROUNDS }, () => [timeMs(ours, allowedStatus), timeMs(bare, 0)]);
  const [oursMs, bareMs] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
  return [title, oursMs.toFixed(0), bareMs.toFixed(0), (oursMs / bareMs).toFixed(1)];
}

export function run() {
  return inScratchFolder((home) => {
    writeProbe(home);
    const factory = writeFactory(join(home, "factory"), {
      ...storeResources(),
      pipeline: [pipeline("One", chainOf(1))],
    });
    const rows = [
      ["", "Millrace ms", "bare Node ms", "times as long"],
      compare(
        "run of one activity, beside node -e 0",
        [MILLRACE, "run", factory, "One", "--home", home],
        ["-e", "0"],
      ),
    ];
    if (existsSync(LARGE_FACTORY)) {
      const title = "validate of 622 pipelines, beside reading them";
      // That factory has mistakes, so validate exits with 1.
      rows.push(
        compare(title, [MILLRACE, "validate", LARGE_FACTORY], ["-e", READ_AND_PARSE, LARGE_FACTORY], 1),
      );
    }
    printTable("Commands (medians)", rows);
  });
}
