import { openFactory } from "millrace/testing";
import { expect, test } from "vitest";

test("takes a snapshot at 06:30 in London, as the clocks go forward", async () => {
  await using factory = await openFactory(import.meta.dirname, { now: "2040-03-24T00:00Z" });
  await factory.files.put("landing/orders/north.csv", "order\n1001\n");
  await factory.triggers.start("EveryMorning");

  const runs = await factory.clock.advance({ days: 2 });

  expect(runs).toMatchObject([
    { outcome: "Succeeded", startedAt: "2040-03-24T06:30:00.000Z" },
    { outcome: "Succeeded", startedAt: "2040-03-25T05:30:00.000Z" },
  ]);
  expect(await factory.files.list("loaded/orders")).toEqual(["2040-03-24/north.csv", "2040-03-25/north.csv"]);
});

test("writes to the day's own folder when it runs late", async () => {
  await using factory = await openFactory(import.meta.dirname, { now: "2040-01-20T12:00Z" });
  await factory.files.put("landing/orders/north.csv", "order\n1001\n");

  await factory.triggers.fire("EveryMorning", { at: "2040-01-15T06:30Z" });

  expect(await factory.files.list("loaded/orders")).toEqual(["2040-01-15/north.csv"]);
});
