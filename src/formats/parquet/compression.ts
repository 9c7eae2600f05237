import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import { brotliDecompress, gunzip, gzip } from "node:zlib";
import type { CompressionCodec } from "hyparquet";
import { readVarInt } from "hyparquet/src/thrift.js";
import pLimit from "p-limit";
import * as snappy from "snappy";
import { bufferOf, viewOf } from "../../rows/words.ts";
import { unsupportedFeature } from "./faults.ts";

export type WriteCodec = "UNCOMPRESSED" | "SNAPPY" | "GZIP";

const ZLIB_CHUNK_BYTES = 256 * 1024;
const WRONG_SIZE = "a page does not unpack to the size that its header gives";

/** These decoders run on the main thread, so they take turns with the rest of the event loop. */
const oneAtATime = pLimit(1);

export function compress(codec: WriteCodec, page: Buffer): Promise<Buffer> {
  if (codec === "UNCOMPRESSED") return Promise.resolve(page);
  return codec === "SNAPPY" ? snappy.compress(page) : promisify(gzip)(page, { chunkSize: ZLIB_CHUNK_BYTES });
}

/** Never makes more than `size` bytes. The result is the caller's to change. */
export async function decompress(codec: CompressionCodec, packed: Buffer, size: number): Promise<Buffer> {
  const page = size === 0 ? Buffer.alloc(0) : await unpack(codec, packed, size);
  if (page.length !== size) throw new Error(WRONG_SIZE);
  return page;
}

async function unpack(codec: CompressionCodec, packed: Buffer, size: number): Promise<Buffer> {
  const options = { maxOutputLength: size, chunkSize: Math.max(64, Math.min(size, ZLIB_CHUNK_BYTES)) };
  switch (codec) {
    case "UNCOMPRESSED":
      return Buffer.from(packed);
    case "SNAPPY":
      if (readVarInt({ view: viewOf(packed), offset: 0 }) !== size) throw new Error(WRONG_SIZE);
      return (await snappy.uncompress(packed, { asBuffer: true })) as Buffer;
    case "GZIP":
      return promisify(gunzip)(packed, options);
    case "BROTLI":
      return promisify(brotliDecompress)(packed, options);
    case "ZSTD":
    case "LZ4":
    case "LZ4_RAW":
      return oneAtATime(async () => {
        const { decompressLz4, decompressLz4Raw, decompressZstd } = await import("hyparquet-compressors");
        await nextTurn();
        if (codec === "ZSTD") return bufferOf(decompressZstd(packed, zstdOutput(size)));
        return bufferOf((codec === "LZ4" ? decompressLz4 : decompressLz4Raw)(packed, size));
      });
    default:
      throw unsupportedFeature(
        `it is compressed with ${codec === "LZO" ? codec : "an unknown codec"}`,
        "Have it written with snappy, gzip or zstd.",
      );
  }
}

/** The decoder compares its output with 1 loosely, which would turn every byte into text and treble its time. */
function zstdOutput(size: number): Uint8Array {
  return Object.defineProperty(new Uint8Array(size), "valueOf", { value: () => 0 });
}
