// Activity runs are stored by frame and listed by sequence. For those inside loops, each commit adds one row
// that names the ones it began. The others are no more than the definition has, and are read whole.
import { setImmediate as nextTurn } from "node:timers/promises";
import { type ActivityRun, hasEnded } from "../../pipelines/model.ts";
import {
  ACTIVITIES,
  framePrefix,
  pastAttemptKey,
  PROGRESS,
  progressKey,
  ROOT_FRAME,
} from "../../pipelines/record-keys.ts";
import type { Step } from "../../pipelines/step.ts";
import { sortable } from "../../values/digest.ts";
import { UserError } from "../../values/errors.ts";
import type { ValueObject } from "../../values/value.ts";
import { requireRun, type RunHead } from "../runs/run-head.ts";
import { AFTER_ALL, type Change, type Store, type Stored } from "../storage/store.ts";
import { runPartition } from "../storage/subjects.ts";
import { type Fields, inSourceOrder, type Page, type Query } from "./filters.ts";
import { MAX_SORTED, pageOf, type Source } from "./pages.ts";
import type { Listed } from "./read-listing.ts";
import { activityRunRecord, type ActivityRunRecord, asOfRunEnd, isListed } from "./records.ts";

const BEGUN = "s|";
const TOP_LEVEL = framePrefix(ROOT_FRAME);
/** Up to here, one scan of all is cheaper than a read for each. */
const SHORT_RUN_SEQUENCES = 1000;
const SEQUENCES_PER_PART = 104;
const ROWS_PER_TURN = 5000;

type Begun = [sequence: number, key: string, attempt: number];
type Row = Stored<ActivityRun>;

const FIELDS: Fields<ActivityRunRecord> = {
  updatedAt: (run) => run.activityRunEnd ?? run.activityRunStart,
  operands: {
    ActivityName: (run) => run.activityName,
    ActivityType: (run) => run.activityType,
    Status: (run) => run.status,
    ActivityRunStart: (run) => run.activityRunStart,
    ActivityRunEnd: (run) => run.activityRunEnd,
  },
};

/** The index row that goes into a step's commit, if it needs one. */
export function begunRow({ records, state }: Step, sequenceBefore: number): Change | undefined {
  const begun: Begun[] = [];
  for (const [key, record] of records) {
    if (!key.startsWith(ACTIVITIES) || key.startsWith(TOP_LEVEL)) continue;
    const { sequence, attempt } = record as ActivityRun;
    if (sequence > sequenceBefore) begun.push([sequence, key, attempt]);
  }
  if (begun.length === 0) return undefined;
  return { kind: "put", key: BEGUN + sortable(state.progress.sequence), record: begun };
}

export async function queryActivityRuns(
  store: Store,
  runId: string,
  asked: Query,
): Promise<Page<ActivityRunRecord>> {
  const head = await requireRun(store, runId);
  const { sequence } = head.header.progress;
  // Sequence differs from the order of starts only in that a retry stands where its pause began.
  const query = sequence > MAX_SORTED ? inSourceOrder(asked, "ActivityRunStart", "ASC") : asked;
  const isSorted = (query.orderBy ?? []).length > 0;
  if (isSorted && sequence > MAX_SORTED) {
    throw new UserError(
      "InvalidQuery",
      `A run past the limit of ${MAX_SORTED} activity runs can be ordered only by ActivityRunStart.`,
    );
  }
  const readsAll = sequence <= SHORT_RUN_SEQUENCES || query.pageSize === Infinity || isSorted;
  return pageOf(query, FIELDS, (after) =>
    readsAll ? allRuns(store, head) : indexedRuns(store, head, after, query.isReversed === true),
  );
}

async function* allRuns(store: Store, head: RunHead): Source<ActivityRunRecord> {
  const rows: Row[] = [];
  // In parts, so that reading a long loop does not keep this process from renewing its leases.
  for (let from = ACTIVITIES; ; await nextTurn()) {
    const range = { from, before: ACTIVITIES + AFTER_ALL, limit: ROWS_PER_TURN };
    const part = await store.scan<ActivityRun>(runPartition(head.request.runId), range);
    rows.push(...part);
    if (part.length < ROWS_PER_TURN) break;
    from = `${part.at(-1)?.key} `;
  }
  yield await listed(store, head, rows);
}

async function* indexedRuns(
  store: Store,
  head: RunHead,
  after: string | undefined,
  isReversed: boolean,
): Source<ActivityRunRecord> {
  const partition = runPartition(head.request.runId);
  const { sequence: latest } = head.header.progress;
  const topLevel = await store.under<ActivityRun>(partition, TOP_LEVEL);
  const passed =
    after === undefined ? (isReversed ? latest + 1 : 0) : Math.min(Number.parseInt(after), latest + 1);
  const stride = isReversed ? -SEQUENCES_PER_PART : SEQUENCES_PER_PART;
  for (
    let first = passed + (isReversed ? stride : 1);
    first <= latest && first + SEQUENCES_PER_PART > 1;
    first += stride
  ) {
    const isWithin = (sequence: number): boolean =>
      first <= sequence && sequence < first + SEQUENCES_PER_PART;
    const range = {
      from: BEGUN + sortable(Math.max(first, 0)),
      before: BEGUN + AFTER_ALL,
      limit: SEQUENCES_PER_PART,
    };
    const begun = (await store.scan<Begun[]>(partition, range)).flatMap(({ record }) => record);
    const inLoops = begun
      .filter(([sequence]) => isWithin(sequence))
      .map(async ([sequence, key, attempt]) => {
        const row = await store.get<ActivityRun>(partition, key);
        return row?.record.sequence === sequence
          ? row
          : store.get<ActivityRun>(partition, pastAttemptKey(key, attempt));
      });
    const rows = [
      ...topLevel.filter(({ record }) => isWithin(record.sequence)),
      ...(await Promise.all(inLoops)),
    ];
    const part = await listed(
      store,
      head,
      rows.filter((row) => row !== undefined),
    );
    yield isReversed ? part.reverse() : part;
  }
}

/** Oldest first. An attempt that is under way has its latest progress as its output. */
async function listed(
  store: Store,
  { request, header }: RunHead,
  rows: Row[],
): Promise<Listed<ActivityRunRecord>[]> {
  const underWay = rows.filter(({ record: { ongoing } }) => ongoing && ongoing.phase !== "control");
  if (!hasEnded(header.progress.status) && underWay.length > 0) {
    const stored = await store.under<ValueObject>(runPartition(request.runId), PROGRESS);
    const latest = new Map(stored.map(({ key, record }) => [key, record]));
    for (const { key, record } of underWay) record.output = latest.get(progressKey(key, record.attempt));
  }
  return rows
    .filter(({ record }) => isListed(record))
    .sort((a, b) => a.record.sequence - b.record.sequence)
    .map(({ key, record }) => {
      const run = asOfRunEnd(record, header.progress);
      return { position: sortable(record.sequence), record: activityRunRecord(request, key, run) };
    });
}
