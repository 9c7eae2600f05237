import { viewOf } from "./words.ts";

/** A buffer that grows. `bytes` and `view` are replaced when it does. */
export class GrowingBytes {
  bytes: Buffer;
  view: DataView;
  /** Whoever writes through `bytes` or `view` moves this on. */
  length = 0;

  constructor(capacity = 0) {
    this.bytes = Buffer.allocUnsafe(capacity);
    this.view = viewOf(this.bytes);
  }

  get content(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  /** Makes room for `count` bytes after the content. */
  reserve(count: number): void {
    if (this.length + count > this.bytes.length) this.#grow(this.length + count);
  }

  #grow(needed: number): void {
    const bytes = Buffer.allocUnsafe(Math.max(needed, 2 * this.bytes.length));
    bytes.set(this.content);
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }
}
