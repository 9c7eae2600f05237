import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { Decimal } from "../../src/values/decimal.ts";
import { call, forEach, ifThen, set, wait } from "../pipelines/activities.ts";
import { activity, declare, pipeline, trigger } from "../support/definitions.ts";
import { mockServer } from "../support/web.ts";
import { expectAccessible, openMonitor, screenshot } from "./support/browser.ts";
import { type Served, serveFactory } from "./support/served.ts";

const HOSTILE = `<img src=x onerror=alert(1)> %2F#?/\u202e`;
const URL_GIVEN = "@pipeline().parameters.url";
const withUrl = { parameters: declare({ url: "String" }) };

const fail = (name: string, message: string) => activity(name, "Fail", { message, errorCode: "Rejected" });
const web = (name: string, url: string, extras = {}) =>
  activity(name, "WebActivity", { method: "GET", url }, extras);
const reference = (referenceName: string, type: string, parameters = {}) => ({
  referenceName,
  type,
  parameters,
});
const dataset = (name: string, service: string, location: object, parameters = {}) => ({
  name,
  properties: {
    type: "DelimitedText",
    linkedServiceName: reference(service, "LinkedServiceReference", parameters),
    typeProperties: { location, firstRowAsHeader: true },
    ...(service === "Site" && withUrl),
  },
});

const FACTORY = {
  linkedServices: [
    { name: "Lake", properties: { type: "AzureBlobStorage", typeProperties: {} } },
    {
      name: "Site",
      properties: {
        type: "HttpServer",
        ...withUrl,
        typeProperties: { url: "@{linkedService().url}", authenticationType: "Anonymous" },
      },
    },
  ],
  datasets: [
    dataset("Feed", "Site", { type: "HttpServerLocation" }, { url: "@dataset().url" }),
    dataset("Orders", "Lake", { type: "AzureBlobStorageLocation", container: "raw", fileName: "orders.csv" }),
  ],
  triggers: [
    trigger(
      "Hourly",
      "TumblingWindowTrigger",
      {
        frequency: "Hour",
        interval: 1,
        startTime: "2026-01-15T06:00:00Z",
        endTime: "2026-01-15T07:00:00Z",
        maxConcurrency: 1,
      },
      "FailsAtFirst",
    ),
  ],
  pipelines: [
    pipeline("FailsAtFirst", [
      ifThen("Is first", "@equals(pipeline().RunId, pipeline().GroupId)", [fail("Reject", "Too early.")]),
    ]),
    pipeline(
      "LoadRegions",
      [
        set("Pick day", "day", "2026-01-15"),
        forEach(
          "Each region",
          ["north", "south", "east"],
          [
            call("Load region", "LoadRegion", {
              parameters: { url: "@{pipeline().parameters.url}/@{item()}" },
            }),
          ],
          {},
          { after: "Pick day" },
        ),
        wait("Publish", 0, { after: "Each region" }),
        wait("Alert the team", 0, { after: { "Each region": "Failed" } }),
        wait("Write the log", 0, { after: { "Each region": "Completed" } }),
      ],
      { ...withUrl, variables: declare({ day: "String" }) },
    ),
    pipeline(
      "LoadRegion",
      [
        wait("Prepare", 0),
        ifThen("Is open", "@bool(1)", [web("Fetch orders", URL_GIVEN)], [], { after: "Prepare" }),
      ],
      withUrl,
    ),
    pipeline(
      "Retried",
      [
        web("Fetch", URL_GIVEN, { policy: { retry: 1, retryIntervalInSeconds: 1 } }),
        forEach("Each", [1, 2], [wait("Pause", 0)], {}, { after: "Fetch" }),
      ],
      withUrl,
    ),
    pipeline("Slow", [wait("Pause", 3600), wait("Later", 0, { after: "Pause" })]),
    pipeline(
      "Download",
      [
        activity(
          "Copy orders",
          "Copy",
          { source: { type: "DelimitedTextSource" }, sink: { type: "DelimitedTextSink" } },
          {
            inputs: [reference("Feed", "DatasetReference", { url: URL_GIVEN })],
            outputs: [reference("Orders", "DatasetReference")],
          },
        ),
      ],
      withUrl,
    ),
    pipeline(
      "Hostile",
      [
        set("__proto__", "kept", "@pipeline().parameters.numbers"),
        forEach(HOSTILE, [HOSTILE], [fail("constructor", "@item()")], {}, { after: "__proto__" }),
      ],
      { parameters: declare({ numbers: "Array" }), variables: declare({ kept: "Array" }) },
    ),
    pipeline(
      "Large",
      [
        set("Keep", "text", "@pipeline().parameters.text"),
        forEach("Each", "@range(0, 10000)", [
          ifThen("Is bad", "@equals(item(), 8765)", [fail("Reject", "Item @{item()} is bad.")]),
        ]),
      ],
      { parameters: declare({ text: "String" }), variables: declare({ text: "String" }) },
    ),
  ],
};

let served: Served;
beforeAll(async () => void (served = await serveFactory(FACTORY)));
afterAll(() => served.stop());

