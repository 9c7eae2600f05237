import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { DEMO_FACTORY } from "../support/cli.ts";
import { workspace } from "./workspace.ts";

it("runs the demo again and again, and leaves what is there alone", async () => {
  const { folder, start, run } = workspace();
  const mine = join(folder, ".millrace/demo/mine.txt");
  for (const [home, args] of [
    ["demo", ["--once"]],
    ["demo-2", []],
  ] as const) {
    const { status, stdout, stderr } = await start("demo", ...args).ended;
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(stdout).toContain("10 of 10 runs succeeded.");
    expect(stdout.match(/\d+(?= rows: )/g)).toEqual(["6", "4", "0"]);
    expect(stdout.match(/(?<=Succeeded +window \S+T)\d\d/g)).toEqual(["20", "21", "22", "23", "00", "01"]);

    const account = join(folder, ".millrace", home, "storage/millracedemo");
    expect(readdirSync(join(account, "curated/orders"))).toHaveLength(6);
    expect(readFileSync(join(account, "curated/prices/spring-prices.csv"), "utf8")).toContain('"31.50"');
    expect(readdirSync(join(account, "drop/prices"))).toEqual([]);
    if (home === "demo") writeFileSync(mine, "kept");
  }
  expect(readFileSync(mine, "utf8")).toBe("kept");

  const suggested = ["MergeDailyOrders", "--param", "day=2025-03-01", "--home", ".millrace/demo"];
  expect((await run("run", DEMO_FACTORY, ...suggested)).stdout).toContain("19 rows, 1 file written");
});

it("merges a day that has no orders, as the demo's schedule will", async () => {
  const { stored, run } = workspace();
  mkdirSync(stored("millracedemo/curated/orders"), { recursive: true });
  expect((await run("run", DEMO_FACTORY, "MergeDailyOrders", "--param", "day=2030-01-01")).status).toBe(0);
});

it("refuses a price list with no rows, and keeps it", async () => {
  const { store, read, run } = workspace();
  store("millracedemo/drop/prices/empty.csv", "sku,price\n");
  const args = ["--param", "folderPath=drop/prices", "--param", "fileName=empty.csv"];
  const { status, stdout } = await run("run", DEMO_FACTORY, "ImportPriceList", ...args);
  expect([status, stdout]).toEqual([1, expect.stringContaining("empty.csv has no rows")]);
  expect(read("millracedemo/drop/prices/empty.csv")).toBe("sku,price\n");
});
