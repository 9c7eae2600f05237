// What must hold when the state cannot be used for a time, whatever the cause and the backend.
import { expect } from "vitest";
import { blobCreated, LAKE_ID } from "../functions/app.ts";
import { type apiClient, until } from "../scenarios/client.ts";
import { activity, declare, pipeline, trigger } from "../support/definitions.ts";
import { mockServer } from "../support/web.ts";

export interface Fault {
  /** Tells its runs from those of other faults. */
  name: string;
  begin(): unknown;
  end(): unknown;
  /** What callers and the log must say. */
  cause: RegExp;
}

/** A mention of each cause by each part of the engine, and no more. */
const MAX_LOG_LINES = 40;

/** Its pipeline `Fetch` makes a GET, which is held up until the fault has begun, and then a POST. */
export async function interruptibleFactory() {
  let faultHasBegun: Promise<void>;
  const service = await mockServer(async ({ method }) => {
    if (method === "GET") await faultHasBegun;
    return { body: {} };
  });
  const url = `${service.url}/@{pipeline().parameters.name}`;
  const steps = [
    activity("Get", "WebActivity", { method: "GET", url }),
    activity("Post", "WebActivity", { method: "POST", url, body: "{}" }, { after: "Get" }),
  ];
  const drops = { scope: LAKE_ID, events: ["Microsoft.Storage.BlobCreated"], blobPathBeginsWith: "/in/" };
  const resources = {
    pipelines: [pipeline("Fetch", steps, { parameters: declare({ name: "String" }) })],
    triggers: [trigger("Drop", "BlobEventsTrigger", drops, "Fetch", { name: "@triggerBody().fileName" })],
    settings: { triggers: { Drop: { catchUp: false } } },
  };
  const callsFor = (name: string) =>
    service.requests.filter(({ url }) => url === `/${name}`).map(({ method }) => method);

  async function ride(app: { api: ReturnType<typeof apiClient>; logs(): string[] }, fault: Fault) {
    const { api, logs } = app;
    const [before, asked, dropped] = ["before", "asked", "dropped"].map((kind) => `${fault.name}-${kind}`);
    const event = blobCreated(`in/${dropped}`, "0x1", new Date(Date.now() + 3600_000));
    const requests = [
      () => api.post("/pipelines/Fetch/createRun", { name: asked }, { "idempotency-key": asked }),
      () => api.post("/events", event),
    ];
    let release: () => void;
    faultHasBegun = new Promise((resolve) => (release = resolve));
    await api.createRun("Fetch", { name: before });
    await until(() => expect(callsFor(before)).toEqual(["GET"]));

    const linesBefore = logs().length;
    const told = () => logs().slice(linesBefore);
    await fault.begin();
    release();
    for (const refusal of await Promise.all(requests.map((send) => send().catch(String)))) {
      expect(refusal).toMatch(/gave 503.*StateUnavailable/);
      expect(refusal).toMatch(fault.cause);
    }
    // By then the worker has given up trying to store that the GET has ended.
    await until(() => expect(told().join("\n")).toMatch(/Driving a run|work failed/));
    expect(told().join("\n")).toMatch(fault.cause);
    expect(callsFor(before)).toEqual(["GET"]);

    await fault.end();
    await Promise.all(requests.map((send) => until(send)));
    await until(async () => {
      const runs = (await api.runsOf("Fetch")).filter((run) => run.parameters.name.startsWith(fault.name));
      expect(runs.map(({ parameters, status }) => `${parameters.name} ${status}`).sort()).toEqual(
        [asked, before, dropped].map((name) => `${name} Succeeded`),
      );
    });
    for (const name of [before, asked, dropped])
      expect(callsFor(name).filter((method) => method === "POST")).toHaveLength(1);
    expect(told().length, told().join("\n")).toBeLessThan(MAX_LOG_LINES);
  }
  return { resources, ride };
}
