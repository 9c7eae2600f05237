// The compiled repository root as a Functions app, in the test host.
import { fileURLToPath } from "node:url";
import { startFunctionsHost } from "../functions-host/host.js";

export const APP_FOLDER = fileURLToPath(new URL("../..", import.meta.url));

/** The fastest polling that Azure allows, and no pause after a failed try. */
const BRISK_QUEUES = {
  AzureFunctionsJobHost__extensions__queues__maxPollingInterval: "00:00:00.1",
  AzureFunctionsJobHost__extensions__queues__visibilityTimeout: "00:00:00",
};

export function startApp(env: Record<string, string>, timerEveryMs?: number) {
  return startFunctionsHost({ appFolder: APP_FOLDER, env: { ...BRISK_QUEUES, ...env }, timerEveryMs });
}

/**
 * Settings that put a process's clock ahead, or make it and its timers run fast, so that a lease lapses without a
 * wait. Processes with the same `sinceMs` agree on the time. `hastensCalls` shortens the limits of storage calls too.
 */
export function clockSetting({ aheadMs = 0, speed = 1, sinceMs = Date.now(), hastensCalls = false }) {
  const query = new URLSearchParams({ aheadMs, speed, sinceMs, hastensCalls });
  return { NODE_OPTIONS: `--import=${new URL(`../functions-host/clock.js?${query}`, import.meta.url)}` };
}

export const LAKE_ID = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/lake";

/** As Event Grid sends it. `path` begins with the container. */
export function blobCreated(path: string, eTag = "0x1", at = new Date()) {
  const [container, ...name] = path.split("/");
  return {
    id: crypto.randomUUID(),
    topic: LAKE_ID,
    subject: `/blobServices/default/containers/${container}/blobs/${name.join("/")}`,
    eventType: "Microsoft.Storage.BlobCreated",
    eventTime: at.toISOString(),
    data: { api: "PutBlob", eTag, contentLength: 1, url: `https://lake.blob.core.windows.net/${path}` },
  };
}
