// The catch-up listing. Each trigger's scan is a subject on the agenda. Visits go on beside the tick, so that
// a slow store holds up nothing else, and need no lease: of two that overlap, the first to end is kept.
import { setMaxListeners } from "node:events";
import { waitAtMost } from "../../backends/clock.ts";
import { StateUnavailable } from "../../backends/unavailable.ts";
import type { Factory } from "../../definitions/model.ts";
import type { BlobEventsTrigger } from "../../definitions/trigger-model.ts";
import { digest } from "../../values/digest.ts";
import { messageOf, UserError } from "../../values/errors.ts";
import { stringifyJson } from "../../values/json.ts";
import type { Runtime } from "../runtime.ts";
import { forget, type Reminder } from "../storage/agenda.ts";
import { META } from "../storage/format.ts";
import { Ledger } from "../storage/ledger.ts";
import type { Triggers } from "../triggers/triggers.ts";
import { Inventory } from "./inventory.ts";
import { type Listing, scanPage } from "./scan-page.ts";
import { endPass, failPass, newSourceScan, type SourceScan, takeShape } from "./scan-progress.ts";
import { type BlobSource, sourcesOf } from "./source.ts";

/** A visit takes no further page after this. On Azure it has to end before the next heartbeat. */
const VISIT_MS = 20_000;
/** How long a start waits for its first page, which then goes on without it. */
const FIRST_PAGE_WAIT_MS = 5000;
const REPORT_EVERY_MS = 3600_000;

interface ScanState {
  /** Rises with every change. */
  revision: number;
  /** The start of the trigger that `sources` belong to. */
  startedAtMs?: number;
  /** By the digest of each source's id. */
  sources: Record<string, SourceScan>;
  dueAtMs?: number;
}

type Visit = Pick<Listing, "trigger" | "everyMs" | "hasTime" | "isCurrent"> & { startedAtMs: number };

export class Scans {
  readonly #runtime: Runtime;
  readonly #triggers: Triggers;
  readonly #ledger: Ledger<ScanState>;
  readonly #visits = new Map<Promise<void>, string>();
  readonly #leaving = new AbortController();
  #noticed: Factory | undefined;

