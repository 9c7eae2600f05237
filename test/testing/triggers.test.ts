import { expect, it } from "vitest";
import { declare, pipeline, trigger } from "../support/definitions.ts";
import { LAKE, notebook, open } from "./support.ts";

const P = pipeline("P", [notebook("Work")], { parameters: declare({ cause: "String" }) });
const windows = (name: string, extras = {}) =>
  trigger(
    name,
    "TumblingWindowTrigger",
    { frequency: "Hour", interval: 1, startTime: "2020-01-01T00:00:00Z", maxConcurrency: 1, ...extras },
    "P",
    {
      cause: "@formatDateTime(trigger().outputs.windowStartTime, 'dd HH')",
    },
  );
const daily = (cause = "@formatDateTime(trigger().scheduledTime, 'dd HH')") =>
  trigger(
    "Daily",
    "ScheduleTrigger",
    { recurrence: { frequency: "Day", interval: 1, startTime: "2020-01-01T06:00:00Z" } },
    "P",
    { cause },
  );
const causes = (runs) => runs.map((run) => run.parameters.cause);

async function openWith(...triggers) {
  const factory = await open(
    { pipelines: [P], triggers, linkedServices: [LAKE] },
    { now: "2026-01-10T00:30Z" },
  );
  factory.stub("Work");
  return factory;
}

it("fires only started triggers as the clock moves, with no backlog unless asked", async () => {
  const { clock, triggers, runs } = await openWith(windows("Hourly"), windows("Behind"), daily());
  expect(await clock.advance({ hours: 1 })).toEqual([]);
  await triggers.start("Hourly");
  expect(causes(await clock.advanceTo("2026-01-10T03:00Z"))).toEqual(["10 01", "10 02"]);
  await triggers.stop("Hourly");
  await triggers.start("Daily");
  expect(await clock.advance({ days: 2 })).toMatchObject([
    { trigger: "Daily" },
    { parameters: { cause: "11 06" } },
  ]);
  await triggers.start("Behind", { from: "2026-01-12T01:00Z" });
  expect(causes(await runs()).slice(4)).toEqual(["12 01", "12 02"]);
});

it("fires one occurrence or window, past or coming, once", async () => {
  const { clock, triggers, runs } = await openWith(windows("Hourly", { delay: "00:10:00" }), daily());
  expect(causes(await triggers.fire("Hourly"))).toEqual(["10 00"]);
  expect(clock.now()).toEqual(new Date("2026-01-10T01:10Z"));
  const [first] = await triggers.fire("Hourly", { at: "2025-03-04T05:00Z" });
  const [again] = await triggers.fire("Hourly", { at: "2025-03-04T05:00Z" });
  expect([causes([first, again]), first.id === again.id]).toEqual([["04 05", "04 05"], false]);
  await triggers.start("Daily");
  expect(causes([...(await triggers.fire("Daily")), ...(await triggers.fire("Daily"))])).toEqual([
    "10 06",
    "11 06",
  ]);
  expect(await runs()).toHaveLength(5);
  await expect(triggers.fire("Daily", { at: "2026-02-01T07:00Z" })).rejects.toThrow(
    "The next is at 2026-02-02T06:00",
  );
});

it("follows a window through its retries", async () => {
  const factory = await openWith(windows("Hourly", { retryPolicy: { count: 1, intervalInSeconds: 60 } }));
  factory.stub("Work", [{ error: "1" }, {}, { error: "2" }, { error: "3" }]);
  await factory.triggers.fire("Hourly");
  await expect(factory.triggers.fire("Hourly")).rejects.toThrow("StubbedFailure: 3");
  expect((await factory.runs()).map(({ status }) => status)).toEqual([
    "Failed",
    "Succeeded",
    "Failed",
    "Failed",
  ]);
});

it("says what a window waits for in vain, and why a trigger could not start its pipeline", async () => {
  const dependsOn = [
    { type: "TumblingWindowTriggerDependencyReference", referenceTrigger: { referenceName: "Up" } },
  ];
  const { triggers } = await openWith(
    windows("Up"),
    windows("Down", { dependsOn }),
    daily("@string(div(1, 0))"),
  );
  await triggers.fire("Up", { at: "2026-01-01" });
  expect(causes(await triggers.fire("Down", { at: "2026-01-01" }))).toEqual(["01 00"]);
  await expect(triggers.fire("Daily")).rejects.toThrow(/could not start its pipeline.*zero/);
  expect(await triggers.runs("Daily")).toMatchObject([{ status: "Failed", runIds: [] }]);
  await expect(triggers.fire("Down")).rejects.toThrow('waits for the window of "Up"');
});

it("raises blob events for files, and takes custom events", async () => {
  const events = ["Microsoft.Storage.BlobCreated", "Microsoft.Storage.BlobDeleted"];
  const { files, triggers } = await openWith(
    trigger("Blob", "BlobEventsTrigger", { blobPathEndsWith: ".csv", events }, "P", {
      cause: "@triggerBody().fileName",
    }),
    trigger("Custom", "CustomEventsTrigger", { events: ["Ready"] }, "P", {
      cause: "@triggerBody().event.data.what",
    }),
  );
  expect(await files.put("in/early.csv", "x")).toEqual([]);
  await triggers.start("Blob");
  await triggers.start("Custom");
  expect(await files.put("in/a.csv", "x")).toMatchObject([
    { outcome: "Succeeded", parameters: { cause: "a.csv" } },
  ]);
  expect(await files.put("in/a.txt", "x")).toEqual([]);
  expect(causes(await files.delete("in/early.csv"))).toEqual(["early.csv"]);
  expect(causes(await triggers.sendEvent({ eventType: "Ready", data: { what: "rye" } }))).toEqual(["rye"]);
  await expect(triggers.fire("Blob")).rejects.toThrow("has no timetable");
});
