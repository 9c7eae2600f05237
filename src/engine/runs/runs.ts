// What others do to a run: create it, tell it something, and see that it is not forgotten.
import { hasEnded, type RunEvent, type RunRequest } from "../../pipelines/model.ts";
import type { Asked } from "../askers.ts";
import type { Gates } from "../gates.ts";
import { createdRunEntry, list } from "../queries/listings.ts";
import type { Runtime } from "../runtime.ts";
import {
  forget,
  LONGEST_RECHECK_MS,
  moveReminder,
  recheckMs,
  remind,
  type Reminder,
} from "../storage/agenda.ts";
import { flushOutbox } from "../storage/outbox.ts";
import { asPut } from "../storage/store.ts";
import { HEADER, INBOX, REQUEST, runPartition, runSubject } from "../storage/subjects.ts";
import { type Drivers, TIMER_HORIZON_MS } from "./drivers.ts";
import { isLeased, isOwnerPaused, readRun, type RunHead, type RunHeader } from "./run-head.ts";

const USED_NAMES = "u|";

export class Runs {
  readonly #runtime: Runtime;
  readonly #gates: Gates;
  readonly #drivers: Drivers;

  constructor(runtime: Runtime, gates: Gates, drivers: Drivers) {
    this.#runtime = runtime;
    this.#gates = gates;
    this.#drivers = drivers;
  }

  /** A repeat collides on the run's id and starts nothing new, but still wakes it: the first try may not have. */
  async start(request: RunRequest): Promise<void> {
    const { store, clock, timing, workerId, observer } = this.#runtime;
    const { runId, attachedTo, createdAtMs } = request;
    const remindAtMs = clock.now() + timing.leaseMs;
    // Both point at a run that may never exist, and their readers allow for that.
    await Promise.all([
      remind(store, { subject: runSubject(request), dueAtMs: remindAtMs }),
      list(store, createdRunEntry(request)),
    ]);
    const header: RunHeader = {
      progress: { status: "Queued", updatedAtMs: createdAtMs, sequence: 0 },
      lease: attachedTo === undefined ? undefined : { owner: attachedTo, untilMs: remindAtMs },
      remindAtMs,
    };
    const version = await store.commit(runPartition(runId), [
      { kind: "insert", key: HEADER, record: header },
      { kind: "insert", key: REQUEST, record: request },
    ]);

    if (attachedTo === workerId) {
      this.#drivers.drive(runId).catch((error: unknown) => observer.trouble?.(`Driving run ${runId}`, error));
    } else if (request.concurrency !== undefined && version !== undefined) {
      // Queueing here keeps the order of creation, and the gate sends the wake.
      await this.#gates.enter(request);
    } else {
      await this.#drivers.wake(runId);
    }
  }

  /**
   * Puts an event in the run's inbox under `name`. Rewriting the header in the same commit fails a holder's
   * release, so the event cannot be missed. Says no if the run has ended, or `once` is set and the name is used.
   */
  async post(
    runId: string,
    name: string,
    event: RunEvent,
    { once = false, by }: Asked & { once?: boolean } = {},
  ): Promise<boolean> {
    const { store, clock } = this.#runtime;
    const partition = runPartition(runId);
    const changes = [asPut({ key: INBOX + name, record: event })];
    if (once) changes.push(asPut({ key: USED_NAMES + name, record: {} }));
    for (;;) {
      const stored = await store.get<RunHeader>(partition, HEADER);
      // Only a cancel can overtake the start. Any other event comes from what the run began, so it has expired.
      if (!stored && event.kind === "CancelRequested")
        throw new Error(`The run ${runId} has not been created yet.`);
      if (!stored || hasEnded(stored.record.progress.status)) return false;
      const isUsed = once && (await store.get(partition, USED_NAMES + name)) !== undefined;
      if (event.kind === "CancelRequested") stored.record.cancelledBy ??= by;
      if (
        !isUsed &&
        (await store.commit(partition, [{ kind: "replace", ...stored }, ...changes])) === undefined
      )
        continue;
      // A holder elsewhere polls its inbox; if it is dead, the agenda has the run.
      if (isLeased(stored.record, clock.now())) this.#drivers.nudge(runId);
      else await this.#drivers.wakeAndRemind(runId);
      return !isUsed;
    }
  }

  cancel(runId: string, recursive: boolean, by?: string): Promise<boolean> {
    return this.post(
      runId,
      recursive ? "cancel-all" : "cancel",
      { kind: "CancelRequested", recursive },
      { by },
    );
  }

  /** Acts on a reminder that has fallen due, then moves it to when the run should next be looked at. */
  async visit(reminder: Reminder): Promise<void> {
    const { store } = this.#runtime;
    const head = await readRun(store, reminder.subject.name);
    const next = head && (await this.#attend(head, reminder.nudges ?? 0));
    if (next) await moveReminder(store, reminder, { subject: reminder.subject, ...next });
    else await forget(store, reminder);
  }

  async #attend(head: RunHead, nudges: number): Promise<Omit<Reminder, "subject"> | undefined> {
    const { clock, timing, drainSignal } = this.#runtime;
    const { header, request, inbox, outbox } = head;
    const { progress, lease, wakeAtMs = Infinity } = header;
    const nowMs = clock.now();
    if (lease && lease.untilMs > nowMs && !hasEnded(progress.status)) return { dueAtMs: lease.untilMs };
    await flushOutbox(this.#runtime, runPartition(request.runId), outbox);
    if (hasEnded(progress.status)) return undefined;
    if (isOwnerPaused(this.#runtime, head)) return { dueAtMs: nowMs + timing.leaseMs };

    const isDropped = lease !== undefined || request.attachedTo !== undefined;
    if (isDropped || inbox.length > 0 || progress.status === "Queued" || wakeAtMs <= nowMs) {
      await drainSignal.refresh();
      if (drainSignal.holds(head, progress.status)) return { dueAtMs: nowMs + timing.leaseMs };
      // An abandoned run only has to be cancelled, which need not wait for a worker that reads the queue.
      if (request.attachedTo === undefined) await this.#drivers.wake(request.runId);
      else await this.#drivers.drive(request.runId);
      return { dueAtMs: nowMs + recheckMs(timing.leaseMs, nudges), nudges: nudges + 1 };
    }
    // On the run's own hour, so that all its reminders become one row.
    const sinceHourMs = Math.max(nowMs - request.createdAtMs, 0) % LONGEST_RECHECK_MS;
    if (wakeAtMs === Infinity) return { dueAtMs: nowMs - sinceHourMs + LONGEST_RECHECK_MS };
    if (wakeAtMs - nowMs > TIMER_HORIZON_MS) return { dueAtMs: wakeAtMs - TIMER_HORIZON_MS };
    const hasTimer = wakeAtMs - progress.updatedAtMs <= TIMER_HORIZON_MS;
    if (!hasTimer) await this.#drivers.wake(request.runId, wakeAtMs - nowMs);
    return { dueAtMs: wakeAtMs + timing.leaseMs };
  }
}
