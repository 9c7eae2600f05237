// The HTTP activities under the real engine and API, on the system's clock.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createApi } from "../../src/api/api.ts";
import { startServer } from "../../src/api/server.ts";
import { systemClock } from "../../src/backends/clock.ts";
import { withFaults } from "../support/faults.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { activity, declare, pipeline } from "../support/definitions.ts";
import { startTestEngine } from "../support/test-engine.ts";
import { mockServer } from "../support/web.ts";

const clock = { ...systemClock, during: (work) => work };
const PATIENCE = { timeout: 15_000, interval: 20 };

async function start(activities: object[], backend = createMemoryBackend(systemClock)) {
  let isDead = false;
  const resources = {
    pipelines: [pipeline("P", activities, { variables: declare({ a: "String", b: "String" }) })],
  };
  const started = await startTestEngine(resources, {
    clock,
    backend: withFaults(backend, () => (isDead ? new Promise(() => {}) : undefined)),
    timing: { leaseMs: 2000, pollMs: 50 },
    idleMs: 20,
    publicUrl: async () => api.url,
  });
  const api = await startServer({ port: 0 }, createApi({ engine: started.engine }, console.error));
  onTestFinished(async () => {
    const stopped = started.worker.stop(0);
    await Promise.all([api.close(), isDead || stopped]);
  });
  // The test engine looks only once a second.
  async function finish(runId: string) {
    await vi.waitUntil(async () => (await started.engine.queries.pipelineRun(runId)).runEnd, PATIENCE);
    return started.finish(runId);
  }
  return {
    engine: started.engine,
    finish,
    run: async (name: string) => finish(await started.engine.createRun(name, {})),
    /** This worker never reaches storage again, and another takes over. */
    crash() {
      isDead = true;
      return start(activities, backend);
    },
  };
}

const callBack = (url: string, body = {}) => fetch(url, { method: "POST", body: JSON.stringify(body) });
const set = (variableName: string, value: string, after: unknown) =>
  activity(`Set ${variableName}`, "SetVariable", { variableName, value }, { after });

describe("WebHook", () => {
  const hook = (url: string, more = {}) => activity("Hook", "WebHook", { method: "POST", url, ...more });

  test("takes one callback at an address that cannot be guessed and is never shown", async () => {
    const { url, requests } = await mockServer();
    const { engine, finish } = await start([hook(url, { reportStatusOnCallBack: true })]);
    const runId = await engine.createRun("P", {});
    const { callBackUri } = await vi.waitFor(() => JSON.parse(requests[0].body), PATIENCE);
    expect((await callBack(callBackUri.replace(/[^.]{8}$/, "AAAAAAAA"))).status).toBe(404);
    expect((await callBack(callBackUri, { Output: { rows: 2, callBackUri } })).status).toBe(200);
    expect((await callBack(callBackUri, { StatusCode: 500 })).status).toBe(404);

    const run = await finish(runId);
    expect(run.named("Hook")).toMatchObject({ status: "Succeeded", output: { rows: 2 } });
    expect(JSON.stringify(run)).not.toContain(callBackUri.split(".").at(-1));
  });

  test("takes a callback that comes before the first call returns", async () => {
    const { url } = await mockServer(async ({ body }) => {
      await callBack(JSON.parse(body).callBackUri, { early: true });
      return {};
    });
    expect((await (await start([hook(url)])).run("P")).named("Hook").output).toEqual({ early: true });
  });

  test("ends TimedOut with no callback, and then refuses one", async () => {
    const { url, requests } = await mockServer();
    const run = await (await start([hook(url, { timeout: "00:00:00.3" })])).run("P");
    expect([run.status, run.statuses]).toEqual(["Failed", { Hook: "TimedOut" }]);
    expect((await callBack(JSON.parse(requests[0].body).callBackUri)).status).toBe(404);
  });
});

describe("WebActivity", () => {
  const post = (url: string) => activity("Call", "WebActivity", { method: "POST", url, body: {} });

  test("a handler reads the failure's status and body", async () => {
    const { url } = await mockServer({ status: 429, body: { reason: "Busy" } });
    const value =
      "@{activity('Call').output.ADFHttpStatusCodeInResponse} @{json(activity('Call').error.message).reason}";
    const run = await (await start([post(url), set("a", value, { Call: "Failed" })])).run("P");
    expect(run.named("Call").error.errorCode).toBe("2108");
    expect(run.named("Set a").output.value).toBe("429 Busy");
  });

  test("a token in a reply reaches later activities and no record, on a rerun too", async () => {
    const { url, requests } = await mockServer({ body: { access_token: "very-secret", kind: "Bearer" } });
    const headers = { "X-Token": "@variables('a')" };
    const { run, engine, finish } = await start([
      post(url),
      set("a", "@activity('Call').output.access_token", "Call"),
      set("b", "@activity('Call').output.kind", "Call"),
      activity("Use", "WebActivity", { method: "GET", url, headers }, { after: "Set a" }),
    ]);
    const first = await run("P");
    expect(requests[1].headers["x-token"]).toBe("very-secret");
    expect(first.named("Set b").output.value).toBe("Bearer");
    const again = await finish(
      await engine.createRun("P", {
        referenceRunId: first.runId,
        isRecovery: true,
        startActivityName: "Set a",
      }),
    );
    expect(again.named("Call").recoveryStatus).toBe("Reused");
    expect(JSON.stringify([first, again])).not.toContain("very-secret");
  });

  test("the advice for a signed address names its origin, and not its signature", async () => {
    const { foreignUrl } = await mockServer();
    const run = await (await start([post(`${foreignUrl}/flow?sig=${"s3cret".repeat(5)}`)])).run("P");
    expect(run.message).toContain(`"origins": { "${foreignUrl}"`);
    expect(JSON.stringify(run)).not.toContain("s3cret");
  });

  test("a crash during a POST fails it as Interrupted, and it is not sent again", async () => {
    const { url, requests } = await mockServer(() => {});
    const first = await start([post(url)]);
    const runId = await first.engine.createRun("P", {});
    await vi.waitUntil(() => requests.length === 1, PATIENCE);
    const run = await (await first.crash()).finish(runId);
    expect([run.named("Call").error.errorCode, requests.length]).toEqual(["Interrupted", 1]);
  });

  test("a crash during a poll costs only that poll", async () => {
    const accepted = { status: 202, headers: { Location: "/status" } };
    const { url, requests } = await mockServer(accepted, () => {}, { body: { state: "Done" } });
    const first = await start([post(url)]);
    const runId = await first.engine.createRun("P", {});
    await vi.waitUntil(() => requests.length === 2, PATIENCE);
    const run = await (await first.crash()).finish(runId);
    expect(run.named("Call").output.state).toBe("Done");
    expect(requests.map(({ method }) => method)).toEqual(["POST", "GET", "GET"]);
  });
});
