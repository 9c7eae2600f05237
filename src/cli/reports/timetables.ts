// How windows, occurrences, backlogs and backfills read.
import type { RunFiring } from "../../engine/queries/run-view/context.ts";
import type { BackfillRecord, FiringRecord } from "../../engine/triggers/timetable-records.ts";
import type { Backlog } from "../../engine/triggers/trigger-views.ts";
import type { Printer } from "../terminal.ts";
import { styled, type Text } from "../text.ts";
import { counted, grouped, statusText, timeText, UNDER_NAME, windowText } from "./wording.ts";

/** A listing up to this long is never folded. */
const SHORT_LISTING = 30;

export function firingText({ dueAt, windowStart, windowEnd, pipelineRunIds }: FiringRecord): Text[] {
  const time = windowStart && windowEnd ? windowText(windowStart, windowEnd) : `due at ${timeText(dueAt)}`;
  return [time, ...pipelineRunIds.map((runId) => styled("dim", `  run ${runId}`))];
}

export function firingLabel({ triggerName, dueAt, window }: RunFiring): string {
  return `${window ? windowText(window.start, window.end) : `occurrence at ${timeText(dueAt)}`} of ${triggerName}`;
}

export function backlogText({ count, oldestWindowStart = "" }: Backlog): string {
  return `a backlog of ${counted(count, "window")} since ${timeText(oldestWindowStart)}`;
}

export function backfillText({ from, to, planned, succeeded, failed, cancelled }: BackfillRecord): string {
  const done = `${grouped(succeeded + failed + cancelled)} of ${grouped(planned)} done`;
  return `backfill from ${timeText(from)} to ${timeText(to)}, ${done}`;
}

/** Folding leaves the first and last of a stretch that is alike. Says whether every line was printed. */
export function printFiringRecords(printer: Printer, firings: FiringRecord[], mayFold: boolean): boolean {
  let isWhole = true;
  for (const stretch of stretchesOf(firings)) {
    const isFolded = mayFold && firings.length > SHORT_LISTING && stretch.length > 3;
    isWhole &&= !isFolded;
    for (const [position, firing] of stretch.entries()) {
      if (!isFolded || position === 0 || position === stretch.length - 1) printFiring(printer, firing);
      else if (position === 1)
        printer.line(statusText(firing.status), styled("dim", ` ... ${grouped(stretch.length - 2)} more`));
    }
  }
  return isWhole;
}

function stretchesOf(firings: FiringRecord[]): FiringRecord[][] {
  // An open window's reasons are what the reader came for.
  const kindOf = ({ status, message, waitingFor }: FiringRecord): string =>
    JSON.stringify([status, message, status === "Waiting" && waitingFor]);
  const stretches: FiringRecord[][] = [];
  for (const firing of firings) {
    const stretch = stretches.at(-1);
    if (stretch?.[0] && kindOf(stretch[0]) === kindOf(firing)) stretch.push(firing);
    else stretches.push([firing]);
  }
  return stretches;
}

function printFiring(printer: Printer, firing: FiringRecord): void {
  const { status, message, waitingFor = [] } = firing;
  printer.line(statusText(status), " ", ...firingText(firing));
  for (const text of message ? [message, ...waitingFor] : waitingFor) printer.block(UNDER_NAME, text);
}
