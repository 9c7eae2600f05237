import { beforeAll, describe, expect, test } from "vitest";
import { localDatabases } from "./local-support.ts";

const fresh = localDatabases();
const { run, shown, folder } = fresh();

beforeAll(() =>
  run(`CREATE SCHEMA sales AUTHORIZATION dbo
    GO
    CREATE TABLE [sales].[Orders] (Id int NOT NULL, City nvarchar(9) NULL, Total decimal(9,2), At datetime,
      CONSTRAINT PK_Orders PRIMARY KEY CLUSTERED (Id ASC) WITH (PAD_INDEX = OFF) ON [PRIMARY]) ON [PRIMARY]
    INSERT sales.orders VALUES (1, 'oslo', 10, '20260101'), (2, 'OSLO ', 0.01, '20260102'), (4, NULL, 5, '20250101')
    INSERT INTO sales.Orders (Id, City) SELECT 6, 'Paris'
    CREATE TABLE Cities (Name varchar(9) PRIMARY KEY, Size tinyint CHECK (Size > 0), Code int UNIQUE)
    INSERT Cities VALUES ('Oslo', 1, NULL), ('bergen', 2, 7)
    GO
    CREATE VIEW sales.Large (Id) AS SELECT Id FROM Orders WHERE Total > 1`),
);

test.for([
  ["SELECT TOP (2) Id FROM sales.Orders WITH (NOLOCK) ORDER BY City, Id DESC", "4 | 2"],
  ["SELECT TOP 1 * FROM Cities (NOLOCK) ORDER BY 1", "bergen,2,7"],
  ["SELECT n = Id FROM sales.Orders ORDER BY Total DESC", "1 | 4 | 2 | 6"],
  ["SELECT -Id AS Id FROM sales.Orders o ORDER BY Id", "-6 | -4 | -2 | -1"],
  ["SELECT AVG(Id), SUM(Id), AVG(Total), COUNT(DISTINCT City) FROM sales.Orders", "3,13,5.003333,2"],
  ["SELECT MIN(Name), MAX(Name), AVG(Size) FROM Cities", "bergen,Oslo,1"],
  ["SELECT MAX(At), AVG(Id), COUNT(*) FROM sales.Orders WHERE 1 = 0", "NULL,NULL,0"],
  ["SELECT UPPER(RTRIM(City)), COUNT(*) FROM sales.Orders GROUP BY City HAVING COUNT(*) > 1", "OSLO,2"],
  [
    "SELECT YEAR(o.At) + 1, SUM(Total) FROM sales.Orders o GROUP BY year(At) ORDER BY YEAR(At)",
    "NULL,NULL | 2026,5.00 | 2027,10.01",
  ],
  ["SELECT COUNT(*) FROM (SELECT DISTINCT City FROM sales.Orders) d", "3"],
  ["SELECT DISTINCT TOP 2 Id / 2 AS half FROM sales.Orders ORDER BY half DESC", "3 | 2"],
  [
    "SELECT Id, c.* FROM sales.Orders JOIN Cities c ON c.Name = sales.Orders.City ORDER BY Id",
    "1,Oslo,1,NULL | 2,Oslo,1,NULL",
  ],
  ["SELECT Name FROM Cities LEFT OUTER JOIN sales.Orders ON City = Name WHERE Id IS NULL", "bergen"],
  ["SELECT Name FROM Cities WHERE NOT EXISTS (SELECT * FROM sales.Orders WHERE City = Name)", "bergen"],
  ["SELECT Name FROM Cities WHERE Name IN (SELECT City FROM sales.Orders)", "Oslo"],
  [
    "SELECT (SELECT TOP 1 Id FROM sales.Orders WHERE City = Name ORDER BY At DESC) FROM Cities ORDER BY Name",
    "NULL | 2",
  ],
  [
    "SELECT NULL AS n UNION ALL SELECT NULL UNION SELECT 1 UNION ALL SELECT 2.5 ORDER BY n",
    "NULL | 1.0 | 2.5",
  ],
  ["SELECT '1' AS n UNION (SELECT '01') UNION ALL SELECT 1 ORDER BY n", "1 | 1 | 1"],
  [
    `;WITH a AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY City ORDER BY At DESC) AS n FROM sales.Orders),
      b (k) AS (SELECT Id FROM a WHERE n = 1) SELECT k, SUM(k) OVER (ORDER BY k) FROM b ORDER BY k`,
    "2,2 | 4,6 | 6,12",
  ],
  ["SELECT STRING_AGG(Name, '+') WITHIN GROUP (ORDER BY Name DESC) FROM Cities", "Oslo+bergen"],
  ["SELECT * FROM sales.Large ORDER BY Id", "1 | 4"],
  ["SELECT Id FROM sales.Orders WHERE At > '2026-01-01T00:00:00.003Z'", "2"],
  [
    "SELECT table_name, TABLE_TYPE FROM information_schema.TABLES WHERE TABLE_SCHEMA = 'SALES' ORDER BY 1",
    "Large,VIEW | Orders,BASE TABLE",
  ],
  ["DECLARE @s varchar(3) = 'abcdef', @n int SET @n = 1 SELECT @N = @n + 2 SELECT @s, @n", "abc,3"],
  ["DECLARE @n int = 9 SELECT @n = Id FROM sales.Orders WHERE Id > 9 SELECT @n, @@ROWCOUNT", "9,0"],
  ["DECLARE @n int SELECT @n = Id FROM sales.Orders ORDER BY Id SELECT TOP (@n - 5) @n FROM Cities", "6"],
  ["UPDATE Cities SET Size = Size DECLARE @n int SELECT @@ROWCOUNT", "2"],
  ["UPDATE Cities SET Size = Size PRINT 'done' SELECT @@ROWCOUNT", "0"],
  ["UPDATE Cities SET Size = Size BEGIN TRAN SELECT @@ROWCOUNT COMMIT", "0"],
  ["BEGIN TRAN UPDATE Cities SET Size = Size COMMIT SELECT @@ROWCOUNT", "0"],
  ["UPDATE Cities SET Size = Size DROP TABLE IF EXISTS Missing SELECT @@ROWCOUNT", "0"],
])("%s", async ([sql, result]) => {
  expect(await shown(sql)).toBe(result);
});

