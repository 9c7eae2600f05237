// The real engine on lasting state and a virtual clock. It can be killed at any commit or SQL call, and starts again.
import { setImmediate as nextTurn } from "node:timers/promises";
import { findActivityType } from "../../src/activities/registry.ts";
import { loadLocally } from "../../src/app/local.ts";
import { VirtualClock } from "../../src/app/simulation/virtual-clock.ts";
import { withFaults } from "../support/faults.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { openEngine } from "../../src/engine/engine.ts";

const NEVER = new Promise(() => {});
const HEARTBEAT_MS = 5 * 60_000;
const TIMING = { leaseMs: 30_000, pollMs: 30_000 };

/** `onPoint` hears of each point, such as `after load`. It may wait, throw to fail the call, or give "kill". */
export async function mortalHost(
  factory: string,
  startMs: number,
  onPoint: (point: string) => Promise<unknown>,
) {
  const clock = new VirtualClock(startMs);
  const memory = createMemoryBackend(clock);
  const { connections, ...deployment } = loadLocally({ factory, publicUrl: async () => "" });
  const busy = new Set<Promise<unknown>>();
  const troubles = [];
  const host = { engine: undefined, isAlive: false, troubles, activityRuns: [], runs: [], passUntil };
  const begin = (work) => void work.catch((error) => troubles.push(error));
  const send = async (_queue, body, delayMs = 0) =>
    void clock.after(delayMs, () => host.isAlive && begin(host.engine.handleMessage(JSON.parse(body))));

  async function start() {
    let isDead = false;
    let die;
    const death = new Promise((_, reject) => (die = reject));
    death.catch(() => {});
    /** A dead process does nothing more, and the database rolls back what it left open. */
    async function reach(point: string) {
      if (!isDead && (await onPoint(point)) === "kill") {
        [isDead, host.isAlive] = [true, false];
        die(new Error("The process is dead."));
      }
      if (isDead) await death;
    }

    const watched = (database) => ({
      ...database,
      async *run(command, signal) {
        const name = command.procedure?.name ?? "query";
        await reach(`before ${name}`);
        yield* database.run(command, signal);
        await reach(`after ${name}`);
      },
      async load(load, guard) {
        const confirmLease = () =>
          reach("within load").then(() => Promise.race([guard.confirmLease(), death]));
        await reach("before load");
        const count = await database.load(load, { ...guard, confirmLease });
        await reach("after load");
        return count;
      },
    });
    const database = (...args) => connections.database(...args).then(watched);
    const deployed = { ...deployment, connections: { ...connections, database } };

    host.isAlive = true;
    host.engine = await openEngine({
      backend: withFaults({ ...memory, messages: { ...memory.messages, send } }, ({ method }) =>
        isDead || method === "commit" ? reach("commit").catch(() => NEVER) : undefined,
      ),
      clock: {
        now: () => clock.now(),
        monotonic: () => clock.now(),
        after: (delayMs, callback) => clock.after(delayMs, () => isDead || callback()),
      },
      timing: TIMING,
      deployment: () => deployed,
      findActivityType(name) {
        const type = findActivityType(name);
        const run = (input, context) => {
          const work = type.run(input, context);
          const ended = Promise.race([work, death]).catch(() => {});
          busy.add(ended);
          void ended.then(() => busy.delete(ended));
          return work;
        };
        return type && { ...type, run };
      },
      startsMarkedTriggers: true,
      publicUrl: async () => "",
      observer: {
        trouble: (_what, error) => isDead || troubles.push(error),
        activityRun: (record) => host.activityRuns.push(record),
        pipelineRun: (record) => host.runs.push(record),
      },
    });
  }

  /** The clock stands still while an activity works. */
  async function passUntil(timeMs: number) {
    while (clock.now() < timeMs) {
      clock.moveTo(
        Math.min(clock.nextTimerAtMs(), (Math.floor(clock.now() / HEARTBEAT_MS) + 1) * HEARTBEAT_MS),
      );
      if (!host.isAlive) await start();
      if (clock.now() % HEARTBEAT_MS === 0) begin(host.engine.tick());
      do await Promise.all(busy).then(() => nextTurn());
      while (busy.size > 0 || clock.callDue() > 0);
    }
  }

  await start();
  return host;
}
