import { openFactory } from "millrace/testing";
import { expect, test } from "vitest";

test("copies an hour's folder once its last file has had time to land", async () => {
  await using factory = await openFactory(import.meta.dirname, { now: "2040-01-15T13:30Z" });
  await factory.triggers.start("Hourly");
  await factory.files.put("landing/orders/2040/01/15/13/north.csv", "order\n1001\n");
  await factory.clock.advanceTo("2040-01-15T14:14:59.999Z");
  await factory.files.put("landing/orders/2040/01/15/13/late.csv", "order\n1002\n");
  await factory.files.put("landing/orders/2040/01/15/14/next.csv", "order\n1003\n");

  const runs = await factory.clock.advanceTo("2040-01-15T14:15Z");

  expect(runs).toMatchObject([{ outcome: "Succeeded" }]);
  expect(await factory.files.list("loaded/orders")).toEqual([
    "2040/01/15/13/late.csv",
    "2040/01/15/13/north.csv",
  ]);
});

test("succeeds in an hour that has no folder", async () => {
  await using factory = await openFactory(import.meta.dirname);

  const run = await factory.run("CopyPartition", { windowStart: "2040-01-15T13:00:00Z" });

  expect(run.activities).toMatchObject({ "Copy the hour": { output: { filesWritten: 0 } } });
});
