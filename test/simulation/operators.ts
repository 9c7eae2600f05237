// People and services that use the factory meanwhile. They ask any worker, and ask again until one answers.
import { sleep, waitAtMost } from "../../src/backends/clock.ts";
import { UserError } from "../../src/values/errors.ts";
import { START_MS } from "./workload.ts";

const PATIENCE_MS = 15_000;

/** Gives the answer, or the `UserError` that refused it. */
export async function ask(world, call) {
  const { clock, dice, cluster, observer } = world;
  for (;;) {
    const worker = dice.pick(cluster.workers);
    const asking =
      worker &&
      call(worker.engine).then(
        (answer) => ({ answer }),
        (error) => (error instanceof UserError ? { answer: error } : observer.trouble("Answering", error)),
      );
    const reply = asking && (await waitAtMost(clock, PATIENCE_MS, asking)) && (await asking);
    if (reply) return reply.answer;
    await sleep(clock, dice.between(100, 3000));
  }
}

/** Resolves when all have had their answers. `world.accepted` then has what was acknowledged. */
export function operate(world) {
  const { workload, clock, dice, witness, accepted, broken } = world;
  const { mix, manual, files, timed } = workload;
  const within = (seconds: number) => sleep(clock, dice.between(0, seconds * 1000));
  async function demand(call) {
    const answer = await ask(world, call);
    if (answer instanceof UserError) broken("ownFault", `A sound request was refused: ${answer.message}`);
    return answer;
  }

  async function createRun(name: string, options) {
    const create = () => demand((engine) => engine.createRun(name, options));
    const runIds = await Promise.all(dice.chance(0.3) ? [create(), create()] : [create()]);
    if (new Set(runIds).size > 1) broken("twice", `The key ${options.idempotencyKey} gave two runs.`);
    accepted.runIds.push(runIds[0]);
    return runIds[0];
  }

  async function runByHand(name: string, position: number) {
    await within(20);
    const key = `asked ${"i".repeat(position)}`;
    const runId = await createRun(name, { idempotencyKey: key, parameters: { key } });
    const run = witness.runs.get(runId);
    if (!mix.reruns || !run) return;
    await run.ended;
    const again = { referenceRunId: runId, isRecovery: true, startFromFailure: true };
    if (run.status !== "Succeeded") await createRun(name, { ...again, idempotencyKey: `${key} again` });
  }

  async function cancelSome() {
    for (let left = dice.between(1, 4); left > 0; left--) {
      await within(15);
      const run = dice.pick(witness.openRuns);
      if (!run) continue;
      const isRecursive = dice.chance(0.5);
      const refusal = await ask(world, (engine) => engine.cancelRun(run.request.runId, isRecursive));
      if (!refusal && run.sequenceAtCancel === undefined)
        broken("lost", `The cancel of ${run.name} is lost.`);
    }
  }

  /** As Event Grid does: until a worker acknowledges, and sometimes again afterwards. */
  async function dropFile(name: string) {
    await within(30);
    const blob = { account: "lake", container: "in", name, version: "1", size: 1, url: "" };
    const event = { kind: "created", ...blob, occurredAtMs: clock.now() };
    do await demand((engine) => engine.triggers.acceptEvent(event));
    while (dice.chance(0.4) && (await within(10), true));
  }

  async function backfill(name: string, which: string, afterMs: number) {
    const { fromMs, toMs } = timed.find((one) => one.name === name);
    await sleep(clock, afterMs - clock.now());
    const id = dice.guid();
    await demand((engine) => engine.triggers.timetables.backfill(name, { fromMs, toMs, which }, id));
    accepted.backfills.push({ name, id });
  }

  /** A worker that was paused may still carry out `begin` after `end`, so `end` is repeated once all is calm. */
  async function interrupt(begin, meanwhile, end) {
    await within(30);
    await demand(begin);
    await meanwhile();
    await demand(end);
    await world.calm;
    await demand(end);
  }

  async function untilDrained() {
    for (let polls = 0; polls < 12 && !world.isDrained; polls++) {
      await within(8);
      world.isDrained = (await demand((engine) => engine.drain.status())).state === "Drained";
    }
    await within(30);
    world.isDrained = false;
  }

  async function steerWindows() {
    for (let left = dice.between(1, 3); left > 0; left--) {
      await within(30);
      const windows = [...witness.runs.values()].filter(({ request }) => request.invoker.name === "Windows");
      const id = dice.pick(windows)?.request.invoker.id;
      const command = dice.pick(["cancel", "rerun", "backfill"]);
      if (command === "backfill") await backfill("Windows", dice.pick(["failed", "all"]), 0);
      else if (id) await ask(world, (engine) => engine.triggers[command]("Windows", id));
    }
  }

  const afterLast = (name: string) =>
    Math.max(timed.find((one) => one.name === name).toMs, START_MS) + 10_000;
  return Promise.all([
    ...manual.map(runByHand),
    ...files.map(dropFile),
    mix.cancels && cancelSome(),
    mix.backfill && backfill("Idle", "all", afterLast("Idle")),
    // An outage makes a schedule miss occurrences, by design.
    mix.schedule && backfill("Schedule", "missing", afterLast("Schedule")),
    mix.windows && mix.windowCommands && steerWindows(),
    mix.windows &&
      mix.stops &&
      interrupt(
        ({ triggers }) => triggers.stop("Windows"),
        () => within(30),
        ({ triggers }) => triggers.start("Windows"),
      ),
    mix.drain &&
      interrupt(
        ({ drain }) => drain.begin(600),
        untilDrained,
        ({ drain }) => drain.resume(),
      ),
  ]);
}
