// The writing part of a Copy: its transfers in their order, with their place saved now and then.
import { asObject } from "../definitions/fields.ts";
import type { Value, ValueObject } from "../values/value.ts";
import type { CopyAttempt } from "./attempt.ts";
import { withHeapRoom } from "./heap-room.ts";
import type { Job } from "./job.ts";
import { Journal } from "./journal.ts";
import { passPointOfNoReturn } from "./once.ts";
import { copyOutput, progressOf, type Measures } from "./output.ts";
import { inParallel } from "./parallel.ts";
import { partitionNamesOf } from "./partitions.ts";
import { Plan, type Transfer } from "./plan.ts";
import { measureReadingMb } from "./reading-memory.ts";
import { bytesIn, LARGE_BYTES, MANY_FILES, memoryMbOf, stagesOf, type Stage } from "./schedule.ts";
import { isSafeToReread } from "./source.ts";
import { packFiles, type SourceFile, type SourceList } from "./source-files.ts";
import type { TableSink } from "./tables/table.ts";
import { readTotals, type Totals } from "./totals.ts";
import { runTransfer } from "./transfer.ts";
import { claimAgain } from "./write-files.ts";

const SAVE_EVERY_MS = 2000;

export type Copy = Pick<Job, "settings" | "origin" | "report"> & { attempt: CopyAttempt };

interface Work {
  target: Plan | TableSink;
  list: SourceList;
  translator: Job["translator"];
  stages: Stage[];
  /** The journal counts by place in this. */
  order: Transfer[];
  journal: Journal;
}

export async function runTransfers(
  copy: Copy,
  listed: SourceList,
  startedAtMs: number,
): Promise<{ output: ValueObject; copied: SourceFile[] }> {
  const { settings, attempt, report } = copy;
  const work = await planWork(copy, listed);
  const { list, stages, journal } = work;
  const measure = (): Measures => ({ totals: journal.totals, startedAtMs, nowMs: attempt.now() });
  const bytes = bytesIn(list.files);
  attempt.reportProgress(() => ({ ...progressOf(settings, measure()), dataToRead: bytes || undefined }));

  const run = (): Promise<void> => runStages(copy, work);
  await attempt.withMemory(memoryMbOf(stages, list), () =>
    bytes >= LARGE_BYTES || list.files.length >= MANY_FILES ? withHeapRoom(run) : run(),
  );

  report.summarise(journal.totals);
  const parallelCopies = Math.max(report.tableReaders, ...stages.map(({ atOnce }) => atOnce));
  return {
    output: copyOutput(settings, { ...measure(), parallelCopies, logFolder: report.log?.folder }),
    copied: copiedFiles(work),
  };
}

async function planWork({ settings, origin, attempt }: Copy, listed: SourceList): Promise<Work> {
  const { source, sink } = settings;
  const journal = new Journal(asObject(attempt.checkpoint).journal);
  const workOf = async (target: Work["target"], list: SourceList, transfers: Transfer[]): Promise<Work> => {
    const translator = settings.translatorFor?.("table" in source ? [] : partitionNamesOf(source, list));
    const request = translator?.request ?? {};
    const readingMb = await measureReadingMb(source, { origin, files: list.files }, request, attempt.signal);
    const stages = stagesOf(transfers, settings, readingMb);
    return { target, list, translator, stages, order: stages.flatMap((stage) => stage.transfers), journal };
  };
  if ("table" in sink) return workOf(sink.table, listed, [{ sources: listed.files }]);
  const store = await attempt.connections.fileStore(sink.dataset.service, attempt);
  const plan = new Plan({ ...listed, source, origin }, { sink, store }, attempt);
  return workOf(plan, plan, plan.transfers);
}

async function runStages(
  copy: Copy,
  { target, list, translator, stages, order, journal }: Work,
): Promise<void> {
  const { settings, origin, attempt, report } = copy;
  const { source } = settings;
  const plan = target instanceof Plan ? target : undefined;

  let saveAtMs = attempt.now() + SAVE_EVERY_MS;
  // The same array each time, which the engine stores only once.
  let files: Value | undefined;
  const save = async (): Promise<void> => {
    saveAtMs = Infinity;
    const packed = journal.pack();
    if (journal.doneCount > 0) await report.log?.flush();
    files ??= packFiles(list.files);
    await attempt.saveCheckpoint({ root: list.root, files, journal: packed });
    saveAtMs = attempt.now() + SAVE_EVERY_MS;
  };
  const pinsList =
    origin?.store && list.files.length > 0 && (settings.deletesSources || plan?.writesIntoSource);
  if (pinsList && attempt.checkpoint === undefined) await save();
  if (!isSafeToReread(source)) await passPointOfNoReturn(attempt);

  const jobOf = (transfer: Transfer, totals: Totals, signal: AbortSignal): Job => {
    return { ...copy, attempt: { ...attempt, signal }, list, translator, transfer, totals };
  };
  if (plan?.mayClashLater) {
    for (const done of order.slice(0, journal.doneCount))
      await claimAgain(jobOf(done, readTotals(), attempt.signal), plan);
  }
  const run = async (transfer: Transfer, index: number, signal: AbortSignal): Promise<void> => {
    if (index < journal.doneCount) return;
    const totals = journal.begin(index);
    journal.finish(index, totals, await runTransfer(jobOf(transfer, totals, signal), target));
    await report.log?.flushIfFull();
    if (journal.doneCount < order.length && attempt.now() >= saveAtMs) await save();
  };
  // Transfers start in their order.
  let startedCount = 0;
  for (const { transfers, atOnce } of stages)
    await inParallel(transfers, atOnce, attempt.signal, (transfer, signal) =>
      run(transfer, startedCount++, signal),
    );
}

/** In the list's order, so that when it is the whole list it is not stored a second time. */
function copiedFiles({ list, order, journal }: Work): SourceFile[] {
  const kept = new Set(
    order.flatMap(({ sources, replaces }, index) =>
      journal.passedOver.has(index) ? sources : (replaces ?? []),
    ),
  );
  return list.files.filter((file) => !kept.has(file));
}
