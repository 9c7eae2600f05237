import { setImmediate as nextTurn } from "node:timers/promises";

/** A clock that jumps to the next timer whenever nothing else can happen. For work that does no real I/O. */
export class VirtualClock {
  #nowMs: number;
  #timers: { atMs: number; callback: () => void }[] = [];
  #nextTurn: () => Promise<unknown>;

  /** `turn` resolves once all that can happen without a timer has happened. */
  constructor(start = "2026-01-01T00:00:00Z", turn: () => Promise<unknown> = nextTurn) {
    this.#nextTurn = turn;
    this.#nowMs = Date.parse(start);
  }

  now = () => this.#nowMs;
  monotonic = () => this.#nowMs;

  after = (delayMs: number, callback: () => void) => {
    const timer = { atMs: this.#nowMs + Math.max(delayMs, 0), callback };
    this.#timers.splice(this.#timers.findLastIndex(({ atMs }) => atMs <= timer.atMs) + 1, 0, timer);
    return () => {
      const position = this.#timers.indexOf(timer);
      if (position >= 0) this.#timers.splice(position, 1);
    };
  };

  /** Lets `durationMs` pass, firing timers on the way. */
  async pass(durationMs: number) {
    const endMs = this.#nowMs + durationMs;
    await this.#nextTurn();
    while (this.#timers[0] && this.#timers[0].atMs <= endMs) await this.#fireNext();
    this.#nowMs = endMs;
  }

  /** Moves on at once, as when a machine sleeps. Timers that were passed fire late. */
  jump(durationMs: number) {
    this.#nowMs += durationMs;
  }

  /** Lets time pass until `work` is done. */
  async during<T>(work: Promise<T>, limitMs = 24 * 3600_000): Promise<T> {
    const endMs = this.#nowMs + limitMs;
    let isDone = false;
    work.then(
      () => (isDone = true),
      () => (isDone = true),
    );
    await this.#nextTurn();
    while (!isDone) {
      if (!this.#timers[0] || this.#timers[0].atMs > endMs) throw new Error("The work never ended.");
      await this.#fireNext();
    }
    return work;
  }

  async #fireNext() {
    const timer = this.#timers.shift()!;
    this.#nowMs = Math.max(this.#nowMs, timer.atMs);
    timer.callback();
    await this.#nextTurn();
  }
}
