import { openFactory } from "millrace/testing";
import { expect, test } from "vitest";

test("loads only once the marker is there, and then removes it", async () => {
  await using factory = await openFactory(import.meta.dirname, { now: "2040-01-15T09:01Z" });
  await factory.files.put("landing/orders/north.csv", "order\n1001\n");

  await factory.triggers.fire("Every5Minutes");
  expect(await factory.files.list("loaded")).toEqual([]);

  await factory.files.put("landing/markers/orders.ready", "");
  await factory.triggers.fire("Every5Minutes");
  expect(await factory.files.list("loaded")).toEqual(["orders/north.csv"]);
  expect(await factory.files.list("landing/markers")).toEqual([]);
});

test("keeps the marker when the copy fails", async () => {
  await using factory = await openFactory(import.meta.dirname, { now: "2040-01-15T09:01Z" });
  await factory.files.put("landing/markers/orders.ready", "");
  factory.stub("Copy orders", { error: "The storage account is busy." });

  await factory.triggers.fire("Every5Minutes", { expect: "Failed" });

  expect(await factory.files.list("landing/markers")).toEqual(["orders.ready"]);
});

test("keeps a marker that is written while the copy runs", async () => {
  await using factory = await openFactory(import.meta.dirname);
  await factory.files.put("landing/markers/orders.ready", "");
  factory.stub("Copy orders", { takes: { minutes: 2 } });

  const run = await factory.start("CopyWhenReady");
  await factory.clock.advance({ minutes: 1 });
  await factory.files.put("landing/markers/orders.ready", "");
  await factory.finish(run);

  expect(await factory.files.list("landing/markers")).toEqual(["orders.ready"]);
});
