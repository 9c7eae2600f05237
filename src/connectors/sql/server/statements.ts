// The statements that plain and staged loads share.
import { digest } from "../../../values/digest.ts";
import { UserError } from "../../../values/errors.ts";
import type { SqlName } from "../database.ts";
import { SQL_ERROR } from "../errors.ts";
import { displayName, quoteIdentifier } from "../names.ts";
import { formatSqlType } from "../types.ts";
import { firstValue, type TableColumn } from "./describe.ts";
import type { Session } from "./session.ts";
import { bulkRequest } from "./tds/requests.ts";

/** Without its collation, the server would take a column's bytes to be in the database's code page. */
export function columnDeclaration({ name, type, collationName }: TableColumn): string {
  const hasCollation =
    type.base.endsWith("char") && collationName !== undefined && /^\w+$/.test(collationName);
  return `${quoteIdentifier(name)} ${formatSqlType(type)}${hasCollation ? ` COLLATE ${collationName}` : ""}`;
}

/** One statement takes all the rows. A null stays null, and does not become the column's default. */
export async function insertBulk(
  session: Session,
  tableSql: string,
  columns: readonly TableColumn[],
  rows: AsyncIterable<Buffer>,
  hints: readonly string[] = [],
): Promise<void> {
  const declarations = columns.map(columnDeclaration).join(", ");
  await session.execute(
    `INSERT BULK ${tableSql} (${declarations}) WITH (${["KEEP_NULLS", ...hints].join(", ")})`,
  );
  await session.execute(bulkRequest(columns, rows));
}

/** Synapse's default kind of table takes no `max` types. */
export function createTableSql(session: Session, tableSql: string, declarations: readonly string[]): string {
  return `CREATE TABLE ${tableSql} (${declarations.join(", ")})${session.isWarehouse ? " WITH (DISTRIBUTION = ROUND_ROBIN, HEAP)" : ""}`;
}

/**
 * Waits until no other load's transaction has a turn at the table. Without turns they would lock its keys in
 * different orders, and deadlock. Synapse has no such lock.
 */
export async function takeTurn(session: Session, table: SqlName): Promise<void> {
  if (session.isWarehouse) return;
  const resource = `millrace:${digest(`${table.schema ?? "dbo"}.${table.name}`.toLowerCase())}`;
  const lock = `sp_getapplock @Resource = N'${resource}', @LockMode = 'Exclusive', @LockTimeout = -1`;
  const status = await firstValue(session, `DECLARE @status int; EXECUTE @status = ${lock}; SELECT @status`);
  if (Number(status) >= 0) return;
  throw new UserError(
    SQL_ERROR,
    `Another load of ${displayName(table)} kept this one from its turn: sp_getapplock gave ${status}.`,
  );
}
