// A pipeline's `concurrency`. Its gate names the runs that hold a slot, and queues the others, oldest first.
import { hasEnded, type RunRequest } from "../pipelines/model.ts";
import { sortable } from "../values/digest.ts";
import { readRun } from "./runs/run-head.ts";
import type { Runtime } from "./runtime.ts";
import { hasRoom, Ledger, type Transaction } from "./storage/ledger.ts";

const QUEUE = "q|";
const MAX_ADMITTED_PER_COMMIT = 25;
const RECHECK_MS = 60_000;

export interface GateState {
  limit: number;
  holders: string[];
  waiting: number;
}

export type GateTicket = Pick<RunRequest, "runId" | "pipelineName" | "createdAtMs" | "awaitedBy">;

function queueKey({ createdAtMs, awaitedBy, runId }: GateTicket): string {
  // Windows opened in one millisecond still queue in their own order.
  return `${QUEUE}${sortable(createdAtMs)}|${awaitedBy?.firingKey ?? ""}|${runId}`;
}

export class Gates {
  readonly #runtime: Runtime;
  readonly #ledger: Ledger<GateState>;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#ledger = new Ledger<GateState>(runtime, {
      kind: "gate",
      initialState: () => ({ limit: 1, holders: [], waiting: 0 }),
      settle: (transaction) => this.#admitWaiting(transaction),
    });
  }

  /** Queues the run unless it is known already, and says whether it holds a slot. It is woken when it gets one. */
  async enter(request: RunRequest): Promise<boolean> {
    const { runId, concurrency } = request;
    if (concurrency === undefined) return true;
    const { holders } = await this.#ledger.update(request.pipelineName, async (transaction) => {
      const { state, changes, partition } = transaction;
      const key = queueKey(request);
      if (state.holders.includes(runId) || changes.has(key)) return;
      if (await this.#runtime.store.get(partition, key)) return;
      changes.set(key, { kind: "insert", key, record: { runId } });
      state.limit = concurrency;
      state.waiting++;
    });
    return holders.includes(runId);
  }

  async leave(ticket: GateTicket): Promise<void> {
    await this.#ledger.update(ticket.pipelineName, async (transaction) => {
      const { state, changes, partition } = transaction;
      const key = queueKey(ticket);
      if (state.holders.includes(ticket.runId)) {
        state.holders = state.holders.filter((holder) => holder !== ticket.runId);
      } else if (
        changes.get(key)?.kind === "insert" ||
        (!changes.has(key) && (await this.#runtime.store.get(partition, key)))
      ) {
        dequeue(transaction, key);
      }
    });
  }

  /** Frees the slots of runs that have ended: a late repeat of `enter` can take one after its `leave`. */
  async visit(pipelineName: string, dueAtMs: number): Promise<void> {
    for (const runId of (await this.#ledger.read(pipelineName)).holders) {
      const head = await readRun(this.#runtime.store, runId);
      // A run enters only once it is stored, so one that is missing has expired.
      if (!head) await this.leave({ runId, pipelineName, createdAtMs: 0 });
      else if (hasEnded(head.header.progress.status)) await this.leave(head.request);
    }
    await this.#ledger.visit(pipelineName, dueAtMs);
  }

  async #admitWaiting(transaction: Transaction<GateState>): Promise<number | undefined> {
    const { state, changes, partition, nowMs } = transaction;
    const free = (): number => Math.min(state.limit - state.holders.length, state.waiting);
    if (free() > 0) {
      const count = Math.min(free(), MAX_ADMITTED_PER_COMMIT);
      const stored = await this.#runtime.store.under(partition, QUEUE, count + changes.size);
      const keys = new Set([...stored.map(({ key }) => key), ...changes.keys()]);
      const queued = [...keys].filter((key) => changes.get(key)?.kind !== "remove").sort();
      for (const key of queued.slice(0, count)) {
        if (!hasRoom(transaction)) break;
        const runId = key.slice(key.lastIndexOf("|") + 1);
        dequeue(transaction, key);
        state.holders.push(runId);
        const hasWaited = nowMs - Number.parseInt(key.slice(QUEUE.length)) > this.#runtime.timing.leaseMs;
        transaction.errands.push({ kind: "wakeRun", runId, hasWaited });
      }
    }
    if (state.waiting === 0) return undefined;
    return free() > 0 ? nowMs : nowMs + RECHECK_MS;
  }
}

function dequeue({ state, changes }: Transaction<GateState>, key: string): void {
  if (!changes.delete(key)) changes.set(key, { kind: "remove", key });
  state.waiting--;
}
