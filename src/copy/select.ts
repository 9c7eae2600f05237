import type { Entry, FileEntry, FileStore } from "../connectors/file-store.ts";
import { insidePrefix, nameOf, parentOf } from "../connectors/paths.ts";
import { UserError } from "../values/errors.ts";
import { readFileList } from "./file-list.ts";
import { inParallel } from "./parallel.ts";
import type { Selection } from "./selection.ts";
import type { Wildcard } from "./wildcard.ts";

/** The list is held in memory, and saved before a delete. */
const MAX_SELECTED_FILES = 1_000_000;
const STATS_AT_ONCE = 16;

export interface Selected {
  /** What is at the selection's path, if anything. */
  found: Entry["kind"] | undefined;
  /** The folder that the files' relative paths start from. */
  root: string;
  /** In order of path, or in a file list's order. */
  files: FileEntry[];
  /** The folders met on the way, when no filter or time range applies. */
  folders: string[];
  /** What a file list names that is not there. */
  missing: string[];
}

/** A file whose own name holds `*` or `?` is the one that is meant, if it exists. */
export async function preferExactName(
  store: FileStore,
  selection: Selection,
  signal: AbortSignal,
): Promise<Selection> {
  const { exactPath } = selection;
  if (exactPath === undefined || (await store.stat(exactPath, signal))?.kind !== "file") return selection;
  return { ...selection, path: exactPath, namesFile: true, filter: undefined, isVague: false };
}

export async function selectFiles(
  store: FileStore,
  selection: Selection,
  signal: AbortSignal,
): Promise<Selected> {
  const { path, filter, recursive, modified } = selection;
  const isRecent = ({ modifiedMs }: FileEntry): boolean =>
    !modified || (modifiedMs >= modified.fromMs && modifiedMs < modified.beforeMs);
  const selected: Selected = { found: "folder", root: path, files: [], folders: [], missing: [] };
  if (selection.listPath !== undefined) {
    const paths = await readFileList(store, selection.listPath, path, signal);
    if (paths.length > MAX_SELECTED_FILES) throw tooMany(store.address(selection.listPath));
    return { ...selected, ...(await statListed(store, paths, signal)) };
  }
  if (!filter) {
    const entry = await store.stat(path, signal);
    if (entry?.kind === "file")
      return { ...selected, found: "file", root: parentOf(path), files: [entry].filter(isRecent) };
    if (!entry) return { ...selected, found: undefined };
  }

  const namePrefix = filter?.namePrefix || (recursive ? "" : filter?.file.prefix);
  for (const folder of await expand(store, [path], filter?.folders ?? [], signal)) {
    for await (const entry of store.list(folder, { recursive, namePrefix, signal })) {
      if (entry.kind === "folder") {
        if (!filter && !modified) selected.folders.push(entry.path);
      } else if (isRecent(entry) && (filter?.file.matches(nameOf(entry.path)) ?? true))
        selected.files.push(entry);
      if (selected.files.length > MAX_SELECTED_FILES) throw tooMany(store.address(path));
    }
  }
  if (filter && selected.files.length === 0) selected.found = (await store.stat(path, signal))?.kind;
  selected.files.sort((one, other) => (one.path < other.path ? -1 : 1));
  return selected;
}

async function statListed(
  store: FileStore,
  paths: readonly string[],
  signal: AbortSignal,
): Promise<Pick<Selected, "files" | "missing">> {
  const found = new Map<string, FileEntry>();
  await inParallel(paths, STATS_AT_ONCE, signal, async (path, ownSignal) => {
    const entry = await store.stat(path, ownSignal);
    if (entry?.kind === "folder")
      throw new UserError(
        "InvalidFileList",
        `The file list names ${store.address(path)}, a folder. List its files.`,
      );
    if (entry) found.set(path, entry);
  });
  return {
    files: paths.flatMap((path) => found.get(path) ?? []),
    missing: paths.filter((path) => !found.has(path)),
  };
}

/** One level at a time, so that folders which cannot match are never listed. */
async function expand(
  store: FileStore,
  folders: string[],
  [step, ...rest]: readonly Wildcard[],
  signal: AbortSignal,
): Promise<string[]> {
  if (!step) return folders;
  const matching: string[] = [];
  for (const folder of folders) {
    if (step.literal !== undefined) {
      matching.push(insidePrefix(folder) + step.literal);
      continue;
    }
    for await (const { kind, path } of store.list(folder, {
      recursive: false,
      namePrefix: step.prefix,
      signal,
    })) {
      if (kind === "folder" && step.matches(nameOf(path))) matching.push(path);
    }
  }
  return expand(store, matching, rest, signal);
}

function tooMany(address: string): UserError {
  return new UserError(
    "TooManyFiles",
    `${address} has more than the limit of ${MAX_SELECTED_FILES.toLocaleString("en-US")} files for one activity. ` +
      "Narrow the path, the wildcard or the time range.",
  );
}
