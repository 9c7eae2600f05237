import { withFirst } from "../../rows/streams.ts";
import { SIGNATURE_BYTES } from "./signatures.ts";

/** What Node's streams and tar-stream's have in common. */
interface Sink {
  readonly destroyed: boolean;
  write(chunk: Buffer): boolean;
  once(event: "drain" | "close", listener: () => void): unknown;
  off(event: "drain" | "close", listener: () => void): unknown;
}

/** Shows `read` the first bytes, then gives it all of them. */
export function withHead<T>(
  chunks: AsyncIterable<Buffer>,
  read: (head: Buffer, chunks: AsyncIterable<Buffer>) => AsyncIterable<T>,
): AsyncIterable<T> {
  return withFirst(
    chunks,
    { sizeOf: ({ length }) => length, wantedSize: SIGNATURE_BYTES },
    (first, size, all) => read(Buffer.concat(first, Math.min(size, SIGNATURE_BYTES)), all),
  );
}

/** Writes at the sink's pace. False if the sink was destroyed before the end. */
export async function pour(chunks: AsyncIterable<Buffer>, sink: Sink): Promise<boolean> {
  for await (const chunk of chunks) {
    if (!sink.destroyed && !sink.write(chunk)) {
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          sink.off("drain", wake);
          sink.off("close", wake);
          resolve();
        };
        sink.once("drain", wake);
        sink.once("close", wake);
      });
    }
    if (sink.destroyed) return false;
  }
  return true;
}

/** A stream's output while `fill` feeds it. A failure of either is thrown, and both have stopped by the end. */
export async function* outputOf<T>(
  stream: AsyncIterable<T> & { destroy(error?: Error): unknown },
  fill: () => Promise<void>,
): AsyncGenerator<T> {
  const filling = fill();
  const filled = filling.catch((error: Error) => void stream.destroy(error));
  try {
    yield* stream;
    await filling;
  } finally {
    stream.destroy();
    await filled;
  }
}
