import {
  hasEnded,
  type RunEvent,
  type RunProgress,
  type RunRequest,
  type RunStatus,
} from "../../pipelines/model.ts";
import { required, UserError } from "../../values/errors.ts";
import type { Askers } from "../askers.ts";
import type { Runtime } from "../runtime.ts";
import type { OutboxRow } from "../storage/outbox.ts";
import type { Store, Stored } from "../storage/store.ts";
import { HEADER, INBOX, OUTBOX, REQUEST, runPartition } from "../storage/subjects.ts";

export interface KeptRequest extends RunRequest, Pick<Askers, "requestedBy"> {
  /** Set if it was asked for with an idempotency key. */
  fingerprint?: string;
}

export type KeptProgress = RunProgress & Pick<Askers, "cancelledBy">;

/** Every commit to a run replaces this on condition of its version, so at most one worker's commits succeed. */
export interface RunHeader extends Pick<Askers, "cancelledBy"> {
  progress: KeptProgress;
  lease?: { owner: string; untilMs: number };
  /** Names the last commit by a lease holder, who can then tell whether a lost reply meant success. */
  commitId?: string;
  /** When a run that no worker holds must go on. */
  wakeAtMs?: number;
  /** When the entry in the agenda that was last written for it falls due. */
  remindAtMs: number;
  /** Times in a row that a worker failed while driving it, with no activity getting anywhere. */
  strikes?: number;
  /** When a rerun last asked for its results, which keeps it from expiring. */
  reusedAtMs?: number;
  /** Retention has begun to remove it. */
  isExpired?: boolean;
}

export interface RunHead {
  header: RunHeader;
  version: string;
  request: KeptRequest;
  /** What others have told the run, and its holder has not yet applied. */
  inbox: Stored<RunEvent>[];
  outbox: OutboxRow[];
}

/** After this, a process with the owner's id is more likely another one. */
const LONGEST_PAUSE_MS = 24 * 3600_000;

const RUN_ID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

export function isRunId(text: unknown): text is string {
  return typeof text === "string" && RUN_ID.test(text);
}

/** A request never changes and may be large, so one that is `known` is not read again. */
export async function readRun(store: Store, runId: string, known?: RunRequest): Promise<RunHead | undefined> {
  const rows = await store.scan<unknown>(runPartition(runId), {
    from: HEADER,
    before: known ? REQUEST : `${REQUEST} `,
  });
  const [header] = rows as Stored<RunHeader>[];
  if (!header) return undefined;
  const request = rows.find(({ key }) => key === REQUEST) as Stored<RunRequest> | undefined;
  return {
    header: header.record,
    version: header.version,
    request: known ?? required(request, `the request of run ${runId}`).record,
    inbox: rows.filter(({ key }) => key.startsWith(INBOX)) as Stored<RunEvent>[],
    outbox: rows.filter(({ key }) => key.startsWith(OUTBOX)) as OutboxRow[],
  };
}

/** For an id that a user gave. */
export async function requireRun(store: Store, givenId: string): Promise<RunHead> {
  const runId = givenId.toLowerCase();
  const head = isRunId(runId) ? await readRun(store, runId) : undefined;
  if (head && !head.header.isExpired) return head;
  throw new UserError(
    "PipelineRunNotFound",
    `There is no pipeline run with the id "${givenId}". A run is removed retentionDays after it ends.`,
  );
}

/** The window or occurrence that a run, or the run that it repeats, was started for. */
export async function firingOf(store: Store, { request }: RunHead): Promise<RunRequest["awaitedBy"]> {
  if (request.awaitedBy || request.groupId === request.runId) return request.awaitedBy;
  return (await readRun(store, request.groupId))?.request.awaitedBy;
}

export function isCanceling({ inbox }: RunHead, status: RunStatus): boolean {
  if (hasEnded(status)) return false;
  return status === "Canceling" || inbox.some(({ record }) => record.kind === "CancelRequested");
}

export function isLeased({ lease }: RunHeader, nowMs: number): boolean {
  return lease !== undefined && lease.untilMs > nowMs;
}

/** An attached run stays its owner's while that process lives, even if it is suspended past its lease. */
export function isOwnerPaused(
  { isWorkerAlive, clock }: Runtime,
  { header, request, inbox }: RunHead,
): boolean {
  if (
    request.attachedTo === undefined ||
    !header.lease ||
    inbox.some(({ record }) => record.kind === "CancelRequested")
  )
    return false;
  return clock.now() - header.lease.untilMs < LONGEST_PAUSE_MS && isWorkerAlive(request.attachedTo);
}
