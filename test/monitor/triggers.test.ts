import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { HOUR, on, stopped } from "../engine/triggers-support.ts";
import { activity, declare, pipeline, trigger } from "../support/definitions.ts";
import { expectAccessible, openMonitor, screenshot } from "./support/browser.ts";
import { type Served, serveFactory } from "./support/served.ts";

const HOSTILE = "<img src=x onerror=alert(1)> 50% #1";
const START = Date.parse("2026-03-02T00:00:00Z");
const hour = (count: number) => new Date(START + count * HOUR).toISOString();
const WEEK = "range=week&until=2026-03-08";

const load = pipeline(
  "Load",
  [
    activity("Check", "IfCondition", {
      expression: { type: "Expression", value: "@pipeline().parameters.fails" },
      ifTrueActivities: [
        activity("Refuse", "Fail", { message: "<b>No rows</b> for this hour", errorCode: "Empty" }),
      ],
    }),
  ],
  { parameters: declare({ fails: "Bool" }) },
);

function hourly(name: string, hours: number, settings = {}, fails: unknown = false) {
  const span = { startTime: hour(0), endTime: hour(hours), maxConcurrency: 10 };
  return trigger(
    name,
    "TumblingWindowTrigger",
    { frequency: "Hour", interval: 1, ...span, ...settings },
    "Load",
    { fails },
  );
}

let served: Served;
beforeAll(async () => {
  const recurrence = { frequency: "Day", interval: 1, startTime: hour(6) };
  served = await serveFactory({
    pipelines: [load],
    triggers: [
      hourly("Raw", 30, {}, "@contains(trigger().outputs.windowStartTime, '02T05')"),
      hourly("Curated", 30, { dependsOn: [on("Raw")] }),
      stopped(hourly("Dragged", 168)),
      stopped(hourly("Typed", 168)),
      stopped(hourly("Held", 168, { dependsOn: [on("Typed", "3.00:00:00")] })),
      stopped(hourly(HOSTILE, 5)),
      stopped(trigger("Nightly", "ScheduleTrigger", { recurrence }, "Load", { fails: false })),
      trigger("Broken", "ScheduleTrigger", { recurrence }, "Missing"),
    ],
  });
  await vi.waitUntil(
    async () => {
      const { backlog, running, waiting } = await served.engine.triggers.views.status("Curated");
      return backlog.count + running === 0 && waiting === 1;
    },
    { timeout: 50_000 },
  );
});
afterAll(() => served.stop());

const mapOf = (page, counts: RegExp = /^Heat map/) => page.getByRole("application", { name: counts });

/** The middle of an hour in the week's map, whose rows are days. */
async function pointAt(page, count: number): Promise<[number, number]> {
  const box = await mapOf(page).locator("g.cells-NotRun").boundingBox();
  return [
    box.x + (box.width * ((count % 24) + 0.5)) / 24,
    box.y + (box.height * (Math.floor(count / 24) + 0.5)) / 7,
  ];
}

it("backfills a range that is dragged over, after a preview", async () => {
  const page = await openMonitor(served.url, `/triggers/Dragged?${WEEK}`);
  await mapOf(page, /168 not run/).waitFor();
  await page.mouse.move(...(await pointAt(page, 20)));
  await page.mouse.down();
  await page.mouse.move(...(await pointAt(page, 31)), { steps: 3 });
  await page.mouse.up();
  await page.getByText("12 windows will run").waitFor();
  await page.keyboard.down("Shift");
  await page.mouse.click(...(await pointAt(page, 29)));
  await page.keyboard.up("Shift");
  await page.getByText("10 windows will run").waitFor();
  await screenshot(page, "trigger-backfill");
  await expectAccessible(page);

  await page.getByRole("button", { name: "Run 10 windows" }).dblclick();
  await mapOf(page, /10 succeeded, 158 not run/).waitFor();
  await page.getByRole("region", { name: "Backfill", exact: true }).getByText("10 of 10 done").waitFor();
  const { value } = await served.engine.triggers.timetables.firings(
    "Dragged",
    START,
    START + 168 * HOUR,
    200,
  );
  expect(value.flatMap(({ status }, count) => (status === "Succeeded" ? count : []))).toEqual([
    20, 21, 22, 23, 24, 25, 26, 27, 28, 29,
  ]);
});

