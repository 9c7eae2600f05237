import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { type FactoryOptions, openFactory } from "../../src/testing/index.ts";
import { activity, pipelineReference } from "../support/definitions.ts";
import { type FactoryResources, writeFactory } from "../support/factory.ts";

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "millrace-testing-"));
  onTestFinished(() => rmSync(folder, { recursive: true, maxRetries: 10 }));
  return folder;
}

export async function openAt(path, options?: FactoryOptions) {
  const factory = await openFactory(path, options);
  onTestFinished(factory.close);
  return factory;
}

export const open = (resources: FactoryResources, options?: FactoryOptions) =>
  openAt(writeFactory(scratchFolder(), resources), options);

export const service = (name: string, type: string, typeProperties = {}) => ({
  name,
  properties: { type, typeProperties },
});

export function dataset(name: string, type: string, on: string, typeProperties = {}, rest = {}) {
  const linkedServiceName = { referenceName: on, type: "LinkedServiceReference" };
  return { name, properties: { type, linkedServiceName, typeProperties, ...rest } };
}

export const LAKE = service("Lake", "AzureBlobStorage", {
  serviceEndpoint: "https://lake.blob.core.windows.net",
});

export const notebook = (name: string, baseParameters = {}, extras = {}) =>
  activity(name, "DatabricksNotebook", { notebookPath: "/train", baseParameters }, extras);

export const copy = (name: string, from: string, to: string, extras = {}) =>
  activity(
    name,
    "Copy",
    { source: {}, sink: {} },
    { inputs: [{ referenceName: from }], outputs: [{ referenceName: to }], ...extras },
  );

export const set = (name: string, variableName: string, value: unknown, extras = {}) =>
  activity(name, "SetVariable", { variableName, value }, extras);

export const wait = (name: string, waitTimeInSeconds: number, extras = {}) =>
  activity(name, "Wait", { waitTimeInSeconds }, extras);

export const call = (name: string, child: string, parameters = {}, extras = {}) =>
  activity(name, "ExecutePipeline", { pipeline: pipelineReference(child), parameters }, extras);

export const expression = (value: string) => ({ value, type: "Expression" });
