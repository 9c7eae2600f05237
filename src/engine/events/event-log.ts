// What became of each event, kept for a week so that users can see why a file started nothing. No decision
// rests on it. Events that arrive together share a row, and a flood of those that start nothing is only sampled.
import { DAY_MS, formatInstant, MINUTE_MS } from "../../values/timestamp.ts";
import { newestFirst } from "../queries/listings.ts";
import type { Runtime } from "../runtime.ts";
import { datedOwner } from "../storage/dated-payloads.ts";
import type { EventOutcome } from "../triggers/intake.ts";

export const EVENT_LOG = "eventLog";
export const EVENTS_KEPT_MS = 7 * DAY_MS;
const EVENTS_PER_ROW = 25;
const MAX_TEXT_CHARS = 1100;
const SAMPLE_SIZE = 100;
const SAMPLE_EVERY_MS = 10 * MINUTE_MS;

export interface Fate {
  /** For `Unmatched`, a trigger that came close. */
  triggerName?: string;
  outcome: EventOutcome["outcome"] | "Unmatched" | "Rejected";
  reason?: string;
}

export interface LoggedEvent {
  receivedAt: string;
  via: "Delivery" | "FolderWatcher" | "Listing";
  /** A blob's `container/name`, or another event's subject. */
  subject: string;
  account?: string;
  /** `created` or `deleted` for a blob, and otherwise the event's type. */
  kind: string;
  fates: Fate[];
  /** The beginning of a rejected event, as JSON text. */
  sent?: string;
  /** Names its receipt. */
  firingKey?: string;
  /** Further events with these fates went unrecorded until then. */
  sampledUntil?: string;
}

export class EventLog {
  readonly #runtime: Runtime;
  #sample = { untilMs: 0, counts: new Map<string, number>() };
  #next: { events: LoggedEvent[]; written: Promise<void> } | undefined;
  #writing: Promise<void> = Promise.resolve();
  #rowCount = 0;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Never rejects: the event has been taken, and must not be sent again for the sake of this. */
  add(given: Omit<LoggedEvent, "receivedAt" | "sampledUntil">): Promise<void> {
    const count = this.#countAlike(given.fates);
    if (count > SAMPLE_SIZE) return Promise.resolve();
    const clip = (text: string): string => text.slice(0, MAX_TEXT_CHARS);
    if (!this.#next || this.#next.events.length === EVENTS_PER_ROW) {
      const events: LoggedEvent[] = [];
      this.#writing = this.#writing.then(() => this.#write(events));
      this.#next = { events, written: this.#writing };
    }
    this.#next.events.unshift({
      ...given,
      subject: clip(given.subject),
      kind: clip(given.kind),
      sent: given.sent && clip(given.sent),
      fates: given.fates.map((fate) => ({ ...fate, reason: fate.reason && clip(fate.reason) })),
      receivedAt: formatInstant(this.#runtime.clock.now()),
      sampledUntil: count === SAMPLE_SIZE ? formatInstant(this.#sample.untilMs) : undefined,
    });
    return this.#next.written;
  }

  /** Each way of starting nothing is counted apart, so that one flood does not hide a file that nearly matched. */
  #countAlike(fates: Fate[]): number {
    if (fates.some(({ outcome }) => outcome === "Fired" || outcome === "Batched")) return 0;
    const nowMs = this.#runtime.clock.now();
    if (nowMs >= this.#sample.untilMs) this.#sample = { untilMs: nowMs + SAMPLE_EVERY_MS, counts: new Map() };
    const [first] = fates;
    const kind = JSON.stringify(first?.triggerName === undefined ? [first?.outcome] : first);
    const count = (this.#sample.counts.get(kind) ?? 0) + 1;
    this.#sample.counts.set(kind, count);
    return count;
  }

  async #write(events: LoggedEvent[]): Promise<void> {
    if (this.#next?.events === events) this.#next = undefined;
    const { store, clock, newGuid, observer } = this.#runtime;
    const key = `${newestFirst(clock.now())}${newestFirst(this.#rowCount++)}|${newGuid()}`;
    await store
      .commit(EVENT_LOG, [{ kind: "put", key, record: events }], datedOwner(clock.now()))
      .catch((error: unknown) => observer.trouble?.("Noting an event", error));
  }
}
