import { joinPath } from "../connectors/paths.ts";
import { findConnector, STORE_TYPES } from "../connectors/registry.ts";
import type { Section } from "../connectors/section.ts";
import { asKeyword } from "../definitions/fields.ts";
import type { ResolvedLinkedService } from "../definitions/resolve.ts";
import { property } from "../values/value.ts";

/** A dataset as written, for `validate`, or with its parameters filled in, for a run. */
export interface DatasetView {
  name: string;
  type: string;
  /** Holds `typeProperties` and `schema`. */
  root: Section;
  service: ResolvedLinkedService;
}

interface Location {
  /** Where wildcard folders and prefixes start: the container, or the root of a store that has none. */
  base: string;
  /** From the store's root. */
  folder: string;
  /** Empty for none. */
  fileName: string;
  /** A part was given but is empty, as when a parameter has no value. */
  hasBlankPart: boolean;
  /** The settings that an expression left null. */
  nullParts: string[];
}

export interface FileDataset extends DatasetView {
  properties: Section;
  /** Of the older kind, with its path and `format` directly in `typeProperties`. */
  isLegacy: boolean;
  /** False once a missing store has been reported; only `validate` reads on. */
  isSupported: boolean;
  hasContainers: boolean;
  location: Location;
}

export const FILE_TYPES = ["DelimitedText", "Binary", "Json", "Parquet", "Excel", "Xml", "Avro", "Orc"];
const LEGACY_TYPES = ["AzureBlob", "AzureBlobFSFile", "FileShare", "HttpFile"];

/** Short names for the features that `validate` lists. Other stores go by their linked service type. */
const STORE_FEATURES: Record<string, string> = {
  AzureSqlDatabase: "AzureSQL",
  AzureSqlDW: "SynapseSQL",
  AzureDataLakeStore: "ADLSGen1",
  CommonDataServiceForApps: "Dataverse",
};

export function isLegacyDataset({ type }: DatasetView): boolean {
  return asKeyword(type, LEGACY_TYPES) !== undefined;
}

/** `isHttp` is for a source that is known to be an HTTP address, which nothing else can be. */
export function readFileDataset(view: DatasetView, isHttp = false): FileDataset {
  const properties = view.root.section("typeProperties");
  const connector = findConnector(view.service.type);
  const isLegacy = isLegacyDataset(view);
  const isSupported =
    (isHttp || connector !== undefined) && (isLegacy || asKeyword(view.type, FILE_TYPES) !== undefined);
  if (!isSupported) {
    const store = connector ? view.type : view.service.type;
    view.root.unsupported(
      connector ? "type" : "linkedServiceName",
      `store:${property(STORE_FEATURES, store) ?? store}`,
      `${store} as a store, which dataset "${view.name}" needs`,
      `Use files on a linked service of type ${STORE_TYPES.join(", ")}.`,
    );
  }
  if (isLegacy) properties.refuse("partitionedBy", "tableRootLocation");
  const hasContainers = connector?.hasContainers ?? false;
  const location = readLocation(
    isLegacy ? properties : properties.section("location"),
    hasContainers,
    isLegacy,
  );
  const { name, type, root, service } = view;
  return { name, type, root, service, properties, isLegacy, isSupported, hasContainers, location };
}

/** A path as the user gave it, with forward slashes. Undefined only if it is left out. */
export function readPath(settings: Section, name: string): string | undefined {
  const path = settings.isNull(name) ? "" : settings.text(name)?.replaceAll("\\", "/");
  if (path === undefined || !/(?:^|\/)\.\.(?:\/|$)/.test(path)) return path;
  return settings.mistake(
    name,
    `${name} holds "..", but a path cannot leave its root.`,
    "Name the folder itself.",
  );
}

export function isBlankPath(path: string | undefined): boolean {
  return path !== undefined && joinPath(path) === "";
}

// The location's own type often disagrees with its linked service, so it is not consulted.
function readLocation(location: Section, hasContainers: boolean, isLegacy: boolean): Location {
  const containers = [readPath(location, "container"), readPath(location, "fileSystem")];
  const container = containers.find(Boolean) ?? containers[0] ?? containers[1];
  const folderPath = readPath(location, "folderPath");
  const fileName = readPath(location, "fileName");
  const folder = joinPath(container ?? "", folderPath ?? "");
  return {
    base: isLegacy && hasContainers ? (folder.split("/")[0] ?? "") : joinPath(container ?? ""),
    folder,
    fileName: joinPath(fileName ?? ""),
    hasBlankPart:
      isBlankPath(fileName) || [container, folderPath].some((part) => part === "" || part?.endsWith("/")),
    nullParts: [...(container ? [] : ["container", "fileSystem"]), "folderPath", "fileName"].filter((name) =>
      location.isNull(name),
    ),
  };
}

/** Finds the object that holds a setting: a source's or sink's `storeSettings`, or where older shapes keep it. */
export function storeSettingsOf(user: Section, dataset: FileDataset): (name: string) => Section {
  const current = user.section("storeSettings");
  const places = [current, user, ...(dataset.isLegacy ? [dataset.properties] : [])];
  return (name) => places.find((place) => place.value(name) !== undefined || place.isNull(name)) ?? current;
}
