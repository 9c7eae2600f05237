// A bar on a terminal, and now and then a plain line in a pipe.
import type { BackfillRecord } from "../../engine/triggers/timetable-records.ts";
import type { Printer } from "../terminal.ts";
import { durationText, grouped } from "./wording.ts";

const BAR_WIDTH = 24;
const LINE_EVERY_MS = 3000;
/** Before this, too little has ended to tell how long the rest takes. */
const ESTIMATE_AFTER_MS = 2000;
/** A backfill in which nothing has ended for this long is asked why. */
const HELD_UP_MS = 1000;

export class BackfillProgress {
  readonly #printer: Printer;
  #first: { atMs: number; done: number } | undefined;
  #latest = { atMs: performance.now(), done: 0 };
  #printed = { atMs: -Infinity, text: "" };
  #told: string[] = [];

  constructor(printer: Printer) {
    this.#printer = printer;
  }

  get isHeldUp(): boolean {
    return performance.now() - this.#latest.atMs > HELD_UP_MS;
  }

  show({ status, planned, running, succeeded, failed, cancelled }: BackfillRecord): void {
    const now = { atMs: performance.now(), done: succeeded + failed + cancelled };
    this.#first ??= now;
    if (now.done !== this.#latest.done) this.#latest = now;
    if (status !== "InProgress") return this.clear();

    const total = Math.max(planned, now.done + running);
    const counts = Object.entries({ running, failed, cancelled }).filter(([, count]) => count > 0);
    const text = [
      `${grouped(now.done)} of ${grouped(total)} done`,
      ...counts.map(([name, count]) => `${grouped(count)} ${name}`),
    ].join(", ");
    if (this.#printer.canRewrite)
      this.#drawBar(now.done / (total || 1), text + this.#estimate(this.#first, total));
    else if (text !== this.#printed.text && now.atMs - this.#printed.atMs >= LINE_EVERY_MS) {
      this.#printed = { atMs: now.atMs, text };
      this.#printer.line(text + this.#estimate(this.#first, total));
    }
  }

  /** Why it is held up. A reason that still stands is not repeated. */
  tell(reasons: string[]): void {
    if (reasons.length === 0) return;
    for (const reason of reasons.filter((reason) => !this.#told.includes(reason)))
      this.#printer.block("", reason, "yellow");
    this.#told = reasons;
  }

  clear(): void {
    this.#printer.rewrite([]);
  }

  #drawBar(share: number, text: string): void {
    const bar = "#".repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, ".");
    this.#printer.rewrite([[`[${bar}] ${text}`]]);
  }

  #estimate(first: { atMs: number; done: number }, total: number): string {
    const { atMs, done } = this.#latest;
    if (atMs - first.atMs < ESTIMATE_AFTER_MS || done === first.done || done === total) return "";
    const leftMs = ((atMs - first.atMs) / (done - first.done)) * (total - done);
    return `, about ${durationText(Math.ceil(leftMs / 1000) * 1000)} left`;
  }
}
