import fc from "fast-check";
import { expect, it } from "vitest";
import { readTrigger } from "../../src/definitions/read-trigger.ts";
import { triggerText } from "../../src/triggers/wording.ts";
import {
  at,
  DAY,
  failsAt,
  HOUR,
  iso,
  job,
  MINUTE,
  on,
  onBlobs,
  schedule,
  starting,
  startTriggers,
  stopped,
  windows,
} from "../engine/triggers-support.ts";
import { pipeline } from "../support/definitions.ts";
import { refusal, startTestApi } from "./support.ts";

const expand = ({ cells }) =>
  cells.flatMap(([startMs, stepMs, count, status]) =>
    Array.from({ length: count }, (_, position) => [startMs + position * stepMs, status]),
  );
const utc = (hours: number) => iso(hours).replace(".000Z", ".0000000Z");

it("lists triggers with their definitions, masked, and how they are doing", async () => {
  const secured = pipeline("Secured", [], { parameters: { pin: { type: "SecureString" } } });
  const test = await startTestApi({
    pipelines: [job(), secured],
    triggers: [
      windows({ delay: "00:05:00" }, failsAt("22"), "Up"),
      stopped(windows({ dependsOn: [on("Up", "-01:00:00", "1.02:00:00")] }, {}, "Down")),
      starting(schedule(), ["Secured"], { pin: "planted" }),
    ],
  });
  await test.clock.pass(MINUTE);
  const { body, text } = await test.get("/api/triggers");
  const named = (name: string) => body.value.find((trigger) => trigger.name === name);
  expect(text).not.toContain("planted");
  expect(named("Up")).toMatchObject({
    summary: "A window every hour, run 5 minutes after its end",
    properties: {
      typeProperties: { delay: "00:05:00" },
      pipeline: { pipelineReference: { referenceName: "Job" } },
    },
    facts: { dependents: ["Down"] },
    failed: { count: 1, latest: utc(-2) },
    recent: [{ status: "Succeeded" }, { at: utc(-2), status: "Failed" }],
  });
  expect(named("Up").upcoming[0]).toMatchObject({ windowStart: utc(-1) });
  expect(named("Down")).toMatchObject({
    backlog: { count: 3 },
    properties: { typeProperties: { dependsOn: [{ offset: "-01:00:00", size: "1.02:00:00" }] } },
    facts: { dependsOn: [{ triggerName: "Up", range: "26 hours, from 1 hour before its own start" }] },
  });
});

it.each([
  [{ frequency: "Minute", interval: 15 }, "Every 15 minutes"],
  [{}, "Every hour at :30"],
  [{ frequency: "Day", schedule: { hours: [18, 6], minutes: [0] } }, "Every day at 06:00 and 18:00 UTC"],
  [{ frequency: "Day", schedule: { minutes: [5] } }, "Every day at :05 of every hour UTC"],
  [
    { frequency: "Week", interval: 2, startTime: "2025-06-02T07:00:00", timeZone: "Tokyo Standard Time" },
    "Every 2 weeks on Monday at 07:00 Tokyo Standard Time",
  ],
  [
    { frequency: "Month", schedule: { monthDays: [1, -1] } },
    "Every month on day 1 and the last day at 00:30 UTC",
  ],
  [
    { frequency: "Month", schedule: { monthlyOccurrences: [{ day: "Friday", occurrence: -2 }] } },
    "Every month on the second last Friday at 00:30 UTC",
  ],
])("words the schedule %j", (recurrence, text) => {
  const { trigger } = readTrigger("T", schedule(recurrence).properties, { file: "", path: "$" }, {});
  expect(triggerText(trigger)).toBe(text);
});

it("gives a window's attempts, what holds up another, and the failures on either side", async () => {
  const retrying = windows({ retryPolicy: { count: 1, intervalInSeconds: 30 } }, failsAt("22"), "Up");
  const test = await startTestApi({
    pipelines: [job()],
    triggers: [retrying, windows({ dependsOn: [on("Up")] })],
  });
  await test.clock.pass(2 * MINUTE);
  const get = async (path: string) => (await test.get(`/api/triggers/${path}`)).body;
  expect((await get(`Up/window?at=${iso(-2)}`)).attempts).toMatchObject([
    { attempt: 2, run: { status: "Failed" } },
    { attempt: 1, run: { status: "Failed" } },
  ]);
  expect(await get(`T/window?at=${iso(-2)}`)).toMatchObject({
    status: "Waiting",
    obstacles: [{ triggerName: "Up", windowStart: utc(-2), status: "Failed" }],
  });
  expect(await get(`Up/failures?at=${iso(0)}`)).toEqual({ previous: utc(-2) });
  expect(await get(`Up/failures?at=${iso(-2)}`)).toEqual({});
  expect(await get(`Up/failures?at=${iso(-9)}`)).toEqual({ next: utc(-2) });
  expect(await test.get(`/api/triggers/T/window?at=${iso(-1.5)}`)).toMatchObject(
    refusal(404, "WindowNotFound", expect.any(String)),
  );
});

