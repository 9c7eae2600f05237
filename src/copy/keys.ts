// ADF's names for the settings of files, whether or not they have an effect here. Near misses are reported.
import type { Section, Severity } from "../connectors/section.ts";
import { FORMAT_KEYS } from "../formats/registry.ts";
import type { FileDataset } from "./dataset.ts";
import { SELECTION_KEYS } from "./selection.ts";
import type { Sink } from "./sink.ts";
import type { Source } from "./source.ts";

const words = (text: string): string[] => text.split(/\s+/);

const COPY = words(`source sink translator enableStaging stagingSettings parallelCopies dataIntegrationUnits
  cloudDataMovementUnits enableSkipIncompatibleRow redirectIncompatibleRowSettings logSettings
  logStorageSettings preserve preserveRules validateDataConsistency skipErrorFile`);
const TRANSLATOR = words(`type mappings columnMappings schemaMapping collectionReference
  mapComplexValuesToString typeConversion typeConversionSettings`);
const LOCATION = words("type container fileSystem folderPath fileName");
const DATASET = [
  ...LOCATION,
  ...SELECTION_KEYS,
  ...words(`location format compression compressionCodec compressionLevel partitionedBy tableRootLocation`),
  ...FORMAT_KEYS,
];
const FORMAT_SETTINGS = [
  ...FORMAT_KEYS,
  ...words("type compressionProperties maxRowsPerFile fileNamePrefix"),
];
const SKIP_ERROR_FILE = words("fileMissing fileForbidden dataInconsistency invalidFileName");
const READING = [...SELECTION_KEYS, ...words("type deleteFilesAfterCompletion partitionRootPath")];
const WRITING = words("type copyBehavior maxConcurrentConnections metadata blockSizeInMB");
const SOURCE = words(
  "additionalColumns skipHeaderLineCount treatEmptyAsNull sourceRetryCount sourceRetryWait",
);
const SINK = words(`writeBatchSize writeBatchTimeout sinkRetryCount sinkRetryWait blobWriterAddHeader
  blobWriterOverwriteFiles blobWriterDateTimeFormat`);

export function checkCopyKeys(properties: Section, source: Source, sink: Sink, severity: Severity): void {
  properties.expectKeys(COPY, severity);
  properties.section("translator").expectKeys(TRANSLATOR, severity);
  properties.section("skipErrorFile").expectKeys(SKIP_ERROR_FILE, severity);
  checkSourceKeys(properties.section("source"), source, severity);
  if ("content" in sink) checkKeys(properties.section("sink"), sink.dataset, SINK, WRITING, severity);
}

/** A table, and an HTTP address, check their own. */
export function checkSourceKeys(settings: Section, source: Source, severity?: Severity): void {
  if ("content" in source && !source.http) checkReaderKeys(settings, source.dataset, SOURCE, severity);
}

/** `user` is the source or activity that holds `storeSettings`, and `own` has its other keys. */
export function checkReaderKeys(
  user: Section,
  dataset: FileDataset,
  own: string[],
  severity?: Severity,
): void {
  checkKeys(user, dataset, own, READING, severity);
}

function checkKeys(
  user: Section,
  dataset: FileDataset,
  own: string[],
  store: string[],
  severity?: Severity,
): void {
  if (!dataset.isSupported) return;
  // Older shapes keep the store's settings beside the others.
  user.expectKeys([...own, ...store, "storeSettings", "formatSettings"], severity);
  user.section("storeSettings").expectKeys(store, severity);
  user.section("formatSettings").expectKeys(FORMAT_SETTINGS, severity);
  dataset.properties.expectKeys(DATASET, severity);
  dataset.properties.section("location").expectKeys(LOCATION, severity);
}
