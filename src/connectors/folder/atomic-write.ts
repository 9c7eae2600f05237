import { createHash, randomUUID } from "node:crypto";
import { closeSync, fdatasync, fsync, openSync, renameSync, writeFile, writeFileSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { ahead } from "../../values/ahead.ts";
import { errorCodeOf } from "../../values/errors.ts";
import type { WriteGuard } from "../file-store.ts";
import { createFolder, makeLasting } from "./folder-sync.ts";
import { TEMPORARY_NAME } from "./names.ts";
import { isProcessAlive } from "./processes.ts";

/** Smaller chunks are gathered up to this. */
const WRITE_BYTES = 256 * 1024;
/** The disk works while a large file is still arriving, so that little is left for the last sync. */
const FLUSH_BYTES = 32 * 1024 * 1024;
const ABANDONED_AFTER_MS = 24 * 3_600_000;
const THIS_HOST = createHash("sha256").update(hostname()).digest("hex").slice(0, 8);

const append = promisify(writeFile);
const flush = promisify(fdatasync);
const syncFile = promisify(fsync);

/**
 * Fills a temporary file beside the target, syncs it, and renames it into place. Calls that only touch the
 * system's cache are synchronous, because a trip to the thread pool costs several times as much.
 */
export async function writeAtomically(
  target: string,
  content: AsyncIterable<Buffer>,
  guard: WriteGuard,
): Promise<void> {
  const folder = dirname(target);
  const temporary = join(folder, `.millrace-${THIS_HOST}-${process.pid}-${randomUUID().slice(-12)}.tmp`);
  try {
    await fill(temporary, content, guard.signal);
    await guard.confirmLease();
    guard.signal.throwIfAborted();
    renameSync(temporary, target);
  } catch (error) {
    // The first failure is the one to report; a file that stays is removed later as abandoned.
    await rm(temporary, { force: true }).catch(() => undefined);
    throw error;
  }
  await makeLasting(folder);
}

async function fill(path: string, content: AsyncIterable<Buffer>, signal: AbortSignal): Promise<void> {
  let descriptor: number | undefined;
  let writing = Promise.resolve();
  let flushing = Promise.resolve();
  let isFlushing = false;
  let [held, heldBytes, unflushedBytes]: [Buffer[], number, number] = [[], 0, 0];
  try {
    for await (const chunk of content) {
      signal.throwIfAborted();
      held.push(chunk);
      heldBytes += chunk.length;
      if (heldBytes < WRITE_BYTES) continue;
      // Created late, so that a source which cannot be read leaves no empty folder behind.
      descriptor ??= create(path);
      await writing;
      // The next chunks are made while these are written.
      writing = ahead(append(descriptor, joined(held)));
      unflushedBytes += heldBytes;
      [held, heldBytes] = [[], 0];
      if (unflushedBytes < FLUSH_BYTES || isFlushing) continue;
      await flushing;
      [isFlushing, unflushedBytes] = [true, 0];
      flushing = ahead(flush(descriptor).finally(() => (isFlushing = false)));
    }
    descriptor ??= create(path);
    await writing;
    if (heldBytes > 0) writeFileSync(descriptor, joined(held));
    await flushing;
    await syncFile(descriptor);
  } finally {
    await Promise.allSettled([writing, flushing]);
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function create(path: string): number {
  try {
    return openSync(path, "wx");
  } catch (error) {
    if (errorCodeOf(error) !== "ENOENT") throw error;
    createFolder(dirname(path));
    return openSync(path, "wx");
  }
}

function joined(chunks: Buffer[]): Buffer {
  return (chunks.length === 1 && chunks[0]) || Buffer.concat(chunks);
}

/** Removes the temporary files that killed writers left in a folder. What it cannot remove does no harm. */
export async function removeAbandonedFiles(folder: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const [, host, pid] = TEMPORARY_NAME.exec(name) ?? [];
    if (pid === undefined) continue;
    const path = join(folder, name);
    const stats = await stat(path).catch(() => undefined);
    const isOld = stats !== undefined && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS;
    if (isOld || (host === THIS_HOST && !isProcessAlive(Number(pid)))) await rm(path).catch(() => undefined);
  }
}
