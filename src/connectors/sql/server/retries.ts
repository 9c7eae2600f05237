import { pause } from "../../http/retries.ts";
import { ConnectionFault, ServerError } from "./errors.ts";

/** Azure SQL's documented passing faults, its limits on workers and sessions, and a deadlock's victim. */
const TRANSIENT = [
  615, 926, 1205, 4221, 10928, 10929, 10936, 40143, 40197, 40501, 40540, 40613, 49918, 49919, 49920,
];
/** It passes after a failover, but far more often the name is wrong. */
const CANNOT_OPEN_DATABASE = 4060;
const FIRST_PAUSES_MS = [250, 1000, 4000];
const LATER_PAUSE_MS = 10_000;
const QUICK_RETRIES = 2;
/** A paused serverless database takes about a minute to resume. */
const PATIENCE_MS = 120_000;

/** The retries of one command or load. */
export class Retries {
  readonly #signal: AbortSignal;
  #count = 0;
  #deadlineMs: number | undefined;

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  /** Waits for the next try, or throws the error if there is to be none. */
  async pauseAfter(error: unknown): Promise<void> {
    this.#deadlineMs ??= performance.now() + PATIENCE_MS;
    if (!this.#mayPass(error) || performance.now() > this.#deadlineMs) throw error;
    // Activities that failed together should not come back together.
    const pauseMs = (FIRST_PAUSES_MS[this.#count++] ?? LATER_PAUSE_MS) * (0.75 + Math.random() / 2);
    await pause(pauseMs, this.#signal);
  }

  #mayPass(error: unknown): boolean {
    if (error instanceof ConnectionFault) return error.mayPass;
    if (!(error instanceof ServerError)) return false;
    if (error.numbers.includes(CANNOT_OPEN_DATABASE)) return this.#count < QUICK_RETRIES;
    return error.numbers.some((number) => TRANSIENT.includes(number));
  }
}
