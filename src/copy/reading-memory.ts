import type { ReadRequest } from "../formats/format.ts";
import { MIN_RANGED_BYTES, rangesOf } from "./reading.ts";
import type { Source } from "./source.ts";
import type { FileReader, SourceFile } from "./source-files.ts";

/** Each costs a request, and the files of one source are mostly alike. */
const MAX_MEASURED_FILES = 4;

/** What reading one of the files holds, by what the largest say of themselves. 0 if they say nothing. */
export async function measureReadingMb(
  source: Source,
  from: { origin: FileReader | undefined; files: readonly SourceFile[] },
  request: ReadRequest,
  signal: AbortSignal,
): Promise<number> {
  const { origin, files } = from;
  const measure = "content" in source && !source.content.compression && source.content.codec?.memoryMbFor;
  if (!origin || !measure) return 0;
  const largest = files
    .filter(({ size }) => size >= MIN_RANGED_BYTES)
    .sort((one, other) => other.size - one.size);
  let mostMb = 0;
  for (const file of largest.slice(0, MAX_MEASURED_FILES)) {
    const ranges = rangesOf(origin, file, { signal, countBytes: () => undefined });
    // A file that cannot be measured cannot be read either, and is reported in its turn.
    mostMb = Math.max(mostMb, await measure(ranges, request).catch(() => 0));
  }
  return mostMb;
}