  constructor(runtime: Runtime, triggers: Triggers) {
    this.#runtime = runtime;
    this.#triggers = triggers;
    this.#ledger = new Ledger<ScanState>(runtime, {
      kind: "scan",
      initialState: () => ({ revision: 0, sources: {} }),
      // The ledger would settle again at once for a time that has come, and listing is no part of settling.
      settle: ({ state, nowMs }) =>
        state.dueAtMs === undefined ? undefined : Math.max(state.dueAtMs, nowMs + 1),
    });
    setMaxListeners(0, this.#leaving.signal);
  }

  /**
   * Takes the first page of a baseline that is due. Last-Modified has whole seconds, so only a listing made
   * now can tell what was there before the start from what lands just after it.
   */
  async begin(triggerName: string): Promise<void> {
    const { clock, deployment } = this.#runtime;
    if (!deployment().blobSources) return;
    const woken = this.#wake(triggerName);
    const paged = this.#track(triggerName, () => woken.then(() => this.#scan(triggerName, true)));
    await woken;
    await waitAtMost(clock, FIRST_PAGE_WAIT_MS, paged);
  }

  async beginAll(): Promise<void> {
    await Promise.all(this.#blobTriggers().map(({ name }) => this.begin(name)));
  }

  /** Has the next tick begin a new pass for every trigger. */
  async wakeAll(): Promise<void> {
    await Promise.all(this.#blobTriggers().map(({ name }) => this.#wake(name)));
  }

  /** A scan is off the agenda while its trigger is stopped, broken or has no catch-up, and an edit can end that. */
  async noticeDefinitions(): Promise<void> {
    const { store } = this.#runtime;
    const { factory, blobSources } = this.#runtime.deployment();
    if (factory === this.#noticed || !blobSources) return;
    const listed = this.#blobTriggers().map((trigger) => [trigger, blobSources(trigger).map(({ id }) => id)]);
    const hash = digest(stringifyJson(listed));
    if ((await store.get<{ hash: string }>(META, "scans"))?.record.hash !== hash) {
      await this.wakeAll();
      await store.put(META, "scans", { hash });
    }
    this.#noticed = factory;
  }

  /** Returns at once. The reminder stays until the visit has ended. */
  visit(reminder: Reminder): void {
    const { name } = reminder.subject;
    const key = name.toLowerCase();
    if (!this.#runtime.deployment().blobSources || [...this.#visits.values()].includes(key)) return;
    void this.#track(name, async () => {
      await this.#scan(name, false);
      await this.#ledger.visit(name, reminder.dueAtMs);
      await forget(this.#runtime.store, reminder);
    });
  }

  /** Resolves when the visits that have begun are over. */
  async idle(): Promise<void> {
    await Promise.all(this.#visits.keys());
  }

  /** Cuts visits short. The next worker goes on from the last page that was finished. */
  leave(): Promise<void> {
    this.#leaving.abort();
    return this.idle();
  }

  #blobTriggers(): BlobEventsTrigger[] {
    return [...this.#runtime.deployment().factory.triggers].filter(
      (trigger) => trigger.type === "BlobEventsTrigger",
    );
  }

  async #wake(name: string): Promise<void> {
    await this.#ledger.update(name, ({ state }) => {
      state.revision++;
      state.dueAtMs = 0;
      for (const scan of Object.values(state.sources)) Object.assign(scan, { dueAtMs: 0, pass: undefined });
    });
  }

  async #track(name: string, work: () => Promise<void>): Promise<void> {
    if (this.#leaving.signal.aborted) return;
    const visit = work().catch((error: unknown) => this.#report(name, error));
    this.#visits.set(visit, name.toLowerCase());
    await visit;
    this.#visits.delete(visit);
  }

  async #scan(name: string, isFirstPage: boolean): Promise<void> {
    const state = await this.#ledger.read(name);
    const { revision } = state;
    const trigger = this.#runtime.deployment().factory.triggers.get(name);
    state.dueAtMs = undefined;
    if (trigger?.type === "BlobEventsTrigger") await this.#scanSources(trigger, state, isFirstPage);
    await this.#ledger.update(name, (transaction) => {
      if (transaction.state.revision === revision)
        Object.assign(transaction.state, state, { revision: revision + 1 });
    });
  }

  async #scanSources(trigger: BlobEventsTrigger, state: ScanState, isFirstPage: boolean): Promise<void> {
    const { clock } = this.#runtime;
    const { name, catchUpEveryMs: everyMs = 0 } = trigger;
    const startedAtMs = await this.#triggers.startedAtMs(name);
    if (startedAtMs === undefined) return;
    const scans = scansOf(state, startedAtMs, sourcesOf(this.#runtime, trigger));
    const endsAtMs = clock.monotonic() + (isFirstPage ? 0 : VISIT_MS);
    const visit: Visit = {
      trigger,
      everyMs,
      startedAtMs,
      hasTime: () => clock.monotonic() < endsAtMs,
      isCurrent: async () =>
        (await this.#ledger.read(name)).revision === state.revision &&
        (await this.#triggers.startedAtMs(name)) === startedAtMs,
    };
    const due = [...scans].filter(([, scan]) =>
      isFirstPage ? scan.isBaseline : scan.dueAtMs <= clock.now(),
    );
    await Promise.all(due.map(([source, scan]) => this.#scanSource(visit, source, scan)));
    if (scans.size > 0) state.dueAtMs = Math.min(...Array.from(scans.values(), ({ dueAtMs }) => dueAtMs));
  }

  async #scanSource(visit: Visit, source: BlobSource, scan: SourceScan): Promise<void> {
    const [runtime, triggers, leaving] = [this.#runtime, this.#triggers, this.#leaving.signal];
    const { name, blobPathBeginsWith, blobPathEndsWith, ignoreEmptyBlobs } = visit.trigger;
    try {
      const store = await source.open();
      const shape = [store.address(""), blobPathBeginsWith, blobPathEndsWith, ignoreEmptyBlobs];
      takeShape(scan, digest(JSON.stringify(shape)));
      const inventory = new Inventory(runtime.store, name, source);
      const listing = { ...visit, runtime, triggers, source, store, inventory, scan, leaving };
      const beganAtMs = runtime.clock.now();
      const pass = (scan.pass ??= { beganAtMs, coversUntilMs: beganAtMs });
      let progress;
      do {
        progress = await scanPage(listing, pass);
        scan.failures = 0;
      } while (progress === "more" && visit.hasTime());
      if (progress === "ended") endPass(scan, pass, { ...visit, rechecksSoon: source.folder !== undefined });
    } catch (error) {
      if (leaving.aborted) return;
      const nowMs = runtime.clock.now();
      failPass(scan, visit.everyMs, nowMs);
      if (nowMs - (scan.reportedAtMs ?? -Infinity) < REPORT_EVERY_MS) return;
      scan.reportedAtMs = nowMs;
      const isOfTheStore = error instanceof UserError && !(error instanceof StateUnavailable);
      this.#report(name, isOfTheStore ? withAdvice(error, source, name) : error);
    }
  }

  #report(name: string, error: unknown): void {
    this.#runtime.observer.trouble?.(`Listing blobs for the trigger "${name}"`, error);
  }
}

/** Each start begins afresh. A source that is added later takes over from how far the others had come. */
function scansOf(state: ScanState, startedAtMs: number, sources: BlobSource[]): Map<BlobSource, SourceScan> {
  if (state.startedAtMs !== startedAtMs) Object.assign(state, { startedAtMs, sources: {} });
  const earlier = Object.values(state.sources);
  const coveredUntilMs = Math.max(startedAtMs, ...earlier.map((scan) => scan.coveredUntilMs));
  const scans = new Map(
    sources.map((source) => [source, (state.sources[digest(source.id)] ??= newSourceScan(coveredUntilMs))]),
  );
  for (const scan of earlier) if (![...scans.values()].includes(scan)) scan.shape = undefined;
  return scans;
}

function withAdvice(error: UserError, { account, folder }: BlobSource, triggerName: string): UserError {
  const access = folder
    ? "the right to read its folders"
    : `to list and read blobs in the account "${account}", as the role Storage Blob Data Reader allows`;
  return new UserError(
    error.code,
    `${messageOf(error)} Until this is mended, a blob whose event is lost starts nothing. Catch-up needs ${access}. ` +
      `To do without it, set "triggers": { "${triggerName}": { "catchUp": false } } in millrace.json.`,
  );
}
