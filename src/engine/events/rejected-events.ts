// Events that could not be taken, kept with the reason for as long as receipts are.
import { stringifyJson } from "../../values/json.ts";
import { formatInstant } from "../../values/timestamp.ts";
import type { Value } from "../../values/value.ts";
import { requireRowToken } from "../queries/pages.ts";
import { newestFirst } from "../queries/listings.ts";
import { retentionMs } from "../retention/period.ts";
import type { Runtime } from "../runtime.ts";
import { AFTER_ALL } from "../storage/store.ts";
import type { EventNotes } from "./event-notes.ts";

const PARTITION = "rejectedEvents";
/** However these are escaped, a record fits a row. */
const MAX_EVENT_CHARS = 8000;
const MAX_REASON_CHARS = 1000;
const PAGE_SIZE = 100;
/** More than one, so that old ones go faster than new ones come. */
const EXPIRED_PER_REJECTION = 20;

export interface RejectedEvent {
  rejectedAt: string;
  reason: string;
  /** As JSON text, since it may be cut short. */
  event: string;
  isTruncated: boolean;
}

export class RejectedEvents {
  readonly #runtime: Runtime;
  readonly #notes: EventNotes;

  constructor(runtime: Runtime, notes: EventNotes) {
    this.#notes = notes;
    this.#runtime = runtime;
  }

  async add(sent: Value, reason: string): Promise<void> {
    const { store, clock, newGuid } = this.#runtime;
    const text = stringifyJson(sent);
    const record: RejectedEvent = {
      rejectedAt: formatInstant(clock.now()),
      reason: reason.slice(0, MAX_REASON_CHARS),
      event: text.slice(0, MAX_EVENT_CHARS),
      isTruncated: text.length > MAX_EVENT_CHARS,
    };
    await store.put(PARTITION, `${newestFirst(clock.now())}|${newGuid()}`, record);
    await this.#notes.rejected(sent, record);

    const range = { from: this.#expiredKey(), before: AFTER_ALL, limit: EXPIRED_PER_REJECTION };
    await store.removeAll(PARTITION, await store.keys(PARTITION, range));
  }

  /** Newest first. */
  async list(continuationToken = "0"): Promise<{ value: RejectedEvent[]; continuationToken?: string }> {
    requireRowToken(continuationToken);
    const range = { from: continuationToken, before: this.#expiredKey(), limit: PAGE_SIZE + 1 };
    const rows =
      range.from < range.before ? await this.#runtime.store.scan<RejectedEvent>(PARTITION, range) : [];
    const value = rows.slice(0, PAGE_SIZE).map(({ record }) => record);
    return { value, continuationToken: rows[PAGE_SIZE]?.key };
  }

  #expiredKey(): string {
    return newestFirst(this.#runtime.clock.now() - retentionMs(this.#runtime));
  }
}
