// Keeps a factory running on this machine: its triggers, its queue, and events from its local folders.
import type { Connections } from "../connectors/connections.ts";
import type { Factory } from "../definitions/model.ts";
import type { Engine } from "../engine/engine.ts";
import { startWorker } from "../engine/worker.ts";
import { watchesBlob } from "../triggers/blob-events.ts";
import { type ListedDeployment, withBlobSources } from "./blob-sources.ts";
import { watchDefinitions } from "./definitions-watcher.ts";
import { type AccountFolder, watchFolders } from "./folder-watcher.ts";
import { closingOnFailure, loadLocally, localEngineOptions, type LocalOptions, placesOf } from "./local.ts";
import { withOwnApi } from "./own-api.ts";

const IDLE_MS = 100;
const STOP_GRACE_MS = 3000;

export interface ServeOptions extends LocalOptions {
  /** Called after edited definitions have taken effect. */
  onReload?(factory: Factory): void;
}

export interface Service {
  engine: Engine;
  factory: () => Factory;
  connections: () => Connections;
  /** The folders whose files raise events. */
  watched(): AccountFolder[];
  /** Whatever is unfinished goes on at the next start. */
  stop(): Promise<void>;
}

export async function serve(options: ServeOptions): Promise<Service> {
  const load = (): ListedDeployment =>
    withBlobSources(
      withOwnApi(loadLocally(options), options.answerOwnCall, () => ({ engine, factory })),
      { ...placesOf(options), env: process.env },
    );
  const factory = (): Factory => deployment.factory;
  let deployment = load();
  const engineOptions = await localEngineOptions(options, () => deployment);
  const worker = await closingOnFailure(engineOptions.backend, startWorker(engineOptions, IDLE_MS));
  const { engine } = worker;
  const trouble = (what: string) => (error: unknown) => options.observer?.trouble?.(what, error);

  async function watch(): ReturnType<typeof watchFolders> {
    // The watcher raises nothing for the files that it first finds, so a baseline must not come after it,
    // and a further listing has to find what landed in between.
    await engine.scans.beginAll();
    const watcher = await watchFolders({
      accounts: deployment.folders,
      wanted: (account, container, name) =>
        [...deployment.factory.triggers].some(
          (trigger) =>
            trigger.type === "BlobEventsTrigger" && watchesBlob(trigger, { account, container, name }),
        ),
      onEvent: async (event) => void (await engine.triggers.acceptEvent(event, "FolderWatcher")),
      onUnwanted: (blob) =>
        void engine.triggers.eventNotes.unmatchedBlob({ ...blob, kind: "created" }, "FolderWatcher"),
      onError: trouble("Watching for files"),
    });
    await engine.scans.wakeAll().catch(trouble("Listing the watched folders"));
    return watcher;
  }

  async function reload(): Promise<void> {
    const edited = load();
    const isWatched = JSON.stringify(edited.folders) === JSON.stringify(deployment.folders);
    // The name decides which state is open, so a new one needs a restart.
    deployment = { ...edited, factory: { ...edited.factory, name: deployment.factory.name } };
    if (!isWatched) {
      // The two overlap, so that no file falls between them; a repeated event starts nothing.
      const stale = folderWatcher;
      folderWatcher = await watch();
      await stale?.close();
    }
    options.onReload?.(deployment.factory);
  }

  let folderWatcher: Awaited<ReturnType<typeof watch>> | undefined;
  let definitionsWatcher: Awaited<ReturnType<typeof watchDefinitions>> | undefined;
  const stop = async (): Promise<void> => {
    await definitionsWatcher?.close();
    await folderWatcher?.close();
    await worker.stop(STOP_GRACE_MS);
    await engineOptions.backend.close();
  };
  try {
    // Triggers take their first state before the first file can be seen.
    await engine.tick();
    folderWatcher = await watch();
    definitionsWatcher = await watchDefinitions(options, reload, trouble("Reloading the definitions"));
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    engine,
    factory,
    connections: () => deployment.connections,
    watched: () => deployment.folders,
    stop,
  };
}
