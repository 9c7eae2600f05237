// Drives one run for as long as it has something to do: advance, commit, then act on what was committed.
import { waitAtMost } from "../../backends/clock.ts";
import { advance, isUnsettled, MAX_EVENTS_PER_STEP } from "../../pipelines/machine.ts";
import { hasEnded, type RunEvent } from "../../pipelines/model.ts";
import { nextDueAtMs, type RunState } from "../../pipelines/run-state.ts";
import type { Step } from "../../pipelines/step.ts";
import type { Gates } from "../gates.ts";
import { begunRow } from "../queries/activity-runs.ts";
import { announceStep } from "../queries/announce.ts";
import type { Runtime } from "../runtime.ts";
import type { Snapshot } from "../snapshots.ts";
import { flushOutbox, type OutboxRow, outboxRows } from "../storage/outbox.ts";
import { asPut, type Change } from "../storage/store.ts";
import { runPartition } from "../storage/subjects.ts";
import { rideOut } from "./lease-term.ts";
import type { Lease } from "./lease.ts";
import { chainErrands, errandsOf } from "./run-errands.ts";
import { isCanceling, type RunHead } from "./run-head.ts";
import { RunningAttempts } from "./running-attempts.ts";

// Leaves room in a batch for one last move, the header, the index row, applied inbox rows and the outbox.
const MAX_RECORDS_PER_STEP = 83;
/** A shorter wait is cheaper than another queue execution. */
const HOLD_MS = 1000;

interface Report {
  /** Absent when only a commit is wanted, to confirm the lease. */
  event?: RunEvent;
  stored?: { resolve(): void; reject(error: unknown): void };
}

interface DriverParts {
  runtime: Runtime;
  gates: Gates;
  lease: Lease;
  snapshot: Snapshot;
  state: RunState;
}

export class Driver {
  readonly #parts: DriverParts;
  readonly #attempts: RunningAttempts;
  #reports: Report[];
  #unsent: OutboxRow[];
  #sending: Promise<void> | undefined;
  /** Quick children end within this time, and the run then need not be loaded again for each. */
  #staysUntilMs = 0;
  #isLeaving = false;
  #mustReread = false;
  #failure: { error: unknown } | undefined;
  #rouse: (() => void) | undefined;

  constructor(parts: DriverParts, firstEvents: RunEvent[]) {
    const { runtime, lease, snapshot } = parts;
    this.#parts = parts;
    this.#reports = firstEvents.map((event) => ({ event }));
    this.#unsent = lease.head.outbox;
    const host = {
      runtime,
      snapshot,
      request: lease.head.request,
      isOnOwnWorker: runtime.jobsAtOnce === 0,
      report: (event?: RunEvent) => this.#store(event),
      reportWaiting: (event: RunEvent) => this.#store(event),
      // A commit that meets a cancel in the inbox goes through, with what it was about to start.
      isCancelled: () => isCanceling(lease.head, parts.state.progress.status),
      confirmLease: async () => {
        // A reply can come so late that the lease it renewed has lapsed again.
        while (!lease.term.isSafe) await this.#store(undefined);
      },
    };
    this.#attempts = new RunningAttempts(host, (event) => this.#report({ event }));
  }

  /** Something may have arrived in the inbox. */
  nudge(): void {
    this.#mustReread = true;
    this.#rouse?.();
  }

  /** Starts nothing more, and lets go of the run once its attempts have ended. */
  leave(): void {
    this.#isLeaving = true;
    this.#rouse?.();
  }

  abortAttempts(): void {
    this.#attempts.handOver();
  }

