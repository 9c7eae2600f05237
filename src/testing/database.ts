import { readFile } from "node:fs/promises";
import { databaseOf, runSql } from "../app/sql.ts";
import { vaultAccessOf } from "../app/vault-access.ts";
import type { SqlDatabase } from "../connectors/sql/database.ts";
import { parseSqlName, quoteIdentifier, quoteName } from "../connectors/sql/names.ts";
import type { ValueObject } from "../values/value.ts";
import { pathOf, toDataObject, toValueObject } from "./conversions.ts";
import type { Database } from "./factory-types.ts";
import { putRows } from "./rows.ts";
import type { Stage } from "./stage.ts";

export function databaseFor(stage: Stage, linkedService: string, given: object): Database {
  const { signal } = new AbortController();
  const parameters = toValueObject(given, "the linked service's parameters");
  const open = (): Promise<SqlDatabase> =>
    databaseOf(stage.simulation.deployment, { linkedService, parameters, signal });

  async function query<Row>(sql: string): Promise<Row[]> {
    let last: ValueObject[] = [];
    await runSql(await open(), sql, { resultSet: ({ rows }) => void (last = rows), message() {} }, signal);
    return last.map(toDataObject) as Row[];
  }

  return {
    query,
    runFile: async (file) => void (await query(await readFile(pathOf(file), "utf8"))),
    async put(table, rows) {
      // This says what is wrong with the linked service, if anything.
      await open();
      const service = vaultAccessOf(stage.factory).linkedService({
        referenceName: linkedService,
        parameters,
      });
      await putRows(
        stage,
        { name: table, type: "AzureSqlTable", typeProperties: { tableName: table }, linkedService: service },
        rows,
      );
    },
    async read(table) {
      const name = parseSqlName(table);
      const { primaryKey = [], columns = [] } = (await (await open()).describe(name, signal)) ?? {};
      // An upsert moves rows, so a table with no key needs an order too.
      const order = primaryKey.length > 0 ? primaryKey : columns.map((column) => column.name);
      return query(`SELECT * FROM ${quoteName(name)} ORDER BY ${order.map(quoteIdentifier).join(", ") || 1}`);
    },
  };
}
