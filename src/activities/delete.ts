import type { FileStore } from "../connectors/file-store.ts";
import { nameOf, parentOf } from "../connectors/paths.ts";
import type { Section } from "../connectors/section.ts";
import { readFileDataset, type DatasetView, type FileDataset } from "../copy/dataset.ts";
import { deleteRefused, deleteVersions, isAtTop, refuseWidenedDelete } from "../copy/deletion.ts";
import { checkReaderKeys } from "../copy/keys.ts";
import { flushingAfter, Log } from "../copy/log.ts";
import { readLogPlace, type FindService, type LogPlace } from "../copy/log-settings.ts";
import { preferExactName, selectFiles } from "../copy/select.ts";
import { readSelection, type Selection } from "../copy/selection.ts";
import { packFiles, unpackFiles, type SourceFile } from "../copy/source-files.ts";
import { asList, asObject } from "../definitions/fields.ts";
import { toText } from "../values/text.ts";
import type { ActivityContext, ActivityType } from "./activity.ts";
import { runtimeOutput } from "./timing.ts";
import { inspectWith, onlyDatasetOf, propertiesOf, serviceFinder } from "./views.ts";

const LOG_COLUMNS = ["Name", "Category", "Status", "Error"];

interface Settings {
  dataset: FileDataset;
  selection: Selection;
  logPlace?: LogPlace;
}

interface Targets {
  files: SourceFile[];
  /** Deepest first. */
  folders: string[];
}

function readSettings(properties: Section, view: DatasetView, findService: FindService): Settings {
  const dataset = readFileDataset(view);
  checkReaderKeys(properties, dataset, ["dataset", "enableLogging", "logStorageSettings"], "error");
  const logs = properties.boolean("enableLogging") ?? false;
  return {
    dataset,
    selection: readSelection(dataset, properties, false),
    logPlace: logs ? readLogPlace(properties.section("logStorageSettings"), findService) : undefined,
  };
}

export const deleteActivity: ActivityType = {
  type: "Delete",
  summary: "Deletes files, and with recursive, folders.",
  memoryMb: 8,
  isRepeatable: () => true,
  inspect: inspectWith(readSettings),
  async run(input, context) {
    const startedAtMs = context.now();
    const view = onlyDatasetOf(input, context);
    const settings = readSettings(propertiesOf(input, context), view, serviceFinder(context));
    const { dataset } = settings;
    const store = await context.connections.fileStore(dataset.service, context);
    refuseWidenedDelete(store, dataset, settings.selection);
    const selection = await preferExactName(store, settings.selection, context.signal);

    const log = settings.logPlace && (await Log.open(settings.logPlace, [], LOG_COLUMNS, context));
    const targets = savedTargets(context) ?? (await selectTargets(store, { dataset, selection }, context));
    const filesDeleted = await flushingAfter(log, deleteTargets(store, targets, selection, log, context));
    return {
      datasetName: dataset.name,
      type: dataset.service.type,
      folderPath: selection.namesFile ? parentOf(selection.path) : selection.path,
      ...(selection.namesFile && { fileName: nameOf(selection.path) }),
      recursive: selection.recursive,
      isWildcardUsed: selection.filter !== undefined,
      maxConcurrentConnections: selection.maxConnections ?? 1,
      filesDeleted,
      logPath: log ? `${log.folder}/` : "",
      ...runtimeOutput(context.now() - startedAtMs),
    };
  },
};

/** Gives the number of files that are gone. */
async function deleteTargets(
  store: FileStore,
  { files, folders }: Targets,
  { maxConnections }: Selection,
  log: Log | undefined,
  context: ActivityContext,
): Promise<number> {
  const count = await deleteVersions(store, files, maxConnections, context, async ({ path }, isGone) => {
    log?.add(path, "File", isGone ? "Deleted" : "Kept", isGone ? "" : "It changed after it was selected.");
    await log?.flushIfFull();
  });
  for (const folder of folders) {
    await context.confirmLease();
    context.signal.throwIfAborted();
    await store.deleteEmptyFolder(folder, context.signal);
    if (log && !(await store.stat(folder, context.signal))) log.add(folder, "Folder", "Deleted", "");
  }
  return count;
}

function savedTargets({ checkpoint }: ActivityContext): Targets | undefined {
  if (checkpoint === undefined) return undefined;
  const { files, folders } = asObject(checkpoint);
  return { files: unpackFiles(files), folders: asList(folders).map(toText) };
}

/** Saves them before anything is deleted, so that a restart spares files that have arrived since. */
async function selectTargets(
  store: FileStore,
  settings: Settings,
  context: ActivityContext,
): Promise<Targets> {
  const { dataset, selection } = settings;
  const { path, filter, recursive, modified } = selection;
  const selected = await selectFiles(store, selection, context.signal);
  if (selection.namesFile && selected.found === "folder") {
    throw deleteRefused(
      dataset,
      `has a fileName, but ${store.address(path)} is a folder. To delete a folder, name it in folderPath.`,
    );
  }
  const takesFolders =
    recursive && selected.found === "folder" && !filter && !modified && !selection.listPath;
  const folders = takesFolders ? [...selected.folders, ...(isAtTop(dataset, selection) ? [] : [path])] : [];
  folders.sort((one, other) => other.length - one.length);
  if (selected.files.length > 0 || folders.length > 0) {
    await context.saveCheckpoint({ files: packFiles(selected.files), folders });
  }
  return { files: selected.files, folders };
}
