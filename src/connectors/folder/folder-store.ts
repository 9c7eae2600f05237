import {
  closeSync,
  constants,
  fstatSync,
  openSync,
  statSync,
  unlinkSync,
  type BigIntStats,
  type Dirent,
} from "node:fs";
import { readdir, rmdir } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { errorCodeOf, UserError } from "../../values/errors.ts";
import { checkMetadata } from "../blob/metadata.ts";
import {
  fileChanged,
  fileForbidden,
  fileNotFound,
  type ByteRange,
  type Entry,
  type FileEntry,
  type FilePage,
  type FileStore,
  type FileVersion,
  type ListOptions,
  type PageOptions,
  type WriteGuard,
  type WriteOptions,
} from "../file-store.ts";
import { insidePrefix, joinPath, nameOf, parentOf } from "../paths.ts";
import { removeAbandonedFiles, writeAtomically } from "./atomic-write.ts";
import { confined, linkRefused, resolveLinks } from "./links.ts";
import { blobNameOf, toDiskName } from "./names.ts";
import { readRange } from "./read-range.ts";

const STATS_PER_TURN = 256;
const SWEEP_INTERVAL_MS = 600_000;

/** The ETag of a local file. The birth time tells a file put back with its old times from the one before it. */
export function versionOf(stats: BigIntStats): string {
  return [stats.mtimeNs, stats.size, stats.ino, stats.birthtimeNs].map((part) => part.toString(16)).join("-");
}

export function changeStampOf(stats: BigIntStats): string {
  return stats.ctimeNs.toString(16);
}

/** Files under one folder. As in ADLS Gen2, folders are real and may be empty. */
export class FolderStore implements FileStore {
  readonly #root: string;
  #swept = { sinceMs: 0, folders: new Set<string>() };
  /** The listing that gave the last page. Going on with it saves reading a large folder again for each page. */
  #paused?: { prefix: string; cursor: string; files: AsyncGenerator<FileEntry, void> };

  constructor(root: string) {
    this.#root = root;
  }

