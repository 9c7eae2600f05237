// What is done to chunks and batches as they pass.
import { sliceRows, type Column, type RowBatch } from "./batch.ts";

export async function* observed<T>(items: AsyncIterable<T>, see: (item: T) => unknown): AsyncGenerator<T> {
  for await (const item of items) {
    see(item);
    yield item;
  }
}

/** Shows `read` the first items, until they come to `wantedSize`, then gives it all. The source is closed however it ends. */
export async function* withFirst<T, Result>(
  items: AsyncIterable<T>,
  { sizeOf, wantedSize }: { sizeOf: (item: T) => number; wantedSize: number },
  read: (first: readonly T[], size: number, all: AsyncIterable<T>) => AsyncIterable<Result>,
): AsyncGenerator<Result> {
  const source = items[Symbol.asyncIterator]();
  const first: T[] = [];
  async function* all(): AsyncGenerator<T> {
    for (let item = first.shift(); item !== undefined; item = first.shift()) yield item;
    for (let step = await source.next(); !step.done; step = await source.next()) yield step.value;
  }
  try {
    let size = 0;
    while (size < wantedSize) {
      const step = await source.next();
      if (step.done) break;
      first.push(step.value);
      size += sizeOf(step.value);
    }
    yield* read(first, size, all());
  } finally {
    await source.return?.();
  }
}

export async function* withColumns(
  batches: AsyncIterable<RowBatch>,
  change: (columns: readonly Column[]) => readonly Column[],
): AsyncGenerator<RowBatch> {
  let given: readonly Column[] | undefined;
  let columns: readonly Column[] = [];
  for await (const batch of batches) {
    if (batch.columns !== given) columns = change((given = batch.columns));
    yield { ...batch, columns };
  }
}

/** Runs of at most `maxRows` rows; always at least one. Each must be read to its end before the next is asked for. */
export async function* splitRows(
  batches: AsyncIterable<RowBatch>,
  maxRows: number,
): AsyncGenerator<AsyncIterable<RowBatch>> {
  const iterator = batches[Symbol.asyncIterator]();
  const next = async (): Promise<RowBatch | undefined> => {
    const step = await iterator.next();
    return step.done ? undefined : step.value;
  };
  let head: RowBatch | undefined;
  async function* run(): AsyncGenerator<RowBatch> {
    for (let room = maxRows; head; head = await next()) {
      const batch = head;
      if (batch.rowCount > room) {
        head = sliceRows(batch, room, batch.rowCount);
        if (room > 0) yield sliceRows(batch, 0, room);
        return;
      }
      room -= batch.rowCount;
      yield batch;
    }
  }
  try {
    head = await next();
    do yield run();
    while (head);
  } finally {
    await iterator.return?.();
  }
}
