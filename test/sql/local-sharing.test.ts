// One file, shared by several commands and several processes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { openLocalDatabase } from "../../src/connectors/sql/local/database.ts";
import { execute, filling, guard, insertInto, numbered, signal, upsertInto } from "./conformance.ts";
import { localDatabases } from "./local-support.ts";

const fresh = localDatabases();

async function withOtherProcess(mode: string) {
  const local = fresh();
  await local.run("CREATE TABLE T (id int PRIMARY KEY) INSERT T VALUES (0)");
  const child = spawn(process.execPath, [join(import.meta.dirname, "local-process.js"), local.file, mode]);
  onTestFinished(() => void child.kill("SIGKILL"));
  const ended = once(child, "exit");
  await once(child.stdout, "data");
  return { ...local, child, ended };
}

test.for([
  ["before the commit", "1,0"],
  ["after the commit", "130000,1"],
])("waits for another process, whose load is whole or absent if it is killed %s", async ([mode, result]) => {
  const { database, shown, child } = await withOtherProcess(mode);
  await expect(execute(database, "SELECT 1", AbortSignal.timeout(200))).rejects.toThrow("aborted");
  const waiting = shown("SELECT COUNT(*), MIN(id) FROM T");
  child.kill("SIGKILL");
  expect(await waiting).toBe(result);
});

test("a process can exit in the middle of a query, with its own status if DuckDB works alone", async () => {
  const { ended } = await withOtherProcess("exit");
  expect(await ended).toEqual([3, null]);
});

test("a process that crashes in the middle of a query ends, says why, and loses nothing", async () => {
  const { shown, child } = await withOtherProcess("crash");
  expect(await text(child.stderr)).toContain("Something broke");
  expect(await shown("SELECT COUNT(*) FROM T")).toBe("130000");
});

test("two paths to one new file share it", async () => {
  const { folder, file, run, shown } = fresh();
  await Promise.all([run("CREATE TABLE A (n int)"), run("CREATE TABLE B (n int)")]);
  symlinkSync(dirname(file), join(folder, "link"), "junction");
  await execute(
    openLocalDatabase(file.replace(dirname(file), join(folder, "link"))),
    "CREATE TABLE C (n int)",
  );
  expect(await shown("SELECT COUNT(*) FROM INFORMATION_SCHEMA.TABLES")).toBe("3");
});

test("a file of another kind is an error that names it", async () => {
  const file = join(fresh().folder, "notes.txt");
  writeFileSync(file, "not a database");
  await expect(execute(openLocalDatabase(file), "SELECT 1")).rejects.toThrow("notes.txt cannot be opened");
});

test("upserts and transactions on one table take turns", async () => {
  const { database, run, shown } = fresh();
  await run(
    "CREATE TABLE T (id int PRIMARY KEY, label varchar(20)) CREATE TABLE N (n int) INSERT N VALUES (0)",
  );
  const count = "BEGIN TRAN DECLARE @n int = (SELECT n FROM N) UPDATE N SET n = @n + 1 COMMIT";
  const upsert = (rows: number) =>
    database.load(
      { target: upsertInto({ name: "T" }), rowsFor: filling(["id", "label"], numbered(rows)) },
      guard,
    );
  await Promise.all([1, 2, 3, 4, 5, 6].flatMap((step) => [upsert(step * 1000), run(count)]));
  expect(await shown("SELECT COUNT(DISTINCT label), COUNT(*), MAX(n) FROM T, N")).toBe("6000,6000,6");
});

test("a writer that gives up its place lets the next one through, and readers never wait", async () => {
  const { database, run, shown } = fresh();
  await run("CREATE TABLE T (n int)");
  const command = { text: "BEGIN TRAN INSERT T VALUES (1) PRINT 'held' COMMIT" };
  const holder = database.run(command, signal)[Symbol.asyncIterator]();
  await holder.next();
  await expect(run({ text: "INSERT T VALUES (2)", timeoutMs: 50 })).rejects.toThrow("timed out");
  const next = run("INSERT T VALUES (3)");
  expect(await shown("SELECT COUNT(*) FROM T")).toBe("0");
  await holder.return?.();
  await next;
  expect(await shown("SELECT n FROM T")).toBe("3");
});

test("a load's source may write to the same file", async () => {
  const { database, run, shown } = fresh();
  await run("CREATE TABLE Log (n int) CREATE TABLE T (n int)");
  async function* rowsFor() {
    for await (const event of database.run(
      { text: "INSERT Log VALUES (1) SELECT n FROM Log DELETE Log" },
      signal,
    )) {
      if (event.kind === "rows") yield event.batch;
    }
  }
  await database.load({ target: insertInto({ name: "T" }), preCopyScript: "DELETE T", rowsFor }, guard);
  expect(await shown("SELECT n FROM T")).toBe("1");
});

test("a load's script cannot end its transaction", async () => {
  const { database, run, shown } = fresh();
  await run("CREATE TABLE T (n int) INSERT T VALUES (1)");
  const load = {
    target: insertInto({ name: "T" }),
    preCopyScript: "DELETE T COMMIT",
    rowsFor: filling(["n"], []),
  };
  await expect(database.load(load, guard)).rejects.toThrow("ends a Copy's transaction");
  expect(await shown("SELECT n FROM T")).toBe("1");
});

test("a large update sees the rows of its own transaction, once each", async () => {
  const { database, shown } = fresh();
  await database.load(
    { target: insertInto({ name: "S" }, true), rowsFor: filling(["id", "label"], numbered(5000)) },
    guard,
  );
  const script = `BEGIN TRAN CREATE TABLE T (n int) INSERT T SELECT id FROM S UPDATE T SET n = n + 1
    UPDATE T SET n = n + 1 FROM (SELECT 1 UNION SELECT 2) twice (x) DECLARE @count int = @@ROWCOUNT COMMIT
    SELECT @count, COUNT(*), MIN(n), MAX(n) FROM T`;
  expect(await shown(script)).toBe("5000,5000,3,5002");
});

test("takes a table of hundreds of columns", async () => {
  const { database, run } = fresh();
  const names = Array.from({ length: 300 }, (_, index) => `n${index}`);
  const rows = Array.from({ length: 2500 }, (_, row) => names.map((name) => name + row));
  await database.load({ target: insertInto({ name: "T" }, true), rowsFor: filling(names, rows) }, guard);
  await run("UPDATE T SET n1 = n1");
  expect((await run("SELECT * FROM T WHERE n0 = 'n07'")).rows).toEqual([rows[7]]);
});
