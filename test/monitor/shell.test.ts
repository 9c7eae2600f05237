import { afterAll, beforeAll, expect, test } from "vitest";
import { expectAccessible, openMonitor, screenshot } from "./support/browser.ts";
import { type Served, serveFactory } from "./support/served.ts";
import { CALM } from "./support/shop.ts";

let served: Served;
beforeAll(async () => {
  served = await serveFactory(CALM);
});
afterAll(() => served.stop());

test("the keyboard skips to the content, jumps by name or run id, and goes to sections", async () => {
  const { runId } = await served.run("Refresh");
  const page = await openMonitor(served.url, "/nowhere%");
  const { keyboard } = page;
  const heading = (name: string) => page.getByRole("heading", { name, level: 1 }).waitFor();
  const focused = () => page.evaluate("document.activeElement.localName");
  await heading("No such page");
  await page.getByRole("link", { name: "Millrace shop Local" }).waitFor();
  await keyboard.press("Tab");
  await keyboard.press("Enter");
  expect(await focused()).toBe("main");

  await keyboard.press("/");
  await page.getByRole("dialog").waitFor();
  await screenshot(page, "jump");
  await expectAccessible(page);
  await keyboard.type("orders");
  await keyboard.press("Enter");
  await heading("LoadOrders");
  await keyboard.press("Control+k");
  await page.getByRole("combobox").fill(` ${runId.toUpperCase()} `);
  await keyboard.press("Enter");
  await heading("Refresh");
  await page.getByRole("link", { name: "Overview" }).click();
  await expect.poll(focused).toBe("main");
  await keyboard.type("gr");
  await heading("Runs");
});

test("the theme and the time zone are kept, and the theme holds before the monitor's code has loaded", async () => {
  const { runStart } = await served.run("Export");
  const page = await openMonitor(served.url, "/runs?pipeline=Export", { expectedErrors: /ERR_FAILED/ });
  const hour = async () => Number((await page.locator("time").innerText()).slice(11, 13));
  expect(await hour()).toBe(new Date(runStart).getUTCHours());
  await page.getByRole("button", { name: "UTC" }).click();
  await page.getByRole("button", { name: "Switch to the dark theme" }).click();
  await page.reload();
  expect(await hour()).toBe((new Date(runStart).getUTCHours() + 9) % 24);

  await page.route("**/*.js", (route) => route.abort());
  await page.reload();
  expect(await page.evaluate("getComputedStyle(document.documentElement).colorScheme")).toBe("dark");
});

test("a banner says when the factory drains, and while the server is away", async () => {
  await served.engine.drain.begin(1);
  await expect.poll(async () => (await served.engine.health()).isDraining).toBe(true);
  const page = await openMonitor(served.url, "/", { expectedErrors: /ERR_FAILED/ });
  await page.getByText("The factory is draining.").waitFor();
  await served.engine.drain.resume();

  await page.route("**/api/**", (route) => route.abort());
  await page.getByRole("link", { name: "Pipelines" }).click();
  await page.getByText("The server is away.").waitFor();
  await screenshot(page, "away");
  await page.unrouteAll();
  await page.getByText("The server is away.").waitFor({ state: "hidden" });
});

test("a page that breaks says so, and the others still work", async () => {
  const page = await openMonitor(served.url, "/runs", { expectedErrors: /TypeError/ });
  await page.route("**/api/overview*", (route) => route.fulfill({ json: {} }));
  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByRole("heading", { name: "This page cannot be shown" }).waitFor();
  await page.getByRole("link", { name: "Pipelines" }).click();
  expect(await page.getByRole("link", { name: "Slow" }).innerText()).toBe("Slow");
});
