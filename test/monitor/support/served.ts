import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { hostFactory } from "../../../src/cli/hosting.ts";
import { hasEnded } from "../../../src/pipelines/model.ts";
import type { ValueObject } from "../../../src/values/value.ts";
import { type FactoryResources, writeFactory } from "../../support/factory.ts";

export type Served = Awaited<ReturnType<typeof serveFactory>>;

/** What `millrace serve` runs, in this process, over resources or a factory's folder. The caller stops it. */
export async function serveFactory(given: FactoryResources | string, access: { token?: string } = {}) {
  const scratch = mkdtempSync(join(tmpdir(), "millrace-monitor-"));
  const folder = typeof given === "string" ? given : writeFactory(join(scratch, "shop"), given);
  const home = join(scratch, "home");
  const hosted = await hostFactory({ factory: folder, home }, 0, access);

  const ended = (runId: string) =>
    vi.waitUntil(
      async () => {
        const run = await hosted.engine.queries.pipelineRun(runId);
        return hasEnded(run.status) && run;
      },
      { timeout: 50_000, interval: 20 },
    );

  return {
    ...hosted,
    folder,
    home,
    ended,
    /** Runs a pipeline to its end, and gives the run's record. */
    run: async (pipeline: string, parameters: ValueObject = {}) =>
      ended(await hosted.engine.createRun(pipeline, { parameters })),
    async stop() {
      await hosted.stop();
      rmSync(scratch, { recursive: true, force: true });
    },
  };
}
