// Rows that cannot go straight into their table wait in a staging table.
import { randomUUID } from "node:crypto";
import type { SkipRow } from "../../../rows/batch.ts";
import { DataError } from "../../../rows/data-error.ts";
import { keyNotFilled, noUpsertKeys, SQL_ERROR } from "../errors.ts";
import { displayName, quoteIdentifier, quoteName } from "../names.ts";
import { columnNamed, type Table, type TableColumn } from "./describe.ts";
import { asSent, type Intake } from "./rows.ts";
import type { Session } from "./session.ts";
import { columnDeclaration, createTableSql, insertBulk, takeTurn } from "./statements.ts";
import { RowToken } from "./tds/requests.ts";

const ROW_NUMBER: TableColumn = { name: "millrace_row_number", type: { base: "bigint" }, isNullable: false };

function listOf(columns: readonly TableColumn[], prefix = ""): string {
  return columns.map(({ name }) => prefix + quoteIdentifier(name)).join(", ");
}

/** Of the table `t` and the stage `s`. A null key matches a null key. */
function sameKey(keys: readonly TableColumn[]): string {
  const conditions = keys.map(({ name, isNullable }) => {
    const [held, staged] = [`t.${quoteIdentifier(name)}`, `s.${quoteIdentifier(name)}`];
    return isNullable
      ? `(${held} = ${staged} OR (${held} IS NULL AND ${staged} IS NULL))`
      : `${held} = ${staged}`;
  });
  return conditions.join(" AND ");
}

export function upsertKeys(
  table: Table,
  names: readonly string[],
  filled: readonly TableColumn[],
): TableColumn[] {
  const wanted = names.length > 0 ? names : table.primaryKey.map(({ name }) => name);
  if (wanted.length === 0) throw noUpsertKeys(table.name);
  return wanted.map((name) => {
    const key = columnNamed(filled, name);
    if (key) return key;
    throw keyNotFilled(table.name, name);
  });
}

export class Stage {
  readonly #session: Session;
  readonly #table: Table;
  readonly #columns: readonly TableColumn[];
  readonly #sql: string;

  /** With no schema it is a temporary table. */
  constructor(session: Session, table: Table, columns: readonly TableColumn[], schema?: string) {
    this.#session = session;
    this.#table = table;
    this.#columns = columns;
    const name = `millrace_${randomUUID().replaceAll("-", "")}`;
    this.#sql = schema === undefined ? `#${name}` : quoteName({ schema, name });
  }

  async create(): Promise<void> {
    const declarations = [...this.#columns.map(asSent), ROW_NUMBER].map(
      (column) => `${columnDeclaration(column)} ${column.isNullable ? "NULL" : "NOT NULL"}`,
    );
    await this.#session.execute(createTableSql(this.#session, this.#sql, declarations));
  }

  async fill(intake: Intake): Promise<void> {
    const sent = this.#columns.map(asSent);
    await insertBulk(
      this.#session,
      this.#sql,
      [...sent, ROW_NUMBER],
      intake.encode(sent, RowToken.bulk, { isNumbered: true }),
    );
  }

  async drop(): Promise<void> {
    await this.#session.execute(`DROP TABLE ${this.#sql}`);
  }

  async insert(where = ""): Promise<void> {
    const table = quoteName(this.#table.name);
    const insert =
      `INSERT INTO ${table} (${listOf(this.#columns)}) SELECT ${listOf(this.#columns, "s.")} FROM ${this.#sql} AS s ${where}` +
      (this.#session.isWarehouse ? "" : ` ORDER BY s.${ROW_NUMBER.name}`);
    const keepsIdentity = this.#columns.some(({ isIdentity }) => isIdentity);
    if (keepsIdentity) await this.#session.execute(`SET IDENTITY_INSERT ${table} ON`);
    await this.#session.execute(insert);
  }

  async upsert(keys: readonly TableColumn[]): Promise<void> {
    await this.#session.execute(
      `DELETE FROM ${this.#sql} WHERE ${ROW_NUMBER.name} IN (${this.#repeats(keys, "DESC")})`,
    );
    await takeTurn(this.#session, this.#table.name);
    const changes = this.#columns
      .filter((column) => !keys.includes(column) && !column.isIdentity)
      .map(({ name }) => `${quoteIdentifier(name)} = s.${quoteIdentifier(name)}`);
    if (changes.length > 0) {
      await this.#session.execute(
        `UPDATE t SET ${changes.join(", ")} FROM ${this.#held()} JOIN ${this.#sql} AS s ON ${sameKey(keys)}`,
      );
    }
    await this.insert(`WHERE NOT EXISTS (SELECT 1 FROM ${this.#held()} WHERE ${sameKey(keys)})`);
  }

  /** Takes out the rows whose primary key the table has, or an earlier row. Gives their count. */
  async skipTakenKeys(skipRow: SkipRow): Promise<number> {
    const { primaryKey, name } = this.#table;
    await takeTurn(this.#session, this.#table.name);
    const held = `SELECT s.${ROW_NUMBER.name} FROM ${this.#sql} AS s JOIN ${this.#held()} ON ${sameKey(primaryKey)}`;
    const taken = `FROM ${this.#sql} WHERE ${ROW_NUMBER.name} IN (${this.#repeats(primaryKey, "ASC")} UNION ${held})`;
    let count = 0;
    for await (const row of this.#session.rowsOf(
      `SELECT ${listOf(this.#columns)} ${taken} ORDER BY ${ROW_NUMBER.name}`,
    )) {
      const key = primaryKey.map((column) => row[this.#columns.indexOf(column)]).join(", ");
      const fault = new DataError(
        SQL_ERROR,
        (data) => `SQL error 2627: ${displayName(name)} already has the primary key (${data(key)}).`,
      );
      skipRow(fault, JSON.stringify(row).slice(1, -1));
      count++;
    }
    if (count > 0) await this.#session.execute(`DELETE ${taken}`);
    return count;
  }

  /** The locks keep other writers from adding a key between the look for it and the insert. */
  #held(): string {
    return `${quoteName(this.#table.name)} AS t${this.#session.isWarehouse ? "" : " WITH (UPDLOCK, HOLDLOCK)"}`;
  }

  /** The numbers of the rows that are not the first with their key, in this order. */
  #repeats(keys: readonly TableColumn[], order: "ASC" | "DESC"): string {
    const rank = `ROW_NUMBER() OVER (PARTITION BY ${listOf(keys)} ORDER BY ${ROW_NUMBER.name} ${order})`;
    return `SELECT n FROM (SELECT ${ROW_NUMBER.name} AS n, ${rank} AS place FROM ${this.#sql}) AS ranked WHERE place > 1`;
  }
}
