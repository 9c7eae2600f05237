import { fileNotFound, type Entry, type FileEntry, type FileStore } from "../connectors/file-store.ts";
import { nameOf } from "../connectors/paths.ts";
import type { Section } from "../connectors/section.ts";
import { md5Of } from "../copy/consistency.ts";
import { readContent, type Content } from "../copy/content.ts";
import { readFileDataset, type DatasetView } from "../copy/dataset.ts";
import { checkReaderKeys } from "../copy/keys.ts";
import { openFiles, readingFor } from "../copy/reading.ts";
import { preferExactName, selectFiles } from "../copy/select.ts";
import { readSelection, type Selection } from "../copy/selection.ts";
import { findTableStore } from "../copy/tables/registry.ts";
import type { TableDescriber } from "../copy/tables/table.ts";
import { asKeyword } from "../definitions/fields.ts";
import type { Column } from "../rows/batch.ts";
import { required, UserError } from "../values/errors.ts";
import { didYouMean } from "../values/nearest-name.ts";
import { quote, toText } from "../values/text.ts";
import { formatInstant } from "../values/timestamp.ts";
import type { Value, ValueObject } from "../values/value.ts";
import type { ActivityContext, ActivityType } from "./activity.ts";
import { childItemsOf } from "./child-items.ts";
import { inspectWith, onlyDatasetOf, propertiesOf } from "./views.ts";

const FIELDS = [
  "exists",
  "itemName",
  "itemType",
  "size",
  "created",
  "lastModified",
  "contentMD5",
  "childItems",
  "structure",
  "columnCount",
] as const;
type Field = (typeof FIELDS)[number];

interface Settings {
  fields: Field[];
  selection: Selection;
  /** Read only if a field needs it, so that the size of a file in any format can be asked for. */
  content?: Content;
}

interface TableSettings {
  fields: Field[];
  describe: TableDescriber;
}

function readSettings(properties: Section, view: DatasetView): Settings | TableSettings {
  const fields = properties.items("fieldList").flatMap((item) => {
    const field = asKeyword(item, FIELDS);
    if (field) return field;
    const message = `${quote(toText(item))} is not a metadata field.${didYouMean(toText(item), FIELDS)}`;
    return properties.mistake("fieldList", message, `Choose from ${FIELDS.join(", ")}.`) ?? [];
  });
  const describe = findTableStore(view)?.describe?.(view);
  if (describe) return { fields, describe };
  const dataset = readFileDataset(view);
  checkReaderKeys(properties, dataset, ["dataset", "fieldList"]);
  const selection = { ...readSelection(dataset, properties, false), recursive: false };
  if (selection.filter?.folders.length) {
    properties.mistake("dataset", "GetMetadata cannot pick folders by wildcard.", "Name one folder.");
  }
  if (!fields.includes("structure") && !fields.includes("columnCount")) return { fields, selection };
  const content = readContent(dataset, properties, "source", true);
  if (content.holds === "bytes") {
    const message = `Dataset "${view.name}" is Binary, which has no columns.`;
    properties.mistake(
      "fieldList",
      message,
      "Remove structure and columnCount, or use a dataset with a format.",
    );
  }
  return { fields, selection, content };
}

export const getMetadata: ActivityType = {
  type: "GetMetadata",
  summary: "Describes a file, a folder or a table.",
  memoryMb: 1,
  isRepeatable: () => true,
  inspect: inspectWith(readSettings),
  async run(input, context) {
    const dataset = onlyDatasetOf(input, context);
    const settings = readSettings(propertiesOf(input, context), dataset);
    if ("describe" in settings) return describeTable(dataset, settings, context);
    const { fields } = settings;
    const store = await context.connections.fileStore(dataset.service, context);
    const selection = await preferExactName(store, settings.selection, context.signal);
    const entry = await store.stat(selection.path, context.signal);
    if (!entry && fields.includes("exists")) return { exists: false };
    if (!entry) throw fileNotFound(store.address(selection.path));

    const item = new Item(store, entry, { ...settings, selection }, context);
    const output: ValueObject = {};
    for (const field of fields) {
      const value = await item.read(field);
      if (value !== undefined) output[field] = value;
      else
        context.warn(
          `${store.address(entry.path)} is a ${entry.kind} with no ${field}; the output leaves it out.`,
        );
    }
    return output;
  },
};

async function describeTable(
  { name }: DatasetView,
  { fields, describe }: TableSettings,
  context: ActivityContext,
): Promise<ValueObject> {
  const columns = await describe(context);
  if (!columns && fields.includes("exists")) return { exists: false };
  if (!columns) throw new UserError("TableNotFound", `The table of dataset "${name}" does not exist.`);
  const known: ValueObject = { exists: true, structure: structureOf(columns), columnCount: columns.length };
  const output: ValueObject = {};
  for (const field of fields) {
    const value = known[field];
    if (value !== undefined) output[field] = value;
    else context.warn(`A table has no ${field}; the output leaves it out.`);
  }
  return output;
}

function structureOf(columns: readonly Column[]): ValueObject[] {
  return columns.map(({ name, type }) => ({ name, type: type.name === "Any" ? "Object" : type.name }));
}

/** A file or folder that exists. What takes reading is read once. */
class Item {
  readonly #store: FileStore;
  readonly #entry: Entry;
  readonly #settings: Settings;
  readonly #context: ActivityContext;
  #children: Promise<ValueObject[]> | undefined;
  #columns: Promise<readonly Column[]> | undefined;

  constructor(store: FileStore, entry: Entry, settings: Settings, context: ActivityContext) {
    this.#store = store;
    this.#entry = entry;
    this.#settings = settings;
    this.#context = context;
  }

  /** Undefined for a field that does not apply. */
  async read(field: Field): Promise<Value | undefined> {
    const entry = this.#entry;
    const file = entry.kind === "file" ? entry : undefined;
    switch (field) {
      case "exists":
        return (
          !this.#settings.selection.filter || (await (this.#children ??= this.#listChildren())).length > 0
        );
      case "itemName":
        return nameOf(entry.path);
      case "itemType":
        return file ? "File" : "Folder";
      case "size":
        return file?.size;
      case "created":
        return toWholeSeconds(entry.createdMs);
      case "lastModified":
        return toWholeSeconds(entry.modifiedMs);
      case "contentMD5":
        return file && md5Of(this.#store, file, this.#context.signal);
      case "childItems":
        return file ? undefined : (this.#children ??= this.#listChildren());
      case "structure":
        return file && structureOf(await (this.#columns ??= this.#readColumns(file)));
      case "columnCount":
        return file && (await (this.#columns ??= this.#readColumns(file))).length;
    }
  }

  async #listChildren(): Promise<ValueObject[]> {
    return childItemsOf(await selectFiles(this.#store, this.#settings.selection, this.#context.signal));
  }

  #readColumns(stored: FileEntry): Promise<readonly Column[]> {
    const content = required(this.#settings.content, "the dataset's content");
    const codec = required(content.codec, "the dataset's format");
    return this.#context.withMemory(codec.memoryMb, async () => {
      for await (const file of openFiles(
        this.#store,
        [stored],
        content.compression,
        readingFor(this.#context),
      )) {
        for await (const { columns } of codec.read(file, { needs: () => false })) return columns;
      }
      return [];
    });
  }
}

function toWholeSeconds(ms: number | undefined): string | undefined {
  return ms === undefined ? undefined : formatInstant(ms).replace(/\.\d+Z$/, "Z");
}
