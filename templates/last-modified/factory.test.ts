import { openFactory } from "millrace/testing";
import { expect, test } from "vitest";

test("copies each file once, in the hour in which it changed", async () => {
  await using factory = await openFactory(import.meta.dirname, { now: "2040-01-15T09:00Z" });
  await factory.files.put("landing/orders/first.csv", "order\n1001\n");
  await factory.clock.advanceTo("2040-01-15T09:59:59.999Z");
  await factory.files.put("landing/orders/export/last.csv", "order\n1002\n");
  await factory.clock.advanceTo("2040-01-15T10:00Z");
  await factory.files.put("landing/orders/next.csv", "order\n1003\n");

  await factory.triggers.fire("Hourly", { at: "2040-01-15T09:00Z" });
  expect(await factory.files.list("loaded/orders")).toEqual(["export/last.csv", "first.csv"]);

  const runs = await factory.triggers.fire("Hourly", { at: "2040-01-15T10:00Z" });
  expect(runs).toMatchObject([{ activities: { "Copy changed files": { output: { filesWritten: 1 } } } }]);
  expect(await factory.files.read("loaded/orders/next.csv")).toBe("order\n1003\n");
});

test("tries a window again when its copy fails", async () => {
  await using factory = await openFactory(import.meta.dirname, { now: "2040-01-15T09:30Z" });
  await factory.files.put("landing/orders/north.csv", "order\n1001\n");
  factory.stub("Copy changed files", [{ error: "The storage account is busy." }]);

  await factory.triggers.fire("Hourly");

  expect(await factory.runs()).toMatchObject([{ status: "Failed" }, { status: "Succeeded" }]);
  expect(await factory.files.list("loaded/orders")).toEqual(["north.csv"]);
});
