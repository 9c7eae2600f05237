import { withColumns } from "../../rows/streams.ts";
import { fromUtf8, readEncoding } from "../encoding.ts";
import type { Codec, Format } from "../format.ts";
import { lazy } from "../lazy.ts";
import { write } from "../writing/write.ts";
import { nestedByName, readLegacySettings, type LegacySettings } from "./legacy.ts";

const FILE_PATTERNS = ["setOfObjects", "arrayOfObjects"] as const;

const loadReader = lazy(() => import("./reader.ts"));

export const json: Format = {
  type: "Json",
  legacyType: "JsonFormat",
  keys: ["encodingName", "filePattern", "jsonNodeReference", "jsonPathDefinition", "nestingSeparator"],
  configure(settings) {
    const { dataset, user, isLegacy } = settings;
    const encoding = readEncoding(dataset);
    const pattern =
      user.section("formatSettings").keyword("filePattern", FILE_PATTERNS) ??
      dataset.keyword("filePattern", FILE_PATTERNS) ??
      "setOfObjects";
    const codec: Codec = {
      shape: "hierarchical",
      layout: "Json",
      extension: ".json",
      memoryMb: 48,
      async *read(file, request) {
        const { readJson } = await loadReader();
        yield* readJson(file, request, encoding);
      },
      write: (batches, address, isLarge) =>
        fromUtf8(write(batches, { writer: "json", settings: pattern, address }, isLarge), encoding, address),
    };
    return isLegacy ? legacyCodec(codec, readLegacySettings(settings)) : codec;
  },
};

function legacyCodec(codec: Codec, { collectionReference, columns, separator }: LegacySettings): Codec {
  const paths = columns.map(({ path }) => path);
  return {
    ...codec,
    // A dataset that names its columns is a table to the mapping.
    shape: paths.length > 0 ? "typed" : "hierarchical",
    read: (file, request) =>
      paths.length > 0
        ? withColumns(codec.read(file, { paths, collectionReference }), (read) =>
            read.map((column, index) => ({ ...column, name: columns[index]?.name ?? column.name })),
          )
        : codec.read(file, {
            ...request,
            collectionReference: request.collectionReference || collectionReference,
          }),
    write: (batches, address, isLarge) =>
      codec.write(
        withColumns(batches, (given) => given.map((column) => nestedByName(column, separator))),
        address,
        isLarge,
      ),
  };
}
