// Events and the catch-up listing through the Functions test host, with blobs and queues on Azurite.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { QueueServiceClient } from "@azure/storage-queue";
import pLimit from "p-limit";
import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { openAzureBackend } from "../../src/backends/azure.ts";
import { partitionOf } from "../../src/engine/storage/subjects.ts";
import { apiClient, until } from "../scenarios/client.ts";
import { blobLake, type Lake } from "../scenarios/lakes.ts";
import { startAzurite } from "../support/azurite.ts";
import { writeFactory } from "../support/factory.ts";
import { blobCreated, clockSetting, startApp } from "./app.ts";
import { AWKWARD_NAMES, dropFactory } from "./drop-factory.ts";

/** The full size, `MILLRACE_BLOBS=2000`, takes minutes on Azurite. */
const BLOB_COUNT = Number(process.env.MILLRACE_BLOBS ?? 60);
const PATIENCE_MS = 40_000 + BLOB_COUNT * 300;
const DAY_MS = 86_400_000;

let azurite;
let lake: Lake;
let folder: string;
const hosts = [];

beforeAll(async () => {
  azurite = await startAzurite();
  lake = blobLake(azurite.connectionString);
  folder = mkdtempSync(join(tmpdir(), "millrace-events-"));
});
afterEach(() => Promise.all(hosts.splice(0).map((host) => host.kill())));
afterAll(async () => {
  await azurite.stop();
  rmSync(folder, { recursive: true, force: true });
});

const stateOf = (name: string) => ({ AzureWebJobsStorage: azurite.connectionString, MILLRACE_NAME: name });
const queueNamed = (name: string) =>
  QueueServiceClient.fromConnectionString(azurite.connectionString).getQueueClient(name);
const lengthOf = async (name: string) => (await queueNamed(name).getProperties()).approximateMessagesCount;

async function enqueue(name: string, message: unknown) {
  const text = typeof message === "string" ? message : JSON.stringify(message);
  const send = () => queueNamed(name).sendMessage(Buffer.from(text).toString("base64"));
  await send().catch(() => queueNamed(name).createIfNotExists().then(send));
}

/** The app `name` listens to the container `name`. */
async function start(name: string, { readsBlob = false, env = {} } = {}) {
  const settings = {
    linkedServices: { Lake: { connectionString: { env: "AzureWebJobsStorage" } } },
    triggers: { Drop: { catchUp: { everySeconds: 1 } } },
    retentionDays: 1,
  };
  const factory = writeFactory(join(folder, name), { ...dropFactory(name, readsBlob), settings });
  const host = await startApp({ ...stateOf(name), MILLRACE_FACTORY: factory, ...env });
  hosts.push(host);
  const api = apiClient(host.fetch);

  const runs = () => api.all("/queryPipelineRuns");
  const troubles = () => host.logs().filter((line) => line.includes('"event":"trouble"'));
  return { ...host, api, runs, troubles };
}

/** Gives the blob's event, which Azurite does not raise. */
const upload = (container: string, name: string) => lake.put(`${container}/${name}`, `name\n${name}\n`);

function asCloudEvent({ topic: source, eventType: type, eventTime: time, ...shared }) {
  return { specversion: "1.0", source, type, time, ...shared };
}

it("brings awkward names intact by every route, and a run reads each blob", async () => {
  await upload("names", "in/there before.csv");
  const app = await start("names", { readsBlob: true });
  await app.api.post("/triggers/Drop/start");
  const routes = {
    grid: (event) => app.sendEvents([event]),
    cloud: (event) => app.sendEvents([asCloudEvent(event)]),
    queue: (event) => enqueue("names-events", event),
    cloudQueue: (event) => enqueue("names-events", asCloudEvent(event)),
    api: (event) => app.api.post("/events", event),
  };
  const names: string[] = [];
  for (const [route, deliver] of Object.entries(routes)) {
    for (const name of AWKWARD_NAMES)
      await deliver(await upload("names", (names[names.length] = `in/${route}/${name}`)));
  }
  // No heartbeat has run, so these came by their events.
  await app.api.endedRunsOf("Load", names.length);
  for (const name of AWKWARD_NAMES) await upload("names", (names[names.length] = `IN/listed/${name}`));
  await until(async () => expect(await app.fireTimer().then(app.runs)).toHaveLength(names.length));

  const runs = await app.api.endedRunsOf("Load", names.length);
  const read = await Promise.all(
    runs.map(async ({ runId }) => (await app.api.activitiesOf(runId))[0].output),
  );
  expect(read.map(({ firstRow }) => firstRow.name).sort()).toEqual(names.sort());
  expect(runs.map(({ parameters }) => `${parameters.folder}/${parameters.file}`).sort()).toEqual(
    names.map((name) => `names/${name}`),
  );
  expect(app.troubles()).toEqual([]);
});

