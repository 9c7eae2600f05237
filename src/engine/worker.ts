// Does for one process what the Functions host does on Azure: delivers queue messages, and keeps the heartbeat.
import type { Backend, Delivery, Messages } from "../backends/backend.ts";
import { waitAtMost } from "../backends/clock.ts";
import { type Engine, openEngine } from "./engine.ts";
import { type EngineOptions, WORK_QUEUE } from "./runtime.ts";

const MAX_RUNS_AT_ONCE = 256;
const MAX_RECEIVED_AT_ONCE = 32;
const MAX_DELIVERIES = 5;

export interface Worker {
  engine: Engine;
  /** Activities get `graceMs` to end. Whatever is unfinished goes on under the next worker. */
  stop(graceMs: number): Promise<void>;
}

/** `idleMs` is how often to look for due triggers, and for messages that are delayed or from other processes. */
export async function startWorker(options: EngineOptions, idleMs: number): Promise<Worker> {
  const { backend, clock, timing, observer } = options;
  const handling = new Set<Promise<void>>();
  let isStopped = false;

  const messages: Messages = {
    receive: (...args) => backend.messages.receive(...args),
    async send(queue, body, delayMs) {
      await backend.messages.send(queue, body, delayMs);
      if (!delayMs) receiving.hurry();
    },
  };
  const engine = await openEngine({ ...options, backend: { ...backend, messages } satisfies Backend });

  async function handle(delivery: Delivery): Promise<void> {
    await engine.handleMessage(parsed(delivery.body), delivery.deliveryCount > MAX_DELIVERIES);
    await delivery.complete();
  }

  async function receive(): Promise<void> {
    const room = Math.min(MAX_RUNS_AT_ONCE - handling.size, MAX_RECEIVED_AT_ONCE);
    if (room === 0) return;
    // A message that shows again while its run is still going is a harmless repeat, so hiding is not renewed.
    const deliveries = await messages.receive(WORK_QUEUE, room, timing.leaseMs);
    for (const delivery of deliveries) {
      const handled = handle(delivery)
        .catch((error: unknown) => observer?.trouble?.("Driving a run", error))
        .finally(() => {
          if (handling.size === MAX_RUNS_AT_ONCE) receiving.hurry();
          handling.delete(handled);
        });
      handling.add(handled);
    }
    if (deliveries.length === room) receiving.hurry();
  }

  function repeat(what: string, work: () => Promise<void>): { hurry(): void; done: Promise<void> } {
    let isHurried = false;
    let rouse = (): void => {};
    const loop = async (): Promise<void> => {
      while (!isStopped) {
        isHurried = false;
        let pauseMs = idleMs;
        await work().catch((error: unknown) => {
          observer?.trouble?.(what, error);
          pauseMs = Math.max(idleMs, timing.pollMs);
        });
        if (isHurried) continue;
        await waitAtMost(clock, pauseMs, new Promise<void>((resolve) => (rouse = resolve)));
      }
    };
    const hurry = (): void => {
      isHurried = true;
      rouse();
    };
    return { hurry, done: loop() };
  }

  const receiving = repeat("Receiving messages", receive);
  const ticking = repeat("Checking what is due", () => engine.tick());

  return {
    engine,
    async stop(graceMs) {
      isStopped = true;
      receiving.hurry();
      ticking.hurry();
      await Promise.all([receiving.done, ticking.done, engine.leave(graceMs)]);
      await Promise.all(handling);
    },
  };
}

/** Garbage goes on as text, as it does on Azure, for the engine to drop. */
function parsed(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return body;
  }
}
