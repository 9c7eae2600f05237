import type { Format } from "../format.ts";
import { lazy } from "../lazy.ts";
import { write } from "../writing/write.ts";
import type { WriteCodec } from "./compression.ts";

const CODECS = new Map<string, WriteCodec>([
  ["none", "UNCOMPRESSED"],
  ["uncompressed", "UNCOMPRESSED"],
  ["snappy", "SNAPPY"],
  ["gzip", "GZIP"],
]);

const loadReader = lazy(() => import("./reader.ts"));
const loadStoredForms = lazy(async () => (await import("./write-types.ts")).storageOf);

export const parquet: Format = {
  type: "Parquet",
  legacyType: "ParquetFormat",
  keys: ["compressionCodec"],
  compressesItself: true,
  configure({ dataset, role }) {
    // A source's pages name their own codec.
    const name = (role === "sink" && dataset.text("compressionCodec")?.trim()) || "snappy";
    const codec = CODECS.get(name.toLowerCase());
    if (codec === undefined) {
      const what = `writing Parquet with the codec "${name}"`;
      dataset.unsupported("compressionCodec", "setting:compressionCodec", what, "Use snappy, gzip or none.");
    }
    return {
      shape: "typed",
      memoryMb: role === "source" ? 128 : 96,
      memoryMbFor: async (file, request) => (await import("./memory.ts")).memoryMbToRead(file, request),
      layout: "Parquet",
      extension: ".parquet",
      async *read(file, request) {
        const { readRows } = await loadReader();
        yield* readRows(file, request);
      },
      loadStoredForms,
      write: (batches, address, isLarge) =>
        write(batches, { writer: "parquet", settings: codec ?? "SNAPPY", address }, isLarge),
    };
  },
};