it("sets malformed queue messages aside with their reasons, and takes the others", async () => {
  const app = await start("malformed");
  await app.api.post("/triggers/Drop/start");
  const good = await upload("malformed", "in/a.csv");
  const deep = `${'{"a":'.repeat(300)}1${"}".repeat(300)}`;
  for (const message of ["not JSON", deep, { ...good, subject: "x".repeat(20_000) }, [{ id: "1" }, good]]) {
    await enqueue("malformed-events", message);
  }
  await enqueue("malformed-events-poison", await upload("malformed", "in/b.csv"));

  const runs = await app.api.endedRunsOf("Load", 2);
  expect(runs.map(({ parameters }) => parameters.file).sort()).toEqual(["a.csv", "b.csv"]);
  await until(async () => expect(await lengthOf("malformed-events")).toBe(0));
  const { value } = await app.api.get("/events/rejected");
  expect((await app.api.get("/events?outcome=Rejected")).value).toHaveLength(value.length);
  const aside = (event: string, reason: string, isTruncated = false) =>
    expect.objectContaining({
      event: expect.stringContaining(event),
      reason: expect.stringContaining(reason),
      isTruncated,
    });
  expect(value).toHaveLength(4);
  expect(value).toEqual(
    expect.arrayContaining([
      aside("not JSON", "not a JSON object"),
      aside("nested deeper than the limit", "cannot be read"),
      aside(good.id, '"subject"', true),
      aside('{"id":"1"}', '"eventType"'),
    ]),
  );
  expect(await lengthOf("malformed-events-poison")).toBe(0);
});

it("puts an event back in the queue while the app cannot open", async () => {
  const app = await start("closed", { env: { MILLRACE_FACTORY: join(folder, "missing") } });
  await enqueue("closed-events", blobCreated("closed/in/a.csv"));
  await until(async () => {
    expect(await app.invocations()).toMatchObject({ queuedEvents: 5, poisonedEvents: 1 });
    expect([await lengthOf("closed-events"), await lengthOf("closed-events-poison")]).toEqual([1, 0]);
  });
});

it(
  `gives ${BLOB_COUNT} blobs one run each, with a third of their events dropped and a third repeated`,
  async () => {
    const first = await start("many");
    await first.api.post("/triggers/Drop/start");
    const names = Array.from({ length: BLOB_COUNT }, (_, index) => `${index}.csv`);
    const limit = pLimit(16);
    const events = [];
    const uploads = names.map((name, index) =>
      limit(async () => {
        const event = (events[index] = await upload("many", `in/${name}`));
        if (index % 3 > 0) expect(await first.sendEvents([event])).toBe(202);
        if (index % 3 > 1) await enqueue("many-events", event);
        // Listings race with the events.
        if (index % (BLOB_COUNT / 4) === 0) await first.fireTimer();
      }),
    );
    await Promise.all(uploads);

    // Asking the app how far it has come would only slow Azurite down.
    const logged = (pattern: RegExp) => first.logs().filter((line) => pattern.test(line)).length;
    await until(async () => {
      await first.fireTimer();
      expect(logged(/"event":"triggerRun"/)).toBeGreaterThanOrEqual(BLOB_COUNT);
    }, PATIENCE_MS);
    await until(async () => {
      expect(logged(/"event":"pipelineRun".*"Succeeded"/)).toBeGreaterThanOrEqual(BLOB_COUNT);
      expect(await lengthOf("many-events")).toBe(0);
    }, PATIENCE_MS);
    const expectOneRunEach = async (app) =>
      expect((await app.runs()).map(({ parameters }) => parameters.file).sort()).toEqual(names.toSorted());
    await expectOneRunEach(first);
    await first.stop();

    const { rows } = openAzureBackend({ env: stateOf("many") });
    const receipts = () =>
      rows.scan(partitionOf({ kind: "trigger", name: "Drop" }), { from: "f|", before: "f|~" });
    expect(await receipts()).toHaveLength(BLOB_COUNT);
    const later = await start("many", { env: clockSetting({ aheadMs: 3 * DAY_MS }) });
    await until(async () => expect(await later.fireTimer().then(receipts)).toEqual([]), PATIENCE_MS);

    // A blob that sorts last shows that a whole listing came after the receipts had gone.
    names.push("last.csv");
    await upload("many", "in/last.csv");
    await until(async () => expect(await later.fireTimer().then(receipts)).not.toEqual([]));
    expect(await later.sendEvents(events.slice(0, 60))).toBe(202);
    await expectOneRunEach(later);
    expect([...first.troubles(), ...later.troubles()]).toEqual([]);
  },
  60_000 + BLOB_COUNT * 600,
);
