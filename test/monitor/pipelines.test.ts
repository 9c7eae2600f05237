import { afterAll, beforeAll, expect, test } from "vitest";
import { expectAccessible, openMonitor, screenshot } from "./support/browser.ts";
import { type Served, serveFactory } from "./support/served.ts";
import { ODD_NAME, troubled } from "./support/shop.ts";

let served: Served;
beforeAll(async () => {
  served = await serveFactory(troubled());
  for (const name of ["LoadOrders", "Refresh", "Refresh", "Refresh"]) await served.run(name);
});
afterAll(() => served.stop());

test("the list says what each pipeline lacks and how it last did, and its page says how to mend it", async () => {
  const page = await openMonitor(served.url, "/pipelines");
  const row = (name: string) => page.getByRole("row").filter({ hasText: name });
  await row("Train").getByText("Lacks activity:DatabricksNotebook").waitFor();
  await row("LoadOrders").getByText("Failed").waitFor();
  await screenshot(page, "pipelines");
  await expectAccessible(page);

  await page.getByRole("searchbox").pressSequentially("sales/");
  await expect.poll(() => page.locator("tbody tr").count()).toBe(1);
  await page.getByRole("link", { name: "LoadOrders", exact: true }).click();
  await page.getByRole("region", { name: "Activities" }).getByText("Extract").first().waitFor();
  await page.getByRole("region", { name: "Recent runs" }).getByText("has no column Amount").waitFor();
  await screenshot(page, "pipeline");

  await page.goto(`${served.url}/#/pipelines/Misspelt`);
  await page.getByText('Change it to "First".').waitFor();
  expect(await page.getByRole("button", { name: "Run", exact: true }).isDisabled()).toBe(true);
  await screenshot(page, "pipeline-broken");
  await expectAccessible(page);
});

test("a name survives the address, whatever it holds", async () => {
  const page = await openMonitor(served.url, "/pipelines", { expectedErrors: /status of 404/ });
  await page.getByRole("link", { name: ODD_NAME, exact: true }).click();
  await page.getByRole("heading", { name: ODD_NAME }).waitFor();
  await page.reload();
  await page.getByText("No runs yet").waitFor();
  await page.goto(`${served.url}/#/pipelines/${encodeURIComponent("a/b?c#d %25")}`);
  expect(await page.getByRole("alert").innerText()).toContain('no pipeline named "a/b?c#d %25"');
});

test("the form checks what is typed, sends it exactly and once, and opens again with a run's values", async () => {
  const page = await openMonitor(served.url, "/pipelines/Export");
  await page.getByRole("button", { name: "Run", exact: true }).click();
  const start = page.getByRole("button", { name: "Start the run" });
  expect(await page.getByLabel("passphrase").inputValue()).toBe("");
  await page.getByLabel("customerId").fill("9223372036854775807");
  await page.getByLabel("regions").fill("[9007199254740993,");
  await page.getByLabel("isFull").selectOption("True");
  await page.getByLabel("note").fill("");
  await page.getByLabel("passphrase").fill("typed secret");
  await start.click();
  await page.getByText("This is not JSON.").waitFor();
  await screenshot(page, "start");
  await expectAccessible(page);

  await page.getByLabel("regions").fill("[9007199254740993]");
  await start.dblclick();
  await page.waitForURL(/#\/runs\//);
  const runs = await served.engine.queries.latestRuns("Export", 5);
  expect(runs.map(({ parameters }) => parameters)).toEqual([
    {
      customerId: "9223372036854775807",
      rate: "0.5",
      regions: "[9007199254740993]",
      isFull: "True",
      note: "",
      passphrase: "**********",
    },
  ]);

  await page.getByRole("link", { name: "Run with other values" }).click();
  expect(await page.getByRole("dialog").getByLabel("customerId").inputValue()).toBe("9223372036854775807");
  expect(await page.getByRole("dialog").getByLabel("passphrase").inputValue()).toBe("");
  await page.getByText("The earlier value is hidden").waitFor();
});
