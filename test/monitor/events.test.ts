import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { onBlobs, stopped } from "../engine/triggers-support.ts";
import { activity, declare, pipeline } from "../support/definitions.ts";
import { expectAccessible, openMonitor, screenshot } from "./support/browser.ts";
import { serveFactory } from "./support/served.ts";

it("tells what became of each dropped file, and why one started nothing", async () => {
  const served = await serveFactory({
    pipelines: [
      pipeline("Job", [activity("Pause", "Wait", { waitTimeInSeconds: 0 })], {
        parameters: declare({ label: "String" }),
      }),
    ],
    triggers: [
      onBlobs({ blobPathEndsWith: ".csv" }, "Orders"),
      stopped(onBlobs({ blobPathBeginsWith: "/old/" }, "Archive")),
    ],
  });
  onTestFinished(() => served.stop());
  const page = await openMonitor(served.url, "/events");
  await page.getByText("No events in the last seven days.").waitFor();
  await screenshot(page, "events-empty");

  const lake = served.watched()[0].folder;
  for (const container of ["in", "old"]) mkdirSync(join(lake, container), { recursive: true });
  for (const path of ["in/orders.csv", "in/orders.xlsx", "old/2019.csv"])
    writeFileSync(join(lake, path), "a,b\n");
  const subject = "<img src=x onerror=alert(1)>";
  await fetch(`${served.url}/api/events`, { method: "POST", body: JSON.stringify({ subject }) });

  const row = (name: string) => page.getByRole("row").filter({ hasText: name });
  await row("in/orders.csv").getByText("Succeeded").first().waitFor();
  await row("old/2019.csv").getByText("Trigger stopped").waitFor();
  await row(subject).getByText("Rejected").waitFor();
  await screenshot(page, "events");
  await expectAccessible(page);

  await page.getByRole("searchbox").fill("in/orders.xlsx");
  await page
    .getByRole("region", { name: /If a file landed/ })
    .getByText('does not end with ".csv"')
    .waitFor();
  await row("in/orders.csv").first().waitFor({ state: "detached" });
  expect(await row("orders.xlsx").innerText()).toMatch(
    /Matched no trigger\s+Orders\s*The path does not end with ".csv"/,
  );
  await screenshot(page, "events-search");

  await page.getByRole("searchbox").clear();
  await page.getByLabel("Outcome").selectOption("Fired");
  await page.getByRole("link", { name: "Job" }).first().click();
  expect(page.url()).toContain("#/runs/");
});
