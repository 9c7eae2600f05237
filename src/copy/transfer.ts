import { UserError } from "../values/errors.ts";
import { checkRowCounts } from "./consistency.ts";
import { inputsOf, rowsOf, sourceFilesOf, tableJob, type Job } from "./job.ts";
import { actingOnce } from "./once.ts";
import type { Plan } from "./plan.ts";
import { HeadStart } from "./tables/head-start.ts";
import type { TableSink } from "./tables/table.ts";
import { writeFiles } from "./write-files.ts";

/** Gives whether the sources were copied, and not passed over. */
export async function runTransfer(job: Job, sink: Plan | TableSink): Promise<boolean> {
  const { settings, totals, transfer } = job;
  if (await wasReplacedEarlier(job)) return false;
  try {
    await ("transfers" in sink ? writeFiles(job, sink) : writeTable(job, sink));
  } catch (error) {
    if (!(error instanceof UserError && settings.skipsFilesOn.includes(error.code))) throw error;
    totals.dataWritten = 0;
    totals.filesSkipped++;
    if (error.code === "FileChanged" || error.code === "DataInconsistent") totals.filesInconsistent++;
    job.report.skippedFile(transfer.sources[0]?.path ?? "", error);
    return false;
  }
  if (settings.verifies) checkRowCounts(totals);
  return true;
}

async function writeTable(job: Job, table: TableSink): Promise<void> {
  const attempt = table.isRepeatable ? job.attempt : actingOnce(job.attempt);
  const inputs = new HeadStart(inputsOf(job, sourceFilesOf(job)));
  const lent = { ...tableJob({ ...job, attempt }, "dataWritten"), startSource: () => inputs.start() };
  job.totals.rowsCopied = await table
    .write((target) => rowsOf(job, inputs, { target }), lent)
    .finally(() => inputs.close());
}

/**
 * A file that is its own source must not be converted or appended to twice. Nothing proves that the earlier
 * try is what changed it, so its sources do not count as copied, and are not deleted.
 */
async function wasReplacedEarlier({
  transfer: { replaces },
  origin,
  attempt,
  report,
}: Job): Promise<boolean> {
  if (!replaces || !origin?.store || attempt.checkpoint === undefined) return false;
  const current = await origin.store.stat(replaces.path, attempt.signal);
  if (current?.kind !== "file" || current.version === replaces.version) return false;
  report.warn(
    `${origin.address(replaces.path)} was already replaced when this copy restarted. ` +
      "It was not written again, is not in the counts, and its sources were kept.",
  );
  return true;
}
