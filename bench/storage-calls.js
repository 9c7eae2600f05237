// What a run costs on Azure: storage calls as Azurite receives them, and executions of the queue function.
import { inTurn, pipeline } from "./definitions.js";
import { at, describe } from "./features/activities.js";
import { startOnAzurite } from "./features/azure.js";
import { usageOf } from "./features/usage.js";
import { inScratchFolder, printTable } from "./support.js";

const LENGTHS = [10, 50];

const chain = (length) =>
  pipeline(
    `Chain${length}`,
    inTurn(...Array.from({ length }, (_, n) => describe(`Step${n}`, at("Binary", "in", "probe")))),
  );

export function run() {
  return inScratchFolder(async (folder) => {
    const azure = await startOnAzurite(folder, { pipeline: LENGTHS.map(chain) }, { "in/probe": "probe" });
    try {
      const costs = [];
      for (const length of LENGTHS) {
        const start = () => azure.host.fetch(`/api/pipelines/Chain${length}/createRun`, { method: "POST" });
        // The first run of a pipeline also stores its definitions.
        await usageOf(azure, 1, start);
        costs.push(await usageOf(azure, 1, start));
      }
      const further = (costs[1].calls.all - costs[0].calls.all) / (LENGTHS[1] - LENGTHS[0]);
      printTable("Azure backend, through the Functions test host on Azurite", [
        ["", "storage calls", "queue executions"],
        ...costs.map(({ calls, executions }, n) => [
          `Run of ${LENGTHS[n]} activities in a chain`,
          calls.all,
          executions.work,
        ]),
        ["Each further activity", further.toFixed(2), ""],
      ]);
    } finally {
      await azure.stop();
    }
  });
}
