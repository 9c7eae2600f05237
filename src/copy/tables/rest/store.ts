import { isRepeatableMethod } from "../../../connectors/http/endpoint.ts";
import { holderOf, REQUEST_KEYS } from "../../../connectors/http/request-settings.ts";
import { Section } from "../../../connectors/section.ts";
import type { Codec, FormatSettings } from "../../../formats/format.ts";
import { json } from "../../../formats/json/format.ts";
import type { ValueObject } from "../../../values/value.ts";
import type { DatasetView } from "../../dataset.ts";
import type { TableSink, TableSource, TableStore } from "../table.ts";
import { joinPages } from "./join-pages.ts";
import { pagesOf } from "./pages.ts";
import { readRules } from "./rules.ts";
import { sendRows } from "./send-rows.ts";
import { readRestSettings } from "./settings.ts";

const DATASET_KEYS = [...REQUEST_KEYS, "relativeUrl", "paginationRules"];
const OWN_KEYS = [...REQUEST_KEYS, "type", "requestInterval", "maxConcurrentConnections"];
const SOURCE_KEYS = [...OWN_KEYS, "paginationRules", "additionalColumns"];
const SINK_KEYS = [...OWN_KEYS, "writeBatchSize", "writeBatchTimeout", "httpCompressionType"];

const SOURCE_INTERVAL_MS = 1000;
const SINK_INTERVAL_MS = 10;
const ROWS_PER_REQUEST = 10_000;

export const rest: TableStore = {
  types: ["RestService"],
  source,
  sink,
};

function source(dataset: DatasetView, settings: Section): TableSource {
  const properties = dataset.root.section("typeProperties");
  properties.expectKeys(DATASET_KEYS);
  settings.expectKeys(SOURCE_KEYS);
  const places = [settings, properties] as const;
  const request = readRestSettings(dataset, places, ["GET", "POST"], SOURCE_INTERVAL_MS);
  const rules = readRules(holderOf("paginationRules", places).section("paginationRules"));
  const address = addressOf(dataset);
  return {
    shape: "hierarchical",
    address,
    isRepeatable: isRepeatableMethod(request.method),
    read(job, wanted) {
      const file = {
        address,
        chunks: joinPages(pagesOf(request, rules, job)),
        ranges: () => Promise.reject(new Error("Internal error: pages have no ranges.")),
        warn: (message: string) => job.attempt.warn(message),
        skipRow: job.skipRow,
      };
      return jsonCodec("source").read(file, wanted);
    },
  };
}

function sink(dataset: DatasetView, settings: Section): TableSink {
  dataset.root.section("typeProperties").expectKeys(DATASET_KEYS);
  settings.expectKeys(SINK_KEYS);
  settings.refuse("requestBody");
  const sending = {
    ...readRestSettings(dataset, [settings], ["POST", "PUT", "PATCH"], SINK_INTERVAL_MS),
    address: addressOf(dataset),
    rowsPerRequest: settings.integer("writeBatchSize", 1) ?? ROWS_PER_REQUEST,
    isGzipped: settings.keyword("httpCompressionType", ["none", "gzip"]) === "gzip",
  };
  return {
    shape: "hierarchical",
    address: sending.address,
    isRepeatable: isRepeatableMethod(sending.method),
    write: (rowsFor, job) =>
      sendRows(rowsFor(), sending, jsonCodec("sink", { filePattern: "arrayOfObjects" }), job),
  };
}

/** The real address is known only once bindings and secrets have been read. */
function addressOf({ name }: DatasetView): string {
  return `REST dataset "${name}"`;
}

function jsonCodec(role: FormatSettings["role"], formatSettings: ValueObject = {}): Codec {
  const section = (values: ValueObject): Section => new Section(values, () => ({ file: "REST", path: role }));
  const settings = {
    dataset: section({}),
    user: section({ formatSettings }),
    isLegacy: false,
    declaredColumns: [],
  };
  return json.configure({ ...settings, role });
}