test.for([
  ["SELECT * FROM Orders", "208: Invalid object name 'Orders'."],
  ["SELECT c.Nme FROM Cities c", "207: Invalid column name 'Nme'."],
  ["SELECT Name FROM Cities a, Cities b", "209"],
  ["SELECT At FROM sales.Orders GROUP BY YEAR(At)", "8120"],
  ["SELECT Name, COUNT(*) FROM Cities", "8120"],
  ["SELECT (SELECT Size FROM Cities)", "512"],
  ["SELECT * FROM Cities WHERE Size", "4145"],
  ["SELECT (1 = 1)", "102"],
  ["SELECT Id FROM sales.Orders WHERE At > '2026-01-01T00:00:00.1234567Z'", "241"],
  ["SELECT 'open", "105"],
  ["DECLARE @n int\nGO\nSELECT @n", "137"],
  [
    "INSERT Cities VALUES ('OSLO ', 1, 1)",
    "2627: Violation of PRIMARY KEY constraint 'PK_Cities'. " +
      "Cannot insert duplicate key in object 'dbo.Cities'. The duplicate key value is (OSLO ).",
  ],
  ["INSERT Cities VALUES ('Rome', 1, NULL)", "2627: Violation of UNIQUE KEY"],
  ["UPDATE Cities SET Name = 'x'", "2627"],
  [
    "UPDATE Cities SET Name = NULL WHERE Size = 1",
    "515: Cannot insert the value NULL into column 'Name', table 'dbo.Cities'",
  ],
  ["UPDATE Cities SET Size = Size - 1", "547"],
  [
    "UPDATE Cities SET Name = Name + 'abcd'",
    "2628: String or binary data would be truncated in table 'dbo.Cities', column 'Name'",
  ],
  ["INSERT Cities VALUES ('Rome')", "213"],
  ["CREATE TABLE cities (n int)", "2714"],
  ["CREATE TABLE other.T (n int)", "2760"],
  ["CREATE UNIQUE INDEX ix ON sales.Orders (City)", "2601"],
  ["DROP TABLE Missing", "3701"],
  ["DROP SCHEMA sales", "3729"],
  ["SELECT 1 CREATE PROCEDURE p AS SELECT 1", "111"],
  ["BEGIN TRAN DELETE Cities", "266"],
  ["COMMIT", "3902"],
  ["CREATE VIEW Broken AS SELECT Nme FROM Cities", "207"],
])("%s fails, and changes nothing", async ([sql, message]) => {
  await expect(run(sql)).rejects.toThrow(`SQL error ${message}`);
  expect(await shown("SELECT * FROM Cities")).toBe("Oslo,1,NULL | bergen,2,7");
});