  address(path: string): string {
    return resolveLinks(this.#onDisk(path)).replaceAll(sep, "/");
  }

  // eslint-disable-next-line @typescript-eslint/require-await -- a stat costs far less than a trip to the thread pool
  async stat(path: string): Promise<Entry | undefined> {
    try {
      const diskPath = this.#onDisk(path);
      const stats = statIfPresent(diskPath);
      if (stats) confined(diskPath, this.#root);
      return entryOf(path, stats);
    } catch (error) {
      throw this.#explain(error, "read", path);
    }
  }

  async *list(folder: string, options: ListOptions): AsyncGenerator<Entry> {
    try {
      const diskFolder = this.#confined(folder);
      for (const [index, child] of (await childrenOf(diskFolder)).entries()) {
        if (index % STATS_PER_TURN === 0) await nextTurn();
        options.signal.throwIfAborted();
        const name = blobNameOf(child.name);
        if (name === undefined || !name.startsWith(options.namePrefix ?? "")) continue;
        const diskPath = join(diskFolder, child.name);
        const entry = entryOf(insidePrefix(folder) + name, statListed(diskPath));
        if (entry) yield entry;
        if (entry?.kind !== "folder" || !options.recursive) continue;
        if (child.isSymbolicLink()) throw linkRefused(diskPath, "is a link to a folder, which could loop");
        yield* this.list(entry.path, { recursive: true, signal: options.signal });
      }
    } catch (error) {
      throw this.#explain(error, "list", folder);
    }
  }

  async listPage(prefix: string, { cursor = "", limit, signal }: PageOptions): Promise<FilePage> {
    const paused = this.#paused;
    this.#paused = undefined;
    const files =
      paused?.prefix === prefix && paused.cursor === cursor
        ? paused.files
        : filesAfter(this.#root, "", prefix.toLowerCase(), cursor);
    const page: FileEntry[] = [];
    try {
      for (let step = await files.next(); !step.done; step = await files.next()) {
        signal.throwIfAborted();
        if (page.push(step.value) < limit) continue;
        this.#paused = { prefix, cursor: step.value.path, files };
        return { files: page, next: step.value.path };
      }
      return { files: page };
    } catch (error) {
      throw this.#explain(error, "list", parentOf(prefix));
    }
  }

  async *read(file: FileVersion, signal: AbortSignal, range?: ByteRange): AsyncGenerator<Buffer> {
    // A small file is read without waiting, and thousands in a row must not hold up the process.
    await nextTurn();
    let descriptor: number | undefined;
    try {
      // Opening a pipe that has taken the file's place would otherwise wait for ever.
      descriptor = openSync(this.#confined(file.path), constants.O_RDONLY | constants.O_NONBLOCK);
      const before = fstatSync(descriptor, { bigint: true });
      if (versionOf(before) !== file.version) throw fileChanged(this.address(file.path));
      const end = Math.min(range?.end ?? Infinity, Number(before.size));
      yield* readRange(descriptor, { start: range?.start ?? 0, end }, signal);
      // The open file survives being replaced, but not being written to.
      const after = fstatSync(descriptor, { bigint: true });
      if (after.mtimeNs !== before.mtimeNs || after.size !== before.size) {
        throw fileChanged(this.address(file.path));
      }
    } catch (error) {
      throw isAbsence(error)
        ? fileNotFound(this.address(file.path))
        : this.#explain(error, "read", file.path);
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  async write(
    path: string,
    content: AsyncIterable<Buffer>,
    guard: WriteGuard,
    options?: WriteOptions,
  ): Promise<void> {
    // A disk keeps none, but a local trial should fail where the real run would.
    checkMetadata(options?.metadata);
    try {
      const target = this.#confineFolderOf(path);
      await this.#sweep(dirname(target));
      await writeAtomically(target, content, guard);
    } catch (error) {
      throw this.#explain(error, "write", path);
    }
  }

  async delete(file: FileVersion): Promise<"gone" | "changed"> {
    await nextTurn();
    try {
      // A disk has no conditional delete; synchronous calls leave the least time between look and act.
      const diskPath = this.#confineFolderOf(file.path);
      const stats = statIfPresent(diskPath);
      if (stats && versionOf(stats) !== file.version) return "changed";
      if (stats) unlinkSync(diskPath);
    } catch (error) {
      if (!isAbsence(error)) throw this.#explain(error, "delete", file.path);
    }
    return "gone";
  }

  async deleteEmptyFolder(path: string): Promise<void> {
    try {
      const diskPath = this.#confined(path);
      await removeAbandonedFiles(diskPath);
      await rmdir(diskPath);
    } catch (error) {
      if (!isAbsence(error) && errorCodeOf(error) !== "ENOTEMPTY") throw this.#explain(error, "delete", path);
    }
  }

  /** As disks on Windows and macOS usually do. Asks the nearest folder that exists and has letters in its name. */
  ignoresCase(): boolean {
    for (let folder = resolveLinks(this.#root); folder !== dirname(folder); folder = dirname(folder)) {
      const name = basename(folder);
      const other = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
      const own = other === name ? undefined : statIfPresent(folder);
      if (own) return own.ino === statIfPresent(join(dirname(folder), other))?.ino;
    }
    return process.platform !== "linux";
  }

  #onDisk(path: string): string {
    const names = joinPath(path).split("/");
    return join(this.#root, ...names.map((name) => toDiskName(name)));
  }

  #confined(path: string): string {
    return confined(this.#onDisk(path), this.#root);
  }

  /** Replacing or deleting a link does not touch what it points to, so only the folder matters. */
  #confineFolderOf(path: string): string {
    return join(this.#confined(parentOf(path)), toDiskName(joinPath(nameOf(path))));
  }

  /** Now and then rather than at every write, which would make a many-file copy quadratic. */
  async #sweep(diskFolder: string): Promise<void> {
    if (Date.now() - this.#swept.sinceMs > SWEEP_INTERVAL_MS) {
      this.#swept = { sinceMs: Date.now(), folders: new Set() };
    }
    if (this.#swept.folders.has(diskFolder)) return;
    this.#swept.folders.add(diskFolder);
    await removeAbandonedFiles(diskFolder);
  }

  #explain(error: unknown, action: string, path: string): unknown {
    if (!(error instanceof Error && "syscall" in error)) return error;
    const [diskPath, code = ""] = [this.#onDisk(path), errorCodeOf(error)];
    if (action === "read" && (code === "EACCES" || code === "EPERM")) {
      return fileForbidden(diskPath, "Give the user who runs Millrace the right to read it.");
    }
    const isClash = ["EISDIR", "ENOTDIR", "EEXIST"].includes(code);
    const isName = action === "write" && (isClash || code === "ENAMETOOLONG" || code === "EILSEQ");
    const cause = isClash ? "a file and a folder cannot share a name" : error.message.split(",")[0];
    return new UserError(
      isName ? "InvalidPath" : "StoreFailure",
      `Could not ${action} ${diskPath}: ${cause}.`,
    );
  }
}

/** In path order. A link to a folder is not followed, since it could loop. */
async function* filesAfter(
  diskFolder: string,
  folder: string,
  lowerPrefix: string,
  after: string,
): AsyncGenerator<FileEntry, void> {
  const children = (await childrenOf(diskFolder)).flatMap((child) => {
    const name = blobNameOf(child.name);
    if (name === undefined) return [];
    const isFolder = child.isDirectory();
    const path = isFolder ? `${folder}${name}/` : folder + name;
    const lower = path.toLowerCase();
    const isWanted = lower.startsWith(lowerPrefix) || (isFolder && lowerPrefix.startsWith(lower));
    const isAhead = path > after || (isFolder && after.startsWith(path));
    return isWanted && isAhead ? [{ path, isFolder, diskName: child.name }] : [];
  });
  children.sort((one, other) => (one.path < other.path ? -1 : 1));
  for (const [index, { path, isFolder, diskName }] of children.entries()) {
    if (index % STATS_PER_TURN === 0) await nextTurn();
    const diskPath = join(diskFolder, diskName);
    if (isFolder) yield* filesAfter(diskPath, path, lowerPrefix, after);
    else {
      const entry = entryOf(path, statListed(diskPath));
      if (entry?.kind === "file") yield entry;
    }
  }
}

function entryOf(path: string, stats: BigIntStats | undefined): Entry | undefined {
  if (!stats) return undefined;
  const modifiedMs = Number(stats.mtimeMs);
  // A disk that keeps no birth time gives 0.
  const createdMs = Number(stats.birthtimeMs) || undefined;
  if (stats.isDirectory()) return { kind: "folder", path, modifiedMs, createdMs };
  // Pipes and devices are not files, and reading one could block for ever.
  if (!stats.isFile()) return undefined;
  const [version, changeStamp] = [versionOf(stats), changeStampOf(stats)];
  return { kind: "file", path, size: Number(stats.size), modifiedMs, createdMs, version, changeStamp };
}

function isAbsence(error: unknown): boolean {
  return ["ENOENT", "ENOTDIR", "ENAMETOOLONG"].includes(errorCodeOf(error) ?? "");
}

function statIfPresent(diskPath: string): BigIntStats | undefined {
  try {
    return statSync(diskPath, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw error;
  }
}

/** A name that is not UTF-8 is listed with a replacement character, and must not pass for a file that has gone. */
function statListed(diskPath: string): BigIntStats | undefined {
  const stats = statIfPresent(diskPath);
  if (stats || !basename(diskPath).includes("\uFFFD")) return stats;
  throw new UserError(
    "InvalidPath",
    `The name of ${diskPath} is not UTF-8, so no blob can have it. Rename the file.`,
  );
}

function childrenOf(diskFolder: string): Promise<Dirent[]> {
  return readdir(diskFolder, { withFileTypes: true }).catch((error: unknown) => {
    if (isAbsence(error)) return [];
    throw error;
  });
}
