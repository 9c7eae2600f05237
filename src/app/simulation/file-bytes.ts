import { createReadStream } from "node:fs";

/** Opened only when read: nobody would hear the errors of a stream whose write is refused. */
export async function* bytesOf(file: string): AsyncGenerator<Buffer> {
  yield* createReadStream(file);
}
