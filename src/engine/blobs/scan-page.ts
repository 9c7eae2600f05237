// Compares one page of a listing with the inventory. It is safe to do twice, and by two workers at once.
import pLimit from "p-limit";
import type { FileEntry } from "../../connectors/file-store.ts";
import type { BlobEventsTrigger } from "../../definitions/trigger-model.ts";
import { type BlobEvent, blobUrl, matchesBlobEvent } from "../../triggers/blob-events.ts";
import { retentionMs } from "../retention/period.ts";
import type { Runtime } from "../runtime.ts";
import type { Triggers } from "../triggers/triggers.ts";
import { isTaken } from "./blob-intake.ts";
import { type Inventory, isKnown, type KnownBlob } from "./inventory.ts";
import type { Pass, SourceScan } from "./scan-progress.ts";
import { type BlobSource, type ListedStore, timeLimited } from "./source.ts";

const PAGE_FILES = 500;
const ROWS_PER_SCAN = 999;
const OFFERS_AT_ONCE = 100;
const LOOKUPS_AT_ONCE = 16;
const STORE_LIMIT_MS = 20_000;
/** A younger blob is left to its event, and may not be complete: ADLS Gen2 lists a file from its creation. */
const LONGEST_SETTLING_MS = 60_000;

export interface Listing {
  runtime: Runtime;
  triggers: Triggers;
  trigger: BlobEventsTrigger;
  everyMs: number;
  source: BlobSource;
  store: ListedStore;
  inventory: Inventory;
  scan: SourceScan;
  leaving: AbortSignal;
  hasTime(): boolean;
  /** Whether the trigger has stayed started, and the scan unchanged, since the visit began. */
  isCurrent(): Promise<boolean>;
}

/** Moves `pass` on. It is "superseded" when the page no longer counts. */
export async function scanPage(listing: Listing, pass: Pass): Promise<"more" | "ended" | "superseded"> {
  const { inventory, store, trigger } = listing;
  const { files, next } = await askStore(listing, (signal) =>
    store.listPage(listedPrefix(trigger), { cursor: pass.cursor, limit: PAGE_FILES, signal }),
  );
  // Asked after the listing, so that nothing in it can have arrived during a stop that is over by now.
  if (!(await listing.isCurrent())) return "superseded";

  // From the last page to this one, whichever way the store's order has turned.
  const previousKey = pass.lastPath === undefined ? inventory.firstKey : `${inventory.keyOf(pass.lastPath)} `;
  const span = [previousKey, ...files.map(({ path }) => inventory.keyOf(path))].sort();
  const fromKey = pass.restKey ?? span[0] ?? previousKey;
  const beforeKey = next === undefined ? inventory.endKey : `${span.at(-1)} `;
  let rows = await rowsBetween(inventory, fromKey, beforeKey);

  const wanted = files.filter((file) => isWanted(listing, file));
  const inRange = new Map(rows.blobs.map((blob) => [blob.path, blob]));
  const limit = pLimit(LOOKUPS_AT_ONCE);
  const lookUp = async ({ path }: FileEntry): Promise<KnownBlob | undefined> => {
    const key = inventory.keyOf(path);
    const isInRange = key >= fromKey && key < (rows.restKey ?? beforeKey);
    return isInRange ? inRange.get(path) : limit(() => inventory.get(path));
  };
  await takeFiles(listing, pass, wanted, await Promise.all(wanted.map(lookUp)));

  const listed = new Set(wanted.map(({ path }) => path));
  const lastPath = files.at(-1)?.path ?? pass.lastPath;
  const isExpected = spanOnDataLake(pass.lastPath, next === undefined ? undefined : (lastPath ?? ""));
  for (;;) {
    const absent = rows.blobs.filter(({ path }) => !listed.has(path));
    await noteAbsent(listing, absent, isExpected);
    pass.restKey = rows.restKey;
    if (rows.restKey === undefined) break;
    if (!listing.hasTime()) return "more";
    rows = await rowsBetween(inventory, rows.restKey, beforeKey);
  }
  Object.assign(pass, { cursor: next, lastPath });
  return next === undefined ? "ended" : "more";
}

async function rowsBetween(
  inventory: Inventory,
  from: string,
  before: string,
): ReturnType<Inventory["range"]> {
  return from < before ? inventory.range(from, before, ROWS_PER_SCAN) : { blobs: [] };
}

/** As much of a path as the trigger's `/<container>/blobs/<name>` prefix fixes. */
function listedPrefix({ blobPathBeginsWith = "/" }: BlobEventsTrigger): string {
  const [, container = "", blobs, ...names] = blobPathBeginsWith.split("/");
  return blobs === undefined ? container : `${container}/${names.join("/")}`;
}

function eventOf(
  { source }: Listing,
  { path, version, changeStamp, size }: Found,
  occurredAtMs: number,
): BlobEvent {
  const [container = "", ...names] = path.split("/");
  const address = { account: source.account, container, name: names.join("/") };
  return { kind: "created", ...address, version, changeStamp, size, url: blobUrl(address), occurredAtMs };
}

type Found = Pick<KnownBlob, "path" | "version" | "changeStamp" | "size">;

function isWanted(listing: Listing, file: Found): boolean {
  const event = eventOf(listing, file, 0);
  const isBlob = event.name !== "" && !listing.source.folder?.ignores(event.name);
  return isBlob && matchesBlobEvent(listing.trigger, event);
}

function rowOf(file: FileEntry, passedOver?: KnownBlob["passedOver"]): KnownBlob {
  const { path, version, changeStamp, size, md5, modifiedMs } = file;
  return { path, version, changeStamp, size, md5, atMs: modifiedMs, passedOver };
}

