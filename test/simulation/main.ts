// npm run simulate -- 0-9999       those seeds
// npm run simulate -- 17 --trace   one seed, with its factory, every storage call and every fault
// npm run simulate -- --sweep      one workload, crashed at each point in turn; takes a range too, and --step
import { setImmediate as nextTurn } from "node:timers/promises";
import { parseArgs } from "node:util";
import { stringifyJson } from "../../src/values/json.ts";
import { diceOf } from "./dice.ts";
import { NO_FAULTS } from "./faults.ts";
import { PROMISES } from "./promises.ts";
import { faultFree, newTotals, scenarioOf, simulate } from "./simulate.ts";
import { workloadOf } from "./workload.ts";

const MOST_FAILURES = 10;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { sweep: { type: "boolean" }, trace: { type: "boolean" }, step: { type: "string", default: "1" } },
});
const sweep = flags.sweep ? await prepareSweep() : undefined;
const range = /^(\d+)(?:-(\d+))?$/.exec(positionals[0] ?? (sweep ? `1-${sweep.points}` : "0-999"));
const step = Number(flags.step);
if (!range || !(step >= 1)) {
  console.error("Usage: npm run simulate -- [FIRST-LAST | SEED] [--trace] [--sweep] [--step N]");
  process.exit(2);
}
const [first, last] = [Number(range[1]), Number(range[2] ?? range[1])];
// Stacks of injected faults would be a tenth of the time. A replay has them.
if (last > first) Error.stackTraceLimit = 0;

const unhandled: string[] = [];
process.on("unhandledRejection", (error: Error) => unhandled.push(`${PROMISES.ownFault}: ${error.stack}`));

const totals = newTotals();
const summary = { seeds: 0, failed: 0, comparedWithFaultFree: 0 };
for (let seed = first; seed <= last && summary.failed < MOST_FAILURES; seed += step) {
  const scenario = sweep?.crashedAt(seed) ?? scenarioOf(seed);
  if (flags.trace) console.log(stringifyJson(scenario));
  const outcome = await simulate(scenario, flags.trace ? console.log : undefined, sweep?.expected);
  await nextTurn();
  if (++summary.seeds % 1000 === 0) console.log(`${summary.seeds} done, up to seed ${seed}`);
  if (scenario.workload.mix.isSafe) summary.comparedWithFaultFree++;
  for (const name in totals) totals[name] += outcome.totals[name];
  const [failure] = [...outcome.failures, ...unhandled.splice(0)];
  if (failure === undefined) continue;
  summary.failed++;
  console.error(`Seed ${seed} broke a promise. ${failure}`);
  console.error(`  Replay it: npm run simulate -- ${seed}${sweep ? " --sweep" : ""} --trace`);
}

const { user, system } = process.cpuUsage();
const cpuMs = Math.round((user + system) / 1000);
for (const [name, count] of Object.entries(summary))
  console.log(`${name.padEnd(22)}${String(count).padStart(10)}`);
for (const [name, count] of Object.entries({ ...totals, cpuMs }))
  console.log(
    `${name.padEnd(22)}${String(count).padStart(10)}${(count / summary.seeds).toFixed(1).padStart(10)} a seed`,
  );
process.exitCode = summary.failed > 0 ? 1 : 0;

/** A workload that is safe to repeat, with every kind of trigger and every way for a run to wait. */
async function prepareSweep() {
  const features =
    "isSafe forEach until wait setVariable call failures retries concurrency callbacks moves jobs notices windows dependents schedule events batches chain reruns";
  const mix = Object.fromEntries(features.split(" ").map((name) => [name, true]));
  const workload = workloadOf(diceOf("sweep 0"), { ...mix, retention: false, wide: false });
  const crashedAt = (crashAtPoint: number) => ({
    name: "sweep",
    workload,
    plan: { ...NO_FAULTS, crashAtPoint },
  });
  const expected = await faultFree(crashedAt(0));
  const { points } = await simulate(crashedAt(0), undefined, expected);
  return { crashedAt, expected, points };
}
