// A page of a loop's iterations. Its counts and the records of its setbacks say which to read.
import { iterationFrameId, type Setback, setbackPrefix } from "../../../pipelines/record-keys.ts";
import { shorten } from "../../../values/shorten.ts";
import { sortable } from "../../../values/digest.ts";
import { formatInstant } from "../../../values/timestamp.ts";
import { traceOf } from "../failure-trace.ts";
import { blamedKeyOf } from "./cause.ts";
import { countsOf, type LoopCounts } from "./summaries.ts";
import type { ActivityRow, ViewedRun } from "./viewed-run.ts";

export const ITERATION_STATUSES = ["Succeeded", "Failed", "InProgress", "Cancelled"] as const;
export type IterationStatus = (typeof ITERATION_STATUSES)[number];

export interface Iteration {
  /** From 0. */
  iteration: number;
  frame: string;
  status: IterationStatus;
  /** One with no activities has no times. */
  start?: string;
  end?: string;
  failure?: { activityName: string; message: string };
}

export interface IterationPage {
  counts: LoopCounts;
  value: Iteration[];
  /** Where the next page begins. A page of those that succeeded may be short, or empty, and still have one. */
  nextFrom?: number;
}

interface SetbackRecord {
  iteration: number;
  blamedKey?: string;
}

export const ITERATIONS_PER_PAGE = 25;
/** How far one page looks for successes among failures. */
const SEARCHED_PER_PAGE = 2000;
const MESSAGE_CHARS = 200;

export async function iterationsOf(
  viewed: ViewedRun,
  loopKey: string,
  from: number,
  wanted: IterationStatus | undefined,
): Promise<IterationPage> {
  const { record: loop } = await viewed.activity(loopKey);
  const counts = countsOf(loop);
  const open = new Set(loop.ongoing?.branches?.flatMap(({ iteration }) => iteration ?? []));
  const span =
    wanted === undefined ? ITERATIONS_PER_PAGE : wanted === "Succeeded" ? SEARCHED_PER_PAGE : Infinity;
  const before = Math.min(from + span, counts.begun);

  async function setbacks(setback: Setback, status: IterationStatus): Promise<Map<number, SetbackRecord>> {
    if (counts[status] === 0 || (span === Infinity && wanted !== status)) return new Map();
    const prefix = setbackPrefix(loopKey, setback);
    const limit = span === Infinity ? ITERATIONS_PER_PAGE + 1 : span;
    const range = {
      from: prefix + sortable(from),
      before: prefix + sortable(from + Math.min(span, counts.begun)),
      limit,
    };
    const rows = await viewed.store.scan<SetbackRecord>(viewed.partition, range);
    return new Map(rows.map(({ record }) => [record.iteration, record]));
  }
  const [failed, stopped] = await Promise.all([
    setbacks("failed", "Failed"),
    setbacks("stopped", "Cancelled"),
  ]);
  const statusOf = (iteration: number): IterationStatus => {
    if (open.has(iteration)) return loop.status === "InProgress" ? "InProgress" : "Cancelled";
    return failed.has(iteration) ? "Failed" : stopped.has(iteration) ? "Cancelled" : "Succeeded";
  };

  const candidates =
    span === Infinity
      ? [...new Set([...open, ...failed.keys(), ...stopped.keys()])].sort((a, b) => a - b)
      : Array.from({ length: before - from }, (_, offset) => from + offset);
  const found = candidates.filter((one) => one >= from && (wanted === undefined || statusOf(one) === wanted));
  const value = found.slice(0, ITERATIONS_PER_PAGE).map(async (iteration): Promise<Iteration> => {
    const frame = iterationFrameId(loopKey, iteration);
    const rows = await viewed.frame(frame);
    const status = statusOf(iteration);
    const failure = failureOf(rows, failed.get(iteration)?.blamedKey);
    return { iteration, frame, status, ...timesOf(rows, status), failure };
  });
  const nextFrom = found[ITERATIONS_PER_PAGE] ?? (before < counts.begun ? before : undefined);
  return { counts, value: await Promise.all(value), nextFrom };
}

function timesOf(rows: ActivityRow[], status: IterationStatus): Pick<Iteration, "start" | "end"> {
  const startedAtMs = rows[0]?.record.startedAtMs;
  if (startedAtMs === undefined) return {};
  const endedAtMs = rows.reduce(
    (latestMs, { record }) => Math.max(latestMs, record.endedAtMs ?? 0),
    startedAtMs,
  );
  return {
    start: formatInstant(startedAtMs),
    end: status === "InProgress" ? undefined : formatInstant(endedAtMs),
  };
}

/** The innermost activity to blame within one frame. */
function failureOf(rows: ActivityRow[], blamedKey: string | undefined): Iteration["failure"] {
  const run = rows.find(({ key }) => key === blamedKey)?.record;
  if (!run) return undefined;
  const message = shorten(traceOf(run.error?.message ?? "").message, MESSAGE_CHARS) as string;
  return failureOf(rows, blamedKeyOf(run)) ?? { activityName: run.name, message };
}
