import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { STACK_TRACE } from "../support/cli.ts";
import { workspace } from "./workspace.ts";

const database = (name: string, parameters?: object) => ({
  type: "AzureSqlDatabase",
  parameters,
  typeProperties: { server: "shop.example", database: name },
});

function factory() {
  const space = workspace({
    linkedServices: [
      { name: "Sales", properties: database("sales") },
      { name: "Any", properties: database("@{linkedService().db}", { db: { type: "String" } }) },
      { name: "Lake", properties: { type: "AzureBlobFS", typeProperties: {} } },
    ],
  });
  return {
    ...space,
    sql: (...args: string[]) => space.run("sql", "f", ...args),
    save: (name: string, content: Buffer) => writeFileSync(join(space.folder, name), content),
  };
}

test("prints tables, messages and counts in order, and no escape from a value", async () => {
  const { status, stdout } = await factory().sql(
    "sales",
    `CREATE TABLE T (Id int, Note nvarchar(20))
     GO
     INSERT T VALUES (1, 'a\u001b[2J\nb'), (20, NULL); PRINT 'before'
     SELECT Note, Id FROM T ORDER BY Id; PRINT 'after\u001b'; SELECT COUNT(*) FROM T`,
  );
  expect([status, ...stdout.split("\n")]).toEqual([
    0,
    "before",
    "Note           Id",
    "-------------  --",
    String.raw`a\u001b[2J\nb  1`,
    "NULL           20",
    "(2 rows)",
    String.raw`after\u001b`,
    "",
    "(no name)",
    "---------",
    "2",
    "(1 row)",
    "2 rows affected.",
    "",
  ]);
});

test("with --json, standard output holds only exact result sets", async () => {
  const text =
    "PRINT 'hello'; SELECT CAST('9007199254740993' AS bigint) AS n, CAST(1.1 AS decimal(5,3)) AS n";
  const { status, stdout, stderr } = await factory().sql("Sales", text, "--json");
  expect([status, stderr]).toEqual([0, "hello\n"]);
  expect(stdout.replace(/\s/g, "")).toBe(
    '[{"columns":[{"name":"n","type":"bigint"},{"name":"n1","type":"decimal(5,3)"}],' +
      '"rowCount":1,"rows":[{"n":9007199254740993,"n1":1.100}]}]',
  );
});

const SAVED = "\uFEFFSELECT N'café' AS word\r\nGO\r\n";
test.each([
  ["UTF-8", Buffer.from(SAVED)],
  ["UTF-16", Buffer.from(SAVED, "utf16le")],
  ["big-endian UTF-16", Buffer.from(SAVED, "utf16le").swap16()],
])("reads a file saved as %s with a byte order mark", async (_, content) => {
  const { sql, save } = factory();
  save("my script.sql", content);
  expect(JSON.parse((await sql("Sales", "my script.sql", "--json")).stdout)).toMatchObject([
    { rows: [{ word: "café" }] },
  ]);
});

test("a linked service's parameter picks the database", async () => {
  const { sql } = factory();
  expect(await sql("Any", "CREATE TABLE T (n int)", "--param", "DB=sales")).toMatchObject({
    stdout: "0 rows affected.\n",
  });
  expect(await sql("Sales", "SELECT * FROM T")).toMatchObject({ status: 0 });
  expect(await sql("Any", "SELECT * FROM T", "--param", "db=other")).toMatchObject({ status: 1 });
});

test("a SQL error gives status 1, after what came before it", async () => {
  const { status, stdout, stderr } = await factory().sql("Sales", "SELECT 7 AS n\nGO\nSELECT * FROM Missing");
  expect([status, stdout, stderr]).toEqual([
    1,
    "n\n-\n7\n(1 row)\n",
    expect.stringMatching(/^SQL error 208: .*Missing/),
  ]);
});

test.each([
  [["Sale", "SELECT 1"], 'Did you mean "Sales"?'],
  [["Lake", "SELECT 1"], "not a SQL database. Those for SQL are: "],
  [["Any", "SELECT 1"], "Add --param db=VALUE."],
  [["Any", "SELECT 1", "--param", "dbb=x"], 'Did you mean "db"?'],
  [["Sales", "my tables.sql"], "my tables.sql does not exist."],
  [["Sales", "f"], "f is a folder."],
  [["Sales", "latin.sql"], "latin.sql is not UTF-8"],
  [["Sales", "unmarked.sql"], "unmarked.sql is not UTF-8"],
])("%j is a wrong call", async (args, message) => {
  const { sql, save } = factory();
  save("latin.sql", Buffer.from("SELECT 'café'", "latin1"));
  save("unmarked.sql", Buffer.from("SELECT 1", "utf16le"));
  const { status, stdout, stderr } = await sql(...args);
  expect([status, stdout, stderr]).toEqual([2, "", expect.stringContaining(message)]);
  expect(stderr).not.toMatch(STACK_TRACE);
});
