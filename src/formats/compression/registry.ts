import type { Section } from "../../connectors/section.ts";
import { asKeyword, asText } from "../../definitions/fields.ts";
import { lazy } from "../lazy.ts";
import type { Compression } from "./compression.ts";
import type { Packer } from "./packer.ts";

interface Kind {
  extension: string;
  /** For an archive: the key of `compressionProperties` that says whether it unpacks into its own folder. */
  folderKey?: string;
  load(): Promise<Packer>;
}

const ZIP_FOLDER_KEY = "preserveZipFileNameAsFolder";
const TAR_FOLDER_KEY = "preserveCompressionFileNameAsFolder";

const KINDS = {
  gzip: { extension: ".gz", load: lazy(async () => (await import("./deflate.ts")).gzip) },
  deflate: { extension: ".deflate", load: lazy(async () => (await import("./deflate.ts")).deflate) },
  ZipDeflate: {
    extension: ".zip",
    folderKey: ZIP_FOLDER_KEY,
    load: lazy(async () => (await import("./zip.ts")).zip),
  },
  Tar: {
    extension: ".tar",
    folderKey: TAR_FOLDER_KEY,
    load: lazy(async () => (await import("./tar.ts")).tar),
  },
  TarGzip: {
    extension: ".tar.gz",
    folderKey: TAR_FOLDER_KEY,
    load: lazy(async () => (await import("./tar.ts")).tarGzip),
  },
} satisfies Record<string, Kind>;
export const COMPRESSIONS = Object.keys(KINDS) as (keyof typeof KINDS)[];

/** zlib's numbers for ADF's levels. */
const LEVELS = { Optimal: 6, Fastest: 1 };

/** `dataset` is its `typeProperties`; `user` is the source, sink or activity that holds `formatSettings`. */
export function readCompression(dataset: Section, user: Section): Compression | undefined {
  const nested = dataset.section("compression");
  nested.expectKeys(["type", "level"], "error");
  const [flatKind, nestedKind] = [readKind(dataset, "compressionCodec"), readKind(nested, "type")];
  if (flatKind && nestedKind && flatKind !== nestedKind) {
    nested.mistake(
      "type",
      "compression.type and compressionCodec name different codecs.",
      "Remove one of them.",
    );
  }
  const kind = flatKind ?? nestedKind;
  if (!kind) return undefined;

  const levels = ["Optimal", "Fastest"] as const;
  const level = dataset.keyword("compressionLevel", levels) ?? nested.keyword("level", levels) ?? "Optimal";
  const options = user.section("formatSettings").section("compressionProperties");
  options.expectKeys(["type", ZIP_FOLDER_KEY, TAR_FOLDER_KEY]);
  return {
    extension: kind.extension,
    isArchive: kind.folderKey !== undefined,
    keepsNameAsFolder: kind.folderKey !== undefined && (options.boolean(kind.folderKey) ?? true),
    async *unpack(file) {
      yield* (await kind.load()).unpack(file);
    },
    async *pack(files) {
      yield* (await kind.load()).pack(files, LEVELS[level]);
    },
  };
}

function readKind(settings: Section, key: string): Kind | undefined {
  const written = asText(settings.text(key));
  if (written === undefined || asKeyword(written, ["none"])) return undefined;
  const name = asKeyword(written, COMPRESSIONS);
  if (name) return KINDS[name];
  const fix = `Use one of ${COMPRESSIONS.join(", ")}. To move the files still compressed, use Binary datasets with no compression.`;
  return settings.unsupported(key, "format:compression", `${written} compression`, fix);
}
