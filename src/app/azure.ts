// Opens the factory that a Functions app was deployed with.
import { resolve } from "node:path";
import { findActivityType } from "../activities/registry.ts";
import { openAzureBackend } from "../backends/azure.ts";
import { systemClock } from "../backends/clock.ts";
import { validateFactory } from "../checks/validate.ts";
import { type Connections, createConnections } from "../connectors/connections.ts";
import { loadFactory } from "../definitions/load.ts";
import type { Factory } from "../definitions/model.ts";
import { formatProblem } from "../definitions/problems.ts";
import { type Engine, openEngine } from "../engine/engine.ts";
import type { Timing } from "../engine/runtime.ts";
import { UserError } from "../values/errors.ts";
import { withBlobSources } from "./blob-sources.ts";
import { type Log, logEvent, loggingObserver } from "./logging.ts";
import { type AnswerOwnCall, withOwnApi } from "./own-api.ts";
import { publisher } from "./publisher.ts";

/** A third of the lease is the allowance for instances' clocks to differ. */
const AZURE_TIMING: Timing = { leaseMs: 30_000, pollMs: 2000 };

/** Equal to `batchSize` in host.json, which is how many messages Azure counts to an instance when it scales. */
export const LARGE_COPIES_AT_ONCE = 4;

export interface AzureApp {
  engine: Engine;
  factory: () => Factory;
  connections: () => Connections;
}

/** `env` holds the app settings, and paths in it start from `appFolder`. */
export async function openOnAzure(
  appFolder: string,
  env: NodeJS.ProcessEnv,
  log: Log,
  answerOwnCall?: AnswerOwnCall,
): Promise<AzureApp> {
  const factory = loadDeployed(appFolder, env);
  const access = { mode: "azure", home: appFolder, settings: factory.settings, env } as const;
  const publicUrl = (): Promise<string> => new Promise((give) => give(publicUrlOf(env)));
  const publish = publisher(access, publicUrl);
  const connections = createConnections(access);
  const opened = (): AzureApp => ({ engine, factory: () => factory, connections: () => connections });
  const deployment = withBlobSources(
    withOwnApi({ factory, connections, publish }, answerOwnCall, opened),
    access,
  );
  const engine: Engine = await openEngine({
    backend: openAzureBackend({ env }),
    clock: systemClock,
    timing: AZURE_TIMING,
    jobsAtOnce: LARGE_COPIES_AT_ONCE,
    deployment: () => deployment,
    findActivityType,
    // As after a deployment to ADF, so that nothing loads twice beside the old factory.
    startsMarkedTriggers: false,
    publicUrl,
    observer: loggingObserver(log),
  });
  return opened();
}

function loadDeployed(appFolder: string, env: NodeJS.ProcessEnv): Factory {
  const pathIn = (setting: string | undefined): string | undefined =>
    setting ? resolve(appFolder, setting) : undefined;
  try {
    return loadFactory(resolve(appFolder, env.MILLRACE_FACTORY || "factory"), {
      configFile: pathIn(env.MILLRACE_CONFIG),
      parametersFile: pathIn(env.MILLRACE_PARAMETERS),
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const settings = "MILLRACE_FACTORY, MILLRACE_CONFIG and MILLRACE_PARAMETERS";
    throw new UserError(
      error.code,
      `${error.message} The app settings ${settings} say which files are read.`,
    );
  }
}

function publicUrlOf({ MILLRACE_URL, WEBSITE_HOSTNAME }: NodeJS.ProcessEnv): string {
  if (MILLRACE_URL) return MILLRACE_URL.replace(/\/+$/, "");
  if (WEBSITE_HOSTNAME) return `https://${WEBSITE_HOSTNAME}`;
  throw new UserError(
    "InvalidAppSetting",
    "Set MILLRACE_URL to the address where this app can be called back.",
  );
}

/** Says what will not run, and why. */
export async function reportOnFactory({ engine, factory }: AzureApp, log: Log): Promise<void> {
  for (const problem of validateFactory(factory()).problems) {
    if (problem.severity === "error") logEvent(log, "error", "problem", { message: formatProblem(problem) });
  }
  for (const { name, runtimeState } of factory().triggers) {
    if (runtimeState !== "Started" || (await engine.triggers.isStarted(name))) continue;
    const route = `/api/triggers/${encodeURIComponent(name)}/start`;
    const message = `This trigger is stopped. Start it with POST ${route}`;
    logEvent(log, "warning", "triggerStopped", { triggerName: name, message });
  }
}
