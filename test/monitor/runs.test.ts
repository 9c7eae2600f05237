import { afterAll, beforeAll, expect, test } from "vitest";
import { expectAccessible, openMonitor, screenshot } from "./support/browser.ts";
import { type Served, serveFactory } from "./support/served.ts";
import { CALM } from "./support/shop.ts";

let served: Served;
beforeAll(async () => {
  served = await serveFactory(CALM);
  await served.run("Export");
  await Promise.all(Array.from({ length: 100 }, () => served.run("Refresh")));
  const { runId } = await served.run("LoadOrders", { day: "<i>today</i>".padEnd(90, "_") });
  await served.ended(
    await served.engine.createRun("LoadOrders", { referenceRunId: runId, isRecovery: true }),
  );
  await served.engine.createRun("Slow", { by: "ana@example.com" });
});
afterAll(() => served.stop());

test("filters are in the address, and a rerun folds its group", async () => {
  const page = await openMonitor(served.url, "/runs");
  const rows = page.locator("tbody tr");
  await page.getByRole("button", { name: "Failed", exact: true }).click();
  await expect.poll(() => rows.count()).toBe(1);
  expect(page.url()).toContain("#/runs?status=Failed");
  expect(await rows.innerText()).toContain("Load: The file orders/<i>today</i>___");
  await page.getByRole("button", { name: "Earlier runs" }).click();
  await rows.nth(1).getByText("By hand").waitFor();
  await expectAccessible(page);

  await page.getByRole("combobox", { name: "Pipeline" }).selectOption("Refresh");
  await page.getByText("No run fits these filters").waitFor();
  await page.goBack();
  await page.goBack();
  await expect.poll(() => rows.count()).toBe(100);
  await page.getByRole("combobox", { name: "Time" }).selectOption("Between days (UTC)");
  await page.getByLabel("To", { exact: true }).fill("2020-01-01");
  await page.getByText("No run fits these filters").waitFor();
});

test("older runs are a page away, and a run can be cancelled from its row", async () => {
  const page = await openMonitor(served.url, "/runs");
  await page.getByRole("button", { name: "Older" }).click();
  await page.getByRole("link", { name: "Export" }).waitFor();
  await page.getByRole("button", { name: "Newest" }).click();
  const row = page.getByRole("row").filter({ hasText: "ana@example.com" });
  await page.getByRole("button", { name: "Earlier runs" }).click();
  await screenshot(page, "runs");
  await row.getByRole("button", { name: "Cancel run" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Cancel run" }).click();
  await row.getByText("Cancelled by this machine").waitFor();

  await page.setViewportSize({ width: 400, height: 800 });
  await screenshot(page, "runs-narrow");
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(400);
});
