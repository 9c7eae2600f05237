import { expect, it, onTestFinished } from "vitest";
import { clockSetting, startApp } from "../functions/app.ts";
import { apiClient } from "../scenarios/client.ts";
import { scratchFolder } from "../support/activity-context.ts";
import { startAzurite } from "../support/azurite.ts";
import { writeFactory } from "../support/factory.ts";
import { interruptibleFactory } from "./interruption.ts";
import { startStorageProxy } from "./storage-proxy.ts";

const CAUSES = {
  refuses: /AzureWebJobsStorage.*ECONNREFUSED/,
  resets: /AzureWebJobsStorage.*ECONNRESET/,
  hangs: /AzureWebJobsStorage.*no answer/,
};

it("rides out storage that refuses, resets and hangs", { timeout: 180_000 }, async () => {
  const [azurite, { resources, ride }] = await Promise.all([startAzurite(), interruptibleFactory()]);
  onTestFinished(azurite.stop);
  const proxy = await startStorageProxy(azurite.connectionString);
  const env = {
    AzureWebJobsStorage: proxy.connectionString,
    MILLRACE_FACTORY: writeFactory(scratchFolder(), resources),
    ...clockSetting({ speed: 8, hastensCalls: true }),
  };
  const host = await startApp(env, 1000);
  onTestFinished(host.kill);
  // The host's own lines about its queues, and its runs' usual ones, are not at issue.
  const logs = () => host.logs().filter((line) => /^\[error\]|"event":"trouble"/.test(line));
  const app = { api: apiClient(host.fetch), logs };
  await app.api.post("/triggers/Drop/start");

  for (const [name, cause] of Object.entries(CAUSES)) {
    let [beganAtMs, connectionsBefore] = [0, 0];
    await ride(app, {
      name,
      cause,
      begin() {
        [beganAtMs, connectionsBefore] = [Date.now(), proxy.connectionCount];
        proxy.cut(name);
      },
      async end() {
        expect((await host.fetch("/api/health")).status).toBe(503);
        const perSecond = (proxy.connectionCount - connectionsBefore) / ((Date.now() - beganAtMs) / 1000);
        expect(perSecond, "a busy loop makes hundreds").toBeLessThan(100);
        await proxy.restore();
      },
    });
  }
});
