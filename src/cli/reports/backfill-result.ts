import type { BackfillRecord, FiringRecord } from "../../engine/triggers/timetable-records.ts";
import { type Printer, stdout } from "../terminal.ts";
import { styled } from "../text.ts";
import { groupBy } from "./group-by.ts";
import { firingText, printFiringRecords } from "./timetables.ts";
import { counted, grouped, statusText } from "./wording.ts";

const MAX_CAUSES = 10;
const SHOWN_PER_CAUSE = 3;

export function printPlan({ count, value }: { count: number; value: FiringRecord[] }, noun: string): void {
  printFiringRecords(stdout, value, true);
  if (count > value.length) stdout.line(styled("dim", `... and ${grouped(count - value.length)} more`));
  stdout.line(`It would run ${counted(count, noun)}. Nothing was started.`);
}

export function printBackfillResult(
  printer: Printer,
  { status, which, planned, succeeded, failed, cancelled }: BackfillRecord,
  failures: FiringRecord[],
  noun: string,
): void {
  if (planned === 0) {
    const kind = { missing: "missing ", failed: "failed ", all: "" }[which];
    return printer.line(
      `No ${kind}${noun} lies within the range and is due. \`trigger windows\` lists them.`,
    );
  }
  printFailures(printer, failures);
  // The rest were never begun, or the trigger itself got to them first.
  const restCount = planned - succeeded - failed - cancelled;
  const rest = { [status === "Cancelled" ? "not run" : "run by others"]: restCount };
  const others = Object.entries({ failed, cancelled, ...rest }).filter(([, count]) => count > 0);
  const tally = others.map(([name, count]) => `, ${grouped(count)} ${name}`).join("");
  printer.line(statusText(status), ` ${grouped(succeeded)} of ${counted(planned, noun)} succeeded${tally}.`);
  if (failed + cancelled > 0)
    printer.line("With --failed, the same command runs again those that failed or were cancelled.");
  if (status === "Cancelled" && restCount > 0)
    printer.line(`With --${which}, it takes in those that were not run.`);
}

function printFailures(printer: Printer, failures: FiringRecord[]): void {
  const byCause = groupBy(failures, ({ message = "No cause was recorded." }) => message);
  const causes = [...byCause].sort(([, a], [, b]) => b.length - a.length);
  for (const [cause, alike] of causes.slice(0, MAX_CAUSES)) {
    printer.line();
    printer.block(`${grouped(alike.length)} failed: `, cause, "red");
    for (const failure of alike.slice(0, SHOWN_PER_CAUSE)) printer.line("  ", ...firingText(failure));
    if (alike.length > SHOWN_PER_CAUSE)
      printer.line(`  ... and ${grouped(alike.length - SHOWN_PER_CAUSE)} more`);
  }
  if (causes.length > MAX_CAUSES)
    printer.line(`\`trigger windows\` lists ${counted(causes.length - MAX_CAUSES, "more cause")}.`);
  if (causes.length > 0) printer.line();
}
