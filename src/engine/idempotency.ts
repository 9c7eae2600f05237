// A key is given a run id before the run is stored, so a repeat collides on insert. It lasts as long as the run is
// kept, and then gets a new id: file names, children and receipts all derive from that.
import { derivedId, digest, sortable } from "../values/digest.ts";
import { UserError } from "../values/errors.ts";
import { stringifyJson } from "../values/json.ts";
import { HOUR_MS } from "../values/timestamp.ts";
import { isObject, type Value } from "../values/value.ts";
import type { RunOptions } from "./manual-runs.ts";
import type { Chore } from "./retention/step.ts";
import { readRun, type RunHead } from "./runs/run-head.ts";
import type { Runtime } from "./runtime.ts";
import { asRemove, type Change, type Store } from "./storage/store.ts";

const KEYS = "idempotencyKeys";
const BY_AGE = "t|";
const MAX_KEY_CHARS = 256;
/** No run expires this soon, so until then a missing one has yet to be stored. */
const UNSTORED_FOR_MS = 12 * HOUR_MS;
const EXPIRED_AT_ONCE = 50;

/** It is stored twice, under `key` and by age. */
interface Assignment {
  key: string;
  runId: string;
  atMs: number;
}

export interface Claim {
  runId: string;
  /** A digest of what was asked for. */
  fingerprint: string;
}

export async function claimOf(
  runtime: Runtime,
  pipelineName: string,
  options: RunOptions,
): Promise<Claim | undefined> {
  const { salt } = runtime;
  const { idempotencyKey, parameters = {}, referenceRunId, startActivityName } = options;
  if (idempotencyKey === undefined) return undefined;
  if (idempotencyKey === "" || idempotencyKey.length > MAX_KEY_CHARS) {
    throw new UserError("InvalidIdempotencyKey", `An idempotency key has 1 to ${MAX_KEY_CHARS} characters.`);
  }
  const names = [pipelineName, referenceRunId, startActivityName].map((name) => name?.toLowerCase() ?? null);
  const flags = [options.isRecovery === true, options.startFromFailure === true, options.forTrigger === true];
  const asked = [names, flags, referenceRunId === undefined ? inKeyOrder(parameters) : null];
  return {
    runId: await runIdFor(runtime, digest(salt + idempotencyKey)),
    fingerprint: derivedId(salt, stringifyJson(asked)),
  };
}

async function runIdFor({ store, clock, newGuid }: Runtime, key: string): Promise<string> {
  for (;;) {
    const stored = await store.get<Assignment>(KEYS, key);
    const earlier = stored?.record;
    const atMs = clock.now();
    if (earlier && (earlier.atMs === atMs || (await isKept(store, earlier.runId)))) return earlier.runId;
    // Written again even if the id stays, so that nobody takes it for expired while its run is being stored.
    const runId = earlier && atMs - earlier.atMs < UNSTORED_FOR_MS ? earlier.runId : newGuid();
    const record: Assignment = { key, runId, atMs };
    const changes: Change[] = stored
      ? [
          { kind: "replace", ...stored, record },
          { kind: "remove", key: ageKey(stored.record) },
        ]
      : [{ kind: "insert", key, record }];
    changes.push({ kind: "put", key: ageKey(record), record });
    if ((await store.commit(KEYS, changes)) !== undefined) return runId;
  }
}

function ageKey({ atMs, key }: Assignment): string {
  return `${BY_AGE}${sortable(atMs)}|${key}`;
}

async function isKept(store: Store, runId: string): Promise<boolean> {
  const head = await readRun(store, runId);
  return head !== undefined && !head.header.isExpired;
}

export const expireKeys: Chore = async ({ runtime: { store }, floorMs }, cursor) => {
  const range = {
    from: cursor || BY_AGE,
    before: BY_AGE + sortable(Math.max(floorMs, 0)),
    limit: EXPIRED_AT_ONCE + 1,
  };
  const rows = await store.scan<Assignment>(KEYS, range);
  for (const { key: agedKey, record } of rows.slice(0, EXPIRED_AT_ONCE)) {
    if (await isKept(store, record.runId)) continue;
    // This conflicts if the key has just been given a new run.
    await store.commit(KEYS, [agedKey, record.key].map(asRemove));
  }
  return rows[EXPIRED_AT_ONCE]?.key;
};

/** The run that the key has started, if any. Throws if that was asked for with anything else. */
export async function claimedRun({ store }: Runtime, claim: Claim): Promise<RunHead | undefined> {
  const head = await readRun(store, claim.runId);
  if (!head || head.request.fingerprint === claim.fingerprint) return head;
  const { request } = head;
  throw new UserError(
    "IdempotencyKeyConflict",
    `That idempotency key started the run ${request.runId} of "${request.pipelineName}", ` +
      "with another pipeline, parameters or options. Use a new key for a new run.",
  );
}

function inKeyOrder(value: Value): Value {
  if (Array.isArray(value)) return value.map(inKeyOrder);
  if (!isObject(value)) return value;
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, inner]) => [key, inKeyOrder(inner)]));
}
