import { afterAll, beforeAll, expect, test } from "vitest";
import { activity, pipeline } from "../support/definitions.ts";
import { expectAccessible, openMonitor } from "./support/browser.ts";
import { type Served, serveFactory } from "./support/served.ts";

let served: Served;
beforeAll(async () => {
  served = await serveFactory({
    pipelines: [pipeline("Pause", [activity("Wait", "Wait", { waitTimeInSeconds: 0 })])],
  });
});
afterAll(() => served.stop());

test("an address that names no page says so", async () => {
  await served.run("Pause");
  const page = await openMonitor(served.url, "/nowhere%");
  await page.getByRole("heading", { name: "No such page" }).waitFor();
  expect(await page.title()).toBe("No such page · Millrace");
  await expectAccessible(page);
});
