// One seed: run its workload under its faults, stop the faults, wait for every run to end, and audit.
import { sleep } from "../../src/backends/clock.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { LeaseLost } from "../../src/engine/runs/lease-term.ts";
import { stringifyJson } from "../../src/values/json.ts";
import { withContents } from "../backends/contents.ts";
import { deploymentOf } from "../support/test-engine.ts";
import { VirtualClock } from "../support/virtual-clock.ts";
import { audit, auditListings, unfinished } from "./audit.ts";
import { Cluster } from "./cluster.ts";
import { diceOf } from "./dice.ts";
import { type FaultPlan, faultPlanOf, Faults, NO_FAULTS } from "./faults.ts";
import { ask, operate } from "./operators.ts";
import { type Broken, PROMISES } from "./promises.ts";
import { Witness } from "./witness.ts";
import { newOutside } from "./work.ts";
import { MINUTE_MS, START_MS, type Workload, workloadOf } from "./workload.ts";

const FAULTY_MS = 150_000;
/** Longer than the queue hides a message, and shorter than the hourly recheck, which nothing may rely on. */
const STANDSTILL_MS = 15 * MINUTE_MS;
/** A run does not even wait for a message that a dead worker holds, as a notice may. */
const RUN_STANDSTILL_MS = 7 * MINUTE_MS;
const DAY_MS = 24 * 60 * MINUTE_MS;
const EXPECTED_TROUBLE = /^Injected fault|has not been created yet|^Other workers kept changing/;

const COUNTED = [
  "runs",
  "activityRuns",
  "interrupted",
  "storageCalls",
  "crashes",
  "pauses",
  "stalls",
  "throttles",
  "restarts",
  "storageFaults",
  "messageFaults",
];
export const newTotals = () => Object.fromEntries(COUNTED.map((name) => [name, 0]));

export interface Scenario {
  name: string;
  workload: Workload;
  plan: FaultPlan;
}

export function scenarioOf(seed: number): Scenario {
  const workload = workloadOf(diceOf(`workload ${seed}`));
  return { name: `${seed}`, workload, plan: faultPlanOf(diceOf(`plan ${seed}`), workload.mix.isSafe) };
}

/** What the workload gives on one worker that nothing befalls. */
export function faultFree({ name, workload }: Scenario, log?) {
  return run({ name, workload, plan: NO_FAULTS }, log);
}

/** `failures` has the promises that were broken. `log` gets every storage call and fault. */
export async function simulate(scenario: Scenario, log?: (line: string) => void, known?) {
  const outcome = await run(scenario, log);
  if (!scenario.workload.mix.isSafe || outcome.failures.length > 0) return outcome;
  const expected = known ?? (await faultFree(scenario));
  outcome.failures.push(...expected.failures.map((failure) => `Without faults: ${failure}`));
  const position = [...outcome.results, ""].findIndex((line, at) => line !== (expected.results[at] ?? ""));
  if (position >= 0)
    outcome.failures.push(
      `${PROMISES.result}: got "${outcome.results[position]}" for "${expected.results[position]}".`,
    );
  return outcome;
}

async function run(scenario: Scenario, log) {
  const world = newWorld(scenario, log);
  const { clock, totals, failures, faults } = world;
  const results = await clock.during(live(world, scenario), Infinity).catch((error) => {
    world.broken("ownFault", error.stack);
    return [];
  });
  return { results, failures, totals, points: faults.points };
}

async function live(world, { workload, plan }: Scenario): Promise<string[]> {
  const { clock, cluster, faults, dice, witness, failures, broken } = world;
  const bystander = await cluster.openBystander();
  // These take only what happens after their start, which must not depend on the faults.
  for (const { name, properties } of workload.resources.triggers)
    if (/Events|Chaining/.test(properties.type))
      await bystander.triggers.start(name, { fromMs: START_MS - MINUTE_MS });
  if (plan === NO_FAULTS) cluster.start(1, { isHosted: true });
  else cluster.start(dice.between(2, 3), { isHosted: dice.chance(0.6) });

  let isOperating = true;
  const stopFaults = () => (
    (faults.isOn = false),
    sleep(clock, faults.disturbedUntilMs + 5000 - clock.now())
  );
  world.calm = sleep(clock, plan === NO_FAULTS ? 0 : FAULTY_MS).then(stopFaults);
  operate(world).then(
    () => (isOperating = false),
    (error) => broken("ownFault", error.stack),
  );

  async function untilEnded() {
    while (failures.length === 0) {
      await sleep(clock, 5000);
      const stillMs = clock.now() - Math.max(witness.progressAtMs, START_MS + FAULTY_MS);
      const isStuck = stillMs > (witness.openRuns.length > 0 ? RUN_STANDSTILL_MS : STANDSTILL_MS);
      if (isOperating && !isStuck) continue;
      const reason = (await unfinished(world, bystander)) ?? (isOperating && "A request has no answer.");
      if (!reason) return;
      if (isStuck) broken(witness.openRuns.length > 0 ? "stuck" : "lost", reason);
    }
  }
  await untilEnded();
  // Long enough for a late message, or the reminder of an errand, to start something again.
  await stopFaults();
  if (plan !== NO_FAULTS) await sleep(clock, MINUTE_MS);
  await untilEnded();
  if (failures.length > 0) return [];

  const results = await audit(world, bystander);
  if (plan === NO_FAULTS) return results;
  await auditListings(world, bystander);
  if (workload.mix.retention) await outlastRetention(world, bystander);
  return results;
}

