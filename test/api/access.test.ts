import { describe, expect, it, vi } from "vitest";
import { until } from "../scenarios/client.ts";
import { workspace } from "../support/cli.ts";
import { activity, pipeline, trigger } from "../support/definitions.ts";
import { HOSTS, onFunctionsHost, onServe, TOKEN } from "./hosts.ts";

const YEARLY = { recurrence: { frequency: "Month", interval: 12, startTime: "2099-01-01T00:00:00Z" } };
const FACTORY = {
  pipelines: [pipeline("x", [activity("Pause", "Wait", { waitTimeInSeconds: 3600 })])],
  triggers: [trigger("x", "ScheduleTrigger", YEARLY, "x")],
};
const SIGNED_IN = {
  "x-ms-client-principal-idp": "aad",
  "x-ms-client-principal-id": "1234",
  "x-ms-client-principal-name": "operator@example.com",
};
const WRONG = [{}, { "x-functions-key": "wrong", authorization: `Bearer ${TOKEN}x` }];

/** What each route of the document answers, where that is not always 401. A callback gets a token that is not signed. */
async function unrefused(url: string, document, headerSets: object[]) {
  const routes = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path]),
  );
  expect(routes.length).toBeGreaterThan(50);
  const answers = new Set();
  for (const [method, path] of routes) {
    const filled = path.replace("{id}", "a.b").replace(/\{\w+\}/g, "x");
    for (const headers of headerSets) {
      const response = await fetch(url + filled, { method, headers });
      await response.arrayBuffer();
      if (response.status !== 401) answers.add(`${method} ${path} ${response.status}`);
    }
  }
  return [...answers];
}

const OPEN = ["GET /api/health 200", "POST /api/callbacks/{id} 404"];

it.each(HOSTS)("%s refuses a caller without credentials on every route but health", async (_, start) => {
  const { url, api, host } = await start(FACTORY);
  await host?.fireTimer();
  const document = await api.get("/openapi.json");
  expect((await unrefused(url, document, [...WRONG, SIGNED_IN])).sort()).toEqual(OPEN);
  expect(await api.runsOf("x")).toEqual([]);
});

describe("on Azure", () => {
  it("leaves only health, the callback and the monitor's files without a key, and records the key's use", async () => {
    const { host, send, api, logs } = await onFunctionsHost(FACTORY);
    const open = host.functions.filter(
      ({ trigger }) => trigger.type === "httpTrigger" && trigger.authLevel !== "function",
    );
    expect(open.map(({ trigger }) => trigger.route)).toEqual([
      "api/callbacks/{token}",
      "api/health",
      "{absent?}",
      "monitor/{file}",
    ]);

    // With sign-in off, anyone can send these headers.
    const create = () =>
      send("/api/pipelines/x/createRun", {
        method: "POST",
        headers: { ...SIGNED_IN, "idempotency-key": "k" },
      });
    const { runId } = await (await create()).json();
    expect(await (await create()).json()).toEqual({ runId });
    expect(await api.get(`/pipelineruns/${runId}`)).toMatchObject({ requestedBy: "function key" });
    await until(() => expect(logs()).toContain('{"event":"action","by":"function key"'));
  });

  it("takes Entra sign-in when the platform has it on, and records who did what", async () => {
    const { url, host } = await onFunctionsHost(FACTORY, { WEBSITE_AUTH_ENABLED: "True" });
    await host.fireTimer();
    const call = (method: string, route: string, headers = {}) =>
      fetch(`${url}/api/${route}`, { method, headers: { ...SIGNED_IN, ...headers } });
    const read = async (method: string, route: string) => (await call(method, route)).json();
    const others = [...WRONG, { ...SIGNED_IN, "x-ms-client-principal-idp": "github" }];
    expect((await unrefused(url, await read("GET", "openapi.json"), others)).sort()).toEqual(OPEN);
    expect((await call("POST", "triggers/x/start", { origin: "https://elsewhere.example" })).status).toBe(
      403,
    );

    const by = "operator@example.com (1234)";
    const { runId } = await read("POST", "pipelines/x/createRun");
    await call("POST", `pipelineruns/${runId}/cancel`);
    await until(async () =>
      expect(await read("GET", `pipelineruns/${runId}`)).toMatchObject({
        status: "Cancelled",
        requestedBy: by,
        cancelledBy: by,
      }),
    );
    const rerun = await read("POST", `pipelines/x/createRun?isRecovery=true&referencePipelineRunId=${runId}`);
    expect(await read("GET", `pipelineruns/${rerun.runId}`)).toMatchObject({ requestedBy: by });
    for (const [order, runtimeState] of [
      ["start", "Started"],
      ["stop", "Stopped"],
    ]) {
      await call("POST", `triggers/x/${order}`);
      expect(await read("GET", "triggers/x")).toMatchObject({
        properties: { runtimeState },
        lastChange: { by },
      });
    }
  });
});

describe("serve --host", () => {
  it.each(["", "short"])("does not listen on another address with the token %j", async (token) => {
    vi.stubEnv("MILLRACE_TOKEN", token);
    const ended = workspace(FACTORY).run("serve", "f", "--port", "0", "--host", "127.0.0.2");
    vi.unstubAllEnvs();
    expect(await ended).toMatchObject({ status: 2, stderr: expect.stringContaining("Set MILLRACE_TOKEN") });
  });

  it("is suggested when a token is set that guards nothing", async () => {
    vi.stubEnv("MILLRACE_TOKEN", TOKEN);
    const started = workspace(FACTORY).serve();
    vi.unstubAllEnvs();
    const { printed, output } = await started;
    await printed("callers need no token. To demand it, add --host");
    expect(output.stdout + output.stderr).not.toContain(TOKEN);
  });

  it("takes the token from the commands that have --url", async () => {
    const { url, run, api } = await onServe(FACTORY);
    const refused = await run("trigger", "stop", "--url", url, "x", "--token", "not-the-token");
    expect(refused.stderr).toContain("refused the token");
    expect(await run("trigger", "stop", "--url", url, "x")).toMatchObject({ status: 0 });
    expect(await api.get("/triggers/x")).toMatchObject({ lastChange: { by: "token holder" } });
  });
});