test.for([
  ["IF 1 = 1 SELECT 1", "IF"],
  ["WHILE 1 = 0 SELECT 1", "WHILE"],
  ["EXEC ('SELECT 1')", "dynamic SQL"],
  ["EXEC sp_executesql N'SELECT 1'", "dynamic SQL"],
  ["MERGE Cities USING Cities s ON 1 = 1 WHEN MATCHED THEN DELETE;", "MERGE"],
  ["BEGIN TRY SELECT 1 END TRY", "TRY and CATCH"],
  ["DELETE Cities OUTPUT deleted.Name", "OUTPUT"],
  ["CREATE TABLE #t (n int)", "temporary tables"],
  ["SELECT * INTO T FROM Cities", "SELECT INTO"],
  ["SELECT Name FROM Cities EXCEPT SELECT 'a'", "EXCEPT"],
  ["SELECT Name FROM Cities INTERSECT SELECT 'a'", "INTERSECT"],
  ["SELECT Name FROM Cities ORDER BY 1 OFFSET 1 ROWS", "OFFSET"],
  ["SELECT x FROM (VALUES (1)) v (x)", "VALUES in FROM"],
  ["SELECT 1 WHERE 'a' LIKE 'a' ESCAPE '!'", "ESCAPE"],
  ["UPDATE Cities SET Size += 1", "the operator +="],
  ["INSERT Cities VALUES ('Rome', DEFAULT, 1)", "DEFAULT in place of a value"],
  ["SET IDENTITY_INSERT Cities ON", "SET IDENTITY_INSERT"],
  ["THROW 50001, 'Stop.', 1", "THROW"],
  ["SELECT * FROM db.dbo.Cities", "names that include a database"],
  ["SELECT TOP 5 PERCENT * FROM Cities", "PERCENT"],
  ["SELECT Name FROM Cities FOR JSON PATH", "FOR JSON"],
  ["SELECT Name COLLATE Latin1_General_BIN FROM Cities", "COLLATE"],
  ["SELECT * FROM Cities CROSS APPLY (SELECT 1 n) a", "APPLY"],
  ["SELECT SOUNDEX('a')", "the function SOUNDEX"],
  ["SELECT CONVERT(varchar, GETDATE(), 109)\nGO\nSELECT 'a' || 'b'", "the operator |"],
  ["CREATE TABLE T (x xml)", "the type xml"],
  ["CREATE TABLE T (x int REFERENCES Cities)", "foreign keys"],
  ["ALTER TABLE Cities ADD x int", "ALTER TABLE"],
  ["SET ANSI_NULLS OFF", "SET ANSI_NULLS OFF"],
  ["SET DATEFORMAT dmy", "SET DATEFORMAT"],
  [
    "DECLARE @s varchar(99) = '' SELECT @s = @s + Name FROM Cities",
    "a SELECT that reads a variable that it sets",
  ],
  ["SELECT 1\nGO\nCREATE PROCEDURE p AS IF 1 = 1 SELECT 1", "IF"],
  [`SELECT ${"(".repeat(5000)}1`, "nesting deeper than 60 levels"],
])("refuses %#, before anything runs", async ([sql, construct]) => {
  const refusal = run(`DELETE Cities\nGO\n${sql}`);
  await expect(refusal).rejects.toThrow(
    `does not support ${construct}. To use a real server, add "linkedServices"`,
  );
  expect(await shown("SELECT COUNT(*) FROM Cities")).toBe("2");
});

test.for([
  ["SELECT CONVERT(varchar, GETDATE(), 109)", "CONVERT style 109"],
  ["SELECT TRY_CAST('Jan 2 2026' AS date)", "dates written this way"],
  ["SELECT CONVERT(varchar, SYSDATETIME(), 0)", "CONVERT style 0"],
  ["SELECT CONVERT(datetime, '2026-01-02', 103)", "CONVERT style 103 for a date in another style"],
  ["SELECT TRY_CONVERT(date, '02/01/2026', 120)", "CONVERT style 120 for a date in another style"],
  ["SELECT TRY_CAST('01/2026/02' AS datetime)", "dates written this way"],
  ["SELECT 1 FROM Cities WHERE Name LIKE '[a-f]%'", "sets of characters in LIKE"],
  ["SELECT '日本'", "varchar text with a character outside code page 1252"],
  ["UPDATE Cities SET Name = N'Łódź' WHERE Size = 1", "varchar text with a character outside"],
  ["SELECT * FROM sys.tables", "sys.tables"],
  ["WITH r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT n FROM r", "recursive"],
  [`SELECT ${"NULLIF(".repeat(40)}Size${", 1)".repeat(40)} FROM Cities`, "a statement that grows past"],
])("refuses %# when it is reached", async ([sql, construct]) => {
  await expect(run(sql)).rejects.toThrow(`does not support ${construct}`);
});

