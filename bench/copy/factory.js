// A factory whose pipelines copy within the local folder `data`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline, reference } from "../definitions.js";
import { writeFactory } from "../support.js";

const FORMATS = {
  csv: { type: "DelimitedText", settings: { firstRowAsHeader: true, escapeChar: '"' } },
  parquet: { type: "Parquet", settings: { compressionCodec: "snappy" } },
  jsonl: { type: "Json" },
  bin: { type: "Binary" },
};

const expression = (value) => ({ type: "Expression", value });

function dataset([name, { type, settings }]) {
  const location = { folderPath: expression("@dataset().folder"), fileName: expression("@dataset().file") };
  return {
    name,
    properties: {
      type,
      linkedServiceName: reference("LinkedService", "Disk"),
      parameters: { folder: { type: "string" }, file: { type: "string" } },
      typeProperties: { location: { type: "FileServerLocation", ...location }, ...settings },
    },
  };
}

/** `from` and `to` are `[format, folder, file]`. */
export function copyActivity(name, from, to, translator) {
  const at = ([format, folder, file = ""]) => [
    { ...reference("Dataset", format), parameters: { folder, file } },
  ];
  const typeProperties = { source: {}, sink: {}, translator };
  return { name, type: "Copy", inputs: at(from), outputs: at(to), typeProperties };
}

/** Gives the arguments of `millrace` that run these activities. */
export function writeCopyFactory(scratch, activities) {
  const folder = writeFactory(join(scratch, "factory"), {
    linkedService: [{ name: "Disk", properties: { type: "FileServer", typeProperties: { host: "disk" } } }],
    dataset: Object.entries(FORMATS).map(dataset),
    pipeline: [pipeline("Copy", activities)],
  });
  writeFileSync(
    join(folder, "millrace.json"),
    JSON.stringify({ linkedServices: { Disk: { folder: "../data" } } }),
  );
  return ["run", folder, "Copy", "--home", join(scratch, "home")];
}
