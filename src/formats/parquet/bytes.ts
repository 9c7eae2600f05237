import { GrowingBytes } from "../../rows/growing-bytes.ts";
import { bufferOf } from "../../rows/words.ts";

/** From this length on, a call into the runtime copies faster than a loop. */
const LONG_COPY_BYTES = 256;
const COPY_SLACK_BYTES = 12;

export class ByteSink extends GrowingBytes {
  constructor(capacity = 0) {
    super(capacity + COPY_SLACK_BYTES);
  }

  appendWithLength(source: DataView, start: number, end: number): void {
    this.reserve(4 + end - start + COPY_SLACK_BYTES);
    const { view, length } = this;
    view.setInt32(length, end - start, true);
    copy(source, start, end, view, length + 4);
    this.length = length + 4 + end - start;
  }

  append(source: DataView, start: number, end: number): void {
    this.reserve(end - start + COPY_SLACK_BYTES);
    copy(source, start, end, this.view, this.length);
    this.length += end - start;
  }
}

/** The target needs `COPY_SLACK_BYTES` to spare: whole strides are quicker than a loop that ends exactly. */
function copy(source: DataView, start: number, end: number, target: DataView, to: number): void {
  if (end - start >= LONG_COPY_BYTES) {
    bufferOf(target).set(new Uint8Array(source.buffer, source.byteOffset + start, end - start), to);
    return;
  }
  let at = start;
  for (const stop = Math.min(end, source.byteLength - 11); at < stop; at += 12, to += 12) {
    const first = source.getInt32(at, true);
    const second = source.getInt32(at + 4, true);
    target.setInt32(to + 8, source.getInt32(at + 8, true), true);
    target.setInt32(to + 4, second, true);
    target.setInt32(to, first, true);
  }
  while (at < end) target.setUint8(to++, source.getUint8(at++));
}
