import { UserError } from "../values/errors.ts";

export interface FileEntry {
  kind: "file";
  /** From the store's root, with forward slashes. In a storage account the container comes first. */
  path: string;
  size: number;
  modifiedMs: number;
  createdMs?: number;
  /** Changes whenever the content does. An ETag, without its quotes. */
  version: string;
  /** For a local file. A move changes it and leaves the version, but so does a change of permissions. */
  changeStamp?: string;
  /** In base64, where the store keeps one. */
  md5?: string;
  /** For a blob: whether it is a block blob with no metadata and no content headers. */
  isBare?: boolean;
}

interface FolderEntry {
  kind: "folder";
  path: string;
  modifiedMs?: number;
  createdMs?: number;
}

export type Entry = FileEntry | FolderEntry;

export type FileVersion = Pick<FileEntry, "path" | "version">;

export interface ListOptions {
  /** Goes to every depth. Folders that exist only as part of a file's name may then be left out. */
  recursive: boolean;
  /** Keeps only what has a path that, after the folder's, starts with this. It holds no slash. */
  namePrefix?: string;
  signal: AbortSignal;
}

export interface PageOptions {
  /** The `next` of the page before, which any process may have listed. */
  cursor?: string;
  limit: number;
  signal: AbortSignal;
}

export interface FilePage {
  /** A page can be short or empty and still have a successor. */
  files: FileEntry[];
  /** Absent on the last page. */
  next?: string;
}

export interface WriteGuard {
  signal: AbortSignal;
  /** Called when the content is complete. If it throws, nothing is published. */
  confirmLease(): Promise<void>;
}

/** From `start` up to `end`, or to the end of the file if that comes first. */
export interface ByteRange {
  start: number;
  end: number;
}

export interface WriteOptions {
  /** What Azure would refuse is an `InvalidSetting`, also in a store that keeps no metadata. */
  metadata?: Record<string, string>;
  blockBytes?: number;
  /** A file whose metadata and content headers the new one takes. `metadata` is added to them. */
  attributesOf?: { store: FileStore; file: FileVersion };
}

export interface CopySource {
  store: FileStore;
  /** The entry as it was listed. Without `isBare`, a blob costs one more request. */
  file: Pick<FileEntry, "path" | "version" | "size" | "isBare">;
  countBytes(count: number): void;
}

/** Files by path. Every failure that is not a bug of ours is a `UserError` that holds no secret. */
export interface FileStore {
  /** Where a path is, for messages. Two stores that reach one file give the same address for it. */
  address(path: string): string;
  /** Whether names that differ only in letter case reach one file. Absent where they never do. */
  ignoresCase?(): boolean;
  stat(path: string, signal: AbortSignal): Promise<Entry | undefined>;
  /** In no set order. A folder that is missing is empty. */
  list(folder: string, options: ListOptions): AsyncIterable<Entry>;
  /**
   * The files, at any depth, whose path starts with `prefix` in any letter case. They come in path order,
   * except that a folder may come before siblings whose names extend its own, as on ADLS Gen2.
   */
  listPage(prefix: string, options: PageOptions): Promise<FilePage>;
  /**
   * Gives that version's bytes, or fails with `FileNotFound`, `FileChanged` or `FileForbidden`.
   * The chunks are the caller's to keep.
   */
  read(file: FileVersion, signal: AbortSignal, range?: ByteRange): AsyncIterable<Buffer>;
  /**
   * Creates or replaces a file, and any folders above it. The file appears whole or not at all. A name that the
   * store cannot take is an `InvalidPath`. The chunks must stay as they are until the write ends.
   */
  write(
    path: string,
    content: AsyncIterable<Buffer>,
    guard: WriteGuard,
    options?: WriteOptions,
  ): Promise<void>;
  /**
   * As `write` of that version's bytes, without their passing through this process. False if it cannot be done
   * that way; nothing has then been written or counted.
   */
  copyFrom?(from: CopySource, path: string, guard: WriteGuard, options?: WriteOptions): Promise<boolean>;
  /** Deletes that version only. "gone" also covers a file that was already missing. */
  delete(file: FileVersion, signal: AbortSignal): Promise<"gone" | "changed">;
  /** Does nothing if the folder is missing or holds anything. */
  deleteEmptyFolder(path: string, signal: AbortSignal): Promise<void>;
}

export function fileNotFound(address: string): UserError {
  return new UserError("FileNotFound", `${address} does not exist.`);
}

export function fileChanged(address: string): UserError {
  return new UserError("FileChanged", `${address} changed after it was selected. Run the activity again.`);
}

export function fileForbidden(address: string, advice: string): UserError {
  return new UserError("FileForbidden", `${address} may not be read. ${advice}`);
}
