// Changes to a table's rows, for statements and loads alike. The caller holds a transaction.
import type { DataError } from "../../../rows/data-error.ts";
import { messageOf, required } from "../../../values/errors.ts";
import type { SqlName } from "../database.ts";
import { displayName } from "../names.ts";
import type { Key, Table } from "./catalog.ts";
import { sqlError, valueError } from "./errors.ts";
import { readCondition } from "./language/conditions.ts";
import { Cursor } from "./language/cursor.ts";
import { readExpression } from "./language/expressions.ts";
import {
  columnAt,
  columnsOf,
  fromSql,
  sourceOf,
  tableRelation,
  within,
  type Relation,
  type Scope,
} from "./language/scope.ts";
import type { Row } from "./results.ts";
import { BIGINT } from "./values/families.ts";
import { cast, equalityKey, native, NULL, type Operand } from "./values/operands.ts";

/** By the column's position in its table. */
export type Assignments = ReadonlyMap<number, Operand>;

/** DuckDB keeps an update in memory, while it writes inserted rows out as it goes. */
const MAX_ROWS_UPDATED_IN_PLACE = 2000;

function defaultOf(scope: Scope, table: Table, index: number): Operand {
  const text = table.columns[index]?.default;
  return text === undefined
    ? NULL
    : readExpression(new Cursor(text))({ ...scope, sources: [], outer: undefined });
}

export function columnLabel(table: SqlName, column: string): string {
  return `table '${displayName(table)}', column '${column}'`;
}

function stored(table: Table, index: number, value: Operand): string {
  const { name, type } = required(table.columns[index], "a column");
  return cast(value, type, { column: columnLabel(table, name) }).sql;
}

export function duplicateKey(table: Table, { name, kind }: Key, values: Row): DataError {
  const object = displayName(table);
  const cause =
    kind === "index"
      ? `Cannot insert duplicate key row in object '${object}' with unique index '${name}'.`
      : `Violation of ${kind} constraint '${name}'. Cannot insert duplicate key in object '${object}'.`;
  const shown = values.map((value) => value ?? "<NULL>").join(", ");
  return valueError(
    kind === "index" ? 2601 : 2627,
    (data) => `${cause} The duplicate key value is (${data(shown)}).`,
  );
}

/** DuckDB's own keys would tell `a` from `A`, and would have to fit in memory. */
export async function checkConstraints(scope: Scope, table: Table, changed?: Assignments): Promise<void> {
  const { session } = scope.frame;
  const source = sourceOf(tableRelation(table), table.name);
  for (const key of table.keys) {
    if (changed && !key.columns.some((index) => changed.has(index))) continue;
    const columns = key.columns.map((index) => columnAt(source, index));
    const keys = columns.map(equalityKey).join(", ");
    const repeated = `SELECT max(${source.id}.rowid) FROM ${fromSql(source)} GROUP BY ${keys} HAVING count(*) > 1`;
    const values = await session.firstRow(
      columns,
      `FROM ${fromSql(source)} WHERE ${source.id}.rowid IN (${repeated})`,
    );
    if (values) throw duplicateKey(table, key, values);
  }
  for (const { name, text } of table.checks) {
    const holds = readCondition(new Cursor(text))(within(scope, [source]));
    if (await session.firstRow(columnsOf(source), `FROM ${fromSql(source)} WHERE NOT ${holds.sql}`))
      throw sqlError(547, `A row conflicts with the CHECK constraint "${name}" of ${displayName(table)}.`);
  }
}

/** Gives the count of the last step. */
async function change(scope: Scope, table: Table, steps: string[], changed?: Assignments): Promise<number> {
  let count = 0;
  try {
    for (const step of steps) count = await scope.frame.session.execute(step);
  } catch (error) {
    const index = /Constraint Error: NOT NULL constraint failed: .*\.c(\d+)/.exec(messageOf(error))?.[1];
    if (index === undefined) throw error;
    const column = `column '${table.columns[Number(index)]?.name}', table '${displayName(table)}'`;
    throw sqlError(515, `Cannot insert the value NULL into ${column}; column does not allow nulls.`);
  }
  if (count > 0) await checkConstraints(scope, table, changed);
  return count;
}

async function advanceIdentity({ frame }: Scope, table: Table, generatedCount?: number): Promise<void> {
  const identity = required(table.identity, "an identity");
  const step = BigInt(identity.step);
  let next = BigInt(identity.next) + step * BigInt(generatedCount ?? 0);
  if (generatedCount === undefined) {
    const furthest = native(
      `(SELECT ${step > 0n ? "max" : "min"}(c${identity.column}) FROM ${table.storage})`,
      BIGINT,
    );
    const after = BigInt((await frame.session.evaluate(furthest)) ?? 0) + step;
    if ((after - next) * step > 0n) next = after;
  }
  frame.lastIdentity = String(next - step);
  await frame.session.record({ ...table, identity: { ...identity, next: String(next) } });
}

/** `positions` are where the relation's columns go. Any other column takes its default, or the next identity. */
export async function insertRelation(
  scope: Scope,
  table: Table,
  positions: number[],
  relation: Relation,
): Promise<number> {
  if (relation.columns.length !== positions.length)
    throw sqlError(213, "Column name or number of supplied values does not match table definition.");
  const source = sourceOf(relation);
  const values = new Map(positions.map((position, at) => [position, columnAt(source, at)]));
  const { identity } = table;
  const outputs = table.columns.map(({ type }, index) => {
    const isGenerated = identity?.column === index && !values.has(index);
    if (isGenerated)
      return native(`${identity.next} + (row_number() OVER () - 1) * ${identity.step}`, type).sql;
    return stored(table, index, values.get(index) ?? defaultOf(scope, table, index));
  });
  const insert = `INSERT INTO ${table.storage} SELECT ${outputs.join(", ")} FROM ${fromSql(source)}`;
  const count = await change(scope, table, [insert]);
  if (identity && count > 0)
    await advanceIdentity(scope, table, values.has(identity.column) ? undefined : count);
  return count;
}

/** Updates the rows of the table that `rest` finds under the alias `id`. A row found twice changes once. */
export async function updateRows(
  scope: Scope,
  table: Table,
  id: string,
  values: Assignments,
  rest: string,
): Promise<number> {
  const { session } = scope.frame;
  const outputs = [...values].map(([index, value]) => `${stored(table, index, value)} AS c${index}`);
  await session.execute(
    `CREATE OR REPLACE TEMP TABLE found AS SELECT ${id}.rowid AS place, ${outputs.join(", ")} ${rest}`,
  );
  const count = Number(await session.evaluate(native("(SELECT count(*) FROM found)", BIGINT)));
  const found = `(FROM found WHERE rowid IN (SELECT min(rowid) FROM found GROUP BY place)) found`;
  if (count <= MAX_ROWS_UPDATED_IN_PLACE) {
    const sets = [...values.keys()].map((index) => `c${index} = found.c${index}`).join(", ");
    const update = `UPDATE ${table.storage} old SET ${sets} FROM ${found} WHERE old.rowid = place`;
    return change(scope, table, [update], values);
  }
  const merged = table.columns
    .map((_, index) => `${values.has(index) ? "found" : "old"}.c${index}`)
    .join(", ");
  const steps = [
    `INSERT INTO ${table.storage} SELECT ${merged} FROM ${table.storage} old JOIN ${found} ON old.rowid = place`,
    `DELETE FROM ${table.storage} WHERE rowid IN (SELECT place FROM found)`,
  ];
  return change(scope, table, steps, values);
}
