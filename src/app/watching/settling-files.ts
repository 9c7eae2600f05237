import { statSync, type BigIntStats } from "node:fs";
import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import { errorCodeOf } from "../../values/errors.ts";
import { changeStampOf, versionOf } from "../../connectors/folder/folder-store.ts";
import { blobUrl, type BlobAddress, type BlobEvent } from "../../triggers/blob-events.ts";
import { QUIET_MS, quietMsFor, type SeenFile, type WriteProbe } from "./writers.ts";

const PASS_INTERVAL_MS = 100;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30_000;
const EVENTS_AT_ONCE = 16;
const STATS_PER_TURN = 256;

export interface LocalBlob extends BlobAddress {
  path: string;
}

interface Pending {
  key: string;
  blob: LocalBlob;
  /** At the last look. Undefined while there is no such file. */
  stats?: BigIntStats;
  sameSinceMs: number;
  lookAtMs: number;
  isBeingRaised: boolean;
  failures: number;
}

interface Known {
  blob: LocalBlob;
  version: string;
  changeStamp: string;
}

export interface SettlingHandlers {
  onEvent(event: BlobEvent): Promise<void>;
  onError(error: unknown): void;
}

/**
 * Turns hints that a file may have changed into events. An event is the difference between the version on
 * disk, once it is completely written, and the last one raised; so a repeated or false hint does no harm.
 */
export class SettlingFiles {
  readonly #handlers: SettlingHandlers;
  readonly #probe: WriteProbe;
  readonly #known = new Map<string, Known>();
  readonly #pending = new Map<string, Pending>();
  readonly #limit = pLimit(EVENTS_AT_ONCE);
  readonly #work = new Set<Promise<void>>();
  #timer?: NodeJS.Timeout;
  #isClosed = false;

  constructor(handlers: SettlingHandlers, probe: WriteProbe) {
    this.#handlers = handlers;
    this.#probe = probe;
  }

  /** Takes the file as it is now, with no event. */
  accept(blob: LocalBlob): void {
    this.#remember(blob, this.#stat(blob));
  }

  notice(blob: LocalBlob): void {
    const key = keyOf(blob);
    const pending = this.#pending.get(key);
    if (pending) pending.lookAtMs = 0;
    else {
      const sameSinceMs = performance.now();
      this.#pending.set(key, { key, blob, sameSinceMs, lookAtMs: 0, isBeingRaised: false, failures: 0 });
    }
    this.#schedule();
  }

  knownFiles(): LocalBlob[] {
    return Array.from(this.#known.values(), ({ blob }) => blob);
  }

  /** Waits for the events that are being handled, and raises no more. */
  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    await Promise.all(this.#work);
  }

  #schedule(): void {
    if (this.#timer || this.#isClosed || this.#pending.size === 0) return;
    this.#timer = setTimeout(() => {
      const pass = this.#pass().finally(() => {
        this.#timer = undefined;
        this.#schedule();
      });
      this.#track(pass);
    }, PASS_INTERVAL_MS);
  }

  async #pass(): Promise<void> {
    const quiet: (SeenFile & { pending: Pending })[] = [];
    const nowMs = performance.now();
    const due = [...this.#pending.values()].filter((file) => !file.isBeingRaised && file.lookAtMs <= nowMs);
    for (const [index, pending] of due.entries()) {
      if (index % STATS_PER_TURN === 0) await setImmediate();
      if (!this.#isQuiet(pending)) continue;
      if (pending.stats) quiet.push({ path: pending.blob.path, stats: pending.stats, pending });
      else this.#raise(pending);
    }
    if (quiet.length === 0) return;

    const askedAtMs = performance.now();
    const states = await this.#probe(quiet);
    // However long a file is held open, asking takes at most a quarter of the time.
    const askAgainAtMs = performance.now() + Math.max(QUIET_MS, 3 * (performance.now() - askedAtMs));
    for (const [index, { pending }] of quiet.entries()) {
      const trustedAtMs = pending.sameSinceMs + quietMsFor(states[index] ?? "unknown");
      if (states[index] === "open") pending.lookAtMs = askAgainAtMs;
      // A writer may have added its last bytes and closed the file while the system was being asked.
      else if (!this.#isQuiet(pending)) continue;
      else if (performance.now() < trustedAtMs) pending.lookAtMs = trustedAtMs;
      else this.#raise(pending);
    }
  }

  /** Whether the file is news and has stopped changing. Synchronous, so that no hint falls between look and drop. */
  #isQuiet(pending: Pending): boolean {
    const stats = this.#stat(pending.blob);
    const version = versionIfAny(stats);
    if (version === this.#known.get(pending.key)?.version) {
      this.#pending.delete(pending.key);
      return false;
    }
    if (version !== versionIfAny(pending.stats)) pending.sameSinceMs = performance.now();
    pending.stats = stats;
    return performance.now() - pending.sameSinceMs >= QUIET_MS;
  }

  /** The file stays pending, so a change during the call, or a failure of it, is found by the next look. */
  #raise(pending: Pending): void {
    const { blob, stats } = pending;
    const event = eventFor(blob, stats, this.#known.get(pending.key));
    pending.isBeingRaised = true;
    const raising = this.#limit(async () => {
      if (this.#isClosed) return;
      try {
        await this.#handlers.onEvent(event);
        this.#remember(blob, stats);
        pending.failures = 0;
      } catch (error) {
        const pauseMs = Math.min(FIRST_RETRY_MS * 2 ** pending.failures++, LONGEST_RETRY_MS);
        pending.lookAtMs = performance.now() + pauseMs;
        throw error;
      } finally {
        pending.isBeingRaised = false;
      }
    });
    this.#track(raising);
  }

  #remember(blob: LocalBlob, stats: BigIntStats | undefined): void {
    if (!stats) this.#known.delete(keyOf(blob));
    else this.#known.set(keyOf(blob), { blob, version: versionOf(stats), changeStamp: changeStampOf(stats) });
  }

  /** A file that cannot be examined is as good as absent to a pipeline. */
  #stat(blob: LocalBlob): BigIntStats | undefined {
    try {
      const stats = statSync(blob.path, { bigint: true, throwIfNoEntry: false });
      return stats?.isFile() ? stats : undefined;
    } catch (error) {
      if (errorCodeOf(error) !== "ENOTDIR") this.#handlers.onError(error);
      return undefined;
    }
  }

  #track(task: Promise<void>): void {
    const tracked = task
      .catch((error: unknown) => this.#handlers.onError(error))
      .finally(() => this.#work.delete(tracked));
    this.#work.add(tracked);
  }
}

/** Two accounts may be bound to one folder. */
function keyOf(blob: LocalBlob): string {
  return `${blob.account}\0${blob.path}`;
}

function versionIfAny(stats: BigIntStats | undefined): string | undefined {
  return stats && versionOf(stats);
}

function eventFor(blob: LocalBlob, stats: BigIntStats | undefined, last: Known | undefined): BlobEvent {
  const { account, container, name } = blob;
  const common = { account, container, name, url: blobUrl(blob), occurredAtMs: Date.now() };
  // A delete is named after what it removed, so that two watchers of one folder raise the same event.
  return stats
    ? {
        ...common,
        kind: "created",
        version: versionOf(stats),
        changeStamp: changeStampOf(stats),
        size: Number(stats.size),
      }
    : {
        ...common,
        kind: "deleted",
        version: `deleted-${last?.version ?? ""}`,
        changeStamp: last?.changeStamp,
      };
}
