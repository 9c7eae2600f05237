// Follows a run and its children where nothing can be redrawn: a line for each thing that happens.
import type { Progress } from "../../copy/attempt.ts";
import type { ActivityRunRecord, PipelineRunRecord } from "../../engine/queries/records.ts";
import { activityLine } from "../reports/activity-line.ts";
import { durationText, statusText, UNDER_NAME } from "../reports/wording.ts";
import type { Printer } from "../terminal.ts";
import { traceOf } from "../../engine/queries/failure-trace.ts";
import { CopyLines } from "./copy-lines.ts";
import { Repeats } from "./repeats.ts";
import type { RunListener, RunTree } from "./tree.ts";

/** Whatever is quicker than this gets a line only when it ends. */
const SLOW_MS = 1000;
const TELL_REPEATS_MS = 5000;
const STEP = "  ";

export class PlainLines implements RunListener {
  readonly #printer: Printer;
  readonly #runId: string;
  readonly #repeats: Repeats;
  readonly #copies: CopyLines;
  /** The runs being followed, with the indent of their activities. */
  readonly #indents = new Map<string, string>();
  /** By activity run or pipeline run: what to say if nothing more is heard of it soon. */
  readonly #awaited = new Map<string, { sinceMs: number; remark(): void }>();
  readonly #running = new Map<string, { indent: string; name: string }>();
  #toldRepeatsAtMs = performance.now();

  constructor(printer: Printer, { runId, samplesChildren }: RunTree) {
    this.#printer = printer;
    this.#runId = runId;
    this.#repeats = new Repeats(printer, ({ indent }) => samplesChildren && indent !== STEP);
    this.#copies = new CopyLines(printer);
  }

  pipelineRun(record: PipelineRunRecord): void {
    const { runId, pipelineName: name, invokedBy, status, runEnd, durationInMs } = record;
    const isRoot = runId === this.#runId;
    const indent = (isRoot ? "" : (this.#indents.get(invokedBy.pipelineRunId ?? "") ?? "")) + STEP;
    this.#indents.set(runId, indent);
    this.#awaited.delete(runId);
    if (status === "Queued") {
      this.#await(runId, () => {
        if (this.#repeats.admits({ indent, status, name }, true))
          this.#printer.line(indent, statusText(status), ` ${name}  ${record.message}`);
      });
    } else if (isRoot) {
      if (status === "InProgress") this.#printer.line(`Running ${name} as ${runId}`);
    } else if (runEnd && this.#repeats.admits({ indent, status, name })) {
      this.#printer.line(
        indent,
        statusText(status),
        ` ${name}  child run ${runId}, ${durationText(durationInMs)}`,
      );
    }
  }

  activityRun(record: ActivityRunRecord): void {
    const { activityRunId, pipelineRunId, status } = record;
    const indent = this.#indents.get(pipelineRunId);
    if (indent === undefined) return;
    const isRoot = pipelineRunId === this.#runId;
    const name = isRoot ? record.activityName : `${record.pipelineName} > ${record.activityName}`;
    if (status === "InProgress") {
      // A loop is announced again each time an iteration ends.
      if (this.#running.has(activityRunId)) return;
      this.#running.set(activityRunId, { indent, name });
      return this.#await(activityRunId, () => {
        if (this.#repeats.admits({ indent, status, name }, true))
          this.#printer.line(indent, ...activityLine(record, name));
      });
    }
    this.#running.delete(activityRunId);
    this.#copies.forget(activityRunId);
    this.#awaited.delete(activityRunId);
    if (isRoot && record.iterationHash === "") this.#repeats.tell();
    // Counted apart, so that a warning late in a loop is still seen.
    const kindName = record.warnings.length > 0 ? `${name}, with warnings` : name;
    if (this.#repeats.admits({ indent, status, name: kindName })) this.#printEnding(record, indent, name);
  }

  activityProgress(activityRunId: string, progress: Progress): void {
    const running = this.#running.get(activityRunId);
    if (running) this.#copies.note(activityRunId, { ...running, progress });
  }

  /** Says what only the passing of time gives cause to. */
  refresh(): void {
    const nowMs = performance.now();
    for (const [id, awaited] of this.#awaited) {
      if (nowMs - awaited.sinceMs < SLOW_MS) break;
      this.#awaited.delete(id);
      awaited.remark();
    }
    this.#copies.printIfDue();
    if (nowMs - this.#toldRepeatsAtMs < TELL_REPEATS_MS) return;
    this.#toldRepeatsAtMs = nowMs;
    this.#repeats.tell();
  }

  printResult({ pipelineName, status, durationInMs }: PipelineRunRecord): void {
    this.#repeats.tell();
    this.#printer.line(statusText(status), ` ${pipelineName} after ${durationText(durationInMs)}`);
  }

  #await(id: string, remark: () => void): void {
    this.#awaited.set(id, { sinceMs: performance.now(), remark });
  }

  #printEnding(record: ActivityRunRecord, indent: string, name: string): void {
    const { errorCode, message } = record.error;
    const under = indent + UNDER_NAME;
    this.#printer.line(indent, ...activityLine(record, name));
    for (const warning of record.warnings) this.#printer.block(`${under}Warning: `, warning);
    // A container passes on an error that has been shown already.
    if (message !== "" && traceOf(message).path.length === 0)
      this.#printer.block(`${under}${errorCode}: `, message);
  }
}
