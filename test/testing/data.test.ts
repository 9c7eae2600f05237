import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { declare } from "../support/definitions.ts";
import { dataset, LAKE, open, scratchFolder, service } from "./support.ts";

const at = (fileName?: string) => ({ location: { container: "in", folderPath: "orders", fileName } });
const stores = () =>
  open({
    linkedServices: [LAKE, service("Sales", "AzureSqlDatabase"), service("Share", "FileServer")],
    datasets: [
      dataset(
        "Csv",
        "DelimitedText",
        "Lake",
        { ...at("@dataset().name"), columnDelimiter: ";", firstRowAsHeader: true },
        { parameters: declare({ name: "String" }) },
      ),
      dataset("Parquet", "Parquet", "Lake", at()),
      dataset("Json", "Json", "Lake", { ...at("a.json.gz"), compression: { type: "gzip" } }),
      dataset("Bytes", "Binary", "Lake", at("a.bin")),
      dataset("Table", "AzureSqlTable", "Sales", { schema: "dbo", table: "Orders" }),
    ],
  });

it("puts, lists, reads and deletes files", async () => {
  const { files } = await stores();
  const samples = scratchFolder();
  mkdirSync(join(samples, "deep"));
  writeFileSync(join(samples, "deep/b.txt"), "b");
  await files.putFolder("in/samples", pathToFileURL(samples));
  await files.put("lake/in/é.bin", new Uint8Array([0, 255]));
  await files.put("Share/top.txt", "");
  expect([
    await files.list("in"),
    await files.list("lake/in/samples/"),
    await files.list("Share"),
    await files.list("none"),
  ]).toEqual([["samples/deep/b.txt", "é.bin"], ["deep/b.txt"], ["top.txt"], []]);
  expect([await files.read("in/samples/deep/b.txt"), await files.readBytes("in/é.bin")]).toEqual([
    "b",
    new Uint8Array([0, 255]),
  ]);
  await files.delete("in/é.bin");
  await expect(files.read("in/out/é.bin")).rejects.toThrow(
    "There is no file at in/out/é.bin. in has: samples/deep/b.txt.",
  );
  await expect(files.delete("Share/gone.txt")).rejects.toThrow("There is no file");
  await expect(files.put("in/../../a", "")).rejects.toThrow('holds ".."');
  await expect(files.put("in/a", [{ id: 1 }])).rejects.toThrow("For rows");
});

it("writes and reads rows in a dataset's own format", async () => {
  const factory = await stores();
  const csv = factory.dataset("Csv", { name: "a.csv" });
  await csv.put([{ id: 1 }, { id: 2, note: "a;b" }]);
  expect(await factory.files.read("in/orders/a.csv")).toMatch(/^id;note\r?\n"?1"?;\r?\n"?2"?;"a;b"\r?\n$/);
  expect(await csv.read()).toEqual([
    { id: "1", note: null },
    { id: "2", note: "a;b" },
  ]);

  const typed = [
    { id: 2n ** 60n, price: 1.25, isPaid: true, note: null },
    { id: 2, price: 3, isPaid: false, note: "x" },
  ];
  await factory.dataset("Parquet").put(typed, { fileName: "a.parquet" });
  expect(await factory.dataset("Parquet").read({ fileName: "a.parquet" })).toEqual(typed);

  const nested = [{ id: 1, lines: [{ price: 0.1 }] }, { other: { deep: true } }];
  await factory.dataset("Json").put(nested);
  expect(await factory.dataset("Json").read()).toEqual(nested);
  expect((await factory.files.readBytes("in/orders/a.json.gz"))[0]).toBe(0x1f);

  await expect(factory.dataset("Bytes").put(nested)).rejects.toThrow("Binary");
  await expect(factory.dataset("Cvs").read()).rejects.toThrow('Did you mean "Csv"?');
  await expect(factory.dataset("Csv", { nam: "a" }).read()).rejects.toThrow('Did you mean "name"?');
});

it("puts and reads a table's rows exactly, in the order of its key", async () => {
  const factory = await stores();
  const sales = factory.database("Sales");
  await sales.query(
    "CREATE TABLE dbo.Orders (Id BIGINT PRIMARY KEY, Total DECIMAL(38, 10), At DATETIME2(7), Note NVARCHAR(9) DEFAULT 'none')",
  );
  const rows = [
    { Id: 2n ** 62n, Total: "12345678901234567.0000000001", At: "2026-01-02T03:04:05.1234567" },
    { Id: 1, Total: 9.5, At: null },
  ];
  await sales.put("dbo.Orders", rows);
  await factory.dataset("Table").put([{ Id: 2, At: new Date("2026-01-01T10:00Z") }]);
  await sales.put("dbo.Orders", []);
  expect(await sales.read("Orders")).toEqual(
    [rows[1], { Id: 2, Total: null, At: "2026-01-01T10:00:00" }, rows[0]].map((row) => ({
      ...row,
      Note: "none",
    })),
  );
  expect(await factory.dataset("Table").read()).toHaveLength(3);

  await sales.put("[New one]", [
    { n: 1, price: 1.5, "it's": true, text: "é", at: new Date(0) },
    { price: 2 },
  ]);
  expect(await sales.query("SELECT 0 AS n; SELECT * FROM [New one] ORDER BY price")).toMatchObject([
    { n: 1, price: 1.5, "it's": true, text: "é", at: "1970-01-01T00:00:00" },
    { n: null, price: 2 },
  ]);
  await expect(sales.put("Orders", [{ Id: 3, Totl: 1 }])).rejects.toThrow("Totl");
  await expect(sales.put("Orders", [{ Id: 1 }])).rejects.toThrow(/PRIMARY KEY/i);
  await expect(factory.database("Sale").read("Orders")).rejects.toThrow('Did you mean "Sales"?');
});
