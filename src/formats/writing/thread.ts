// The main thread's side of writing on a second one. All of a process's large files share that thread.
import { on } from "node:events";
import { createRequire } from "node:module";
import { MessageChannel, Worker } from "node:worker_threads";
import type { RowBatch } from "../../rows/batch.ts";
import { bufferOf } from "../../rows/words.ts";
import { errorOf, send, type Reply, type Start } from "./messages.ts";
import type { Order } from "./writers.ts";

const BATCHES_AHEAD = 6;
/** The thread is kept this long for the next file, and then its memory is given back. */
const IDLE_MS = 10_000;

interface Thread {
  worker: Worker;
  /** Aborts with the cause if the thread dies. */
  ended: AbortController;
  fileCount: number;
  idle?: NodeJS.Timeout;
}

let shared: Thread | undefined;

export async function* writeOnThread(batches: AsyncIterable<RowBatch>, order: Order): AsyncGenerator<Buffer> {
  const thread = hold();
  const { port1: port, port2 } = new MessageChannel();
  const replies = on(port, "message", { signal: thread.ended.signal });
  const places = new Map<number, RowBatch["placeOf"]>();
  let [sentCount, takenCount, isDone] = [0, 0, false];
  async function* receive(isEnough: () => boolean): AsyncGenerator<Buffer> {
    while (!isEnough()) {
      const [reply] = (await replies.next()).value as [Reply];
      if (reply.kind === "failed")
        throw errorOf(reply, (number, row) => places.get(number)?.(row) ?? order.address);
      if (reply.kind === "chunk") yield bufferOf(reply.bytes);
      else if (reply.kind === "taken") places.delete(takenCount++ - BATCHES_AHEAD);
      else isDone = true;
    }
  }
  try {
    thread.worker.postMessage({ order, port: port2 } satisfies Start, [port2]);
    let columns: RowBatch["columns"] | undefined;
    for await (const batch of batches) {
      places.set(sentCount++, batch.placeOf);
      send(port, batch, batch.columns !== columns);
      columns = batch.columns;
      yield* receive(() => sentCount - takenCount < BATCHES_AHEAD);
    }
    port.postMessage(null);
    yield* receive(() => isDone);
  } catch (error) {
    thread.ended.signal.throwIfAborted();
    throw error;
  } finally {
    port.close();
    await replies.return?.();
    release(thread);
  }
}

function hold(): Thread {
  shared ??= start();
  clearTimeout(shared.idle);
  shared.fileCount++;
  shared.worker.ref();
  return shared;
}

function release(thread: Thread): void {
  if (--thread.fileCount > 0) return;
  thread.worker.unref();
  thread.idle = setTimeout(() => end(thread, undefined), IDLE_MS).unref();
}

function start(): Thread {
  // package.json says where it is, since this file may be part of a bundle.
  const worker = new Worker(createRequire(import.meta.url).resolve("#writing-thread"));
  const thread = { worker, ended: new AbortController(), fileCount: 0 };
  worker.on("error", (error) => end(thread, error));
  return thread;
}

function end(thread: Thread, cause: unknown): void {
  if (shared === thread) shared = undefined;
  thread.ended.abort(cause);
  void thread.worker.terminate();
}