async function openRun(runId: string, choices = "") {
  return partsOf(await openMonitor(served.url, `/runs/${runId}${choices}`));
}

function partsOf(page) {
  const node = (name: string) => page.getByRole("group", { name, exact: true });
  return {
    page,
    node,
    select: (name: string) => node(name).getByRole("link").first().click(),
    enter: (name: string) => node(name).getByRole("link").last().click(),
    panel: page.getByRole("complementary", { name: "Selected activity" }),
    cause: page.getByRole("region", { name: "Root cause" }),
    confirm: (name: string) => page.getByRole("dialog").getByRole("button", { name }).dblclick(),
    status: (text: string) => page.getByRole("status", { name: "Run status" }).getByText(text).waitFor(),
  };
}

test("a failed run is found, its cause read, and a rerun from failure succeeds", async () => {
  let isDown = true;
  const site = await mockServer(({ url }) =>
    isDown && url === "/south"
      ? { status: 503, body: "The south depot is closed." }
      : { body: { orders: 3 } },
  );
  await served.run("LoadRegions", { url: site.url });
  const { page, node, cause, confirm, status } = partsOf(await openMonitor(served.url, "/runs"));
  await page
    .getByRole("row")
    .filter({ hasText: "Failed" })
    .getByRole("link", { name: "LoadRegions" })
    .first()
    .click();

  await cause.getByText("The south depot is closed.").waitFor();
  expect(await cause.getByRole("heading").textContent()).toContain("Fetch orders failed");
  await node("Each region").getByText("3 items · 1 failed").waitFor();
  await page.getByLabel("Publish runs if Each region succeeded: not met").waitFor({ state: "attached" });
  await page.getByLabel("Alert the team runs if Each region failed: met").waitFor({ state: "attached" });
  await screenshot(page, "run-failed");
  await expectAccessible(page);

  isDown = false;
  await cause.getByRole("button", { name: "Rerun from failure" }).click();
  await confirm("Rerun from failure");
  await status("Succeeded");
  await node("Pick day").getByText("Reused").waitFor();
  await page.getByRole("link", { name: "Attempt 2" }).waitFor();
  expect(await page.getByRole("link", { name: /^Attempt/ }).count()).toBe(2);
  expect(site.requests.map(({ url }) => url).sort()).toEqual(["/east", "/north", "/south", "/south"]);
  await screenshot(page, "run-rerun");

  await page.getByRole("link", { name: "Attempt 1" }).click();
  await cause.getByRole("button", { name: "Rerun from failure" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByText("could load the same data twice").waitFor();
  expect(await dialog.getByRole("button", { name: "Rerun from failure" }).isDisabled()).toBe(true);
  await dialog.getByRole("button", { name: "Close" }).click();
  await page.getByRole("link", { name: "Attempt 2" }).click();
});

test("an iteration, a child run and a branch are drilled into, and left again", async () => {
  const site = await mockServer(({ url }) => (url === "/south" ? { status: 503, body: "Closed." } : {}));
  const { runId } = await served.run("LoadRegions", { url: site.url });
  const { page, node, select, enter, panel, cause } = await openRun(runId);
  await select("Each region");
  await panel.getByRole("button", { name: "All 3" }).click();
  await panel.getByText('"north"').waitFor();
  await screenshot(page, "run-loop");
  await panel.getByRole("link", { name: 'Failed iteration 2 "south"' }).click();
  await page.getByRole("navigation", { name: "Containers" }).getByText('Iteration 2 "south"').waitFor();
  await screenshot(page, "run-iteration");
  await enter("Load region");
  await node("Is open").getByRole("link", { name: "Branch: True" }).click();
  await select("Fetch orders");
  await panel.getByRole("region", { name: "Input" }).getByText(`${site.url}/south`).waitFor();
  await screenshot(page, "run-activity");
  await expectAccessible(page);
  const reached = page.url();

  await page
    .getByRole("region", { name: "About this run" })
    .getByRole("link", { name: "LoadRegions" })
    .click();
  await panel.getByRole("heading", { name: "Load region" }).waitFor();
  await page
    .getByRole("navigation", { name: "Containers" })
    .getByRole("link", { name: "Activities" })
    .click();
  await node("Publish").getByText("Skipped").waitFor();
  await cause.getByRole("link", { name: "Fetch orders" }).click();
  await panel.getByRole("region", { name: "Error" }).waitFor();
  expect(page.url()).toBe(reached);
});

test("the Gantt chart has a bar for each attempt, and a rerun starts from its selection", async () => {
  const site = await mockServer({ status: 500 }, {});
  const { runId } = await served.run("Retried", { url: site.url });
  const { page, panel, confirm, node } = await openRun(runId, "?view=gantt");
  await page.getByRole("img", { name: "Attempt 1, Failed" }).waitFor();
  await page.getByRole("img", { name: "Attempt 2, Succeeded" }).waitFor();
  await page.getByRole("button", { name: "Inside Each" }).click();
  await page.getByRole("button", { name: "Inside Iteration 2" }).click();
  await page.getByRole("link", { name: "Pause" }).waitFor();
  await page.getByRole("link", { name: "Fetch", exact: true }).press("Enter");
  await panel.getByRole("link", { name: "Attempt 1" }).click();
  await panel.getByRole("region", { name: "Error" }).waitFor();
  await screenshot(page, "run-gantt");
  await expectAccessible(page);

  await page.getByRole("link", { name: "Each", exact: true }).click();
  await panel.getByRole("button", { name: "Rerun from here" }).click();
  await confirm("Rerun from here");
  await node("Fetch").getByText("Reused").waitFor();
  expect(site.requests).toHaveLength(2);
});

test("the rerun of a window's run says what it will do to the window, and does it", async () => {
  const filters = [{ operand: "PipelineName", operator: "Equals", values: ["FailsAtFirst"] }];
  const { runId } = await vi.waitUntil(
    async () => (await served.engine.queries.pipelineRuns({ filters })).value[0],
    20_000,
  );
  const { page, cause, confirm, status } = await openRun(runId);
  await cause.getByRole("button", { name: "Rerun from failure" }).click();
  await page.getByRole("dialog").getByText("If this rerun succeeds, so does the window").waitFor();
  await screenshot(page, "run-window-dialog");
  await expectAccessible(page);
  await confirm("Rerun from failure");
  await status("Succeeded");
  const window = page.getByRole("definition").filter({ hasText: "2026-01-15 06:00:00" });
  await window.getByText("Succeeded").waitFor();
  expect(await window.getByRole("link").getAttribute("href")).toContain("#/triggers/Hourly?at=2026-01-15T06");
});

test("a run says what it waits for, and is cancelled", async () => {
  const { page, node, confirm, status } = await openRun(await served.engine.createRun("Slow"));
  await page.getByText("Pause waits until").waitFor();
  await screenshot(page, "run-waiting");
  await page.getByRole("button", { name: "Cancel run" }).click();
  await confirm("Cancel run");
  await status("Cancelled");
  await node("Pause").getByText("Cancelled").waitFor();
  expect(await node("Later").textContent()).toContain("Not run");
});

test("a copy shows its progress while it runs, and keeps the focus where it is", async () => {
  const half = "1,north\n".repeat(125_000);
  let finish;
  const site = await mockServer(({ method }, response) => {
    response.writeHead(200, { "content-length": 2 * half.length });
    if (method !== "GET") return void response.end();
    response.write(half);
    finish = () => response.end(half);
  });
  const { page, node, panel, status } = await openRun(
    await served.engine.createRun("Download", { parameters: { url: site.url } }),
  );
  await node("Copy orders").getByRole("link").press("Enter");
  await node("Copy orders").getByText("1.0 MB").waitFor();
  await screenshot(page, "run-copying");
  finish();
  await status("Succeeded");
  await panel.getByRole("region", { name: "Data copied" }).getByText("2.0 MB").first().waitFor();
  expect(await node("Copy orders").locator(":focus").count()).toBe(1);
  await screenshot(page, "run-copied");
});

test("hostile names and errors stay text, and numbers stay exact", async () => {
  const { runId } = await served.run("Hostile", {
    numbers: [9223372036854775807n, new Decimal("0.1234567890123456789012345")],
  });
  const { page, node, select, panel, cause } = await openRun(runId);
  await cause.getByText(HOSTILE).first().waitFor();
  await select("__proto__");
  const output = await panel.getByRole("region", { name: "Output" }).textContent();
  expect(output).toMatch(/9223372036854775807,\s+0\.1234567890123456789012345/);
  await page.getByRole("region", { name: "Parameters" }).getByText("9223372036854775807").first().waitFor();
  await select(HOSTILE);
  await panel.getByRole("link", { name: "constructor" }).click();
  await node("constructor").getByText("Failed").waitFor();
  expect(await page.locator("main img").count()).toBe(0);
  await page.setViewportSize({ width: 400, height: 800 });
  await screenshot(page, "run-narrow");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(400);
});

test("a huge output and a long loop stay small on the wire and on the page", async () => {
  const { runId } = await served.run("Large", { text: "x".repeat(5_000_000) });
  const { page, select, panel } = await openRun(runId);
  const sizes = [];
  page.on(
    "response",
    (response) =>
      response.url().includes("/api/") && sizes.push(Number(response.headers()["content-length"])),
  );
  await page.reload();
  await select("Each");
  await panel.getByRole("link", { name: "Item 8765 is bad." }).click();
  await page.getByRole("button", { name: "Gantt" }).click();
  await page.getByText("Iteration 8,767").waitFor();
  await screenshot(page, "run-long-gantt");
  await page.getByRole("link", { name: "Keep" }).click();
  await panel.getByRole("region", { name: "Output" }).getByText("about 5.0 MB").waitFor();
  await screenshot(page, "run-large");
  expect(Math.max(...sizes)).toBeLessThan(30_000);
  expect(await page.evaluate(() => document.body.outerHTML.length)).toBeLessThan(120_000);

  const saved = page.waitForEvent("download");
  await panel.getByRole("button", { name: "Download output" }).click();
  expect(JSON.parse(readFileSync(await (await saved).path(), "utf8")).value).toHaveLength(5_000_000);
});
