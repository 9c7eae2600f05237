// The entry point of the writing thread.
import { on } from "node:events";
import { parentPort, type MessagePort } from "node:worker_threads";
import type { RowBatch } from "../../rows/batch.ts";
import { bufferOf } from "../../rows/words.ts";
import { failureOf, loose, placeMark, type Reply, type Sent, type Start } from "./messages.ts";
import { writeHere } from "./writers.ts";

parentPort?.on("message", (start: Start) => void serve(start));

async function serve({ order, port }: Start): Promise<void> {
  const reply = (message: Reply, handedOver: ArrayBufferLike[] = []): void =>
    port.postMessage(message, handedOver as ArrayBuffer[]);
  const abandoned = new AbortController();
  port.once("close", () => abandoned.abort());
  try {
    const batches = received(on(port, "message", { signal: abandoned.signal }), port);
    for await (const chunk of writeHere(batches, order)) {
      // The other writers' chunks can share their memory.
      const bytes = loose(chunk, order.writer === "delimited");
      reply({ kind: "chunk", bytes }, [bytes.buffer]);
    }
    reply({ kind: "done" });
  } catch (error) {
    reply(failureOf(error));
  }
}

async function* received(messages: AsyncIterable<unknown[]>, port: MessagePort): AsyncGenerator<RowBatch> {
  let columns: RowBatch["columns"] = [];
  let count = 0;
  for await (const [sent] of messages as AsyncIterable<[Sent]>) {
    if (sent === null) return;
    const number = count++;
    columns = sent.columns ?? columns;
    port.postMessage({ kind: "taken" } satisfies Reply);
    yield { ...sent, columns, bytes: bufferOf(sent.bytes), placeOf: (row) => placeMark(number, row) };
  }
}
