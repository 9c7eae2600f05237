// The step that the benchmarks repeat: a real activity, GetMetadata on one file.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const CONTAINER = "files";
export const FILE = "probe.txt";

export function storeResources(connectionString = "AccountName=bench") {
  const linkedServiceName = { referenceName: "Store", type: "LinkedServiceReference" };
  const location = { type: "AzureBlobStorageLocation", container: CONTAINER, fileName: FILE };
  return {
    linkedService: [
      { name: "Store", properties: { type: "AzureBlobStorage", typeProperties: { connectionString } } },
    ],
    dataset: [
      { name: "Probe", properties: { type: "Binary", linkedServiceName, typeProperties: { location } } },
    ],
  };
}

/** Puts the file where a local run with this home folder finds it. */
export function writeProbe(home) {
  const folder = join(home, "storage", "bench", CONTAINER);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, FILE), "probe");
  return join(folder, FILE);
}

export function chainOf(length) {
  return Array.from({ length }, (_, position) => ({
    name: `Step${position}`,
    type: "GetMetadata",
    dependsOn:
      position === 0 ? [] : [{ activity: `Step${position - 1}`, dependencyConditions: ["Succeeded"] }],
    typeProperties: {
      dataset: { referenceName: "Probe", type: "DatasetReference" },
      fieldList: ["exists", "size", "lastModified"],
    },
  }));
}

export const pipeline = (name, activities) => ({ name, properties: { activities } });

export const loopOf = (items, batchCount) => [
  {
    name: "Each",
    type: "ForEach",
    typeProperties: { items: `@range(0, ${items})`, batchCount, activities: chainOf(1) },
  },
];

/** A tumbling window trigger whose windows are all due. */
export function hourlyWindows(name, pipelineName, count, maxConcurrency) {
  const startMs = Date.parse("2010-01-01T00:00:00Z");
  const [startTime, endTime] = [startMs, startMs + count * 3600_000].map((ms) => new Date(ms).toISOString());
  const properties = {
    type: "TumblingWindowTrigger",
    pipeline: { pipelineReference: { referenceName: pipelineName, type: "PipelineReference" } },
    typeProperties: { frequency: "Hour", interval: 1, startTime, endTime, maxConcurrency },
  };
  return { name, properties };
}
