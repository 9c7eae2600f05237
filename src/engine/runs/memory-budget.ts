import type { ActivityContext } from "../../activities/activity.ts";

interface Waiter {
  sizeMb: number;
  admit(): void;
}

/** Lets activities start in turn while their declared memory fits. One larger than the budget runs alone. */
export class MemoryBudget {
  readonly #totalMb: number;
  #usedMb = 0;
  /** These go first, which also bounds how many attempts can be half begun. */
  readonly #resizing = new Set<Waiter>();
  readonly #starting = new Set<Waiter>();

  constructor(totalMb: number) {
    this.#totalMb = totalMb;
  }

  /** Whether work of this size would begin at once. */
  hasRoomFor(sizeMb: number): boolean {
    return this.#resizing.size + this.#starting.size === 0 && this.#fits(sizeMb);
  }

  /** `work` may trade its share for another. It holds none while it waits, so waiters never block each other. */
  async within<T>(
    sizeMb: number,
    signal: AbortSignal,
    work: (withMemory: ActivityContext["withMemory"]) => Promise<T>,
  ): Promise<T> {
    if (this.hasRoomFor(sizeMb)) this.#usedMb += sizeMb;
    else await this.#waitForRoom(this.#starting, sizeMb, signal);
    try {
      return await work(async (neededMb, inner) => {
        let heldMb = 0;
        this.#usedMb -= sizeMb;
        try {
          await this.#waitForRoom(this.#resizing, Math.ceil(neededMb), signal);
          heldMb = Math.ceil(neededMb);
          return await inner();
        } finally {
          this.#release(heldMb - sizeMb);
        }
      });
    } finally {
      this.#release(sizeMb);
    }
  }

  #release(sizeMb: number): void {
    this.#usedMb -= sizeMb;
    this.#admitWaiting();
  }

  #waitForRoom(line: Set<Waiter>, sizeMb: number, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        line.delete(waiter);
        reject(signal.reason as Error);
        this.#admitWaiting();
      };
      const waiter: Waiter = {
        sizeMb,
        admit() {
          signal.removeEventListener("abort", giveUp);
          resolve();
        },
      };
      line.add(waiter);
      signal.addEventListener("abort", giveUp);
      this.#admitWaiting();
    });
  }

  #admitWaiting(): void {
    for (const line of [this.#resizing, this.#starting]) {
      for (const waiter of line) {
        if (!this.#fits(waiter.sizeMb)) return;
        line.delete(waiter);
        this.#usedMb += waiter.sizeMb;
        waiter.admit();
      }
    }
  }

  #fits(sizeMb: number): boolean {
    return this.#usedMb === 0 || this.#usedMb + sizeMb <= this.#totalMb;
  }
}
