import { expect, onTestFinished, test } from "vitest";
import { onFunctionsHost, TOKEN } from "../api/hosts.ts";
import { expectAccessible, openMonitor, screenshot } from "./support/browser.ts";
import { serveFactory } from "./support/served.ts";
import { CALM } from "./support/shop.ts";

const REFUSED = { expectedErrors: /status of 401/ };

test("on Azure a function key opens the monitor, which then starts a run and shows why it failed", async () => {
  const { url, host } = await onFunctionsHost(CALM);
  const page = await openMonitor(url, "/pipelines/LoadOrders", REFUSED);
  const addresses: string[] = [];
  page.on("request", (request) => addresses.push(request.url()));
  const key = page.getByLabel("Function key");
  await key.fill("not-the-key");
  await key.press("Enter");
  expect(await page.getByRole("alert").innerText()).toContain("does not accept that function key");
  await screenshot(page, "sign-in");
  await expectAccessible(page);

  await key.fill(` ${host.functionKey} `);
  await key.press("Enter");
  await page.getByRole("link", { name: "Millrace f Azure" }).waitFor();
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await page.getByLabel("day").fill("2026-02-03");
  await page.getByRole("button", { name: "Start the run" }).click();
  await page.waitForURL(/#\/runs\//);
  await page.reload();
  await page.getByText("orders/2026-02-03.csv has no column Amount").first().waitFor();
  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByRole("heading", { name: "LoadOrders failed" }).waitFor();
  expect([...addresses, await page.evaluate("JSON.stringify(localStorage)")].join()).not.toContain(
    host.functionKey,
  );

  await page.getByRole("button", { name: "Sign out" }).click();
  await key.waitFor();
  expect(await page.evaluate("sessionStorage.length")).toBe(0);
});

test("serve --host asks for its token", async () => {
  const served = await serveFactory(CALM, { token: TOKEN });
  onTestFinished(() => served.stop());
  const page = await openMonitor(served.url, "/", REFUSED);
  await page.getByLabel("Token").fill("tökén");
  await page.getByRole("button", { name: "Sign in" }).click();
  expect(await page.getByRole("alert").innerText()).toContain("does not accept that token");
  await page.getByLabel("Token").fill(TOKEN);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByText("Welcome to shop").waitFor();
});

test("with Entra sign-in, a browser is sent to sign in and then back", async () => {
  const { url } = await onFunctionsHost(CALM, { WEBSITE_AUTH_ENABLED: "True" });
  const page = await openMonitor(url, "/runs?status=Failed", REFUSED);
  const link = await page.getByRole("link", { name: "Sign in with Microsoft Entra" }).getAttribute("href");
  const { pathname, searchParams } = new URL(link, url);
  expect([pathname, searchParams.get("post_login_redirect_uri")]).toEqual([
    "/.auth/login/aad",
    "/#/runs?status=Failed",
  ]);
});
