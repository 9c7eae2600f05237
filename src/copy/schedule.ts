// How many transfers run at once, and what that needs.
import type { Transfer } from "./plan.ts";
import type { CopySettings } from "./settings.ts";
import { hasSizes } from "./source.ts";
import type { SourceList } from "./source-files.ts";

// Small files wait on round trips, so many go at once. Large ones each hold several buffers.
const SMALL_FILE_BYTES = 512 * 1024;
const SMALL = { atOnce: 16, memoryMb: 2 };
const LARGE = { atOnce: 2, memoryMb: 40 };
/** Two transfers that each need more would pass the budget of a process. */
const LONE_MB = 512;
/** How much a compressed file can well grow. */
const EXPANSION = 50;

/** For its entry in the list, the plan and a checkpoint. */
const LISTED_FILE_MB = 1.5 / 1024;

/** Of sources. From here, a second thread and a roomier heap save more than they cost. */
export const LARGE_BYTES = 24 * 1024 * 1024;

/** From here, the list is so much of the heap that V8 must not be left to grow that fourfold. */
export const MANY_FILES = 10_000;

export interface Stage {
  transfers: Transfer[];
  atOnce: number;
  memoryMb: number;
}

export function bytesIn(files: SourceList["files"]): number {
  return files.reduce((sum, { size }) => sum + size, 0);
}

export function memoryMbOf(stages: readonly Stage[], { files }: SourceList): number {
  return Math.max(...stages.map(({ memoryMb }) => memoryMb)) + Math.floor(files.length * LISTED_FILE_MB);
}

/** The same transfers always come in the same order. `readingMb` is what the sources say that reading one holds. */
export function stagesOf(
  transfers: readonly Transfer[],
  { source, sink, parallelCopies }: CopySettings,
  readingMb: number,
): Stage[] {
  const [from, to] = [source, sink].map((end) => ("content" in end ? end.content : undefined));
  const limits = [
    parallelCopies,
    "selection" in source ? source.selection.maxConnections : undefined,
    "content" in sink ? sink.maxConnections : undefined,
  ];
  const expansion = from?.compression || from?.codec?.shape === "typed" ? EXPANSION : 1;
  const isSmall = ({ sources }: Transfer): boolean =>
    hasSizes(source) && bytesIn(sources) * expansion <= SMALL_FILE_BYTES;
  const stage = (chosen: Transfer[], { atOnce, memoryMb }: typeof SMALL): Stage => {
    const limit = Math.min(atOnce, chosen.length, ...limits.map((given) => given ?? Infinity));
    return { transfers: chosen, atOnce: limit, memoryMb: limit * memoryMb };
  };
  const blocksMb = "content" in sink ? (2 * (sink.blockBytes ?? 0)) / 2 ** 20 : 0;
  const memoryMb =
    LARGE.memoryMb + blocksMb + Math.max(readingMb, from?.codec?.memoryMb ?? 0) + (to?.codec?.memoryMb ?? 0);
  const large = transfers.filter((transfer) => !isSmall(transfer));
  return [
    stage(transfers.filter(isSmall), SMALL),
    stage(large, { atOnce: memoryMb > LONE_MB ? 1 : LARGE.atOnce, memoryMb }),
  ];
}
