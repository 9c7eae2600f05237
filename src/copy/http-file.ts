// A dataset on an HttpServer linked service: one file, which can only be read.
import { unescape } from "node:querystring";
import { shown } from "../connectors/http/addresses.ts";
import { download } from "../connectors/http/download.ts";
import { Endpoint } from "../connectors/http/endpoint.ts";
import { checkSignIn, holderOf, readRequest, REQUEST_KEYS } from "../connectors/http/request-settings.ts";
import { nameOf } from "../connectors/paths.ts";
import type { Section } from "../connectors/section.ts";
import { asKeyword } from "../definitions/fields.ts";
import { checkExpansion } from "../formats/compression/packer.ts";
import { FORMAT_KEYS } from "../formats/registry.ts";
import { dig } from "../values/value.ts";
import type { Attempt } from "./attempt.ts";
import type { DatasetView } from "./dataset.ts";

const STORE_KEYS = [...REQUEST_KEYS, "type", "requestTimeout", "maxConcurrentConnections"];
const DATASET_KEYS = [
  ...REQUEST_KEYS,
  "location",
  "relativeUrl",
  "format",
  "compression",
  "compressionCodec",
];
/** An address names one file, so nothing can choose among several or delete it. */
const FOLDER_SETTINGS = [
  "wildcardFolderPath",
  "wildcardFileName",
  "fileListPath",
  "modifiedDatetimeStart",
  "modifiedDatetimeEnd",
  "enablePartitionDiscovery",
  "deleteFilesAfterCompletion",
];

export interface HttpFile {
  /** For messages. It has no query. */
  address: string;
  /** What a sink with no file name calls it. It is one step of a path. */
  name: string;
  /** Each call is a request of its own. The chunks are the caller's to keep. */
  read(signal: AbortSignal): AsyncIterable<Buffer>;
}

export const HTTP_FILE_TYPES = ["HttpServer"];

export function isHttpDataset({ type, service }: DatasetView): boolean {
  return Boolean(asKeyword(service.type, HTTP_FILE_TYPES) ?? asKeyword(type, ["HttpFile"]));
}

/** Whether reading again after a crash does no harm. A legacy dataset holds the method itself. */
export function isHttpReadRepeatable(source: Section, dataset?: DatasetView): boolean {
  const method = holderOf("requestMethod", placesOf(source, dataset)).value("requestMethod");
  return !method || asKeyword(method, ["GET"]) !== undefined;
}

/** Reads the settings at once, and contacts nothing until the file is read. */
export function readHttpFile(dataset: DatasetView, source: Section): (attempt: Attempt) => Promise<HttpFile> {
  const properties = dataset.root.section("typeProperties");
  const location = properties.section("location");
  const places = placesOf(source, dataset);
  checkSignIn(dataset);
  properties.expectKeys([...DATASET_KEYS, ...FORMAT_KEYS]);
  source.section("formatSettings").expectKeys(["type", "compressionProperties", ...FORMAT_KEYS]);
  source.expectKeys([...STORE_KEYS, "storeSettings", "formatSettings", "additionalColumns"]);
  location.expectKeys(["type", "relativeUrl"]);
  location.refuse("folderPath", "fileName");
  places[0].expectKeys(STORE_KEYS);
  places[0].refuse(...FOLDER_SETTINGS);
  const relativeUrl = holderOf("relativeUrl", [location, properties]).text("relativeUrl")?.trim() ?? "";
  const { method, headers, body, timeoutMs } = readRequest(places, ["GET", "POST"]);
  const rules = source.section("paginationRules");
  source.refuse(...(rules.keys().some((key) => !/^supportRFC5988$/i.test(key)) ? ["paginationRules"] : []));
  const compression = properties.value("compressionCodec") ?? dig(properties.value("compression"), "type");

  return async (attempt) => {
    const endpoint = await Endpoint.open(dataset.service, attempt);
    const link = endpoint.linkTo(relativeUrl);
    const name = fileNameOf(link.url) ?? `data_${attempt.activityRunId}`;
    const isCopiedAsIs = asKeyword(dataset.type, ["Binary"]) !== undefined && /\.t?gz$/i.test(name);
    const keepsGzip = isCopiedAsIs || asKeyword(compression, ["gzip", "TarGZip"]) !== undefined;
    const call = {
      method,
      link,
      headers: await endpoint.headers(headers),
      publicHeaders: body ? { "Content-Type": "application/json" } : undefined,
      body: body === undefined ? undefined : Buffer.from(body),
      timeoutMs,
    };
    return {
      address: shown(link.url),
      name,
      read: (signal) => download(endpoint, { ...call, signal }, { keepsGzip, checkExpansion }),
    };
  };
}

function placesOf(source: Section, dataset: DatasetView | undefined): [Section, ...Section[]] {
  return [
    source.section("storeSettings"),
    source,
    ...(dataset ? [dataset.root.section("typeProperties")] : []),
  ];
}

/** The last step of the address's path, if it has one. */
function fileNameOf({ pathname }: URL): string | undefined {
  const name = nameOf(unescape(pathname).replaceAll("\\", "/").replace(/\/+$/, "")).replace(/\p{Cc}/gu, "_");
  return /^[.\s]*$/.test(name) ? undefined : name;
}
