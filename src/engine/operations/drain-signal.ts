// What one worker knows of a drain. It reads the order now and then, so that no activity pays a call for it.
import { hasEnded, type RunStatus } from "../../pipelines/model.ts";
import { isCanceling, type RunHead } from "../runs/run-head.ts";
import type { Runtime } from "../runtime.ts";
import { META } from "../storage/format.ts";
import { deploymentIdOf } from "./heartbeat.ts";

export const DRAIN = "drain";

export interface DrainOrder {
  sinceMs: number;
  /** A time at which the order was in storage, however long its write took. Set by the first to read its status. */
  seenAtMs?: number;
  untilMs: number;
  /** It binds only workers with these definitions. So a new deployment goes on while the old one stays drained. */
  deploymentIds: string[];
  by?: string;
}

type Surroundings = Pick<Runtime, "store" | "clock" | "timing" | "salt" | "deployment">;

export class DrainSignal {
  readonly #surroundings: Surroundings;
  #order: DrainOrder | undefined;
  #readAtMs = -Infinity;
  #reading: Promise<void> | undefined;

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  /** No worker takes up a run or a job on knowledge older than this. */
  get staleAfterMs(): number {
    return this.#surroundings.timing.leaseMs / 3;
  }

  /** As last read. */
  get isOn(): boolean {
    return this.#binds(this.#order);
  }

  /** A cancel starts nothing, and may be what a drain waits for. An attached run belongs to its command. */
  holds(head: RunHead, status: RunStatus): boolean {
    if (!this.isOn || head.request.attachedTo !== undefined) return false;
    return !isCanceling(head, status) && !hasEnded(status);
  }

  /** Undefined if what it knows is recent enough. */
  refresh(): Promise<void> | undefined {
    if (this.#surroundings.clock.monotonic() - this.#readAtMs < this.staleAfterMs) return undefined;
    return (this.#reading ??= this.read()
      .then(() => {})
      .finally(() => (this.#reading = undefined)));
  }

  /** On knowledge that is recent now. If storage will not say, the answer is yes. */
  async mayBeOn(): Promise<boolean> {
    try {
      for (let reading = this.refresh(); reading; reading = this.refresh()) await reading;
      return this.isOn;
    } catch {
      return true;
    }
  }

  /** The order in force, if there is one. */
  async read(): Promise<DrainOrder | undefined> {
    const { store, clock } = this.#surroundings;
    const askedAtMs = clock.monotonic();
    const order = (await store.get<DrainOrder>(META, DRAIN))?.record;
    if (askedAtMs >= this.#readAtMs) [this.#order, this.#readAtMs] = [order, askedAtMs];
    return this.#binds(order) ? order : undefined;
  }

  #binds(order: DrainOrder | undefined): boolean {
    const { clock, deployment, salt } = this.#surroundings;
    if (!order || order.untilMs <= clock.now()) return false;
    return order.deploymentIds.includes(deploymentIdOf(deployment().factory, salt));
  }
}
