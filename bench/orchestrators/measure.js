// Times one workload on one orchestrator, and sends the times to the parent process.
import { writeProbe } from "../definitions.js";
import { WORKLOADS } from "./workloads.js";

const [side, workload, folder, databaseUrl] = process.argv.slice(2);
const { warmUps, rounds } = WORKLOADS[workload];
const { open } = await import(`./${side}.js`);
const orchestrator = await open({
  folder,
  file: writeProbe(folder),
  databaseUrl,
});

const timesMs = [];
for (let round = 0; round < warmUps + rounds; round++) {
  const startMs = performance.now();
  await orchestrator[workload](round);
  timesMs.push(performance.now() - startMs);
}
await orchestrator.close();
process.send(timesMs.slice(warmUps), () => process.exit());
