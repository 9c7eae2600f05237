import { required } from "../../values/errors.ts";
import type { Runtime } from "../runtime.ts";
import { remind } from "../storage/agenda.ts";
import type { Change } from "../storage/store.ts";
import { HEADER, runPartition, runSubject } from "../storage/subjects.ts";
import { LeaseLost, LeaseTerm } from "./lease-term.ts";
import { readRun, type RunHead, type RunHeader } from "./run-head.ts";

let commitsMade = 0;

/** One worker's hold on one run. Every commit takes or renews it, so a short run pays nothing extra. */
export class Lease {
  /** As last read or written. */
  head: RunHead;
  readonly term: LeaseTerm;
  readonly #runtime: Runtime;

  constructor(runtime: Runtime, head: RunHead) {
    this.#runtime = runtime;
    this.head = head;
    this.term = new LeaseTerm(runtime);
  }

  /**
   * Stores `changes` with the new header. With `release`, gives up the lease in the same commit, unless
   * something has arrived in the inbox.
   */
  async commit(changes: Change[], fields: Partial<RunHeader>, release: boolean): Promise<void> {
    const { store, clock, workerId, timing } = this.#runtime;
    const { runId } = this.head.request;
    const commitId = `${workerId}:${++commitsMade}`;
    const applied = new Set(changes.flatMap(({ kind, key }) => (kind === "remove" ? key : [])));
    const unread = (): RunHead["inbox"] => this.head.inbox.filter(({ key }) => !applied.has(key));
    const wasHeld = this.term.isHeld;
    const remindAtMs = wasHeld ? this.head.header.remindAtMs : await this.#ensureReminder();

    // If a commit that threw did go through, the next try conflicts and the reread shows it.
    await this.term.renew(async () => {
      while (this.head.header.commitId !== commitId) {
        const isReleased = release && unread().length === 0;
        const lease = isReleased ? undefined : { owner: workerId, untilMs: clock.now() + timing.leaseMs };
        const header: RunHeader = Object.assign({}, this.head.header, fields, {
          lease,
          commitId,
          remindAtMs,
        });
        const guard: Change = { kind: "replace", key: HEADER, record: header, version: this.head.version };
        const version = await store.commit(runPartition(runId), [guard, ...changes]);
        if (version === undefined) await this.#reread(commitId);
        else this.head = { ...this.head, header, version, inbox: unread() };
      }
      // If that was slow, the reminder may have been spent on a run that showed no lease yet.
      if (!wasHeld) await this.#ensureReminder();
      return this.head.header.lease !== undefined;
    });
  }

  /** Picks up what has arrived in the inbox. A storage fault can wait for the next commit to meet it. */
  async poll(): Promise<void> {
    try {
      await this.#reread();
    } catch (error) {
      if (error instanceof LeaseLost) throw error;
    }
  }

  async #reread(pendingCommitId?: string): Promise<void> {
    const { request } = this.head;
    const head = required(await readRun(this.#runtime.store, request.runId, request), "the run");
    const { commitId } = head.header;
    const isOurs =
      commitId === this.head.header.commitId || (commitId !== undefined && commitId === pendingCommitId);
    if (!isOurs) throw new LeaseLost();
    this.head = head;
  }

  /** If this worker dies, the agenda must bring the run back by the time the lease lapses. */
  async #ensureReminder(): Promise<number> {
    const { store, clock, timing } = this.#runtime;
    const { header, request } = this.head;
    // To a worker whose clock is ahead, one that is nearly due may be spent already.
    if (header.remindAtMs > clock.now() + timing.leaseMs / 3) return header.remindAtMs;
    const dueAtMs = clock.now() + timing.leaseMs;
    await remind(store, { subject: runSubject(request), dueAtMs });
    return dueAtMs;
  }
}
