// Real workers on one memory backend, each with its own faults and its own view of the time. They either poll,
// as `serve` does, or are handed messages and ticks, as on Azure.
import { openEngine } from "../../src/engine/engine.ts";
import { startWorker } from "../../src/engine/worker.ts";
import { withFaults } from "../support/faults.ts";
import { TIMING, withOneQueue } from "../support/test-engine.ts";
import { workType } from "./work.ts";

const IDLE_MS = 15_000;
const TICK_MS = 20_000;
/** On Azure, a message stays hidden this long when the instance that has it dies. */
const HIDDEN_MS = 600_000;
const RETRY_MS = 5000;
const MAX_DELIVERIES = 5;

export class Cluster {
  /** Those that have started, some of them paused. */
  workers = [];
  #world;
  #isHosted = false;
  #started = 0;

  constructor(world) {
    this.#world = world;
  }

  start(size: number, { isHosted }) {
    this.#isHosted = isHosted;
    for (let count = 0; count < size; count++) this.#startOne();
    if (this.#isHosted) this.#tick();
  }

  /** An engine that nothing befalls and nothing drives, to prepare the state and to read it. */
  openBystander() {
    const { backend, clock, witness } = this.#world;
    const worker = { id: "bystander", clock };
    return openEngine(this.#optionsOf(worker, witness.watch(backend, worker)));
  }

  crash(worker, never: Promise<unknown>) {
    Object.assign(worker, { frozen: never, isDead: true });
    this.#replace(worker);
  }

  restart(worker) {
    if (!worker.stop || worker.isReplaced) return;
    this.#replace(worker);
    this.#world.clock.after(0, () => worker.stop(this.#world.dice.pick([0, 2000, 10_000])));
  }

  #replace(worker) {
    if (worker.isReplaced) return;
    worker.isReplaced = true;
    this.workers = this.workers.filter((other) => other !== worker);
    this.#world.clock.after(this.#world.dice.between(0, 8000), () => this.#startOne());
  }

  #startOne() {
    const { clock, dice, faults, witness, backend, mostSkewMs } = this.#world;
    const skewMs = dice.between(-mostSkewMs, mostSkewMs);
    const worker = { id: `worker ${++this.#started}` };
    worker.clock = {
      now: () => clock.now() + skewMs,
      monotonic: clock.monotonic,
      after(delayMs, callback) {
        let isCancelled = false;
        const fire = () => (worker.frozen ? worker.frozen.then(fire) : isCancelled || callback());
        const cancel = clock.after(delayMs, fire);
        return () => ((isCancelled = true), cancel());
      },
    };
    const watched = witness.watch(withOneQueue(backend), worker);
    const send = async (queue, body, delayMs = 0) => {
      for (const lateMs of faults.copiesOfMessage()) {
        if (this.#isHosted) clock.after(delayMs + lateMs, () => this.#deliver(body, 1));
        else await watched.messages.send(queue, body, delayMs + lateMs);
      }
    };
    const own = withFaults(
      { ...watched, messages: { ...watched.messages, send } },
      (call) => faults.before(worker, call),
      (call) => faults.atPoint(worker, call),
    );
    const options = this.#optionsOf(worker, own);
    const starting = this.#isHosted
      ? openEngine(options).then((engine) => ({ engine, stop: engine.leave }))
      : startWorker(options, IDLE_MS);
    starting.then(
      (started) => worker.isReplaced || this.workers.push(Object.assign(worker, started)),
      (error) => (this.#world.observer.trouble("Starting", error), this.#replace(worker)),
    );
  }

  #optionsOf(worker, backend) {
    const { deployment, dice, observer, hasJobs } = this.#world;
    const type = workType(this.#world, worker);
    return {
      backend,
      observer,
      workerId: worker.id,
      jobsAtOnce: hasJobs ? 2 : 0,
      clock: worker.clock,
      timing: TIMING,
      deployment: () => deployment,
      findActivityType: () => type,
      startsMarkedTriggers: true,
      publicUrl: async () => "",
      random: dice.random,
      newGuid: dice.guid,
    };
  }

  #tick() {
    const { clock, dice, observer } = this.#world;
    dice
      .pick(this.workers)
      ?.engine.tick()
      .catch((error) => observer.trouble("Ticking", error));
    clock.after(this.workers.length > 0 ? TICK_MS : 1000, () => this.#tick());
  }

  #deliver(body: string, count: number) {
    const { clock, dice, observer } = this.#world;
    const worker = dice.pick(this.workers.filter(({ frozen }) => !frozen));
    if (!worker) return void clock.after(1000, () => this.#deliver(body, count));
    const again = () => this.#deliver(body, count + 1);
    const complete = clock.after(HIDDEN_MS, again);
    worker.engine.handleMessage(JSON.parse(body), count > MAX_DELIVERIES).then(
      () => worker.isDead || complete(),
      (error) => (observer.trouble("Handling a message", error), complete(), clock.after(RETRY_MS, again)),
    );
  }
}
