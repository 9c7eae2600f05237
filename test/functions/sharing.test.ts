// What a run costs on Azure, and how further instances take their share.
import pLimit from "p-limit";
import { expect, it, onTestFinished } from "vitest";
import { openOnAzure } from "../../src/app/azure.ts";
import { apiClient, until } from "../scenarios/client.ts";
import { scratchFolder } from "../support/activity-context.ts";
import { startAzurite } from "../support/azurite.ts";
import { activity, pipeline } from "../support/definitions.ts";
import { writeFactory } from "../support/factory.ts";
import { mockServer } from "../support/web.ts";
import { APP_FOLDER, startApp } from "./app.ts";

const BACKLOG = 48;
/** With the `batchSize` of 4, an instance then drives up to 8 runs, so a small backlog is more than one can take. */
const FEW_AT_ONCE = { AzureFunctionsJobHost__extensions__queues__newBatchThreshold: "4" };

function chain(name: string, length: number, url: string) {
  const steps = Array.from({ length }, (_, index) => {
    const settings = { method: "GET", url: `${url}/@{pipeline().RunId}/${index}` };
    return activity(`Step${index}`, "WebActivity", settings, { after: index > 0 ? `Step${index - 1}` : {} });
  });
  return pipeline(name, steps);
}

it("shares a backlog among added hosts, with one execution a run and two calls at most an activity", async () => {
  let release: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const [azurite, service] = await Promise.all([
    startAzurite(),
    mockServer(() => released.then(() => ({ body: {} }))),
  ]);
  onTestFinished(azurite.stop);
  const pipelines = [chain("Short", 3, service.url), chain("Long", 23, service.url)];
  const env = {
    AzureWebJobsStorage: azurite.connectionString,
    MILLRACE_FACTORY: writeFactory(scratchFolder(), { pipelines }),
  };
  const hosts = [];
  async function addHost() {
    const host = await startApp({ ...env, ...FEW_AT_ONCE });
    onTestFinished(host.kill);
    hosts.push(host);
  }
  const startedBy = (host) => host.logs().filter((line) => /"pipelineRun".*"InProgress"/.test(line)).length;
  const executions = () => Promise.all(hosts.map(async (host) => (await host.invocations()).work));

  const { engine } = await openOnAzure(APP_FOLDER, env, () => {});
  const limit = pLimit(4);
  const backlog = Array.from({ length: BACKLOG }, () => limit(() => engine.createRun("Short")));
  const [runIds] = await Promise.all([Promise.all(backlog), addHost()]);
  await until(() => expect(startedBy(hosts[0])).toBeGreaterThan(4));
  await Promise.all([addHost(), addHost()]);
  await until(() => expect(Math.min(...hosts.map(startedBy))).toBeGreaterThan(4));
  release();

  const api = apiClient(hosts[0].fetch);
  const runs = await api.endedRunsOf("Short", BACKLOG);
  expect(runs.map(({ status }) => status)).toEqual(runIds.map(() => "Succeeded"));
  expect(service.requests.map(({ url }) => url).sort()).toEqual(
    runIds.flatMap((runId) => [0, 1, 2].map((index) => `/${runId}/${index}`)).sort(),
  );
  const shares = await executions();
  expect(shares).toEqual(hosts.map(startedBy));
  expect(shares.reduce((sum, share) => sum + share)).toBe(BACKLOG);

  /** Without the hosts' polls of their queues, which they make whether or not there is work. */
  async function callsFor(name: string) {
    const calls = {};
    await azurite.takeCalls();
    const runId = await engine.createRun(name);
    const hasEnded = (line: string) =>
      line.includes(`"pipelineRun","runId":"${runId}"`) && /Succeeded/.test(line);
    await until(() => expect(hosts.flatMap((host) => host.logs()).some(hasEnded)).toBe(true));
    await until(async () => {
      for (const [kind, count] of Object.entries(await azurite.takeCalls()))
        calls[kind] = (calls[kind] ?? 0) + count;
      expect(calls["queue DELETE"]).toBeGreaterThan(0);
    });
    return Object.values<number>({ ...calls, "queue GET": 0 }).reduce((sum, count) => sum + count);
  }
  // The long one goes first, so that what only a first run pays for counts against it.
  const [long, short] = [await callsFor("Long"), await callsFor("Short")];
  expect((long - short) / 20).toBeLessThanOrEqual(2);
  expect((await executions()).reduce((sum, share) => sum + share)).toBe(BACKLOG + 2);
  console.log(`Runs for each host: ${shares.join(", ")}. Calls for 3 and 23 activities: ${short}, ${long}.`);
});