  /** Gives the run as it was left: ended, or released because it only waits. */
  async drive(): Promise<RunHead> {
    const { runtime, lease } = this.#parts;
    try {
      while (await this.#takeStep()) if (!this.#hasWork()) await this.#waitForWork();
    } catch (error) {
      this.#failure = { error };
      this.#attempts.handOver();
      for (const { stored } of this.#reports) stored?.reject(error);
      throw error;
    }
    await this.#sending;
    await flushOutbox(runtime, runPartition(lease.head.request.runId), this.#unsent);
    return lease.head;
  }

  get #startsNothing(): boolean {
    const { runtime, lease, state } = this.#parts;
    return this.#isLeaving || runtime.drainSignal.holds(lease.head, state.progress.status);
  }

  /** Says whether this worker still holds the run. */
  async #takeStep(): Promise<boolean> {
    const { runtime, gates, lease, state } = this.#parts;
    const { clock, timing } = runtime;
    if (state.progress.status === "Queued" && (await gates.enter(state.request))) {
      this.#reports.push({ event: { kind: "Admitted" } });
    }
    // A drain sees only leases, and may have begun while the run was being loaded.
    if (!lease.term.isHeld) await runtime.drainSignal.refresh();
    const inbox = lease.head.inbox.slice(0, MAX_EVENTS_PER_STEP);
    const reports = this.#reports.slice(0, MAX_EVENTS_PER_STEP - inbox.length);
    const events = [...inbox.map(({ record }) => record), ...reports.flatMap(({ event }) => event ?? [])];
    const world = {
      nowMs: clock.now(),
      random: runtime.random,
      launchable: (name: string) => runtime.snapshots.launchable(runtime.deployment().factory, name),
    };
    // Not waited for: a drain waits for this lease anyway, and a fault here must not cost the run its worker.
    runtime.drainSignal.refresh()?.catch(() => {});
    const records = this.#startsNothing ? 0 : MAX_RECORDS_PER_STEP - inbox.length;
    const step = advance(state, events, world, { records, stopsOverdue: records === 0 });
    if (step.effects.some(({ kind }) => kind === "StartChild")) this.#staysUntilMs = world.nowMs + HOLD_MS;

    const mayRest = this.#reports.length === reports.length && this.#mayRest(step);
    const wakeAtMs = !mayRest ? undefined : isUnsettled(state) ? world.nowMs : nextDueAtMs(state);
    const hasNews = inbox.length + reports.length + step.records.size > 0 || hasEnded(state.progress.status);
    const { header } = lease.head;
    // A wake for a run that has nothing to do yet costs no write.
    if (mayRest && !hasNews && !header.lease && header.wakeAtMs === wakeAtMs) return false;
    if (hasNews || mayRest || lease.term.needsRenewal) {
      const applied = inbox.map(({ key }): Change => ({ kind: "remove", key }));
      await this.#commit(step, applied, mayRest ? { wakeAtMs } : undefined);
    }
    this.#reports.splice(0, reports.length);
    for (const { stored } of reports) stored?.resolve();

    for (const effect of step.effects) {
      if (effect.kind === "StartAttempt") this.#attempts.start(effect.order);
      if (effect.kind === "AbortAttempt") this.#attempts.abort(effect.activityKey);
    }
    if (!lease.term.isHeld || hasEnded(state.progress.status)) return false;
    if (this.#unsent.length === 0) return true;
    // Slow errands go on beside the run, so that they do not hold up the renewal of its lease.
    this.#sending ??= this.#trySending().finally(() => (this.#sending = undefined));
    await waitAtMost(clock, timing.pollMs, this.#sending);
    return true;
  }

  #mayRest({ state, effects, world }: Step): boolean {
    if (hasEnded(state.progress.status)) return true;
    if (this.#attempts.size > 0 || effects.some(({ kind }) => kind === "StartAttempt")) return false;
    if (this.#startsNothing) return true;
    const isDueSoon =
      (nextDueAtMs(state) ?? Infinity) - world.nowMs <= HOLD_MS || world.nowMs < this.#staysUntilMs;
    return !isUnsettled(state) && !isDueSoon && state.request.attachedTo === undefined;
  }

  async #commit(step: Step, applied: Change[], release: { wakeAtMs?: number } | undefined): Promise<void> {
    const { runtime, lease, state } = this.#parts;
    const { request, progress } = state;
    const before = lease.head.header;
    if (before.cancelledBy !== undefined) Object.assign(progress, { cancelledBy: before.cancelledBy });
    const errands = [...errandsOf(runtime, request, progress, step.effects), ...chainErrands(runtime, step)];
    const outbox = outboxRows(runtime, errands);
    const changes = [...applied, ...outbox.map(asPut)];
    for (const [key, record] of step.records) changes.push({ kind: "put", key, record });
    const begun = begunRow(step, before.progress.sequence);
    if (begun) changes.push(begun);

    const strikes = step.progressed ? undefined : before.strikes;
    if (errands.length > 0) await rideOut(runtime, () => runtime.snapshots.saveFor(errands));
    // After a crash here, whoever takes over finds the started attempts and the errands in this commit.
    await lease.commit(
      changes,
      { progress: { ...progress }, wakeAtMs: release?.wakeAtMs, strikes },
      release !== undefined,
    );
    this.#unsent = [...this.#unsent, ...outbox];
    announceStep(runtime.observer, step, before.progress.status);
  }

  /** A fault here must not cost the running activities their lease; the errands wait for the next step. */
  async #trySending(): Promise<void> {
    const { runtime, state } = this.#parts;
    const rows = this.#unsent;
    try {
      await flushOutbox(runtime, runPartition(state.request.runId), rows);
      this.#unsent = this.#unsent.slice(rows.length);
    } catch (error) {
      runtime.observer.trouble?.(`Sending the errands of run ${state.request.runId}`, error);
    }
  }

  #hasWork(): boolean {
    const { lease, state } = this.#parts;
    if (this.#reports.length > 0 || lease.head.inbox.length > 0) return true;
    return this.#startsNothing ? this.#attempts.size === 0 : isUnsettled(state);
  }

  async #waitForWork(): Promise<void> {
    const { runtime, lease, state } = this.#parts;
    const { clock, timing } = runtime;
    if (!this.#mustReread) {
      const nowMs = clock.now();
      const dueAtMs = Math.min(
        nextDueAtMs(state) ?? Infinity,
        this.#staysUntilMs > nowMs ? this.#staysUntilMs : Infinity,
      );
      // Thousands of attached runs may be queued, and the gate wakes the one whose turn it is.
      const pollMs = state.progress.status === "Queued" ? timing.leaseMs / 3 : timing.pollMs;
      const roused = new Promise<void>((resolve) => (this.#rouse = resolve));
      const wasRoused = await waitAtMost(
        clock,
        Math.min(this.#startsNothing ? Infinity : dueAtMs - nowMs, pollMs),
        roused,
      );
      if (wasRoused && !this.#mustReread) return;
    }
    this.#mustReread = false;
    // The renewal that is due would show the same, and it knows how to ride out a storage fault.
    if (!lease.term.needsRenewal) await lease.poll();
  }

  #report(report: Report): void {
    this.#reports.push(report);
    this.#rouse?.();
  }

  #store(event: RunEvent | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure.error;
      this.#report({ event, stored: { resolve, reject } });
    });
  }
}
