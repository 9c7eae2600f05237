// What a graph or a chart shows of the activities in one frame. It holds no input or output.
import type { Progress } from "../../../copy/attempt.ts";
import type { DependencyCondition } from "../../../definitions/model.ts";
import { executePipeline } from "../../../pipelines/control/execute-pipeline.ts";
import { findControl } from "../../../pipelines/control/registry.ts";
import { meets, standingOf } from "../../../pipelines/dependencies.ts";
import type { ActivityRun, Ongoing } from "../../../pipelines/model.ts";
import type { Plan } from "../../../pipelines/plan.ts";
import { framePrefix, PROGRESS, progressKey, readActivityKey } from "../../../pipelines/record-keys.ts";
import { isNumeric } from "../../../values/numbers.ts";
import { formatInstant } from "../../../values/timestamp.ts";
import type { ValueObject } from "../../../values/value.ts";
import { isRunId } from "../../runs/run-head.ts";
import type { ActivityRow, ViewedRun } from "./viewed-run.ts";

export interface AttemptSummary {
  key: string;
  status: ActivityRun["status"];
  start: string;
  end?: string;
}

export interface LoopCounts {
  /** An Until has none. */
  total?: number;
  begun: number;
  Succeeded: number;
  Failed: number;
  InProgress: number;
  Cancelled: number;
}

export type CopyFigures = Partial<Progress> & { rowsSkipped?: number; filesSkipped?: number };

export interface ActivitySummary extends AttemptSummary {
  name: string;
  /** Oldest first, and without this one. */
  earlierAttempts: AttemptSummary[];
  /** The conditions that those after it find met. Absent until it has ended. */
  meets?: DependencyCondition[];
  warnings: number;
  isReused: boolean;
  /** For one in progress that is not at work here and now. */
  waits?: { phase: Ongoing["phase"]; until?: string };
  takenBranch?: string;
  loop?: LoopCounts;
  childRunId?: string;
  figures?: CopyFigures;
}

const CONDITIONS: DependencyCondition[] = ["Succeeded", "Failed", "Completed", "Skipped"];
const FIGURES: (keyof CopyFigures)[] = [
  "rowsRead",
  "rowsCopied",
  "rowsSkipped",
  "filesRead",
  "filesWritten",
  "filesSkipped",
  "dataRead",
  "dataToRead",
  "dataWritten",
  "throughput",
];

export async function summariesOf(
  viewed: ViewedRun,
  plan: Plan,
  frameId: string,
): Promise<ActivitySummary[]> {
  const rows = await viewed.frame(frameId);
  const isAtWork = rows.some(({ record: { ongoing } }) => ongoing && ongoing.phase !== "control");
  const reports = isAtWork
    ? await viewed.store.under<ValueObject>(viewed.partition, PROGRESS + framePrefix(frameId))
    : [];
  const progress = new Map(reports.map(({ key, record }) => [key, record]));
  const earlier = new Map<string, AttemptSummary[]>();

  return rows.flatMap((row): ActivitySummary | [] => {
    const { key, record: run } = row;
    const earlierAttempts = earlier.get(run.name) ?? [];
    if (readActivityKey(key).isPast) {
      earlier.set(run.name, earlierAttempts).get(run.name)?.push(attemptOf(row));
      return [];
    }
    const node = plan.nodes.get(run.name);
    const standing = node && standingOf({ node, run });
    const figures = run.ongoing ? progress.get(progressKey(key, run.attempt)) : run.output;
    return {
      ...attemptOf(row),
      name: run.name,
      earlierAttempts,
      meets: standing && CONDITIONS.filter((condition) => meets(standing, condition)),
      warnings: run.warnings?.length ?? 0,
      isReused: run.reused === true && run.status !== "Skipped" && run.status !== "Inactive",
      waits: standing ? undefined : waitOf(run),
      takenBranch: run.tally?.branch,
      loop: node?.control?.loops && run.input ? countsOf(run) : undefined,
      childRunId: childRunIdOf(run),
      figures:
        figures && !run.secureOutput && (run.ongoing || /^copy$/i.test(run.type))
          ? figuresOf(figures)
          : undefined,
    };
  });
}

function attemptOf({ key, record: { status, startedAtMs, endedAtMs } }: ActivityRow): AttemptSummary {
  const end = endedAtMs === undefined ? undefined : formatInstant(endedAtMs);
  return { key, status, start: formatInstant(startedAtMs), end };
}

function waitOf({ ongoing }: ActivityRun): ActivitySummary["waits"] {
  if (ongoing?.dueAtMs !== undefined) return { phase: ongoing.phase, until: formatInstant(ongoing.dueAtMs) };
  return ongoing?.phase === "away" ? { phase: ongoing.phase } : undefined;
}

export function countsOf({ status, tally, ongoing, input }: ActivityRun): LoopCounts {
  const { opened = 0, failed = 0, stopped = 0 } = tally ?? {};
  const open = ongoing?.branches?.length ?? 0;
  // A run that was given up leaves its iterations open.
  const going = status === "InProgress" ? open : 0;
  return {
    total: typeof input?.ItemsCount === "number" ? input.ItemsCount : undefined,
    begun: opened,
    Succeeded: opened - open - failed - stopped,
    Failed: failed,
    InProgress: going,
    Cancelled: stopped + open - going,
  };
}

/** The id is no secret even where the output is, since the child names its caller. */
export function childRunIdOf({ type, output, ongoing }: ActivityRun): string | undefined {
  const runId = ongoing?.childRunId ?? output?.pipelineRunId;
  return findControl(type) === executePipeline && isRunId(runId) ? runId : undefined;
}

function figuresOf(output: ValueObject): CopyFigures {
  const entries = FIGURES.flatMap((name) => {
    const figure = output[name] ?? null;
    return isNumeric(figure) ? [[name, Number(figure.toString())] as const] : [];
  });
  return Object.fromEntries(entries);
}