/** Whether a listed file is new. If it is not, its row, which is `known` itself when nothing has changed. */
function judge(scan: SourceScan, file: FileEntry, known: KnownBlob | undefined): KnownBlob | "new" {
  const isOld = scan.isBaseline && file.modifiedMs <= scan.coveredUntilMs;
  if (known && isKnown(known, file)) {
    // A start from an earlier time takes in what a later one had passed over.
    if (scan.isBaseline && !isOld && known.passedOver === "baseline") return "new";
    const isUnchanged =
      known.goneSinceMs === undefined && known.md5 === file.md5 && known.changeStamp === file.changeStamp;
    return isUnchanged ? known : rowOf(file, known.passedOver);
  }
  if (isOld) return rowOf(file, "baseline");
  const hasSameContent = file.md5 !== undefined && known?.md5 === file.md5 && known.size === file.size;
  return hasSameContent && known.goneSinceMs === undefined ? rowOf(file, "metadataEdit") : "new";
}

async function takeFiles(
  listing: Listing,
  pass: Pass,
  files: FileEntry[],
  known: (KnownBlob | undefined)[],
): Promise<void> {
  const { runtime, source, inventory, scan, everyMs } = listing;
  const changed: KnownBlob[] = [];
  const fresh: FileEntry[] = [];
  for (const [position, file] of files.entries()) {
    const verdict = judge(scan, file, known[position]);
    if (verdict === "new") fresh.push(file);
    else if (verdict !== known[position]) changed.push(verdict);
  }
  await inventory.put(changed);
  if (fresh.length === 0) return;

  const settledAtMs = runtime.clock.now() - Math.min(LONGEST_SETTLING_MS, everyMs);
  const ready = source.folder
    ? await source.folder.keepWritten(fresh)
    : fresh.filter(({ modifiedMs }) => modifiedMs <= settledAtMs);
  for (const { modifiedMs } of fresh.filter((file) => !ready.includes(file))) {
    pass.hasWaitingFiles = true;
    pass.coversUntilMs = Math.min(pass.coversUntilMs, modifiedMs);
  }
  for (let first = 0; first < ready.length; first += OFFERS_AT_ONCE) {
    listing.leaving.throwIfAborted();
    const offers = ready.slice(first, first + OFFERS_AT_ONCE).map((file) => offer(listing, file));
    await inventory.put((await Promise.all(offers)).flat());
  }
}

/** Gives the row to store, unless the trigger has been stopped meanwhile. */
async function offer(listing: Listing, file: FileEntry): Promise<KnownBlob[]> {
  const { runtime, triggers, trigger, scan } = listing;
  // Before the inventory is complete, only the blob's age tells whether it may have had a receipt that expired.
  const occurredAtMs = scan.isBaseline ? file.modifiedMs : runtime.clock.now();
  const event = eventOf(listing, file, occurredAtMs);
  const outcome = await triggers.offerBlobEvent(trigger, event);
  await triggers.eventNotes.blob(event, "Listing", [outcome]);
  if (outcome.outcome === "Expired") return [rowOf(file, "baseline")];
  return isTaken(outcome) ? [rowOf(file)] : [];
}

/** Whether ADLS Gen2, for which the slash sorts lowest, would list a path after the one and up to the other. */
function spanOnDataLake(after = "", through?: string): (path: string) => boolean {
  const rank = (path: string): string => path.replaceAll("/", "\0");
  return (path) => rank(path) > rank(after) && (through === undefined || rank(path) <= rank(through));
}

/** Rows that the page lacks. The store is asked about each, since it may be newer than the page, or on another. */
async function noteAbsent(
  listing: Listing,
  absent: KnownBlob[],
  isExpected: (path: string) => boolean,
): Promise<void> {
  const { runtime, inventory } = listing;
  const nowMs = runtime.clock.now();
  const expiredAtMs = nowMs - retentionMs(runtime);
  await inventory.remove(absent.filter(({ goneSinceMs = Infinity }) => goneSinceMs < expiredAtMs));

  const unsure = absent.filter(({ goneSinceMs }) => goneSinceMs === undefined);
  const gone = unsure.filter((blob) => !isWanted(listing, blob));
  const watched = unsure.filter((blob) => isWanted(listing, blob));
  for (const expected of [true, false]) {
    const group = watched.filter(({ path }) => isExpected(path) === expected);
    gone.push(...(await keepMissing(listing, group)));
  }
  await inventory.put(gone.map((blob) => ({ ...blob, goneSinceMs: nowMs })));
}

/** It stops at a run of blobs that are all there: those are a folder that the store lists elsewhere. */
async function keepMissing(listing: Listing, blobs: KnownBlob[]): Promise<KnownBlob[]> {
  const missing: KnownBlob[] = [];
  for (let first = 0; first < blobs.length; first += LOOKUPS_AT_ONCE) {
    const asked = blobs.slice(first, first + LOOKUPS_AT_ONCE);
    const answers = await Promise.all(asked.map((blob) => isThere(listing, blob)));
    missing.push(...asked.filter((_, position) => !answers[position]));
    if (!answers.includes(false) || !listing.hasTime()) break;
  }
  return missing;
}

async function isThere(listing: Listing, { path }: KnownBlob): Promise<boolean> {
  const entry = await askStore(listing, (signal) => listing.store.stat(path, signal));
  return entry?.kind === "file" && isWanted(listing, entry);
}

function askStore<T>({ runtime, leaving }: Listing, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  return timeLimited(runtime.clock, STORE_LIMIT_MS, work, leaving);
}
