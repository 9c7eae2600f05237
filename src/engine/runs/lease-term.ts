import { sleep } from "../../backends/clock.ts";
import type { Runtime } from "../runtime.ts";

/** The run or job is no longer this worker's. Not a fault: this one only has to stop. */
export class LeaseLost extends Error {
  constructor() {
    super("Another worker has taken over.");
  }
}

/** How much is left of a lease, as its holder can tell without asking storage. */
export class LeaseTerm {
  readonly #runtime: Runtime;
  /** When the last successful commit was sent, by both clocks: either can stand still while a machine sleeps. */
  #renewed: { atMs: number; monotonicMs: number } | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  get isHeld(): boolean {
    return this.#renewed !== undefined;
  }

  get needsRenewal(): boolean {
    return this.#ageMs() >= this.#runtime.timing.leaseMs / 3;
  }

  /** The last third of a lease is left unused, as a margin for other machines' clocks. */
  get isSafe(): boolean {
    return this.#ageMs() < (this.#runtime.timing.leaseMs * 2) / 3;
  }

  /** `commit` says whether the lease is held afterwards. */
  async renew(commit: () => Promise<boolean>): Promise<void> {
    const { clock } = this.#runtime;
    const firstSent = { atMs: clock.now(), monotonicMs: clock.monotonic() };
    this.#renewed = (await rideOut(this.#runtime, commit)) ? firstSent : undefined;
  }

  #ageMs(): number {
    const { clock } = this.#runtime;
    if (!this.#renewed) return Infinity;
    return Math.max(clock.now() - this.#renewed.atMs, clock.monotonic() - this.#renewed.monotonicMs);
  }
}

/** Retries storage faults for half a lease, since giving up cuts off the holder's activities. */
export async function rideOut<T>({ clock, timing }: Runtime, call: () => Promise<T>): Promise<T> {
  const givesUpAtMs = clock.monotonic() + timing.leaseMs / 2;
  for (let failures = 0; ; failures++) {
    try {
      return await call();
    } catch (error) {
      if (error instanceof LeaseLost || clock.monotonic() > givesUpAtMs) throw error;
      await sleep(clock, Math.min(50 * 2 ** failures, timing.pollMs));
    }
  }
}
