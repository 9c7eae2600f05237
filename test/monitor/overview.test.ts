import { expect, onTestFinished, test } from "vitest";
import { writeFactory } from "../support/factory.ts";
import { expectAccessible, openMonitor, screenshot } from "./support/browser.ts";
import { serveFactory } from "./support/served.ts";
import { CALM, loadOrders, troubled } from "./support/shop.ts";

test("a new factory is welcomed, and a failure shows until a rerun from the overview succeeds", async () => {
  const served = await serveFactory(CALM);
  onTestFinished(() => served.stop());
  const page = await openMonitor(served.url);
  await page.getByText("Welcome to shop").waitFor();
  await page.getByText("Nothing needs attention").waitFor();
  await screenshot(page, "welcome");
  await expectAccessible(page);

  await served.run("LoadOrders");
  const attention = page.getByRole("region", { name: "Needs attention" });
  await attention.getByText("has no column Amount").waitFor();
  const broken = served.factory();
  writeFactory(served.folder, { pipelines: [loadOrders(true)] });
  await expect.poll(() => served.factory() !== broken).toBe(true);
  await attention.getByRole("button", { name: "Rerun from failure" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Rerun from failure" }).click();
  await page.waitForURL(/#\/runs\//);
  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByText("Nothing needs attention").waitFor();
});

test("each kind of trouble is said once, with its cause", async () => {
  const served = await serveFactory(troubled());
  onTestFinished(() => served.stop());
  for (let day = 10; day < 18; day++) {
    await served.run("LoadOrders", { day: `2026-01-${day}` });
    await served.run("Refresh");
  }
  await served.run("Nightly");
  await served.engine.createRun("Slow");
  await served.engine.triggers.stop("Paused");
  await fetch(`${served.url}/api/events`, { method: "POST", body: "{}" });

  const page = await openMonitor(served.url);
  const attention = page.getByRole("region", { name: "Needs attention" });
  await expect
    .poll(async () => (await attention.getByRole("heading", { level: 3 }).allInnerTexts()).sort())
    .toEqual([
      "1 event was rejected",
      "Aggregate failed 2 times",
      "EveryHour has 2 failed windows",
      "LoadOrders failed 8 times",
      "Nightly failed",
      "Paused is stopped",
      "Stuck cannot fire",
      "The definitions have 1 error",
    ]);
  expect(await attention.innerText()).toContain("Call › Compare: The totals differ by 12.40.");
  await page.getByRole("region", { name: "Running" }).getByRole("link", { name: "Slow" }).waitFor();
  await page.getByRole("region", { name: "Next to fire" }).getByRole("link", { name: "EveryDay" }).waitFor();
  await attention.getByText("Earlier failures").first().click();
  await screenshot(page, "overview");
  await expectAccessible(page);

  await page.setViewportSize({ width: 400, height: 800 });
  await screenshot(page, "overview-narrow");
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(400);

  await attention.getByRole("button", { name: "Dismiss the failed runs of Nightly" }).dblclick();
  await page.reload();
  await attention.getByText("1 dismissed in this browser").waitFor();
  expect(await attention.innerText()).not.toContain("Nightly");
  await served.run("Nightly");
  await attention.getByRole("heading", { name: "Nightly failed 2 times" }).waitFor();
});
