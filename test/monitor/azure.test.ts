// Tables, with their limits on keys and rows, and payloads in blobs, under the views that read most.
import { expect, test } from "vitest";
import { onFunctionsHost } from "../api/hosts.ts";
import { append, fail, forEach, ifThen } from "../pipelines/activities.ts";
import { declare, pipeline, trigger } from "../support/definitions.ts";
import { openMonitor } from "./support/browser.ts";

const HOURS = { startTime: "2026-03-02T00:00:00Z", endTime: "2026-03-02T03:00:00Z" };
const RESOURCES = {
  pipelines: [
    pipeline(
      "Loop",
      [
        forEach("Each", "@pipeline().parameters.shops", [
          append("Note", "seen", "@item().id"),
          ifThen("Bad", "@equals(item().id, 28)", [fail("Reject")]),
        ]),
      ],
      { parameters: declare({ shops: "Array" }), variables: declare({ seen: "Array" }) },
    ),
    pipeline("Hour", [ifThen("Late", "@contains(pipeline().parameters.at, 'T01')", [fail("Refuse")])], {
      parameters: declare({ at: "String" }),
    }),
  ],
  triggers: [
    trigger(
      "Hourly",
      "TumblingWindowTrigger",
      { frequency: "Hour", interval: 1, maxConcurrency: 3, ...HOURS },
      "Hour",
      {
        at: "@trigger().outputs.windowStartTime",
      },
    ),
  ],
};

test("on Azure, a run's loop and large values, a heat map, a backfill and the events can be used", async () => {
  const { url, host, api } = await onFunctionsHost(RESOURCES);
  const shops = Array.from({ length: 30 }, (_, id) => ({ id, notes: "é".repeat(20_000) }));
  const { runId } = await api.ended(await api.createRun("Loop", { shops }));
  await api.post("/events", { subject: "half an event" });
  expect(await api.get(`/pipelineruns/${runId}/value?kind=parameter&of=shops`)).toEqual(shops);
  expect(await api.get(`/pipelineruns/${runId}/value?kind=variable&of=seen`)).toHaveLength(30);

  const page = await openMonitor(url, `/runs/${runId}?activity=Each`, { expectedErrors: /status of 401/ });
  await page.getByLabel("Function key").fill(host.functionKey);
  await page.getByRole("button", { name: "Sign in" }).click();
  const cause = page.getByRole("region", { name: "Root cause" });
  await cause.getByText("iteration 29").waitFor();
  await page.getByText('{ "id": 28,').waitFor();
  await cause.getByRole("link", { name: "Reject" }).click();
  await page.getByRole("button", { name: "Rerun from here" }).waitFor();
  await page.getByRole("region", { name: "Input" }).waitFor();

  await page.goto(`${url}/#/triggers/Hourly?range=day&until=2026-03-02`);
  await page.getByRole("button", { name: "Backfill…" }).click();
  await page.getByRole("button", { name: "Run 3 windows" }).click();
  await page.getByRole("application", { name: /1 failed, 2 succeeded/ }).waitFor();
  await page.getByRole("button", { name: "Previous failure" }).click();
  await page.getByRole("region", { name: "Window", exact: true }).getByText("Late › Refuse: ").waitFor();

  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByRole("heading", { name: "Hourly has 1 failed window" }).waitFor();
  await page.getByRole("link", { name: "Events", exact: true }).click();
  await page.getByText("half an event").first().waitFor();
});