it("backfills by keyboard, and by typed times in the user's zone", async () => {
  const page = await openMonitor(served.url, `/triggers/Typed?${WEEK}`);
  await mapOf(page).focus();
  for (const key of ["Home", "ArrowDown", "Shift+ArrowRight", "Shift+ArrowRight"])
    await page.keyboard.press(key);
  await page.getByRole("button", { name: "Run 3 windows" }).waitFor();
  expect(await page.getByLabel("From (UTC)").inputValue()).toBe("2026-03-03T00:00");

  await page.evaluate(() => {
    localStorage.setItem("millrace.zone", "local");
    dispatchEvent(new StorageEvent("storage"));
  });
  await page.getByLabel("To (Asia/Tokyo)").fill("2026-03-03T14:00");
  await page.getByRole("button", { name: "Run 5 windows" }).press("Enter");
  await mapOf(page, /5 succeeded/).waitFor();
});

it("says what holds up a backfill, and cancels it", async () => {
  const page = await openMonitor(served.url, `/triggers/Held?${WEEK}&from=${hour(0)}&to=${hour(2)}`);
  await page.getByRole("button", { name: "Run 2 windows" }).click();
  await page.getByText('It waits for the window of "Typed"').waitFor();
  await screenshot(page, "trigger-backfilling");
  await page.getByRole("button", { name: "Cancel backfill" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Cancel backfill" }).click();
  await mapOf(page, /2 cancelled/).waitFor();
});

it("shows why a window waits, and leads to the failure behind it", async () => {
  const page = await openMonitor(served.url, "/triggers/Curated");
  const cell = await mapOf(page, /1 waiting, 29 succeeded/)
    .locator("g.cells-Waiting .fill")
    .boundingBox();
  await page.mouse.click(cell.x + cell.width / 2, cell.y + cell.height / 2);
  const details = page.getByRole("region", { name: "Window", exact: true });
  await details.getByText("which failed and must be rerun").waitFor();
  await screenshot(page, "trigger-waiting");

  await details.getByRole("link", { name: "Go to that window" }).click();
  await details.getByText("Check › Refuse: <b>No rows</b> for this hour").waitFor();
  await details.getByRole("button", { name: "Rerun" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Rerun" }).dblclick();
  await details.getByRole("row", { name: /^2 Failed Load/ }).waitFor();
  await screenshot(page, "trigger-failed");
  await expectAccessible(page);
});

it("jumps to a failure outside the range, and lists failed trigger runs", async () => {
  const page = await openMonitor(served.url, "/triggers/Raw?range=day&until=2026-05-01");
  await page.getByText("No window starts in this range.").waitFor();
  await page.getByRole("button", { name: "Previous failure" }).click();
  await mapOf(page, /24 windows: 1 failed/).waitFor();
  await page.getByRole("region", { name: "Window", exact: true }).getByText("2026-03-02 05:00:00").waitFor();

  await page.getByRole("button", { name: "Trigger runs" }).click();
  await page
    .getByRole("row", { name: /Succeeded/ })
    .first()
    .waitFor();
  await screenshot(page, "trigger-runs");
  await page.getByLabel("Status").selectOption("Failed");
  await page
    .getByRole("row", { name: /Succeeded/ })
    .first()
    .waitFor({ state: "detached" });
  expect(
    await page
      .getByRole("row", { name: /Failed/ })
      .first()
      .innerText(),
  ).toContain("No rows");
});

it("starts a trigger after showing its backlog, from a hand-over time, and stops it", async () => {
  const page = await openMonitor(served.url, "/triggers");
  await page
    .getByRole("row", { name: /Broken/ })
    .getByText("Blocked")
    .waitFor();
  await screenshot(page, "triggers");
  await expectAccessible(page);

  await page.getByRole("button", { name: `Start ${HOSTILE}` }).click();
  await page.getByText("A backlog of 5 windows").waitFor();
  await page.getByRole("checkbox", { name: /Take over/ }).check();
  await page.getByLabel("Hand-over time").fill("2026-03-02T03:00");
  await page.getByText("A backlog of 2 windows").waitFor();
  await screenshot(page, "trigger-start");
  await page.getByRole("button", { name: "Start and run 2 windows" }).click();
  await page.getByRole("link", { name: HOSTILE }).click();
  await mapOf(page, /2 succeeded, 3 skipped/).waitFor();
  expect(await page.getByRole("heading", { level: 1 }).innerText()).toBe(HOSTILE);

  await page.getByRole("button", { name: `Stop ${HOSTILE}` }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Stop" }).click();
  await page.getByRole("button", { name: `Start ${HOSTILE}` }).waitFor();
  expect(await served.engine.triggers.isStarted(HOSTILE)).toBe(false);
});

it("runs one occurrence of a stopped schedule", async () => {
  const page = await openMonitor(served.url, `/triggers/Nightly?range=month&at=${hour(30)}`, { width: 400 });
  await page.getByRole("button", { name: "Run now" }).click();
  await mapOf(page, /1 succeeded/).waitFor();
  await screenshot(page, "trigger-narrow");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(400);
});
