// Builders of definitions, and the step that most benchmarks repeat: a real activity, GetMetadata on one file.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const CONTAINER = "files";
const FILE = "probe.txt";

export const reference = (kind, referenceName) => ({ referenceName, type: `${kind}Reference` });
export const pipeline = (name, activities) => ({ name, properties: { activities } });
export const activity = (name, type, typeProperties) => ({ name, type, typeProperties });

export const inTurn = (...activities) =>
  activities.map((one, n) => ({
    ...one,
    dependsOn: n === 0 ? [] : [{ activity: activities[n - 1].name, dependencyConditions: ["Succeeded"] }],
  }));

export const times = (count, inner, batchCount = 50) =>
  activity("Each", "ForEach", { items: `@range(0, ${count})`, batchCount, activities: [inner] });

export const blobService = (name, connectionString) => ({
  name,
  properties: { type: "AzureBlobStorage", typeProperties: { connectionString } },
});

export function storeResources() {
  const linkedServiceName = reference("LinkedService", "Store");
  const location = { type: "AzureBlobStorageLocation", container: CONTAINER, fileName: FILE };
  return {
    linkedService: [blobService("Store", "AccountName=bench")],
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
  const typeProperties = {
    dataset: reference("Dataset", "Probe"),
    fieldList: ["exists", "size", "lastModified"],
  };
  return inTurn(...Array.from({ length }, (_, n) => activity(`Step${n}`, "GetMetadata", typeProperties)));
}

export const loopOf = (items, batchCount) => [times(items, chainOf(1)[0], batchCount)];

export function hourlyTrigger(name, pipelineName, settings, runtimeState) {
  const properties = {
    type: "TumblingWindowTrigger",
    runtimeState,
    pipeline: { pipelineReference: reference("Pipeline", pipelineName) },
    typeProperties: { frequency: "Hour", interval: 1, ...settings },
  };
  return { name, properties };
}

/** A tumbling window trigger whose windows are all due. */
export function hourlyWindows(name, pipelineName, count, maxConcurrency) {
  const startMs = Date.parse("2010-01-01T00:00:00Z");
  const [startTime, endTime] = [startMs, startMs + count * 3600_000].map((ms) => new Date(ms).toISOString());
  return hourlyTrigger(name, pipelineName, { startTime, endTime, maxConcurrency });
}
