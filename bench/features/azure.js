import { join } from "node:path";
import { BlobServiceClient } from "@azure/storage-blob";
import { startFunctionsHost } from "../../test/functions-host/host.js";
import { startAzurite } from "../../test/support/azurite.js";
import { CONTAINER } from "../definitions.js";
import { pathOf, writeFactory } from "../support.js";
import { lakeResources } from "./activities.js";

/** The Functions test host on Azurite. `files` are on a second Azurite, so that `state` counts only the engine's calls. */
export async function startOnAzurite(folder, resources, files) {
  const [state, data] = await Promise.all([startAzurite(), startAzurite()]);
  const container = BlobServiceClient.fromConnectionString(data.connectionString).getContainerClient(
    CONTAINER,
  );
  await container.create();
  for (const [path, text] of Object.entries(files)) await container.uploadBlockBlob(path, text, text.length);
  const factory = writeFactory(join(folder, "azure"), {
    ...lakeResources(data.connectionString),
    ...resources,
  });
  const host = await startFunctionsHost({
    appFolder: pathOf(""),
    env: { AzureWebJobsStorage: state.connectionString, MILLRACE_FACTORY: factory },
  });
  await host.fetch("/api/triggers");
  return { host, state, stop: () => host.stop().then(() => Promise.all([state.stop(), data.stop()])) };
}
