// Each change to a trigger, gate or job reads the header, decides, and commits if the header is
// unchanged. Changes that arrive together in one process share a commit instead of competing for it.
import { MAX_BATCH_ROWS } from "../../backends/backend.ts";
import { sleep } from "../../backends/clock.ts";
import { StateUnavailable } from "../../backends/unavailable.ts";
import { UserError } from "../../values/errors.ts";
import { stringifyJson } from "../../values/json.ts";
import type { Runtime } from "../runtime.ts";
import { remind } from "./agenda.ts";
import { datedOwner } from "./dated-payloads.ts";
import { type Errand, ERRANDS_PER_ROW, flushOutbox, type OutboxRow, outboxRows } from "./outbox.ts";
import { asPut, type Change, type Store } from "./store.ts";
import { HEADER, partitionOf, type Subject } from "./subjects.ts";

const MAX_EDITS_PER_COMMIT = 50;
const MAX_TRIES = 40;

export interface Transaction<State> {
  name: string;
  partition: string;
  state: State;
  nowMs: number;
  /** Rows besides the header, by key. */
  changes: Map<string, Change>;
  errands: Errand[];
}

/** It may run more than once, also after it took effect. To refuse, it throws before changing anything. */
export type Edit<State> = (transaction: Transaction<State>) => void | Promise<void>;

interface LedgerRules<State> {
  kind: Subject["kind"];
  initialState(): State;
  /** Runs after the edits and does what has become possible. Gives when it next has something to do. */
  settle(transaction: Transaction<State>): number | undefined | Promise<number | undefined>;
  onCommit?(transaction: Transaction<State>): void;
}

interface Header<State> {
  state: State;
  /** When its latest entry in the agenda falls due. */
  remindAtMs: number;
}

interface Waiter<State> {
  edit: Edit<State>;
  alone?: boolean;
  /** Set for a visit: when the reminder behind it fell due. */
  visitAtMs?: number;
  resolve(state: State): void;
  reject(error: unknown): void;
}

export function hasRoom({ changes, errands }: Transaction<unknown>): boolean {
  return changes.size + errands.length / ERRANDS_PER_ROW < MAX_BATCH_ROWS - 20;
}

export async function readLedger<State>(store: Store, subject: Subject): Promise<State | undefined> {
  return (await store.get<Header<State>>(partitionOf(subject), HEADER))?.record.state;
}

export class Ledger<State> {
  readonly #runtime: Runtime;
  readonly #rules: LedgerRules<State>;
  readonly #waiting = new Map<string, Waiter<State>[]>();

  constructor(runtime: Runtime, rules: LedgerRules<State>) {
    this.#runtime = runtime;
    this.#rules = rules;
  }

