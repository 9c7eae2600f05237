import type { PipelineRunRecord } from "../../engine/queries/records.ts";
import { shortCauseOf } from "../runs/cause.ts";
import { stdout } from "../terminal.ts";
import { aligned, styled, type Text } from "../text.ts";
import { counted, durationText, statusText, timeText, UNDER_NAME } from "./wording.ts";

const TITLES = ["STATUS", "PIPELINE", "STARTED", "TOOK", "BY", "RUN"];
const EARLIER_SHOWN = 3;

export interface ListedRun {
  run: PipelineRunRecord;
  /** The runs that it is a rerun of, newest first. */
  earlier: PipelineRunRecord[];
}

export function printRuns(listed: ListedRun[]): void {
  const entries: { cells: Text[]; remarks: Text[] }[] = [
    { cells: TITLES.map((title) => styled("dim", title)), remarks: [] },
    ...listed.flatMap(({ run, earlier }) => [
      { cells: cellsOf(run, styled("bold", run.pipelineName)), remarks: remarksOn(run) },
      ...earlier.slice(0, EARLIER_SHOWN).map((one, at) => {
        const restCount = at === EARLIER_SHOWN - 1 ? earlier.length - EARLIER_SHOWN : 0;
        const remarks = restCount > 0 ? [styled("dim", `  and ${counted(restCount, "earlier run")}`)] : [];
        return { cells: cellsOf(one, styled("dim", "└ earlier")), remarks };
      }),
    ]),
  ];
  for (const [at, line] of aligned(entries.map(({ cells }) => cells)).entries()) {
    stdout.line(...line);
    for (const remark of entries[at]?.remarks ?? []) stdout.fitted(` ${UNDER_NAME}`, remark);
  }
}

function cellsOf(run: PipelineRunRecord, name: Text): Text[] {
  const { status, runStart, durationInMs, runId } = run;
  return [
    statusText(status),
    name,
    timeText(runStart),
    durationText(durationInMs),
    invokerOf(run),
    styled("dim", runId),
  ];
}

function remarksOn({ message, isLatest }: PipelineRunRecord): Text[] {
  if (!isLatest) return [styled("dim", ["It has been rerun.", shortCauseOf(message)].join(" ").trimEnd())];
  return message === "" ? [] : [styled("red", shortCauseOf(message))];
}

export function invokerOf({ invokedBy, runGroupId, runId }: PipelineRunRecord): string {
  return runGroupId === runId ? (invokedBy.pipelineName ?? invokedBy.name) : "Rerun";
}
