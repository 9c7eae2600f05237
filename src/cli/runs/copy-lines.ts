// How far the running copies have come, now and then, in plain lines.
import type { Progress } from "../../copy/attempt.ts";
import { progressText } from "../reports/activity-line.ts";
import { grouped, statusText, UNDER_NAME } from "../reports/wording.ts";
import type { Printer } from "../terminal.ts";

const MOST_LINES = 5;
const FIRST_PAUSE_MS = 3000;
const LONGEST_PAUSE_MS = 60_000;

interface RunningCopy {
  indent: string;
  name: string;
  progress: Progress;
}

export class CopyLines {
  readonly #printer: Printer;
  readonly #copies = new Map<string, RunningCopy>();
  /** It doubles, so that a copy of hours does not fill a log. */
  #pause = { sinceMs: 0, lengthMs: FIRST_PAUSE_MS };

  constructor(printer: Printer) {
    this.#printer = printer;
  }

  note(activityRunId: string, copy: RunningCopy): void {
    if (this.#copies.size === 0) this.#pause = { sinceMs: performance.now(), lengthMs: FIRST_PAUSE_MS };
    this.#copies.set(activityRunId, copy);
  }

  forget(activityRunId: string): void {
    this.#copies.delete(activityRunId);
  }

  printIfDue(): void {
    const { sinceMs, lengthMs } = this.#pause;
    if (performance.now() - sinceMs < lengthMs) return;
    this.#pause = { sinceMs: performance.now(), lengthMs: Math.min(lengthMs * 2, LONGEST_PAUSE_MS) };
    const copies = [...this.#copies.values()];
    for (const { indent, name, progress } of copies.slice(0, MOST_LINES))
      this.#printer.line(indent, statusText("InProgress"), ` ${name}  ${progressText(progress)}`);
    const unshown = copies[MOST_LINES];
    if (unshown)
      this.#printer.line(unshown.indent, UNDER_NAME, `and ${grouped(copies.length - MOST_LINES)} more`);
  }
}