/** All runs expire, with fresh faults at first. */
async function outlastRetention(world, bystander) {
  const { clock, faults, outside, witness, broken } = world;
  // A window that waits in vain gives up after a week, and lets later ones run.
  const endedRunIds = [...witness.runs.keys()];
  outside.busyRunIds.clear();
  faults.haltCount = 0;
  for (const [days, isFaulty] of [
    [47, true],
    [3, false],
    [47, false],
    [1, false],
  ]) {
    faults.isOn = isFaulty;
    clock.jump(days * DAY_MS);
    await sleep(clock, isFaulty ? 150_000 : 45_000);
  }
  const windows = (await bystander.queries.triggerRuns()).value;
  const forWaiting = windows.some(({ status }) => status === "Waiting") ? ["agenda", "triggerRuns"] : [];
  const kept = ["gate", "meta", "trigger", ...forWaiting];
  const left = (await world.contents()).filter((kind) => !kept.includes(kind));
  if (left.length > 0) broken("retention", `Still stored: ${left.join(", ")}.`);
  if (endedRunIds.some((runId) => outside.busyRunIds.has(runId)))
    broken("twice", "An activity ran after all had ended.");
}

function newWorld({ name, workload, plan }: Scenario, log) {
  // Nothing here does I/O, so all that can happen has happened once the microtasks have run.
  const clock = new VirtualClock(undefined, () => new Promise((resolve) => process.nextTick(resolve)));
  const dice = diceOf(`world ${name}`);
  const failures: string[] = [];
  const broken: Broken = (promise, detail) => {
    failures.push(`${PROMISES[promise]}: ${detail}`);
    trace(undefined, "broken", failures.at(-1));
  };
  function trace(worker, what: string, target: string) {
    log?.(`${((clock.now() - START_MS) / 1000).toFixed(3)} ${worker?.id ?? ""} ${what} ${target}`);
  }
  /** For whatever a user or a log gets to see. */
  function show(record: unknown) {
    const text = workload.mix.secrets ? stringifyJson(record) : "";
    const position = text.indexOf("hush");
    if (position >= 0)
      broken("secret", `This was shown: ${text.slice(Math.max(position - 80, 0), position + 20)}`);
  }
  function trouble(what: string, error) {
    trace(undefined, what, error.message);
    if (!EXPECTED_TROUBLE.test(error.message) && !(error instanceof LeaseLost))
      broken("ownFault", `${what}: ${error.stack}`);
  }
  async function publish(_target, outcome) {
    if (world.faults.isOn && dice.chance(plan.messageRate)) throw new Error("Injected fault: no receiver.");
    show(outcome);
    world.published.add(outcome.run.runId);
  }
  async function callBack(token: string, body) {
    await sleep(clock, dice.pick([0, 0, 300, 5000]));
    await ask(world, (engine) => engine.acceptCallback(token, body));
  }
  const logged = workload.mix.secrets && { pipelineRun: show, activityRun: show, triggerRun: show };
  const world = {
    ...{ workload, clock, dice, failures, broken, trace, show, callBack },
    ...withContents(createMemoryBackend(clock)),
    deployment: { ...deploymentFor(workload), publish },
    observer: { trouble, ...logged },
    mostSkewMs: plan.mostSkewMs,
    hasJobs: workload.mix.jobs,
    totals: newTotals(),
    outside: newOutside(),
    accepted: { runIds: [], backfills: [] },
    published: new Set<string>(),
  };
  const cluster = new Cluster(world);
  return Object.assign(world, { cluster, witness: new Witness(world), faults: new Faults(world, plan) });
}

const DEPLOYMENTS = new WeakMap();

function deploymentFor(workload: Workload) {
  if (!DEPLOYMENTS.has(workload)) DEPLOYMENTS.set(workload, deploymentOf(workload.resources));
  return DEPLOYMENTS.get(workload);
}
