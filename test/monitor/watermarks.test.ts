import { readFileSync } from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { databaseOf, runSql } from "../../src/app/sql.ts";
import { activity, declare, pipeline } from "../support/definitions.ts";
import { expectAccessible, openMonitor, screenshot } from "./support/browser.ts";
import { serveFactory } from "./support/served.ts";

const TABLE = "dbo.<b>Trips";

/** A served factory whose database has two changes to one mark. */
async function serveMarks(parameters: Record<string, string> = {}) {
  const linkedServiceName = { referenceName: "Warehouse", type: "LinkedServiceReference" };
  const advance = activity(
    "Advance",
    "SqlServerStoredProcedure",
    { storedProcedureName: "dbo.AdvanceWatermark" },
    { linkedServiceName },
  );
  const properties = {
    type: "AzureSqlDatabase",
    parameters: declare(Object.fromEntries(Object.keys(parameters).map((name) => [name, "String"]))),
    typeProperties: { server: "127.0.0.1", database: parameters.shop ? "@{linkedService().shop}" : "sales" },
  };
  const served = await serveFactory({
    pipelines: [pipeline("Load", [advance])],
    linkedServices: [{ name: "Warehouse", properties }],
  });
  onTestFinished(() => served.stop());
  const { signal } = new AbortController();
  const deployment = { factory: served.factory(), connections: served.connections() };
  const database = await databaseOf(deployment, { linkedService: "Warehouse", parameters, signal });
  const sql = (text: string) => runSql(database, text, { message() {}, resultSet() {} }, signal);
  await sql(readFileSync(new URL("../../infra/watermarks.sql", import.meta.url), "utf8"));
  for (const day of [14, 15])
    await sql(`EXEC dbo.AdvanceWatermark '${TABLE}', '2026-01-${day} 09:00:05.7654321', 'run'`);
  return served;
}

it("asks for a linked service's parameters before it reads or rewinds", async () => {
  const served = await serveMarks({ shop: "leeds" });
  const page = await openMonitor(served.url, "/watermarks", { expectedErrors: /status of 404/ });
  await page.getByText("This database has not been contacted.").waitFor();
  await page.getByLabel("shop").fill("york");
  await page.getByRole("button", { name: "Read marks" }).click();
  await page.getByText("has no watermark tables").waitFor();
  await page.getByLabel("shop").fill("leeds");
  await page.getByRole("button", { name: "Read again" }).click();
  await page.getByRole("button", { name: `Rewind ${TABLE}` }).click();
  await page.getByRole("dialog").getByRole("textbox").fill("2026-01-01");
  await page.getByRole("dialog").getByRole("button", { name: "Rewind" }).click();
  await page.getByRole("row", { name: /Trips 2026-01-01T00:00:00 .* Rewound/ }).waitFor();
});

it("rewinds a mark exactly, after saying what will be loaded again, and never polls", async () => {
  const served = await serveMarks();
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
