// Asks the operating system which files some program still holds open for writing.
import { execFile } from "node:child_process";
import { closeSync, constants, openSync, readdirSync, readlinkSync, type BigIntStats } from "node:fs";
import { readdir, readFile, realpath, stat, statfs } from "node:fs/promises";
import { basename } from "node:path";
import { setImmediate } from "node:timers/promises";

export interface SeenFile {
  path: string;
  stats: BigIntStats;
}

/** `unknown` when a writer, if there is one, would not be visible from here. */
type WriteState = "open" | "closed" | "unknown";

/** How long a file stays the same before the system is asked whether it is still open. */
export const QUIET_MS = 200;

/** How long a file must have stayed the same to count as completely written. */
export function quietMsFor(state: WriteState): number {
  return { open: Infinity, closed: QUIET_MS, unknown: 10_000 }[state];
}

/** One state for each file, in the same order. */
export type WriteProbe = (files: SeenFile[]) => Promise<WriteState[]>;

export function probeFor(platform: NodeJS.Platform): WriteProbe {
  if (platform === "win32") return (files) => Promise.resolve(files.map(askByExclusiveOpen));
  return platform === "linux" ? askProc : askLsof;
}

/** Without root, the open files of other users are hidden. */
function isOwnersProcessVisible({ stats }: SeenFile): boolean {
  const user = process.geteuid?.();
  return user === 0 || user === Number(stats.uid);
}

/** NFS, CIFS, SMB2, 9p and FUSE, by their `statfs` numbers: the writer may be on another machine. */
const SHARED_FILE_SYSTEMS = [0x6969, 0xff534d42, 0xfe534d42, 0x01021997, 0x65735546];

async function askProc(files: SeenFile[]): Promise<WriteState[]> {
  const processes = (await readdir("/proc").catch(() => [])).filter((entry) => /^\d+$/.test(entry));
  if (processes.length === 0) return files.map(() => "unknown");

  // A process in a container sees another path, so the name only narrows the search and the inode decides.
  const realPaths = await Promise.all(files.map(({ path }) => realpath(path).catch(() => path)));
  const names = new Set(realPaths.map((path) => basename(path)));
  const written = new Set<string | undefined>();
  for (const pid of processes) {
    for (const descriptor of descriptorsNamed(pid, names)) written.add(await fileWrittenBy(pid, descriptor));
    await setImmediate();
  }

  const isSharedDevice = new Map<bigint, boolean>();
  for (const { path, stats } of files) {
    if (isSharedDevice.has(stats.dev)) continue;
    const fileSystem = await statfs(path).catch(() => undefined);
    if (fileSystem) isSharedDevice.set(stats.dev, SHARED_FILE_SYSTEMS.includes(fileSystem.type));
  }
  return files.map((file) => {
    if (written.has(identityOf(file.stats))) return "open";
    return isOwnersProcessVisible(file) && !isSharedDevice.get(file.stats.dev) ? "closed" : "unknown";
  });
}

/** Synchronous, since /proc is memory and a desktop has tens of thousands of descriptors. */
function descriptorsNamed(pid: string, names: Set<string>): string[] {
  return (unlessGone(() => readdirSync(`/proc/${pid}/fd`)) ?? []).filter((descriptor) =>
    names.has(basename(unlessGone(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`)) ?? "")),
  );
}

/** Processes and descriptors end while they are looked at, and some are not ours to see. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

async function fileWrittenBy(pid: string, descriptor: string): Promise<string | undefined> {
  const info = await readFile(`/proc/${pid}/fdinfo/${descriptor}`, "utf8").catch(() => "");
  const flags = parseInt(/^flags:\s*(\d+)/m.exec(info)?.[1] ?? "0", 8);
  if ((flags & (constants.O_WRONLY | constants.O_RDWR)) === 0) return undefined;
  return stat(`/proc/${pid}/fd/${descriptor}`, { bigint: true }).then(identityOf, () => undefined);
}

function identityOf(stats: BigIntStats): string {
  return `${stats.dev}:${stats.ino}`;
}

/** Keeps a command line under the 1 MB that macOS allows, at 1 KB a path. */
const PATHS_PER_LSOF = 800;

async function askLsof(files: SeenFile[]): Promise<WriteState[]> {
  const states: WriteState[] = [];
  for (let first = 0; first < files.length; first += PATHS_PER_LSOF) {
    const batch = files.slice(first, first + PATHS_PER_LSOF);
    const listing = await runLsof(batch.map(({ path }) => path));
    // Each open file is a line for its access mode, then one for its inode. Names would come back escaped.
    const inodes = new Set(Array.from(listing?.matchAll(/^a[wu]\ni(\d+)$/gm) ?? [], (match) => match[1]));
    for (const file of batch) {
      if (inodes.has(String(file.stats.ino))) states.push("open");
      else states.push(listing !== undefined && isOwnersProcessVisible(file) ? "closed" : "unknown");
    }
  }
  return states;
}

function runLsof(paths: string[]): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile("lsof", ["-w", "-n", "-P", "-F", "ai", "--", ...paths], { timeout: 10_000 }, (error, listing) =>
      // It exits with 1 when any of the files is not open.
      resolve(!error || error.code === 1 ? listing : undefined),
    );
  });
}

/** libuv's `UV_FS_O_EXLOCK`, which on Windows opens a file with no sharing. */
const EXCLUSIVE = 0x1000_0000;

/** Synchronous, so that other programs are shut out for the shortest time. A reader also counts as open. */
function askByExclusiveOpen({ path }: SeenFile): WriteState {
  try {
    closeSync(openSync(path, constants.O_RDONLY | EXCLUSIVE));
    return "closed";
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EBUSY" ? "open" : "unknown";
  }
}
