// What the files of a sink are called, below its dataset's folder.
import { posix } from "node:path";
import { joinPath } from "../connectors/paths.ts";
import { digest } from "../values/digest.ts";
import { unpackedPath } from "./reading.ts";
import type { FileSink } from "./sink.ts";
import type { Source } from "./source.ts";

/** The same activity run always gives the same names, so a restart writes the same files. */
export class Names {
  /** Whether all the sources go into the one archive that the dataset names, each as a file of its own. */
  readonly sharesArchive: boolean;
  /** Whether each part is a file of the store, and not of an archive that they share. */
  readonly storesParts: boolean;
  readonly #source: Source;
  readonly #sink: FileSink;
  readonly #generatedStem: string;

  constructor(source: Source, sink: FileSink, activityRunId: string) {
    this.sharesArchive =
      sink.content.compression?.isArchive === true && sink.dataset.location.fileName !== "";
    this.storesParts = sink.maxRowsPerFile !== undefined && !this.sharesArchive;
    this.#source = source;
    this.#sink = sink;
    this.#generatedStem = `data_${activityRunId}`;
  }

  /** Before any compression. `relativePath` is the source file's, or the first one's in a merge. */
  contentName(relativePath: string): string {
    const { dataset, content, behavior } = this.#sink;
    const { fileName } = dataset.location;
    const own = posix.extname(relativePath);
    const extension = content.codec?.extension ?? own;
    const keepsOwnName = this.sharesArchive && "content" in this.#source && behavior !== "MergeFiles";
    if (fileName !== "" && !keepsOwnName) {
      const name = unpackedPath(fileName, content.compression);
      return this.sharesArchive && posix.extname(name) === "" ? name + extension : name;
    }
    if ("table" in this.#source) {
      const prefix = this.#sink.maxRowsPerFile ? this.#sink.fileNamePrefix : undefined;
      return joinPath(
        (prefix ?? this.#source.table.fileStem?.replaceAll("/", "_") ?? this.#generatedStem) + extension,
      );
    }
    switch (behavior) {
      case "PreserveHierarchy": {
        const isConverted = this.#source.content.codec?.layout !== content.codec?.layout;
        return joinPath(isConverted ? withoutExtension(relativePath) + extension : relativePath);
      }
      case "FlattenHierarchy":
        return joinPath(`${this.#generatedStem}_${digest(relativePath).slice(0, 16)}${extension}`);
      case "MergeFiles":
        return joinPath(this.#generatedStem + extension);
    }
  }

  storedName(contentName: string): string {
    const { dataset, content } = this.#sink;
    const { fileName } = dataset.location;
    if (fileName !== "" && !this.storesParts) return fileName;
    return contentName + (content.compression?.extension ?? "");
  }

  /** Of the file that a source makes, or of its first part. */
  firstStoredName(relativePath: string): string {
    const name = this.contentName(relativePath);
    return this.storedName(this.storesParts ? partName(name, 0) : name);
  }
}

/** Of the parts that `maxRowsPerFile` makes, from 0. */
export function partName(contentName: string, index: number): string {
  return `${withoutExtension(contentName)}_${String(index).padStart(5, "0")}${posix.extname(contentName)}`;
}

function withoutExtension(path: string): string {
  return path.slice(0, path.length - posix.extname(path).length);
}
