import { openFactory } from "millrace/testing";
import { expect, test } from "vitest";

test("copies a file that lands to the same path in loaded", async () => {
  await using factory = await openFactory(import.meta.dirname);
  await factory.triggers.start("NewFile");

  const runs = await factory.files.put("landing/orders/export/west.csv", "order\n1004\n");

  expect(runs).toMatchObject([{ pipeline: "CopyNewFile", outcome: "Succeeded" }]);
  expect(await factory.files.read("loaded/orders/export/west.csv")).toBe("order\n1004\n");
});

test("starts nothing for empty files, other kinds and other folders", async () => {
  await using factory = await openFactory(import.meta.dirname);
  await factory.triggers.start("NewFile");

  await factory.files.put("landing/orders/empty.csv", "");
  await factory.files.put("landing/orders/notes.txt", "not an order");
  await factory.files.put("landing/returns/north.csv", "order\n1001\n");

  expect(await factory.runs()).toEqual([]);
});
