// Real worker processes on one state, which a test may kill: `millrace serve`, or Functions hosts on Azurite.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { LOCAL_TIMING } from "../../src/app/local.ts";
import { clockSetting, startApp } from "../functions/app.ts";
import { apiClient, type Send, until } from "../scenarios/client.ts";
import { blobLake, folderLake, type Lake } from "../scenarios/lakes.ts";
import { scratchFolder } from "../support/activity-context.ts";
import { startAzurite } from "../support/azurite.ts";
import { MAIN } from "../support/cli.ts";
import { type FactoryResources, writeFactory } from "../support/factory.ts";

export interface Worker {
  fetch: Send;
  logs(): string[];
  kill(): Promise<unknown>;
  /** Whether its log leaves it possible that it is running an activity. */
  seemsBusy(): boolean;
  /** Whether this worker may be the one that began the run. */
  mayHaveBegun(run: { runId: string; runStart: string }): boolean;
}

export interface Site {
  /** Those that are alive. */
  workers: Worker[];
  /** Calls each of them in turn. */
  api: ReturnType<typeof apiClient>;
  lake: Lake;
  /** The workers' folder for temporary files. */
  temporaryFolder: string;
  /** By the workers' clock. */
  now(): number;
  /** Delivers a blob's event, where the site does not notice files itself. */
  announce(event: object): Promise<void>;
  /** With `isLate`, it starts as if the leases of dead workers had lapsed since. For when no worker is alive. */
  addWorker(options?: { isLate?: boolean }): Promise<Worker>;
  kill(worker: Worker): Promise<void>;
  /** What every worker, dead or alive, has logged. */
  logs(): string[];
}

/** `launcher` is a command that ends by running its further arguments. */
export async function startServe(args: string[], env = {}, launcher: string[] = []) {
  const [program, ...rest] = [...launcher, process.execPath, MAIN, "serve", ...args, "--port", "0"];
  const child = spawn(program, rest, { env: { ...process.env, NO_COLOR: "1", ...env } });
  const closed = once(child, "close");
  const kill = () => (child.kill("SIGKILL"), closed);
  onTestFinished(kill);
  const lines: string[] = [];
  await new Promise((resolve, reject) => {
    for (const input of [child.stdout, child.stderr])
      createInterface({ input }).on("line", (line) => lines.push(line) && /^Ready/.test(line) && resolve(0));
    closed.then(() => reject(new Error(`serve has ended.\n${lines.join("\n")}`)));
  });
  const [url] = /http:\S+/.exec(lines.join("\n"));
  const send: Send = (path, init) => fetch(url + path, init);
  return { pid: child.pid, fetch: send, api: apiClient(send), logs: () => lines, kill };
}

export async function serveSite(resources: FactoryResources): Promise<Site> {
  const folder = scratchFolder();
  const [factory, home] = [writeFactory(join(folder, "factory"), resources), join(folder, "home")];
  const lake = folderLake(join(home, "storage", "lake"));
  return siteOf(folder, { lake, leaseMs: LOCAL_TIMING.leaseMs, speed: 1 }, async (env, startedAtMs) => ({
    ...(await startServe([factory, "--home", home], env)),
    seemsBusy: () => true,
    mayHaveBegun: ({ runStart }) => Date.parse(runStart) >= startedAtMs,
  }));
}

/** Their clocks run four times as fast, which makes a lease about as long as on one machine. */
export async function functionsSite(resources: FactoryResources): Promise<Site> {
  const folder = scratchFolder();
  const { connectionString, stop } = await startAzurite();
  onTestFinished(stop);
  const settings = { ...resources.settings, linkedServices: { Lake: { connectionString } } };
  const app = {
    AzureWebJobsStorage: connectionString,
    MILLRACE_FACTORY: writeFactory(join(folder, "factory"), { ...resources, settings }),
  };
  const site = siteOf(
    folder,
    { lake: blobLake(connectionString), leaseMs: 30_000, speed: 4 },
    async (env) => {
      const host = await startApp({ ...app, ...env }, 1500);
      onTestFinished(host.kill);
      return {
        ...host,
        // Without ticks, the log falls silent when there is no work.
        logs: () => host.logs().filter((line) => !line.startsWith('{"event":"tick"')),
        seemsBusy: () => openRunsIn(host.logs()).some(({ pipelineName }) => pipelineName !== "Fan"),
        mayHaveBegun: ({ runId }) => openRunsIn(host.logs()).some((run) => run.runId === runId),
      };
    },
  );
  // Event Grid sends an event until it is acknowledged.
  site.announce = (event) =>
    until(async () => {
      const status = await site.workers.at(-1).sendEvents([{ ...event, eventTime: new Date(site.now()) }]);
      if (status !== 202) throw new Error(`The webhook gave ${status}.`);
    });
  return site;
}

function openRunsIn(logs: string[]) {
  const records = logs.flatMap((line) => (line.includes('{"event":"pipelineRun"') ? JSON.parse(line) : []));
  const latest = new Map(records.map((record) => [record.runId, record]));
  return [...latest.values()].filter(({ status }) => status === "InProgress");
}

function siteOf(
  folder: string,
  { lake, leaseMs, speed }: { lake: Lake; leaseMs: number; speed: number },
  start: (env: Record<string, string>, startedAtMs: number) => Promise<Worker>,
): Site {
  const temporaryFolder = join(folder, "temporary");
  mkdirSync(temporaryFolder);
  const clock = { sinceMs: Date.now(), aheadMs: 0, speed };
  const now = () => clock.sinceMs + clock.aheadMs + (Date.now() - clock.sinceMs) * speed;
  const [workers, everyWorker]: Worker[][] = [[], []];
  let callCount = 0;
  return {
    workers,
    api: apiClient(async (path, init) => workers[callCount++ % workers.length].fetch(path, init)),
    lake,
    temporaryFolder,
    now,
    announce: async () => {},
    async addWorker({ isLate = false } = {}) {
      if (isLate) clock.aheadMs += leaseMs;
      const env = { ...clockSetting(clock), TMPDIR: temporaryFolder, TEMP: temporaryFolder };
      const worker = await start(env, now());
      workers.push(worker);
      everyWorker.push(worker);
      return worker;
    },
    async kill(worker) {
      workers.splice(workers.indexOf(worker), 1);
      await worker.kill();
    },
    logs: () => everyWorker.flatMap((worker) => worker.logs()),
  };
}
