// The two places where a factory runs, behind one interface.
import { join } from "node:path";
import { createApi } from "../../src/api/api.ts";
import { startServer } from "../../src/api/server.ts";
import { serve } from "../../src/app/serve.ts";
import { startApp } from "../functions/app.ts";
import { startAzurite } from "../support/azurite.ts";
import { type FactoryResources, writeFactory } from "../support/factory.ts";
import type { Send } from "./client.ts";
import { blobLake, folderLake } from "./lakes.ts";

/** Paths are in the account "lake", and begin with the container. */
export interface Host {
  fetch: Send;
  /** Writes a file, whose event then arrives the way it does on this host. */
  upload(path: string, content: string): Promise<void>;
  /** Delivers the event of that upload once more, and resolves when it has been taken. */
  repeatEvent(path: string): Promise<void>;
  read(path: string): Promise<string | undefined>;
  /** Ends the app and starts it again on the same state, with these definitions. */
  restart(resources: FactoryResources): Promise<void>;
  /** Faults that the app has logged. */
  faults(): string[];
  stop(): Promise<void>;
}

export async function embeddedHost(folder: string, resources: FactoryResources): Promise<Host> {
  const home = join(folder, "home");
  const lake = folderLake(join(home, "storage", "lake"));
  const events = new Map<string, object>();
  const faults: string[] = [];

  async function start(deployed: FactoryResources) {
    const service = await serve({
      factory: writeFactory(join(folder, "factory"), deployed),
      home,
      publicUrl: async () => server.url,
      observer: { trouble: (what, error) => faults.push(`${what}: ${error}`) },
    });
    const server = await startServer(
      { port: 0 },
      createApi(service, (error) => faults.push(String(error))),
    );
    return { url: server.url, stop: () => server.close().then(service.stop) };
  }
  let app = await start(resources);

  return {
    fetch: (path, init) => fetch(app.url + path, init),
    upload: async (path, content) => void events.set(path, await lake.put(path, content)),
    async repeatEvent(path) {
      const body = JSON.stringify(events.get(path));
      const response = await fetch(`${app.url}/api/events`, { method: "POST", body });
      if (!response.ok) throw new Error(await response.text());
    },
    read: lake.read,
    async restart(edited) {
      await app.stop();
      app = await start(edited);
    },
    faults: () => faults,
    stop: () => app.stop(),
  };
}

export async function functionsHost(folder: string, resources: FactoryResources): Promise<Host> {
  const azurite = await startAzurite();
  const lake = blobLake(azurite.connectionString);
  const settings = { linkedServices: { Lake: { connectionString: { env: "LAKE_STORAGE" } } } };
  const events = new Map<string, object>();

  function start(deployed: FactoryResources) {
    const env = {
      AzureWebJobsStorage: azurite.connectionString,
      LAKE_STORAGE: azurite.connectionString,
      MILLRACE_FACTORY: writeFactory(join(folder, "factory"), { ...deployed, settings }),
    };
    return startApp(env, 1000);
  }
  let app = await start(resources);

  async function deliver(path: string) {
    const status = await app.sendEvents([events.get(path)]);
    if (status !== 202) throw new Error(`The webhook gave ${status}.\n${app.logs().join("\n")}`);
  }

  return {
    fetch: (path, init) => app.fetch(path, init),
    async upload(path, content) {
      // Azurite raises no events.
      events.set(path, await lake.put(path, content));
      await deliver(path);
    },
    repeatEvent: deliver,
    read: lake.read,
    async restart(edited) {
      await app.stop();
      app = await start(edited);
    },
    faults: () => app.logs().filter((line) => /^\[error\]|"event":"(trouble|rejected)"/.test(line)),
    async stop() {
      await app.kill();
      await azurite.stop();
    },
  };
}
