// The runs that this process is driving. A run has at most one driver here, however many wakes arrive.
import { hasEnded } from "../../pipelines/model.ts";
import type { Gates } from "../gates.ts";
import { type Runtime, WORK_QUEUE } from "../runtime.ts";
import { forget, remind } from "../storage/agenda.ts";
import { runSubject } from "../storage/subjects.ts";
import type { Driver } from "./driver.ts";
import { LeaseLost } from "./lease-term.ts";
import { pickUp } from "./pick-up.ts";
import { readRun, type RunHead } from "./run-head.ts";

/** A wait up to this long is a delayed message. A longer one is left to the agenda until it is this near. */
export const TIMER_HORIZON_MS = 120_000;

interface Turn {
  driver?: Driver;
  /** A wake came during this turn, perhaps too late for the driver to see its cause. */
  wasWoken: boolean;
  done: Promise<void>;
}

export class Drivers {
  readonly #runtime: Runtime;
  readonly #gates: Gates;
  readonly #turns = new Map<string, Turn>();
  #isLeaving = false;

  constructor(runtime: Runtime, gates: Gates) {
    this.#runtime = runtime;
    this.#gates = gates;
  }

  runIds(): string[] {
    return [...this.#turns.keys()];
  }

  /** Tells the driver here, if there is one, to look at the run again. */
  nudge(runId: string): boolean {
    const turn = this.#turns.get(runId);
    if (!turn) return false;
    turn.wasWoken = true;
    turn.driver?.nudge();
    return true;
  }

  async wake(runId: string, delayMs = 0): Promise<void> {
    if (delayMs <= 0 && !this.#isLeaving && this.nudge(runId)) return;
    await this.#runtime.messages.send(WORK_QUEUE, JSON.stringify({ runId }), Math.max(delayMs, 0));
  }

  /** For a run whose reminder may be far off. A worker that dies with the message hides it for ten minutes. */
  async wakeAndRemind(runId: string): Promise<void> {
    const { store, clock, timing } = this.#runtime;
    // Rounded, so that a burst of news makes one row.
    const dueAtMs = (Math.ceil(clock.now() / timing.leaseMs) + 1) * timing.leaseMs;
    await remind(store, { subject: { kind: "run", name: runId }, dueAtMs });
    await this.wake(runId);
  }

  /** Resolves when the run needs this worker no more, or at once if it is being driven here already. */
  async drive(runId: string, afterFailures = false): Promise<void> {
    if (this.nudge(runId)) return;
    if (this.#isLeaving) return this.wake(runId);
    const turn: Turn = { wasWoken: false, done: Promise.resolve() };
    this.#turns.set(runId, turn);
    turn.done = this.#takeTurn(runId, turn, afterFailures);
    await turn.done;
  }

  /** Resolves when no run is being driven here, children that start meanwhile included. */
  async idle(): Promise<void> {
    while (this.#turns.size > 0) await Promise.allSettled([...this.#turns.values()].map(({ done }) => done));
  }

  /** Hands every run back. Activities get `graceMs` to end; then they are aborted, to be resumed elsewhere. */
  async leave(graceMs: number): Promise<void> {
    this.#isLeaving = true;
    for (const { driver } of this.#turns.values()) driver?.leave();
    const cancelTimer = this.#runtime.clock.after(graceMs, () => {
      for (const { driver } of this.#turns.values()) driver?.abortAttempts();
    });
    await this.idle();
    cancelTimer();
  }

  async #takeTurn(runId: string, turn: Turn, afterFailures: boolean): Promise<void> {
    try {
      for (let isFirst = true; isFirst || turn.wasWoken; isFirst = false) {
        turn.wasWoken = false;
        const { store, drainSignal } = this.#runtime;
        const [head] = await Promise.all([readRun(store, runId), drainSignal.refresh()]);
        if (head && drainSignal.holds(head, head.header.progress.status)) {
          await this.#putOff(head);
          continue;
        }
        turn.driver = head && (await pickUp(this.#runtime, this.#gates, head, afterFailures && isFirst));
        if (!turn.driver) continue;
        if (this.#isLeaving) turn.driver.leave();
        const left = await turn.driver.drive();
        if (hasEnded(left.header.progress.status)) return await this.#forget(left);
        // Also when nothing has changed: the timer that brought this turn may have come early.
        await this.#setTimer(left);
      }
    } catch (error) {
      if (!(error instanceof LeaseLost)) throw error;
      // The new holder may have let go already, and the wake's message has been deleted.
      if (turn.wasWoken) return await this.#takeTurn(runId, turn, false);
    } finally {
      if (this.#turns.get(runId) === turn) this.#turns.delete(runId);
    }
  }

  /** The agenda takes the place of the wake, so that no message goes round for as long as a drain lasts. */
  #putOff({ request }: RunHead): Promise<void> {
    const { store, clock, timing } = this.#runtime;
    return remind(store, { subject: runSubject(request), dueAtMs: clock.now() + timing.leaseMs });
  }

  /** The outbox is empty by now. If the reminder has been moved, its next visit removes it. */
  #forget({ header, request }: RunHead): Promise<void> {
    return forget(this.#runtime.store, {
      subject: runSubject(request),
      dueAtMs: header.remindAtMs,
    });
  }

  async #setTimer({ header, request }: RunHead): Promise<void> {
    const delayMs = (header.wakeAtMs ?? Infinity) - this.#runtime.clock.now();
    if (delayMs <= TIMER_HORIZON_MS) await this.wake(request.runId, delayMs);
  }
}