  async read(name: string): Promise<State> {
    const stored = await readLedger<State>(this.#runtime.store, { kind: this.#rules.kind, name });
    return stored ?? this.#rules.initialState();
  }

  /** Gives the state once the edit is stored. An edit that may change dozens of rows must go `alone`. */
  update(name: string, edit: Edit<State>, { alone = false } = {}): Promise<State> {
    return this.#enqueue(name, { edit, alone });
  }

  /**
   * Settles, sends what is left in the outbox, and rewrites the header. That fails any commit which
   * counted on a reminder that is now due, so the caller may remove that reminder.
   */
  visit(name: string, dueAtMs: number): Promise<State> {
    return this.#enqueue(name, { edit: () => {}, visitAtMs: dueAtMs });
  }

  #enqueue(name: string, request: Omit<Waiter<State>, "resolve" | "reject">): Promise<State> {
    const partition = partitionOf({ kind: this.#rules.kind, name });
    return new Promise((resolve, reject) => {
      const waiter = { ...request, resolve, reject };
      const waiters = this.#waiting.get(partition);
      if (waiters) return void waiters.push(waiter);
      const first = [waiter];
      this.#waiting.set(partition, first);
      void this.#drain(name, partition, first);
    });
  }

  async #drain(name: string, partition: string, waiters: Waiter<State>[]): Promise<void> {
    while (waiters.length > 0) {
      const batch = waiters.splice(0, MAX_EDITS_PER_COMMIT);
      const rejectAll = (error: unknown): void => batch.forEach((waiter) => waiter.reject(error));
      try {
        const { state, outbox, isUnfinished, editsApplied } = await this.#commit(name, partition, batch);
        waiters.unshift(...batch.splice(editsApplied));
        // The next commit need not wait for these errands, but those who asked do.
        flushOutbox(this.#runtime, partition, outbox)
          .then(() => (isUnfinished ? this.update(name, () => {}) : state))
          .then((settled) => batch.forEach((waiter) => waiter.resolve(settled)), rejectAll);
      } catch (error) {
        rejectAll(error);
      }
    }
    this.#waiting.delete(partition);
  }

  async #commit(name: string, partition: string, batch: Waiter<State>[]): Promise<Outcome<State>> {
    for (let tries = 1; tries <= MAX_TRIES; tries++) {
      const outcome = await this.#tryCommit(name, partition, batch);
      if (outcome) return outcome;
      await sleep(this.#runtime.clock, Math.floor(this.#runtime.random() * 10 * tries));
    }
    throw new Error(`Other workers kept changing the ${this.#rules.kind} "${name}".`);
  }

  async #tryCommit(
    name: string,
    partition: string,
    batch: Waiter<State>[],
  ): Promise<Outcome<State> | undefined> {
    const { store, clock, snapshots, timing } = this.#runtime;
    const [stored, ...unsent] = await store.under<unknown>(partition, HEADER);
    const header = (stored?.record ?? { state: this.#rules.initialState(), remindAtMs: 0 }) as Header<State>;
    const before = stringifyJson(header);
    const { state } = header;
    const visitsAtMs = batch.flatMap(({ visitAtMs }) => visitAtMs ?? []);
    // Even if the clock has just been set back, a visited reminder counts as spent.
    const nowMs = Math.max(clock.now(), ...visitsAtMs);
    const transaction: Transaction<State> = {
      name,
      partition,
      state,
      nowMs,
      changes: new Map(),
      errands: [],
    };
    const editsApplied = await applyEdits(transaction, batch);
    const nextAtMs = (await this.#rules.settle(transaction)) ?? Infinity;

    const outbox = outboxRows(this.#runtime, transaction.errands);
    const isUnfinished = nextAtMs <= nowMs;
    const guardAtMs = isUnfinished || outbox.length > 0 ? nowMs + timing.leaseMs : Infinity;
    const neededAtMs = isUnfinished ? guardAtMs : Math.min(guardAtMs, nextAtMs);
    const standingAtMs = header.remindAtMs > nowMs ? header.remindAtMs : Infinity;
    if (neededAtMs < standingAtMs) {
      // A crash after this leaves a reminder with nothing to do, which is harmless.
      await remind(store, { subject: { kind: this.#rules.kind, name }, dueAtMs: neededAtMs });
      header.remindAtMs = neededAtMs;
    } else if (standingAtMs === Infinity && visitsAtMs.length > 0) {
      // To a worker whose clock is behind, the spent reminder would still seem to stand.
      header.remindAtMs = 0;
    }

    const isVisit = visitsAtMs.length > 0;
    const payloadOwner = this.#rules.kind === "trigger" ? datedOwner(nowMs) : partition;
    const changes = [
      ...transaction.changes.values(),
      ...outbox.map((row) => ({ ...asPut(row), payloadOwner })),
    ];
    if (isVisit || changes.length > 0 || stringifyJson(header) !== before) {
      await snapshots.saveFor(transaction.errands);
      const guard: Change = stored
        ? { kind: "replace", key: HEADER, record: header, version: stored.version }
        : { kind: "insert", key: HEADER, record: header };
      // A crash after this leaves errands in the outbox, which the reminder brings back.
      if ((await store.commit(partition, [guard, ...changes])) === undefined) return undefined;
      this.#rules.onCommit?.(transaction);
    }
    return {
      state,
      isUnfinished,
      editsApplied,
      outbox: isVisit ? [...(unsent as OutboxRow[]), ...outbox] : outbox,
    };
  }
}

/** Gives how many fitted. The others take the next commit. */
async function applyEdits<State>(transaction: Transaction<State>, batch: Waiter<State>[]): Promise<number> {
  for (const [position, waiter] of batch.entries()) {
    if (!hasRoom(transaction) || (waiter.alone && position > 0)) return position;
    try {
      await waiter.edit(transaction);
    } catch (error) {
      // An edit that a failed read cut short is half made, and must not be committed.
      if (!(error instanceof UserError) || error instanceof StateUnavailable) throw error;
      waiter.reject(error);
      // Its caller has been told no, so a later try must not carry it out.
      waiter.edit = () => {};
    }
  }
  return batch.length;
}

interface Outcome<State> {
  state: State;
  outbox: OutboxRow[];
  editsApplied: number;
  /** The commit was full, and more is due at once. */
  isUnfinished: boolean;
}
