// A drain is one row. Triggers and callers still store runs, and workers leave those where they are.
import { formatInstant, MINUTE_MS } from "../../values/timestamp.ts";
import type { Asked } from "../askers.ts";
import type { Jobs } from "../jobs/jobs.ts";
import { readJobId } from "../jobs/job-id.ts";
import { isLeased, type RunHeader } from "../runs/run-head.ts";
import type { Runtime } from "../runtime.ts";
import { dueReminders, type Reminder } from "../storage/agenda.ts";
import { META } from "../storage/format.ts";
import { HEADER, runPartition, type Subject } from "../storage/subjects.ts";
import { DRAIN, type DrainOrder } from "./drain-signal.ts";
import { deploymentIdOf, lastBeat, SILENT_AFTER_MS } from "./heartbeat.ts";

const REMINDERS_AT_ONCE = 100;

export interface DrainStatus {
  /** `Drained` once every worker has heard of it and no activity runs. */
  state: "Running" | "Draining" | "Drained";
  since?: string;
  /** When it ends by itself. */
  until?: string;
  requestedBy?: string;
  /** The runs that it waits for. */
  busyRunIds: string[];
}

export class Drain {
  readonly #runtime: Runtime;
  readonly #jobs: Jobs;

  constructor(runtime: Runtime, jobs: Jobs) {
    this.#runtime = runtime;
    this.#jobs = jobs;
  }

  /** Asking again moves its end. */
  async begin(minutes: number, { by }: Asked = {}): Promise<DrainStatus> {
    const { store, clock, salt, deployment, drainSignal } = this.#runtime;
    const [standing, beat] = await Promise.all([drainSignal.read(), lastBeat(store)]);
    const nowMs = clock.now();
    // A command may have loaded the factory with other settings than the worker beside it.
    const workers = beat && nowMs - beat.atMs < SILENT_AFTER_MS ? [beat.deploymentId] : [];
    const deploymentIds = [...new Set([deploymentIdOf(deployment().factory, salt), ...workers])];
    const isKnown = standing && deploymentIds.every((id) => standing.deploymentIds.includes(id));
    const { sinceMs, seenAtMs } = isKnown ? standing : { sinceMs: nowMs, seenAtMs: undefined };
    const order: DrainOrder = { sinceMs, seenAtMs, untilMs: nowMs + minutes * MINUTE_MS, deploymentIds, by };
    await store.put(META, DRAIN, order);
    return this.status();
  }

  async resume(): Promise<DrainStatus> {
    await this.#runtime.store.remove(META, DRAIN);
    return this.status();
  }

  async status(): Promise<DrainStatus> {
    const { clock, drainSignal } = this.#runtime;
    const order = await drainSignal.read();
    if (!order) return { state: "Running", busyRunIds: [] };
    if (order.seenAtMs === undefined) await this.#markSeen();
    // Twice, to allow for a clock that is ahead of the one that set `seenAtMs`.
    const isHeard = clock.now() - (order.seenAtMs ?? Infinity) >= 2 * drainSignal.staleAfterMs;
    const busyRunIds = await this.#busyRunIds();
    return {
      state: isHeard && busyRunIds.length === 0 ? "Drained" : "Draining",
      since: formatInstant(order.sinceMs),
      until: formatInstant(order.untilMs),
      requestedBy: order.by,
      busyRunIds,
    };
  }

  async #markSeen(): Promise<void> {
    const { store, clock } = this.#runtime;
    const stored = await store.get<DrainOrder>(META, DRAIN);
    if (!stored) return;
    stored.record.seenAtMs ??= clock.now();
    await store.commit(META, [{ kind: "replace", ...stored }]);
  }

  /** An activity runs only under a lease, and each lease has a reminder that is due by the time it lapses. */
  async #busyRunIds(): Promise<string[]> {
    const { store, clock, timing } = this.#runtime;
    const busy = new Set<string>();
    let due: Reminder[] = [];
    do {
      due = await dueReminders(store, clock.now() + 2 * timing.leaseMs, REMINDERS_AT_ONCE, due.at(-1));
      for (const runId of await Promise.all(due.map(({ subject }) => this.#busyRunOf(subject))))
        if (runId !== undefined) busy.add(runId);
    } while (due.length === REMINDERS_AT_ONCE);
    return [...busy];
  }

  async #busyRunOf({ kind, name, isAttached }: Subject): Promise<string | undefined> {
    const { store, clock } = this.#runtime;
    if (kind === "job") {
      const { holder } = await this.#jobs.read(name);
      return holder && holder.untilMs > clock.now() ? readJobId(name).runId : undefined;
    }
    if (kind !== "run" || isAttached) return undefined;
    const header = await store.get<RunHeader>(runPartition(name), HEADER);
    return header && isLeased(header.record, clock.now()) ? name : undefined;
  }
}
