// Opens a factory on this machine, with its state in the home folder.
import { randomUUID } from "node:crypto";
import { join, resolve } from "node:path";
import { findActivityType } from "../activities/registry.ts";
import type { Backend } from "../backends/backend.ts";
import { systemClock } from "../backends/clock.ts";
import { createConnections } from "../connectors/connections.ts";
import { isProcessAlive } from "../connectors/folder/processes.ts";
import { loadFactory, type LoadOptions } from "../definitions/load.ts";
import type { Factory } from "../definitions/model.ts";
import type { Engine } from "../engine/engine.ts";
import type { Deployment, EngineOptions, Observer, Timing } from "../engine/runtime.ts";
import { digest } from "../values/digest.ts";
import type { AnswerOwnCall } from "./own-api.ts";
import { publisher } from "./publisher.ts";

export const DEFAULT_HOME = ".millrace";

/** One machine has one clock, so a short lease is safe, and a restart after a crash waits little. */
export const LOCAL_TIMING: Timing = { leaseMs: 6000, pollMs: 250 };

export interface LocalOptions extends LoadOptions {
  /** A folder in ADF's git layout, or an ARM template. */
  factory: string;
  home?: string;
  /** Use the stores that the definitions name, in place of local folders. */
  live?: boolean;
  observer?: Observer;
  /** Asked when an activity needs an address to be called back on. */
  publicUrl: EngineOptions["publicUrl"];
  /** Answers a Web activity that calls this factory's own management address. */
  answerOwnCall?: AnswerOwnCall;
}

/** Starts an API server for an activity that waits to be called back, and gives its address. */
export type Listen = (engine: Engine, factory: Factory) => Promise<string>;

export function placesOf({ home = DEFAULT_HOME, live }: Pick<LocalOptions, "home" | "live">): {
  home: string;
  mode: "local" | "live";
} {
  return { home: resolve(home), mode: live ? "live" : "local" };
}

export function loadLocally(options: LocalOptions): Deployment {
  const factory = loadFactory(options.factory, options);
  const access = { ...placesOf(options), settings: factory.settings, env: process.env };
  return { factory, connections: createConnections(access), publish: publisher(access, options.publicUrl) };
}

/** The caller closes the `backend` in the result. */
export async function localEngineOptions(
  options: LocalOptions,
  deployment: () => Deployment,
): Promise<EngineOptions> {
  const { openEmbeddedBackend } = await import("../backends/embedded.ts");
  const { home, mode } = placesOf(options);
  // State is kept per mode, so that a local trial never resumes against production.
  const folder = join(home, "state", folderNameOf(deployment().factory), mode);
  return {
    backend: openEmbeddedBackend(folder, systemClock),
    clock: systemClock,
    timing: LOCAL_TIMING,
    workerId: `${process.pid}:${randomUUID()}`,
    isWorkerAlive,
    deployment,
    findActivityType,
    startsMarkedTriggers: mode === "local",
    publicUrl: options.publicUrl,
    observer: options.observer,
  };
}

export function closingOnFailure<T>(backend: Backend, opening: Promise<T>): Promise<T> {
  return opening.catch(async (error: unknown) => {
    await backend.close();
    throw error;
  });
}

/** In a container each process may get the same id, so an earlier worker with this one's is gone. */
function isWorkerAlive(workerId: string): boolean {
  const pid = Number.parseInt(workerId);
  return pid !== process.pid && isProcessAlive(pid);
}

function folderNameOf(factory: Factory): string {
  const name = factory.name.toLowerCase();
  const plain = name.replace(/[^a-z\d_-]/g, "_").slice(0, 80);
  return plain === name ? name : `${plain}-${digest(name).slice(0, 8)}`;
}
