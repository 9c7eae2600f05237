import { mkdir, realpath } from "node:fs/promises";
import { relative } from "node:path";
import type { FSWatcher } from "chokidar";
import { blobNameOf } from "../connectors/folder/names.ts";
import { isScratchFile } from "./watching/scratch-files.ts";
import { SettlingFiles, type LocalBlob, type SettlingHandlers } from "./watching/settling-files.ts";
import { probeFor } from "./watching/writers.ts";

/** Linux queues 16,384 notifications and drops the rest, and Node does not pass on that it did. */
const FLOOD_NOTIFICATIONS = 8000;

export interface AccountFolder {
  account: string;
  /** Its subfolders are the account's containers. */
  folder: string;
}

export interface WatchOptions extends SettlingHandlers {
  accounts: AccountFolder[];
  /** Asked at each change, so its answer may change. A file that is not wanted raises nothing. */
  wanted?(account: string, container: string, name: string): boolean;
  /** Hears of such a file when it appears. */
  onUnwanted?(blob: LocalBlob): void;
}

/**
 * Raises an event for each version of a file once it is completely written, and for each delete.
 * It resolves when watching has begun; files that are there by then raise nothing.
 * When `onEvent` rejects, the error is reported and the event is raised again later.
 */
export async function watchFolders(options: WatchOptions): Promise<{ close(): Promise<void> }> {
  const { watch } = await import("chokidar");
  const accounts = await Promise.all(options.accounts.map(prepareFolder));
  const files = new SettlingFiles(options, probeFor(process.platform));
  let hasBegun = false;
  let isClosed = false;

  const isWanted = (blob: LocalBlob): boolean =>
    options.wanted?.(blob.account, blob.container, blob.name) ?? true;
  const onChange = (blob: LocalBlob | undefined): void => {
    if (!blob) return;
    if (hasBegun && isWanted(blob)) files.notice(blob);
    else files.accept(blob);
  };

  const watchAccount = (account: AccountFolder): Promise<FSWatcher> =>
    new Promise((resolve) => {
      // `atomic` would hide some names and hold back deletes. Stores do not follow links to folders either.
      const watcher = watch(account.folder, { atomic: false, followSymlinks: false });
      for (const change of ["add", "change", "unlink"] as const) {
        watcher.on(change, (path) => onChange(blobAt(account, path)));
      }
      watcher.on("raw", countNotification);
      watcher.on("error", (error) => options.onError(error));
      watcher.once("ready", () => {
        watcher.on("add", (path) => {
          const blob = blobAt(account, path);
          if (blob && !isWanted(blob)) options.onUnwanted?.(blob);
        });
        resolve(watcher);
      });
    });

  // New watchers list every file and folder, which makes up for whatever the old ones were not told.
  const watchAfresh = async (stale: FSWatcher[]): Promise<FSWatcher[]> => {
    if (isClosed) return stale;
    await closeAll(stale);
    const fresh = await Promise.all(accounts.map(watchAccount));
    files.knownFiles().forEach(onChange);
    return fresh;
  };

  const countNotification = floodAlarm(() => {
    watchers = watchers.then(watchAfresh);
  });
  let watchers = Promise.all(accounts.map(watchAccount));
  await watchers;
  hasBegun = true;

  return {
    async close() {
      isClosed = true;
      await Promise.all([files.close(), watchers.then(closeAll)]);
    },
  };
}

async function prepareFolder({ account, folder }: AccountFolder): Promise<AccountFolder> {
  await mkdir(folder, { recursive: true });
  return { account: account.toLowerCase(), folder: await realpath(folder) };
}

/** Undefined for a file that is in no container, or is some program's working file. */
function blobAt({ account, folder }: AccountFolder, path: string): LocalBlob | undefined {
  const [container, ...names] = blobNameOf(relative(folder, path))?.split("/") ?? [];
  const name = names.join("/");
  return container && name && !isScratchFile(name) ? { account, container, name, path } : undefined;
}

/** A full queue is read in one turn of the event loop, so that many notifications in a turn mean possible loss. */
function floodAlarm(onFlood: () => void): () => void {
  let count = 0;
  return () => {
    if (count++ > 0) return;
    setImmediate(() => {
      if (count >= FLOOD_NOTIFICATIONS) onFlood();
      count = 0;
    });
  };
}

async function closeAll(watchers: FSWatcher[]): Promise<void> {
  await Promise.all(watchers.map((watcher) => watcher.close()));
}