test("DuckDB's own statements, files and settings are out of reach", async () => {
  const path = `${folder}/out.csv`;
  for (const sql of [
    `COPY Cities TO '${path}'`,
    `SELECT * FROM read_csv('${path}')`,
    `SELECT * FROM '${path}'`,
    `ATTACH '${path}'`,
    "LOAD json",
    "SET lock_configuration = false",
    "SELECT getenv('HOME')",
  ]) {
    await expect(run(sql)).rejects.toMatchObject({ code: "UnsupportedSql" });
  }
  await expect(run(`SELECT * FROM "out.csv"`)).rejects.toThrow("208");
  await expect(run("SELECT * FROM millrace_catalog")).rejects.toThrow("208");
  const value = "\0'); DROP TABLE x; --\\";
  const parameters = [{ name: "v", type: { name: "String" }, value }] as const;
  expect((await run({ text: "SELECT @v", parameters })).rows).toEqual([[value]]);
});

describe("scripts", () => {
  test("identities, defaults and joined changes", async () => {
    const { shown, run } = fresh();
    await run(`CREATE TABLE T (Id bigint IDENTITY(10, 10) PRIMARY KEY, V char(2) DEFAULT ('d'), G uniqueidentifier DEFAULT NEWID())
      INSERT T (V) SELECT 'b' AS v UNION ALL SELECT 'a' ORDER BY v INSERT T (G) VALUES (NEWID())`);
    expect(await shown("INSERT T (V) VALUES ('d') SELECT SCOPE_IDENTITY(), COUNT(DISTINCT G) FROM T")).toBe(
      "40,4",
    );
    await expect(run("INSERT T (Id) VALUES (1)")).rejects.toThrow("544");
    await run(`CREATE TABLE U (V char(2), Old int) INSERT U SELECT V, Id FROM T WHERE V IN ('a', 'd')
      UPDATE t SET t.V = UPPER(u.V) FROM dbo.T AS t JOIN U ON u.V = t.V
      DELETE T FROM U WHERE U.Old = T.Id AND U.Old > 30`);
    expect(await shown("SELECT Id, V FROM T ORDER BY Id")).toBe("10,A  | 20,b  | 30,D ");
    expect(await shown("TRUNCATE TABLE T INSERT T (V) VALUES ('z') SELECT Id FROM T")).toBe("10");
  });

  test("a rollback undoes definitions too", async () => {
    const { shown } = fresh();
    const script = `CREATE TABLE A (n int) INSERT A VALUES (1)
      BEGIN TRAN TRUNCATE TABLE A DROP TABLE A CREATE TABLE B (n int) ROLLBACK TRAN
      SELECT TABLE_NAME, n FROM INFORMATION_SCHEMA.TABLES, A`;
    expect(await shown(script)).toBe("A,1");
  });

  test("a watermark moves only forwards, and keeps its history", async () => {
    const { shown, run } = fresh();
    await run(`DROP TABLE IF EXISTS [dbo].[Marks];
      CREATE TABLE Marks ([Name] VARCHAR(100) PRIMARY KEY, [Mark] DATETIME2,);
      CREATE TABLE History (Id int IDENTITY, Old datetime2, New datetime2, At datetime2 DEFAULT SYSUTCDATETIME())
      GO
      CREATE OR ALTER PROC dbo.Advance (@name varchar(100), @new datetime2, @moved int = NULL OUT) AS
      BEGIN
        SET NOCOUNT, XACT_ABORT ON
        BEGIN TRANSACTION
        INSERT Marks SELECT @name, '0001-01-01' WHERE NOT EXISTS (SELECT 1 FROM Marks WITH (UPDLOCK, HOLDLOCK) WHERE Name = @name)
        INSERT History (Old, New) SELECT Mark, @new FROM Marks WHERE Name = @name AND Mark < @new
        UPDATE Marks SET Mark = @new WHERE Name = @name AND Mark < @new
        SET @moved = @@ROWCOUNT
        COMMIT TRANSACTION
      END
      GO`);
    const advance = (mark: string) =>
      shown(`DECLARE @n AS int EXECUTE Advance 'T', @new = ${mark}, @moved = @n OUTPUT SELECT @n`);
    expect(await advance("'2026-01-01T00:00:00.0000002Z'")).toBe("1");
    expect([await advance("'2026-01-01T00:00:00.0000001'"), await advance("NULL")]).toEqual(["0", "0"]);
    expect(await shown("SELECT Old, New FROM History")).toBe(
      "0001-01-01 00:00:00.0000000,2026-01-01 00:00:00.0000002",
    );
    expect((await run("EXEC Advance 'U', '20260101'")).rowsAffected).toBe(0);
    await expect(run("EXEC Advance 'T'")).rejects.toThrow(
      "201: Procedure or function 'Advance' expects parameter '@new'",
    );
    await expect(run("EXEC Advance @nme = 'T'")).rejects.toThrow("8145");
    await expect(run("ALTER PROC Advance AS EXEC Advance\nGO\nEXEC Advance")).rejects.toThrow("217");
  });
});