it("groups a year of minutes by the hour, where a failure is the worst", async () => {
  const failures = "@if(contains(trigger().outputs.windowStartTime, 'T23:57'), 1, 0)";
  const minutes = windows({ frequency: "Minute", startTime: "2016-01-01T00:00:00Z" }, { failures });
  const test = await startTriggers([stopped(minutes), onBlobs({}, "Files")]);
  await test.backfill(-0.1, 0);
  await test.clock.pass(MINUTE / 2);
  expect(await test.triggers.views.heatMap("T", at(0) - 365 * DAY, at(2))).toEqual({
    cellIs: "hour",
    cells: [
      [at(0) - 365 * DAY, HOUR, 8759, "NotRun"],
      [at(-1), HOUR, 1, "Failed"],
      [at(0), HOUR, 2, "Upcoming"],
    ],
  });
  expect((await test.triggers.views.status("T")).backlog.count).toBe(3653 * 1440 - 6);
  await expect(test.triggers.views.heatMap("T", 0, at(0))).rejects.toThrow("limit of 10000 days");
  await expect(test.triggers.views.heatMap("Files", at(0), at(1))).rejects.toThrow("neither");
});

it("reads a history's pages once, and then only the header", async () => {
  const failures = "@mod(int(formatDateTime(trigger().outputs.windowStartTime, 'HH')), 2)";
  const test = await startTriggers([windows({ startTime: iso(-100), maxConcurrency: 10 }, { failures })]);
  await test.clock.pass(MINUTE);
  const map = () => test.triggers.views.heatMap("T", at(-100), at(0));
  for (const calls of [2, 1]) {
    test.counted.calls = 0;
    expect((await map()).cells).toHaveLength(100);
    expect(test.counted.calls).toBe(calls);
  }
});

it("shows what the windows route does, through stops, backfills, outages and edits", () => {
  const hour = fc.integer({ min: -12, max: 12 });
  const move = fc.oneof(
    fc.tuple(fc.constantFrom("start", "stop", "pass", "outage", "handOver"), hour),
    fc.tuple(fc.constant("backfill"), hour, fc.constantFrom("missing", "failed", "all")),
    fc.tuple(fc.constant("edit"), fc.constantFrom(20, 30, 45, 60, 120)),
  );
  const failures = "@if(equals(mod(div(ticks(utcNow()), 600000000), 3), 0), 1, 0)";
  const define = (isWindows: boolean, interval: number) => {
    const grid = { frequency: "Minute", interval, startTime: iso(-10) };
    return isWindows
      ? windows({ ...grid, maxConcurrency: 3 }, { failures })
      : starting(schedule(grid), ["Job"], { failures });
  };
  const check = async (isWindows: boolean, moves) => {
    let triggers = [define(isWindows, 30)];
    let isEdited = false;
    let test = await startTriggers(triggers, [job("Job", 60)], { idleMs: 60_000 });
    for (const [kind, amount, which] of moves) {
      if (kind === "start" || kind === "stop") await test.triggers[kind]("T");
      if (kind === "handOver") await test.triggers.start("T", { fromMs: at(amount) });
      if (kind === "backfill") await test.backfill(amount, amount + 3, which);
      if (kind === "outage") test = await test.restart(Math.abs(amount) * 20 * MINUTE, triggers);
      // A schedule that returns to times it once had would find their runs, which the map has painted over.
      if (kind === "edit" && (isWindows || !isEdited))
        await test.edit((triggers = [define(isWindows, amount)]));
      isEdited ||= kind === "edit";
      await test.clock.pass(kind === "pass" ? Math.abs(amount) * 5 * MINUTE : MINUTE / 2);

      const listed = await test.firings("T", -12, 24);
      const mapped = new Map(expand(await test.triggers.views.heatMap("T", at(-12), at(25))));
      const statuses = listed.map((one) => mapped.get(Date.parse(one.windowStart ?? one.dueAt)));
      expect(statuses.map((status) => status.replace("Upcoming", "NotRun"))).toEqual(
        listed.map(({ status }) => status),
      );
    }
  };
  return fc.assert(fc.asyncProperty(fc.boolean(), fc.array(move, { minLength: 4, maxLength: 8 }), check), {
    seed: 8,
    numRuns: 20,
  });
});
