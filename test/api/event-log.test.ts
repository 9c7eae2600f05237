import { expect, it } from "vitest";
import { DAY, job, MINUTE, onBlobs, stopped } from "../engine/triggers-support.ts";
import { fail, wait } from "../pipelines/activities.ts";
import { pipeline, trigger } from "../support/definitions.ts";
import { startTestApi } from "./support.ts";

async function start(triggers: unknown[], settings = {}) {
  const load = pipeline("Load", [wait("Pause", 60), fail("Reject", { after: "Pause" })]);
  const test = await startTestApi({ pipelines: [job(), load], triggers, settings });
  const drop = (path: string, fields = {}) => {
    const [container, ...names] = path.split("/");
    const blob = { kind: "created", account: "lake", container, name: names.join("/"), url: "", size: 1 };
    return test.engine.triggers.acceptEvent({
      ...blob,
      version: "1",
      occurredAtMs: test.clock.now(),
      ...fields,
    });
  };
  const list = async (query = "") => (await test.get(`/api/events?${query}`)).body;
  return { ...test, drop, list };
}

it("tells what became of each event, newest first, and finds one by name", async () => {
  const csv = onBlobs({ blobPathEndsWith: ".csv", ignoreEmptyBlobs: true }, "Csv");
  const { drop, list, clock, post } = await start([
    stopped(onBlobs({ blobPathBeginsWith: "/old/" }, "Old")),
    csv,
  ]);
  for (const path of ["in/a.csv", "in/a.csv", "in/b.txt", "old/c.csv"]) await drop(path);
  await drop("in/empty.csv", { size: 0 });
  await post("/api/events", { subject: "half" });
  await clock.pass(MINUTE);

  const runs = [{ pipelineName: "Job", status: "Succeeded" }];
  expect((await list()).value.map(({ subject, fates }) => [subject, fates[0]])).toMatchObject([
    ["half", { outcome: "Rejected", reason: expect.stringContaining("eventType") }],
    ["in/empty.csv", { triggerName: "Csv", reason: expect.stringContaining("ignoreEmptyBlobs") }],
    ["old/c.csv", { triggerName: "Old", outcome: "TriggerStopped", runs: [] }],
    ["in/b.txt", { triggerName: "Csv", outcome: "Unmatched", reason: 'The path does not end with ".csv".' }],
    ["in/a.csv", { outcome: "Repeated", runs }],
    ["in/a.csv", { outcome: "Fired", runs }],
  ]);
  expect((await list("search=B.TXT")).value).toHaveLength(1);
  expect((await list("trigger=old&outcome=Unmatched")).value).toHaveLength(2);
});

it("shows how an event trigger's runs did, or their latest reruns", async () => {
  const { drop, get, post, list, clock, engine } = await start([onBlobs({}, "T", ["Load"])]);
  const strip = async () => (await get("/api/triggers/T")).body.recent.map(({ status }) => status);
  await drop("in/a.csv");
  await clock.pass(2 * MINUTE);
  await drop("in/b.csv");
  await clock.pass(1000);
  expect(await strip()).toEqual(["Failed", "InProgress"]);

  const failed = (await post("/api/queryPipelineRuns")).body.value[1];
  expect(failed.briefCause).toBe(failed.message.replace("Operation on target Reject failed:", "Reject:"));
  await engine.createRun("Load", { referenceRunId: failed.runId, isRecovery: true });
  await clock.pass(1000);
  expect(await strip()).toEqual(["InProgress", "InProgress"]);
  expect((await list()).value[1].fates[0].runs).toMatchObject([{ status: "InProgress" }]);
});

it("follows a file into its batch", async () => {
  const { drop, list, clock } = await start([onBlobs({}, "T", ["Job"], "x")], {
    triggers: { T: { batch: { maxFiles: 2, maxWaitSeconds: 600 } } },
  });
  for (const name of "abcde") await drop(`in/${name}`);
  await clock.pass(MINUTE);
  const [e, d, c, b, a] = (await list()).value.map(({ fates }) => fates[0].runs[0]?.runId);
  expect([e, d, b]).toEqual([undefined, c, a]);
  expect(new Set([a, c, e]).size).toBe(3);
});

it("names the filter that a custom event missed, and judges a path with no event", async () => {
  const advancedFilters = [{ key: "data.region", operatorType: "StringIn", values: ["eu"] }];
  const orders = trigger("Orders", "CustomEventsTrigger", { events: ["All"], advancedFilters }, "Job");
  const { post, list, get } = await start([orders, onBlobs({ blobPathBeginsWith: "/a/" }, "A"), onBlobs()]);
  await post("/api/events", { id: "1", source: "shop", type: "Placed", data: { region: "us" } });
  expect((await list()).value[0].fates[0].reason).toContain('"data.region" does not pass');
  expect((await get("/api/events/match?path=in/x.csv")).body.value).toEqual([
    { triggerName: "T", account: "lake", isStarted: true },
    expect.objectContaining({ triggerName: "A", reason: expect.stringContaining("another container") }),
  ]);
});

it("samples a flood in a few rows, still keeps a near miss, and forgets both after a week", async () => {
  const { drop, list, backend, clock, engine } = await start([onBlobs({ blobPathEndsWith: ".csv" })]);
  const rows = () => backend.rows.scan("eventLog", { from: "0", before: "~" });
  await Promise.all(Array.from({ length: 2000 }, (_, count) => drop(`logs/${count}`)));
  await drop("in/near.txt");
  expect((await rows()).length).toBeLessThan(10);

  const events = [];
  for (let token = "0"; token;) {
    const page = await list(`continuationToken=${encodeURIComponent(token)}`);
    events.push(...page.value);
    token = page.continuationToken;
  }
  expect(events).toHaveLength(101);
  expect(events.slice(0, 2)).toMatchObject([
    { subject: "in/near.txt" },
    { sampledUntil: expect.any(String) },
  ]);

  clock.jump(8 * DAY);
  await engine.tick();
  await clock.pass(2 * MINUTE);
  expect(await rows()).toEqual([]);
});
