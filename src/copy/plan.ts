import type { FileStore } from "../connectors/file-store.ts";
import { insidePrefix, joinPath } from "../connectors/paths.ts";
import { UserError } from "../values/errors.ts";
import type { Attempt } from "./attempt.ts";
import { Names } from "./names.ts";
import { unpackedPath } from "./reading.ts";
import type { FileSink } from "./sink.ts";
import type { Source } from "./source.ts";
import type { Origin, SourceFile, SourceList } from "./source-files.ts";

/** Work that is done, or done again, as a whole. It has no source files when it reads a table. */
export interface Transfer {
  sources: SourceFile[];
  /** The source that it writes over, if it does. */
  replaces?: SourceFile;
}

/** Which sources make which files of a sink. It refuses a clash before anything is written, where it can be seen. */
export class Plan implements SourceList {
  readonly root: string;
  readonly files: SourceFile[];
  readonly transfers: Transfer[];
  readonly sink: FileSink;
  readonly store: FileStore;
  readonly names: Names;
  /** Whether listing the source again could find what this copy writes. */
  readonly writesIntoSource: boolean;
  /** Whether two transfers could turn out to write one file, as two archives with the same entry do. */
  readonly mayClashLater: boolean;
  readonly #ignoresCase: boolean;
  readonly #sourceRoot: string;
  readonly #sinkRoot: string;
  /** Those in the sink's folder, by their keys. */
  readonly #sourcesByAddress = new Map<string, SourceFile>();
  /** Who writes each file, by its key. Absent once every name is known not to clash. */
  #claims: Map<string, string> | undefined = new Map();

  constructor(
    from: SourceList & { source: Source; origin: Origin | undefined },
    to: { sink: FileSink; store: FileStore },
    attempt: Attempt,
  ) {
    const { folder, fileName } = to.sink.dataset.location;
    [this.root, this.sink, this.store] = [from.root, to.sink, to.store];
    this.names = new Names(from.source, to.sink, attempt.activityRunId);
    this.#ignoresCase = to.store.ignoresCase?.() ?? false;
    this.#sourceRoot = insidePrefix(from.origin?.address(from.root) ?? "table:");
    this.#sinkRoot = insidePrefix(to.store.address(folder));

    // Otherwise each run would copy the last one's output a level deeper, and overwrite files before reading them.
    const isInside = this.#sinkRoot.startsWith(this.#sourceRoot);
    const isNested =
      isInside && this.#sinkRoot !== this.#sourceRoot && fileName === "" && to.sink.behavior !== "MergeFiles";
    this.files = from.files.filter((file) => !(isNested && this.#addressOf(file).startsWith(this.#sinkRoot)));
    const leftOut = from.files.length - this.files.length;
    if (leftOut > 0)
      attempt.warn(`${leftOut} file(s) already in the sink folder ${this.#sinkRoot} were left out.`);

    const sinkKey = this.#keyOf(this.#sinkRoot);
    for (const file of this.files) {
      const key = this.#keyOf(this.#addressOf(file));
      if (key.startsWith(sinkKey)) this.#sourcesByAddress.set(key, file);
    }
    this.writesIntoSource = isInside || this.#sourceRoot.startsWith(this.#sinkRoot);
    this.transfers = "table" in from.source ? [{ sources: [] }] : this.#group(from.source, attempt);
    const packing = "content" in from.source ? from.source.content.compression : undefined;
    const hasOwnFolders = packing?.keepsNameAsFolder && fileName === "" && !this.#ignoresCase;
    this.mayClashLater = packing?.isArchive === true && !hasOwnFolders;
  }

  relativePathOf(path: string): string {
    return path.slice(insidePrefix(this.root).length);
  }

  /**
   * Gives the path in the sink's store for a file that `writer` is about to make. The names of an archive's
   * files, and of parts, are known only then.
   */
  claim(storedName: string, writer: string, transfer: Transfer): string {
    const address = this.#sinkRoot + storedName;
    const key = this.#keyOf(address);
    const rival = this.#claims?.get(key);
    const where = this.#ignoresCase ? `${address}, on a disk that ignores letter case` : address;
    if (rival !== undefined) throw twoSources(rival, writer, where);
    const overwritten = this.#sourcesByAddress.get(key);
    if (overwritten && overwritten !== transfer.replaces) throw overwritesSource(writer, where);
    this.#claims?.set(key, writer);
    return this.pathOf(storedName);
  }

  pathOf(storedName: string): string {
    const { name, location, hasContainers } = this.sink.dataset;
    const path = joinPath(location.folder, storedName);
    if (!hasContainers || path.includes("/")) return path;
    const message = `Dataset "${name}" names no container to write ${storedName} to. Check its parameters.`;
    throw new UserError("InvalidPath", message);
  }

  /** Equal for addresses that reach one file of the sink. A Mac also ignores how an accent is encoded. */
  #keyOf(address: string): string {
    return this.#ignoresCase ? address.normalize().toLowerCase() : address;
  }

  #addressOf(file: SourceFile): string {
    return this.#sourceRoot + this.relativePathOf(file.path);
  }

  #group({ content }: Extract<Source, { content: unknown }>, attempt: Attempt): Transfer[] {
    const { files, names, sink } = this;
    const nameOf = ({ path }: SourceFile): string =>
      names.firstStoredName(unpackedPath(this.relativePathOf(path), content.compression));
    // A part holds only some of the rows, so it never stands in for a source.
    const sourceAt = (name: string): SourceFile | undefined =>
      names.storesParts ? undefined : this.#sourcesByAddress.get(this.#keyOf(this.#sinkRoot + name));
    const [first] = files;
    if (first && (sink.behavior === "MergeFiles" || names.sharesArchive)) {
      const address = this.#sinkRoot + nameOf(first);
      const replaces = sourceAt(nameOf(first));
      if (replaces && files.length > 1) {
        attempt.warn(
          `The sink file ${address} is also a source, so it keeps what it held and each run makes it longer. ` +
            "If that is not meant, write it outside the source's folder or wildcard.",
        );
      }
      return [{ sources: files, replaces }];
    }
    if (content.compression?.isArchive) return files.map((file) => ({ sources: [file] }));

    const transfers = files.map((file) => {
      const name = nameOf(file);
      const transfer = { sources: [file], replaces: sourceAt(name) === file ? file : undefined };
      this.claim(name, this.#addressOf(file), transfer);
      return transfer;
    });
    this.#claims = names.storesParts ? new Map() : undefined;
    return transfers;
  }
}

function twoSources(one: string, other: string, target: string): UserError {
  return new UserError(
    "SinkFileConflict",
    `${one} and ${other} would both be written to ${target}. ` +
      "Set the sink's copyBehavior to MergeFiles, remove the sink dataset's fileName, or narrow the source.",
  );
}

function overwritesSource(source: string, target: string): UserError {
  return new UserError(
    "SinkFileConflict",
    `${source} would be written over ${target}, which is itself a source of this copy. ` +
      "Choose a sink folder apart from the source, or narrow the source.",
  );
}
