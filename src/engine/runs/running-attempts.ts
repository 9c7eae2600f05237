import type { AttemptOrder, AttemptReport } from "../../pipelines/model.ts";
import { type AttemptHost, executeAttempt, isRepeatable } from "./attempt.ts";

/** How long an aborted attempt gets to stop. After that it is given up, and can publish nothing. */
const ABORT_GRACE_MS = 5000;

interface Running {
  order: AttemptOrder;
  controller: AbortController;
  cancelGrace?: () => void;
}

/** The attempts that one run has in this process. Each ends in exactly one call of `onEnd`. */
export class RunningAttempts {
  readonly #host: AttemptHost;
  readonly #onEnd: (event: AttemptReport) => void;
  readonly #running = new Map<string, Running>();
  #isHandingOver = false;

  constructor(host: AttemptHost, onEnd: (event: AttemptReport) => void) {
    this.#host = host;
    this.#onEnd = onEnd;
  }

  get size(): number {
    return this.#running.size;
  }

  start(order: AttemptOrder): void {
    const running: Running = { order, controller: new AbortController() };
    this.#running.set(order.activityKey, running);
    // The commit that starts it may have been on its way when the others were handed over.
    if (this.#isHandingOver) running.controller.abort();
    executeAttempt(this.#host, order, running.controller.signal).then(
      (event) => {
        const wasCutOff =
          this.#isHandingOver && event.kind === "AttemptEnded" && event.result.status !== "Succeeded";
        this.#end(running, wasCutOff ? this.#interruption(order) : event);
      },
      (error: unknown) => {
        this.#host.runtime.observer.trouble?.(`Resuming the activity "${order.run.name}"`, error);
        this.#end(running, { ...this.#interruption(order), isRepeatable: true });
      },
    );
  }

  abort(activityKey: string): void {
    const running = this.#running.get(activityKey);
    if (!running || running.cancelGrace) return;
    const giveUp = (): void => this.#end(running, this.#interruption(running.order));
    running.cancelGrace = this.#host.runtime.clock.after(ABORT_GRACE_MS, giveUp);
    running.controller.abort();
  }

  /** Aborts them all because this worker is leaving; they are reported as interrupted, not as failed. */
  handOver(): void {
    this.#isHandingOver = true;
    for (const activityKey of this.#running.keys()) this.abort(activityKey);
  }

  #interruption({ activityKey, attempt, run }: AttemptOrder): AttemptReport & { kind: "AttemptInterrupted" } {
    const repeatable = isRepeatable(this.#host.runtime, run);
    return { kind: "AttemptInterrupted", activityKey, attempt, crashed: false, isRepeatable: repeatable };
  }

  #end(running: Running, event: AttemptReport): void {
    if (this.#running.get(running.order.activityKey) !== running) return;
    this.#running.delete(running.order.activityKey);
    running.cancelGrace?.();
    this.#onEnd(event);
  }
}
