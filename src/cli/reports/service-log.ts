// A line for each firing of a trigger and each run that ends.
import type { PipelineRunRecord, TriggerRunRecord } from "../../engine/queries/records.ts";
import type { Observer } from "../../engine/runtime.ts";
import { stdout } from "../terminal.ts";
import { styled } from "../text.ts";
import { runPageOf } from "./next-steps.ts";
import { causeOf } from "./trigger-wording.ts";
import { troubleReporter } from "./troubles.ts";
import { counted, durationText, statusText, timeText, UNDER_TIMED_NAME } from "./wording.ts";

/** Triggers fire while the server is still starting, so lines are held back until `open`. */
export class ServiceLog implements Observer {
  readonly trouble = troubleReporter();
  open: (monitorUrl: string) => void = () => {};
  readonly #missed = new Map<string, number>();
  /** The trigger runs that have said what they wait for. */
  readonly #waiting = new Set<string>();
  readonly #monitorUrl = new Promise<string>((resolve) => (this.open = resolve));
  #printed: Promise<unknown> = this.#monitorUrl;

  /** Prints after everything before it, so that a report of several lines stays in one piece. */
  inTurn(print: () => void | Promise<void>): void {
    this.#printed = this.#printed.then(print).catch((error: unknown) => this.trouble("Reporting", error));
  }

  triggerRun(record: TriggerRunRecord): void {
    const { triggerRunId, triggerName, triggerType, status, message, properties, triggeredPipelines } =
      record;
    if (status === "Waiting") return this.#tellWait(record);
    this.#waiting.delete(triggerRunId);
    const staysOpen = triggerType === "TumblingWindowTrigger" || properties.backfillId !== undefined;
    const hasFired = status === (staysOpen ? "Inprogress" : "Succeeded");
    // It ends as its pipeline runs do, and they have lines of their own.
    if (staysOpen && !hasFired && Object.keys(triggeredPipelines).length > 0) return;
    // An outage can leave thousands. They come before the firing that ends it, which speaks for them.
    const missed = this.#missed.get(triggerName) ?? 0;
    this.#missed.set(triggerName, status === "Missed" ? missed + 1 : 0);
    if (status === "Missed") return;
    if (missed > 0)
      this.#print("Missed", triggerName, `${counted(missed, "occurrence")}, while nothing was running`, "");
    this.#print(hasFired ? "Fired" : status, triggerName, causeOf(record), message);
  }

  pipelineRun({
    runId,
    pipelineName,
    invokedBy,
    status,
    runEnd,
    durationInMs,
    message,
  }: PipelineRunRecord): void {
    // A loop can start thousands of children, and their parent speaks for those that succeed.
    if (invokedBy.pipelineRunId !== undefined && status !== "Failed") return;
    // A trigger's firing has already marked the start.
    if (runEnd === null && invokedBy.invokedByType !== "Manual") return;
    const details = [`run ${runId}`, durationText(durationInMs)].filter(Boolean).join(", ");
    this.#print(status, pipelineName, details, message);
    if (status !== "Failed" || invokedBy.pipelineRunId !== undefined) return;
    this.inTurn(async () =>
      stdout.line(UNDER_TIMED_NAME, styled("cyan", runPageOf(await this.#monitorUrl, runId))),
    );
  }

  /** Once, although the reason changes as the upstream windows move on. Waiting one's turn is not news. */
  #tellWait(record: TriggerRunRecord): void {
    const { triggerRunId, triggerName, status, message } = record;
    if (this.#waiting.has(triggerRunId) || message.startsWith("It waits for a place")) return;
    this.#waiting.add(triggerRunId);
    this.#print(status, triggerName, causeOf(record), message);
  }

  #print(status: string, name: string, details: string, message: string): void {
    const time = styled("dim", timeText(Date.now()));
    this.inTurn(() => {
      stdout.line(time, " ", statusText(status), ` ${name}  `, styled("dim", details));
      if (message) stdout.block(UNDER_TIMED_NAME, message);
    });
  }
}
