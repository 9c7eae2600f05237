import type { Printer } from "../terminal.ts";
import { grouped, statusText } from "../reports/wording.ts";

const SHOWN_IN_FULL = 5;

interface LineKind {
  indent: string;
  status: string;
  name: string;
}

/** Keeps a long loop from flooding the output: after the first few lines of a kind, it only counts them. */
export class Repeats {
  readonly #printer: Printer;
  readonly #isUndercounted: (kind: LineKind) => boolean;
  readonly #seen = new Map<string, number>();
  readonly #untold = new Map<string, LineKind>();

  /** `isUndercounted` says whether only some lines of that kind are offered. */
  constructor(printer: Printer, isUndercounted: (kind: LineKind) => boolean) {
    this.#printer = printer;
    this.#isUndercounted = isUndercounted;
  }

  /** Whether to print this line. If not, the next `tell` counts it, unless it is `unimportant`. */
  admits(kind: LineKind, unimportant = false): boolean {
    const key = JSON.stringify(kind);
    const seen = (this.#seen.get(key) ?? 0) + 1;
    this.#seen.set(key, seen);
    if (seen > SHOWN_IN_FULL && !unimportant) this.#untold.set(key, kind);
    return seen <= SHOWN_IN_FULL;
  }

  tell(): void {
    for (const [key, kind] of this.#untold) {
      const times = `${grouped(this.#seen.get(key) ?? 0)} times ${this.#isUndercounted(kind) ? "or more" : "in all"}`;
      this.#printer.line(kind.indent, statusText(kind.status), ` ${kind.name}  ${times}`);
    }
    this.#untold.clear();
  }
}
