// The temporary folders of test factories, and what becomes of those that are never closed.
import { rmSync } from "node:fs";
import { mkdtemp, readdir, realpath, rm } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { isProcessAlive } from "../connectors/folder/processes.ts";
import { digest } from "../values/digest.ts";

/** Containers may share a temporary folder, and a process id means something only in one of them. */
const PREFIX = `millrace-test-${digest(hostname()).slice(0, 6)}-`;
/** Windows removes a database only once it has been let go, a moment after its last use. */
const REMOVAL = { recursive: true, force: true, maxRetries: 10 };

const unclosed = new Set<string>();
let firstUse: Promise<void> | undefined;

export async function makeHome(): Promise<string> {
  await (firstUse ??= tidyUp());
  const home = await realpath(await mkdtemp(join(tmpdir(), `${PREFIX}${process.pid}-`)));
  unclosed.add(home);
  return home;
}

export async function removeHome(home: string): Promise<void> {
  await rm(home, REMOVAL);
  unclosed.delete(home);
}

/** Test runners often kill their workers, so what an exit does not remove is removed by the next process. */
async function tidyUp(): Promise<void> {
  process.once("exit", removeUnclosed);
  const names = await readdir(tmpdir()).catch(() => []);
  const abandoned = names.filter((name) => {
    const pid = name.startsWith(PREFIX) ? Number.parseInt(name.slice(PREFIX.length)) : NaN;
    return pid > 0 && !isProcessAlive(pid);
  });
  // Some may be another user's.
  await Promise.allSettled(abandoned.map((name) => removeHome(join(tmpdir(), name))));
}

function removeUnclosed(): void {
  try {
    for (const home of unclosed) rmSync(home, { ...REMOVAL, maxRetries: 0 });
  } catch {
    // A database is still open on Windows, which must not fail tests that have passed.
  }
}
