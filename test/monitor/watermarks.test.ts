import { readFileSync } from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { databaseOf, runSql } from "../../src/app/sql.ts";
import { activity, pipeline } from "../support/definitions.ts";
import { linkedService } from "../support/web.ts";
import { expectAccessible, openMonitor, screenshot } from "./support/browser.ts";
import { serveFactory } from "./support/served.ts";

const TABLE = "dbo.<b>Trips";

it("rewinds a mark exactly, after saying what will be loaded again, and never polls", async () => {
  const linkedServiceName = { referenceName: "Warehouse", type: "LinkedServiceReference" };
  const advance = activity(
    "Advance",
    "SqlServerStoredProcedure",
    { storedProcedureName: "dbo.AdvanceWatermark" },
    { linkedServiceName },
  );
  const served = await serveFactory({
    pipelines: [pipeline("Load", [advance])],
    linkedServices: [linkedService("Warehouse", "AzureSqlDatabase", {})],
  });
  onTestFinished(() => served.stop());
  const { signal } = new AbortController();
  const deployment = { factory: served.factory(), connections: served.connections() };
  const database = await databaseOf(deployment, { linkedService: "Warehouse", parameters: {}, signal });
  const sql = (text: string) => runSql(database, text, { message() {}, resultSet() {} }, signal);
  await sql(readFileSync(new URL("../../infra/watermarks.sql", import.meta.url), "utf8"));
  for (const day of [14, 15])
    await sql(`EXEC dbo.AdvanceWatermark '${TABLE}', '2026-01-${day} 09:00:05.7654321', 'run'`);

  const page = await openMonitor(served.url, "/watermarks", { expectedErrors: /status of 400/ });
  await page.clock.install();
  await page.reload();
  await page.getByRole("button", { name: TABLE, exact: true }).click();
  await page.getByRole("table", { name: /^History/ }).waitFor();
  const asked: string[] = [];
  page.on("request", (request) => asked.push(request.url()));
  await page.clock.fastForward("10:00");
  await screenshot(page, "watermarks");
  await expectAccessible(page);
  expect(asked.filter((url) => /watermarks/i.test(url))).toEqual([]);

  await page.getByRole("button", { name: `Rewind ${TABLE}` }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("textbox").fill("2026-02-01");
  await dialog.getByRole("button", { name: "Rewind" }).click();
  await dialog.getByText("would skip rows").waitFor();
  await dialog.getByRole("button", { name: "Close" }).click();

  await page.getByRole("button", { name: "Rewind to before this" }).first().click();
  expect(await dialog.innerText()).toContain(
    `every row of ${TABLE} that changed from 2026-01-14T09:00:05.7654321`,
  );
  await screenshot(page, "watermarks-rewind");
  await dialog.getByRole("button", { name: "Rewind" }).click();
  await page.getByRole("row", { name: /Trips 2026-01-14T09:00:05.7654321 .* Rewound/ }).waitFor();
});
