import { expect, it } from "vitest";
import { until } from "../scenarios/client.ts";
import { startResponder } from "../sql/tds/responder.ts";
import { error } from "../sql/tds/tokens.ts";
import { mockServer } from "../support/web.ts";
import { HOSTS } from "./hosts.ts";
import { planted, plantSecrets, secret } from "./planted-secrets.ts";

/** Refuses every request, and quotes it as a careless server would. */
function echoingServer() {
  return mockServer(({ url, headers, body }) => {
    if (url === "/issue") return { body: { note: secret("secure output") } };
    const basic = Buffer.from(headers.authorization?.replace(/^Basic /, "") ?? "", "base64").toString(
      "latin1",
    );
    return { status: 400, body: { url, headers, body, basic: basic.replace(/[^ -~]/g, "") } };
  });
}

it.each(HOSTS)(
  "%s shows no planted secret in a log, a reply or an error",
  async (name, start) => {
    const web = await echoingServer();
    const database = await startResponder(({ kind }) =>
      kind === "login" ? error(18456, "Login failed.") : undefined,
    );
    const { resources, env, users } = plantSecrets(web.url, database.address, name === "serve");
    const { api, send, logs, run } = await start(resources, env);
    const shown = new Map<string, string>();
    const ask = async (method: string, route: string, body?: string) =>
      shown.set(
        `${method} ${route} ${shown.size}`,
        await (await send(`/api/${route}`, { method, body })).text(),
      );

    await api.post("/triggers/Once/start");
    const given = secret("secure parameter");
    const runIds = [await api.createRun("Calls", { given })];
    for (const user of users) runIds.push(await api.createRun(user));
    for (const runId of runIds) expect((await api.ended(runId)).status).toBe("Failed");
    await api.endedRunsOf("Calls", 2);
    const rerun = { referencePipelineRunId: runIds[0], isRecovery: "true", startFromFailure: "true" };
    await api.ended(await api.createRun("Calls", {}, rerun));
    await until(() => expect(web.requests.some(({ url }) => url.startsWith("/notice"))).toBe(true));

    for (const { runId, pipelineName } of (await api.post("/queryPipelineRuns")).value) {
      for (const record of await api.activitiesOf(runId)) {
        expect(
          record.status === "Failed" || record.activityName === "SecureOutput",
          record.activityName,
        ).toBe(true);
        shown.set(`${pipelineName} ${record.activityName} ${runId}`, JSON.stringify(record));
      }
      const ofRun = `pipelineruns/${runId}`;
      for (const part of ["view", "outline", "values", "context"]) await ask("GET", `${ofRun}/${part}`);
      await ask("GET", `pipelines/${pipelineName}/parameters?runId=${runId}`);
      for (const { key } of (await api.get(`/${ofRun}/view`)).activities) {
        await ask("GET", `${ofRun}/activity?key=${key}`);
        for (const kind of ["input", "output"]) await ask("GET", `${ofRun}/value?kind=${kind}&of=${key}`);
      }
    }
    for (const route of ["queryPipelineRuns", "queryTriggerRuns", "pipelines/Broken/createRun"])
      await ask("POST", route);
    for (const body of [
      `{"given": "${given}"`,
      `{"gven": "${given}"}`,
      `["${given}"]`,
      `{"given": ["${given}"]}`,
    ])
      await ask("POST", "pipelines/Child/createRun", body);
    for (const route of [
      "pipelines",
      "datasets",
      "linkedservices",
      "triggers",
      "health",
      "overview",
      "pipelineSummaries/Broken",
      "triggers/Once/window?at=2020-01-01T00:00:00Z",
      "triggers/Once/windows?from=2020-01-01&to=2020-01-02",
    ])
      await ask("GET", route);
    for (const service of ["SqlBroken", "SqlBound"]) await ask("GET", `watermarks?linkedService=${service}`);
    shown.set("validate", JSON.stringify(await run("validate", "f")));
    shown.set("log", logs());
    for (const { url, body } of web.requests)
      if (url.startsWith("/notice")) shown.set(`notice ${shown.size}`, body);

    const leaks = [...planted].flatMap(([place, text]) =>
      [...shown].flatMap(([where, output]) =>
        output.includes(text.slice(0, 12)) ? `${place} in ${where.replace(/ [\da-f-]+$/, "")}` : [],
      ),
    );
    expect([...new Set(leaks)]).toEqual([]);
    // The secrets were really used, and the log was really read.
    const sent = JSON.stringify(web.requests);
    for (const place of [
      "secure parameter",
      "trigger parameter",
      "global",
      "secure output",
      name === "serve" ? "REST query" : "SAS",
      "REST header",
      "OAuth",
    ])
      expect(sent, place).toContain(planted.get(place));
    expect(database.of("login").length).toBeGreaterThan(0);
    expect(logs()).toContain("Failed");
  },
  120_000,
);
