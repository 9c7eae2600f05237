// Does on a virtual clock what the Functions host does on Azure: delivers messages and ticks, each when it is due.
import { setImmediate as nextTurn } from "node:timers/promises";
import { findActivityType } from "../../activities/registry.ts";
import type { Backend } from "../../backends/backend.ts";
import { createMemoryBackend } from "../../backends/memory.ts";
import { type Engine, openEngine } from "../../engine/engine.ts";
import type { EngineOptions, Timing } from "../../engine/runtime.ts";
import { dueReminders } from "../../engine/storage/agenda.ts";
import { Store } from "../../engine/storage/store.ts";
import { END_OF_TIME_MS } from "../../definitions/triggers/calendar.ts";
import { required } from "../../values/errors.ts";
import type { VirtualClock } from "./virtual-clock.ts";

/** No worker dies and none shares the state, so these only decide how often the engine looks in vain. */
const TIMING: Timing = { leaseMs: 60_000, pollMs: 60_000 };
/** The engine never waits for memory, so a long loop would otherwise keep Ctrl-C from being heard. */
const COMMITS_PER_TURN = 500;
/** Nothing here fails by chance, so a fault that comes this often will never pass. */
const MAX_TROUBLES = 100;

/** What a test puts in place of the real activities and of chance. */
export type StandIns = Partial<Pick<EngineOptions, "findActivityType" | "random" | "newGuid">>;

type HostOptions = Pick<EngineOptions, "deployment" | "publicUrl" | "observer"> & StandIns;

export class VirtualHost {
  /** Timers, messages and ticks so far. */
  wakeCount = 0;
  readonly store: Store;
  readonly #clock: VirtualClock;
  readonly #options: EngineOptions;
  #engine: Engine | undefined;
  /** Real work that is under way. Everything else ends within a turn of the event loop, or waits for the clock. */
  #busyCount = 0;
  #rouse = (): void => {};
  readonly #troubles: unknown[] = [];

  static async open(clock: VirtualClock, options: HostOptions): Promise<VirtualHost> {
    const host = new VirtualHost(clock, options);
    host.#engine = await openEngine(host.#options);
    return host;
  }

  private constructor(clock: VirtualClock, options: HostOptions) {
    const backend = this.#adapt(createMemoryBackend(clock));
    const trouble = (what: string, error: unknown): void => {
      this.#troubles.push(error);
      options.observer?.trouble?.(what, error);
    };
    this.#clock = clock;
    this.store = new Store(backend);
    this.#options = {
      ...options,
      backend,
      clock,
      timing: TIMING,
      startsMarkedTriggers: false,
      observer: { ...options.observer, trouble },
      findActivityType: (name) => {
        const type = (options.findActivityType ?? findActivityType)(name);
        return type && { ...type, run: (input, context) => this.#track(type.run(input, context)) };
      },
    };
  }

  get engine(): Engine {
    return required(this.#engine, "the engine");
  }

  /** Lets engine work go on by itself. It may wait for the clock, so nothing here can wait for it. */
  begin(what: string, work: Promise<unknown>): void {
    work.catch((error: unknown) => this.#options.observer?.trouble?.(what, error));
  }

  /** Does all that is due now, and gives when something next is: Infinity for never. An abort ends it early. */
  async runDue(signal?: AbortSignal): Promise<number> {
    for (;;) {
      await this.#untilQuiet(signal);
      if (this.#troubles.length >= MAX_TROUBLES) throw this.#troubles.at(-1);
      const [reminder] = await dueReminders(this.store, END_OF_TIME_MS, 1, undefined);
      const remindAtMs = reminder?.dueAtMs ?? Infinity;
      const nextAtMs = Math.min(remindAtMs, this.#clock.nextTimerAtMs());
      if (nextAtMs > this.#clock.now() || signal?.aborted) return nextAtMs;
      const called = this.#clock.callDue();
      if (called === 0) this.begin("Checking what is due", this.engine.tick());
      this.wakeCount += called || 1;
    }
  }

  async #untilQuiet(signal: AbortSignal | undefined): Promise<void> {
    for (await nextTurn(); this.#busyCount > 0 && !signal?.aborted; await nextTurn()) {
      const roused = new Promise<void>((resolve) => (this.#rouse = resolve));
      signal?.addEventListener("abort", this.#rouse);
      await roused;
      signal?.removeEventListener("abort", this.#rouse);
    }
  }

  async #track<T>(work: Promise<T>): Promise<T> {
    this.#busyCount++;
    try {
      return await work;
    } finally {
      if (--this.#busyCount === 0) this.#rouse();
    }
  }

  /** A message is a timer, so no queue is ever polled. */
  #adapt(memory: Backend): Backend {
    let commitCount = 0;
    let pause = Promise.resolve();
    const deliver = (body: string): void =>
      this.begin("Driving a run", this.engine.handleMessage(JSON.parse(body)));
    return {
      ...memory,
      rows: {
        ...memory.rows,
        commit: async (partition, writes) => {
          if (++commitCount % COMMITS_PER_TURN === 0) pause = this.#track(nextTurn());
          // Every commit waits, so that runs which start together keep their order.
          await pause;
          return memory.rows.commit(partition, writes);
        },
      },
      messages: {
        ...memory.messages,
        send: (_queue, body, delayMs = 0) =>
          Promise.resolve(void this.#clock.after(delayMs, () => deliver(body))),
      },
    };
  }
}
