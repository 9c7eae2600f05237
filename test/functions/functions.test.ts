import { mkdtempSync, rmSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { QueueServiceClient } from "@azure/storage-queue";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { openOnAzure } from "../../src/app/azure.ts";
import { openAzureBackend } from "../../src/backends/azure.ts";
import { callbackUrl } from "../../src/engine/callbacks.ts";
import { FORMAT_VERSION, META, openFormat } from "../../src/engine/storage/format.ts";
import { Store } from "../../src/engine/storage/store.ts";
import { apiClient, until } from "../scenarios/client.ts";
import { startAzurite } from "../support/azurite.ts";
import { activity, declare, pipeline, trigger } from "../support/definitions.ts";
import { writeFactory } from "../support/factory.ts";
import { mockServer } from "../support/web.ts";
import { APP_FOLDER, blobCreated, clockSetting, LAKE_ID, startApp } from "./app.ts";

const wait = (name: string, waitTimeInSeconds = 0, after = {}) =>
  activity(name, "Wait", { waitTimeInSeconds }, { after });
const UPLOADS = { scope: LAKE_ID, events: ["Microsoft.Storage.BlobCreated"], blobPathBeginsWith: "/in/" };
const FACTORY = {
  pipelines: [
    pipeline("Short", [wait("A"), wait("B", 0, "A"), wait("C", 0, "B")]),
    pipeline("Long", [wait("Pause", 3600)]),
    pipeline("Arrived", [wait("A")], { parameters: declare({ name: "String" }) }),
    pipeline("Broken", [wait("A", 0, "Nothing")]),
  ],
  triggers: [
    trigger("On upload", "BlobEventsTrigger", UPLOADS, "Arrived", { name: "@triggerBody().fileName" }),
    trigger(
      "Marked one",
      "ScheduleTrigger",
      { recurrence: { frequency: "Minute", startTime: "2020-01-01T00:00:00Z" } },
      "Short",
    ),
  ],
  // No linked service leads to the account, so a listing would sign in to the real one.
  settings: { triggers: { "On upload": { catchUp: false } } },
};

let azurite;
let folder: string;
const hosts = [];

beforeAll(async () => {
  azurite = await startAzurite();
  folder = writeFactory(mkdtempSync(join(tmpdir(), "millrace-functions-")), FACTORY);
});
afterAll(async () => {
  await Promise.all(hosts.map((host) => host.kill()));
  await azurite.stop();
  rmSync(folder, { recursive: true, force: true });
});

/** Apps of different names share the storage account and nothing else. */
function settingsFor(name: string) {
  return { AzureWebJobsStorage: azurite.connectionString, MILLRACE_FACTORY: folder, MILLRACE_NAME: name };
}

async function start(name: string, settings = {}, timerEveryMs?: number) {
  const host = await startApp({ ...settingsFor(name), ...settings }, timerEveryMs);
  hosts.push(host);
  return { ...host, api: apiClient(host.fetch) };
}

const storeOf = (name: string) => new Store(openAzureBackend({ env: settingsFor(name) }));
const queueNamed = (name: string) =>
  QueueServiceClient.fromConnectionString(azurite.connectionString).getQueueClient(name);
const lengthOf = async (name: string) => (await queueNamed(name).getProperties()).approximateMessagesCount;

/** Sends the path exactly as it is written, which `fetch` would not, and with no key. */
function statusOfRaw(url: string, path: string, headers = {}) {
  return new Promise((resolve, reject) => {
    const sent = request(url, { method: "POST", path, headers }, (response) =>
      resolve(response.resume().statusCode),
    );
    sent.on("error", reject).end();
  });
}

describe("a working app", () => {
  let app;
  beforeAll(async () => void (app = await start("working")));
  afterAll(() => app.kill());

  it("drives a short run in one queue execution, and logs it with its id", async () => {
    const before = await app.invocations();
    const { runId, status } = await app.api.ended(await app.api.createRun("Short"));
    expect(status).toBe("Succeeded");
    await until(async () => expect(await lengthOf("working-work")).toBe(0));
    expect(await app.invocations()).toMatchObject({ work: before.work + 1, poison: before.poison });
    await until(() => expect(app.logs().filter((line) => line.includes(runId))).toHaveLength(5));
  });

  it("answers under ADF's prefix too", async () => {
    const prefix = "/subscriptions/s/resourcegroups/g/providers/Microsoft.DataFactory/factories/f";
    const response = await app.fetch(`${prefix}/triggers/On%20upload?api-version=2018-06-01`);
    expect(await response.json()).toMatchObject({ name: "On upload" });
  });

  it("reaches no other route by way of the callback", async () => {
    const create = "pipelines/Long/createRun";
    const paths = [
      `../${create}`,
      `%2e%2e/${create}`,
      `a.b/../../${create}`,
      `..%2F${create.replaceAll("/", "%2F")}`,
      `%252e%252e%252F${create.replaceAll("/", "%252F")}`,
      `..%5C${create.replaceAll("/", "%5C")}`,
      `..\\${create.replaceAll("/", "\\")}`,
      `a.b?/../../${create}`,
      `a.b%3F/../../${create}`,
      "..",
      "a.b",
    ];
    for (const path of paths)
      expect([401, 404], path).toContain(await statusOfRaw(app.url, `/api/callbacks/${path}`));
    expect(await app.api.runsOf("Long")).toEqual([]);
  });

  it("takes a callback only with a token that it signed", async () => {
    const runId = await app.api.createRun("Long");
    const store = storeOf("working");
    const row = await until(
      async () => (await store.under(`run-${runId}`, "a"))[0] ?? expect.fail("no activity yet"),
    );
    const { signingKey } = await openFormat(store);
    const callBack = async (key: string) => {
      const signer = { signingKey: key, publicUrl: async () => app.url };
      const url = await callbackUrl(signer, { runId, activityKey: row.key, attempt: 1 });
      return (await fetch(url, { method: "POST", body: "{}" })).status;
    };
    expect([await callBack("another key"), await callBack(signingKey), await callBack(signingKey)]).toEqual([
      404, 200, 404,
    ]);
  });

  it("leaves a marked trigger stopped, and logs how to start it and what is broken", async () => {
    await app.fireTimer();
    await until(() => expect(app.logs().join("\n")).toContain('{"event":"tick"'));
    expect(await app.api.stateOf("Marked one")).toBe("Stopped");
    expect(await app.api.triggerRunsOf("Marked one")).toEqual([]);
    const route = await until(
      () => /"triggerStopped".*"Marked one".* POST (\S+)"/.exec(app.logs().join("\n"))[1],
    );
    expect(app.logs().join("\n")).toContain("pipeline/Broken.json");

    expect((await app.fetch(route, { method: "POST" })).status).toBe(200);
    expect(await app.api.stateOf("Marked one")).toBe("Started");
  });

  it("takes the good events of a batch that holds malformed ones, in either schema", async () => {
    await app.api.post("/triggers/On upload/start");
    const { topic: source, eventType: type, eventTime: time, ...shared } = blobCreated("in/b.csv");
    const cloudEvent = { specversion: "1.0", source, type, time, ...shared };
    const batch = [
      { id: "1" },
      blobCreated("in/a.csv"),
      { ...blobCreated("in/c.csv"), subject: 5 },
      "text",
      cloudEvent,
    ];
    expect(await app.sendEvents(batch)).toBe(202);

    const runs = await app.api.endedRunsOf("Arrived", 2);
    expect(runs.map(({ parameters }) => parameters.name).sort()).toEqual(["a.csv", "b.csv"]);
    await until(() => expect(app.logs().filter((line) => line.includes('"rejected"'))).toHaveLength(3));
  });

  it("drops garbage messages, and they block nothing", async () => {
    const garbage = ["not JSON", "null", "[]", '{"runId":"../x"}', `{"runId":"${crypto.randomUUID()}"}`];
    for (const text of garbage) await queueNamed("working-work").sendMessage(btoa(text));
    await queueNamed("working-work").sendMessage("not even base64!");
    expect((await app.api.ended(await app.api.createRun("Short"))).status).toBe("Succeeded");
    await until(async () => expect(await lengthOf("working-work")).toBe(0));
  });
});

describe.concurrent("an app in trouble", () => {
  it("ends a run whose message keeps failing, and leaves no poison behind", async () => {
    const { engine } = await openOnAzure(APP_FOLDER, settingsFor("poisoned"), () => {});
    const runId = await engine.createRun("Short");
    const store = storeOf("poisoned");
    for (const { key } of await store.under("snapshots", "")) await store.remove("snapshots", key);

    const app = await start("poisoned", clockSetting({ speed: 60 }), 200);
    expect(await app.api.ended(runId)).toMatchObject({
      status: "Failed",
      message: expect.stringContaining("Workers failed"),
    });
    expect((await app.invocations()).poison).toBeGreaterThan(0);
    await until(async () => expect(await lengthOf("poisoned-work-poison")).toBe(0));
    await app.kill();
  });

  it("says that the factory is missing, to key holders only, and works once it is there", async () => {
    const missing = join(folder, "later");
    const app = await start("missing", { MILLRACE_FACTORY: missing });
    await expect(app.api.get("/triggers")).rejects.toThrow(
      /503.*NoFactory.*no file or folder at .*later.*MILLRACE_FACTORY/,
    );
    await expect(app.fireTimer()).rejects.toThrow("There is no file or folder at");
    // Event Grid will send it again.
    expect(await app.sendEvents([blobCreated("in/a.csv")])).toBe(500);
    for (const [method, route] of [
      ["POST", "callbacks/a.b"],
      ["GET", "health"],
    ]) {
      const anonymous = await fetch(`${app.url}/api/${route}`, { method });
      expect([anonymous.status, await anonymous.text()]).toEqual([503, expect.not.stringContaining("later")]);
    }

    writeFactory(missing, FACTORY);
    expect((await app.fetch("/api/triggers")).status).toBe(200);
    await app.kill();
  });

  it("loads with a bad MILLRACE_NAME, and says what to set", async () => {
    const app = await start("my app");
    await expect(app.api.createRun("Short")).rejects.toThrow(/503.*MILLRACE_NAME is .*my app/);
    await expect(app.fireTimer()).rejects.toThrow(/MILLRACE_NAME is .*my app/);
    await app.kill();
  });
});

it("refuses state of a newer format", async () => {
  await storeOf("newer").put(META, "format", { version: FORMAT_VERSION + 1 });
  await expect(openOnAzure(APP_FOLDER, settingsFor("newer"), () => {})).rejects.toThrow("Upgrade Millrace");
});

it("names the setting when its file is missing", async () => {
  const opening = openOnAzure(
    APP_FOLDER,
    { ...settingsFor("unset"), MILLRACE_CONFIG: "absent.json" },
    () => {},
  );
  await expect(opening).rejects.toThrow(/absent.json.*MILLRACE_CONFIG/s);
});

it.each(["", "nonsense"])("names the setting when the storage is %j", async (AzureWebJobsStorage) => {
  const opening = openOnAzure(APP_FOLDER, { ...settingsFor("unset"), AzureWebJobsStorage }, () => {});
  await expect(opening).rejects.toThrow("AzureWebJobsStorage");
});

it("names the role that the identity lacks", async () => {
  const code = "AuthorizationPermissionMismatch";
  const { url } = await mockServer({
    status: 403,
    headers: { "x-ms-error-code": code, "content-type": "application/json" },
    body: { "odata.error": { code, message: { lang: "en-US", value: "Not authorized." } } },
  });
  const endpoints = ["Table", "Queue", "Blob"].map((service) => `${service}Endpoint=${url}/state`).join(";");
  const AzureWebJobsStorage = `DefaultEndpointsProtocol=http;AccountName=state;AccountKey=a2V5;${endpoints}`;
  await expect(
    openOnAzure(APP_FOLDER, { ...settingsFor("refused"), AzureWebJobsStorage }, () => {}),
  ).rejects.toThrow('"Storage Table Data Contributor"');
});
