// The templates against what the real app registers and logs.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { QueueServiceClient } from "@azure/storage-queue";
import { afterAll, beforeAll, expect, it } from "vitest";
import { blobCreated, LAKE_ID, startApp } from "../functions/app.ts";
import { apiClient, until } from "../scenarios/client.ts";
import { startAzurite } from "../support/azurite.ts";
import { activity, declare, pipeline, trigger } from "../support/definitions.ts";
import { writeFactory } from "../support/factory.ts";
import { alertPattern, captured, read, templateQueues, templateSettings } from "./templates.ts";

const NAME = "Sales";
const UPLOADS = { scope: LAKE_ID, events: ["Microsoft.Storage.BlobCreated"], blobPathBeginsWith: "/in/" };
const FACTORY = {
  pipelines: [
    pipeline("Fine", [activity("Pause", "Wait", { waitTimeInSeconds: 0 })], {
      parameters: declare({ name: "String" }),
    }),
    // Longer than the 32,768 characters that Application Insights keeps of a line.
    pipeline("Doomed", [activity("Stop", "Fail", { message: "No. ".repeat(10_000), errorCode: "1" })]),
  ],
  triggers: [
    trigger("Upload", "BlobEventsTrigger", UPLOADS, "Doomed"),
    trigger("Misread", "BlobEventsTrigger", UPLOADS, "Fine", { name: "@triggerBody().nothing" }),
  ],
  // No linked service leads to the account, so a listing would sign in to the real one.
  settings: { triggers: { Upload: { catchUp: false }, Misread: { catchUp: false } } },
};

let azurite, app;
let folder: string;

beforeAll(async () => {
  azurite = await startAzurite();
  folder = writeFactory(mkdtempSync(join(tmpdir(), "millrace-infra-")), FACTORY);
  const { connectionString } = azurite;
  app = await startApp({
    AzureWebJobsStorage: connectionString,
    MILLRACE_FACTORY: folder,
    MILLRACE_NAME: NAME,
  });
});
afterAll(async () => {
  await app?.kill();
  await azurite.stop();
  rmSync(folder, { recursive: true, force: true });
});

const functionsOf = (type: string) => app.functions.filter(({ trigger }) => trigger.type === type);
const matchesOf = (query: string) =>
  app.logs().flatMap((line) => alertPattern(query).exec(line.slice(0, 32_768))?.at(-1) ?? []);

it("creates exactly the queues that the functions listen on, in the account that they look in", () => {
  const triggers = functionsOf("queueTrigger").map(({ trigger }) => trigger);
  expect(triggers.map(({ queueName }) => queueName).sort()).toEqual(templateQueues(NAME).all.sort());
  for (const { connection } of triggers) {
    expect(templateSettings()).toHaveProperty(`${connection}__queueServiceUri`);
  }
});

it("starts a run from the queue that Event Grid is given, and alerts on the failures alone", async () => {
  const api = apiClient(app.fetch);
  await api.ended(await api.createRun("Fine"));
  for (const { name } of FACTORY.triggers) await app.fetch(`/api/triggers/${name}/start`, { method: "POST" });

  expect(captured("main", /queueName: (.*)/)).toBe("state.outputs.eventsQueueName");
  const service = QueueServiceClient.fromConnectionString(azurite.connectionString);
  const queue = service.getQueueClient(templateQueues(NAME).events);
  await queue.createIfNotExists();
  await queue.sendMessage(btoa(JSON.stringify(blobCreated("in/a.csv"))));
  await until(() => expect(matchesOf("failedRuns").sort()).toEqual(["Doomed", "Misread"]));
});

it("counts a heartbeat for each tick of the timer, and for nothing else", async () => {
  expect(matchesOf("heartbeats")).toEqual([]);
  await app.fireTimer();
  await until(() => expect(matchesOf("heartbeats")).toHaveLength(1));
});

it("excuses from sign-in the routes that take no key, Event Grid's webhook and the check after publishing", () => {
  const keyless = functionsOf("httpTrigger").flatMap(({ trigger: { authLevel, route } }) =>
    authLevel === "anonymous" ? `/${route.replace("{absent?}", "").replace(/\{.*/, "*")}` : [],
  );
  const excused = captured("modules/sign-in", /excludedPaths: \['(.*)'\]/).split("', '");
  expect(excused.sort()).toEqual([...keyless, "/runtime/webhooks/*", "/admin/host/status"].sort());
});

it("documents a subscription to the function that takes Event Grid's deliveries", () => {
  const named = [...read("docs/deploy.md").matchAll(/APP_ID\/functions\/(\w+)/g)].map(([, name]) => name);
  expect(named).toEqual(functionsOf("eventGridTrigger").map(({ name }) => name));
});
