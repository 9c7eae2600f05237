import { openFactory, type TestFactory } from "millrace/testing";
import { expect, test } from "vitest";

const trip = (TripID: number, time: string) => ({
  TripID,
  CustomerID: 1,
  LastModifiedTime: `2040-01-15T${time}`,
});

async function createTables(factory: TestFactory) {
  const [source, warehouse] = [factory.database("Source"), factory.database("Warehouse")];
  await source.runFile(new URL("sql/sample-source.sql", import.meta.url));
  await warehouse.runFile(new URL("sql/watermarks.sql", import.meta.url));
  await warehouse.runFile(new URL("sql/tables-to-load.sql", import.meta.url));
  return { source, warehouse };
}

test("loads every table, then a row that commits late, then nothing", async () => {
  await using factory = await openFactory(import.meta.dirname);
  const { source, warehouse } = await createTables(factory);
  await source.put("dbo.FactTrips", [trip(5, "09:00:00.0000001")]);

  await factory.run("LoadAllTables");
  expect(await warehouse.read("dbo.Customers")).toEqual(await source.read("dbo.Customers"));
  expect(await warehouse.read("dbo.FactTrips")).toEqual(await source.read("dbo.FactTrips"));

  // On the very edge of the five minutes that a load looks back.
  await source.put("dbo.FactTrips", [trip(6, "08:55:00.0000001")]);
  await factory.run("LoadTable");
  expect(await warehouse.read("dbo.FactTrips")).toEqual(await source.read("dbo.FactTrips"));

  const quiet = await factory.run("LoadTable");
  expect(quiet.activities).toMatchObject({ "Copy changes": { status: "Skipped" } });
});

test("leaves the mark alone when the copy fails, so that a rerun loses nothing", async () => {
  await using factory = await openFactory(import.meta.dirname);
  const { source, warehouse } = await createTables(factory);
  factory.stub("Copy changes", [{ error: "The connection was lost.", output: { rowsCopied: 0 } }]);

  const failed = await factory.run("LoadTable", { tableName: "FactTrips" }, { expect: "Failed" });
  expect(await warehouse.read("dbo.Watermarks")).toEqual([]);

  await factory.rerun(failed, { fromFailure: true });
  expect(await warehouse.read("dbo.FactTrips")).toEqual(await source.read("dbo.FactTrips"));
});
