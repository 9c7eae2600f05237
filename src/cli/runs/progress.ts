// Shows a run as it goes, whoever drives it: a tree that is redrawn on a terminal, and plain lines in a pipe.
import type { Progress } from "../../copy/attempt.ts";
import type { ActivityRunRecord, PipelineRunRecord } from "../../engine/queries/records.ts";
import type { Printer } from "../terminal.ts";
import { PlainLines } from "./plain-lines.ts";
import { linesOf, printRows } from "./tree-lines.ts";
import { rowsOf } from "./tree-rows.ts";
import type { Cause, RunListener, RunTree } from "./tree.ts";

const REFRESH_MS = 125;

export class RunProgress implements RunListener {
  readonly tree: RunTree;
  readonly #printer: Printer;
  readonly #plain: PlainLines | undefined;
  readonly #timer = setInterval(() => this.#refresh(), REFRESH_MS).unref();

  constructor(printer: Printer, tree: RunTree) {
    this.tree = tree;
    this.#printer = printer;
    this.#plain = printer.canRewrite ? undefined : new PlainLines(printer, tree);
  }

  pipelineRun(record: PipelineRunRecord): void {
    this.tree.pipelineRun(record);
    if (this.tree.has(record.runId)) this.#plain?.pipelineRun(record);
  }

  activityRun(record: ActivityRunRecord): void {
    this.tree.activityRun(record);
    this.#plain?.activityRun(record);
  }

  activityProgress(activityRunId: string, progress: Progress): void {
    this.tree.activityProgress(activityRunId, progress);
    this.#plain?.activityProgress(activityRunId, progress);
  }

  /** Leaves nothing on the screen that was to be redrawn. */
  stop(): void {
    clearInterval(this.#timer);
    this.#printer.rewrite([]);
  }

  printResult(run: PipelineRunRecord, cause: Cause): void {
    if (this.#plain) this.#plain.printResult(run);
    else printRows(this.#printer, rowsOf(this.tree, Date.now(), cause.execution));
  }

  #refresh(): void {
    if (this.#plain) return this.#plain.refresh();
    this.#printer.rewrite(linesOf(rowsOf(this.tree, Date.now()), this.#printer.room.lines));
  }
}
