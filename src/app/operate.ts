// Opens a local factory for a passing command. It reads no queue and never ticks, so the only work that it
// does is what it is told to drive. `serve` may have the same home open meanwhile.
import type { Messages } from "../backends/backend.ts";
import type { Factory } from "../definitions/model.ts";
import { type Engine, openEngine } from "../engine/engine.ts";
import { withBlobSources } from "./blob-sources.ts";
import { closingOnFailure, loadLocally, localEngineOptions, type LocalOptions, placesOf } from "./local.ts";
import { type TriggerWork, WorkDriver } from "./operate-driver.ts";
import { withOwnApi } from "./own-api.ts";

const CLOSE_GRACE_MS = 3000;

export interface OperatedFactory {
  engine: Engine;
  factory: () => Factory;
  /** Drives its runs in this process from now on. */
  drive(work: TriggerWork): WorkDriver;
  /** Ends the runs that have been cancelled and that no worker holds, and the children that those then cancel. */
  finishCancels(): Promise<void>;
  /** Whatever is unfinished is handed back. */
  close(): Promise<void>;
}

export async function operate(options: LocalOptions): Promise<OperatedFactory> {
  const loaded = loadLocally(options);
  const factory = (): Factory => loaded.factory;
  const answering = withOwnApi(loaded, options.answerOwnCall, () => ({ engine, factory }));
  // Starting a blob trigger notes which files are there already.
  const deployment = withBlobSources(answering, { ...placesOf(options), env: process.env });
  const { backend, ...engineOptions } = await localEngineOptions(options, () => deployment);
  let driver: WorkDriver | undefined;
  const messages: Messages = {
    receive: (...args) => backend.messages.receive(...args),
    async send(queue, body, delayMs) {
      // Stored as well, so that a worker goes on with it if this process dies.
      await backend.messages.send(queue, body, delayMs);
      await driver?.overhear(body, delayMs);
    },
  };
  const opening = openEngine({
    ...engineOptions,
    backend: { ...backend, messages },
    startsOnlyBackfills: true,
  });
  const engine: Engine = await closingOnFailure(backend, opening);

  return {
    engine,
    factory,
    drive: (work) => (driver = new WorkDriver(engine, work, options.observer)),
    finishCancels: () => finishCancels(engine),
    async close() {
      await driver?.stop();
      await engine.leave(CLOSE_GRACE_MS);
      await backend.close();
    },
  };
}

async function finishCancels(engine: Engine): Promise<void> {
  const filters = [{ operand: "Status", operator: "Equals" as const, values: ["Canceling"] }];
  const woken = new Set<string>();
  for (;;) {
    const { value } = await engine.queries.pipelineRuns({ filters, pageSize: Infinity });
    const runIds = value.map(({ runId }) => runId).filter((runId) => !woken.has(runId));
    if (runIds.length === 0) return;
    for (const runId of runIds) woken.add(runId);
    await Promise.all(runIds.map((runId) => engine.handleMessage({ runId })));
  }
}
