// A Copy's rows into a table or a procedure, in one transaction.
import type { SkipRow } from "../../../rows/batch.ts";
import type { WriteGuard } from "../../file-store.ts";
import type { Load, ProcedureTarget, TableTarget } from "../database.ts";
import { keyNotFilled, noUpsertKeys } from "../errors.ts";
import { displayName } from "../names.ts";
import { columnIndex, find, primaryKey, type Table, type TableShape } from "./catalog.ts";
import { argumentsFor, frameWith, unfinishedTransaction } from "./commands.ts";
import { sqlError } from "./errors.ts";
import {
  columnAt,
  columnsOf,
  fromSql,
  newFrame,
  newScope,
  rowsOf,
  sourceOf,
  tableRelation,
  type Scope,
  type Source,
} from "./language/scope.ts";
import { createTable, newStorageName, plainShape, storageColumns, writableTable } from "./objects.ts";
import { rowAt } from "./results.ts";
import type { Session } from "./session.ts";
import { stageRows, type Stage } from "./staging.ts";
import { runScript } from "./statements/batch.ts";
import { callProcedure } from "./statements/procedures.ts";
import type { Output } from "./statements/statement.ts";
import { equalityKey, type Operand } from "./values/operands.ts";
import { duplicateKey, insertRelation, updateRows, type Assignments } from "./writing.ts";

const MAY_CHANGE_TABLES = /\b(?:CREATE|DROP|EXEC|EXECUTE|INTO)\b/i;

/** Rows are read though nobody wants them, because reading them may fail. */
async function discard(session: Session, outputs: AsyncIterable<Output>): Promise<void> {
  for await (const output of outputs) {
    if (!("relation" in output)) continue;
    let count = 0;
    for await (const batch of rowsOf(session, output.relation)) count += batch.rowCount;
    session.lastRowCount = count;
  }
  if (session.transactionDepth > 1) throw unfinishedTransaction();
}

async function beginWithScript(session: Session, { preCopyScript = "" }: Load): Promise<void> {
  await session.begin();
  await discard(session, runScript(newFrame(session), preCopyScript));
}

function tableTypeOf({ catalog }: Session, { tableType }: ProcedureTarget): Omit<Table, "kind" | "storage"> {
  const type = find(catalog, "type", tableType);
  if (!type) throw sqlError(2715, `Cannot find data type ${displayName(tableType)}.`);
  return type;
}

/** Undefined if the load is to create it. */
function tableOf(session: Session, { table, autoCreate }: TableTarget): Table | undefined {
  return autoCreate && !find(session.catalog, "table", table) ? undefined : writableTable(session, table);
}

/** A script that may make or drop the target is tried and undone, to see what the rows will meet. */
async function foresee(session: Session, load: Load): Promise<TableShape | undefined> {
  const { target, preCopyScript = "" } = load;
  if (MAY_CHANGE_TABLES.test(preCopyScript)) await beginWithScript(session, load);
  const shape = target.kind === "procedure" ? tableTypeOf(session, target) : tableOf(session, target);
  await session.rollBack();
  return shape;
}

/** The staged rows beside the table's, and how to tell that two have one key. */
function pairUp(
  table: Table,
  stage: Stage,
  key: number[],
): { staged: Source; held: Source; values: Assignments; keys: Operand[]; matches: string } {
  const [staged, held] = [sourceOf(stage), sourceOf(tableRelation(table))];
  const values = new Map(columnsOf(staged).map((column) => [columnIndex(table, column.name ?? ""), column]));
  const pairs = key.map((index) => {
    const [value, own] = [values.get(index), columnAt(held, index)];
    if (value) return { value, match: `${equalityKey(value)} IS NOT DISTINCT FROM ${equalityKey(own)}` };
    throw keyNotFilled(table, own.name ?? "");
  });
  const matches = pairs.map(({ match }) => match).join(" AND ");
  return { staged, held, values, keys: pairs.map(({ value }) => value), matches };
}

/** Holds for each staged row that is not the first, or the last, with its key. */
function isRepeat(staged: Source, keys: Operand[], kept: "min" | "max"): string {
  const rowId = `${staged.id}.rowid`;
  return `${rowId} NOT IN (SELECT ${kept}(${rowId}) FROM ${fromSql(staged)} GROUP BY ${keys.map(equalityKey).join(", ")})`;
}

async function upsert(scope: Scope, table: Table, stage: Stage, keyNames: readonly string[]): Promise<void> {
  const key =
    keyNames.length > 0 ? keyNames.map((name) => columnIndex(table, name)) : primaryKey(table)?.columns;
  if (!key) throw noUpsertKeys(table);
  const { staged, held, values, keys, matches } = pairUp(table, stage, key);
  await scope.frame.session.execute(`DELETE FROM ${fromSql(staged)} WHERE ${isRepeat(staged, keys, "max")}`);
  const changes = new Map(
    [...values].filter(([index]) => !key.includes(index) && index !== table.identity?.column),
  );
  const joined = `FROM ${fromSql(held)} JOIN ${fromSql(staged)} ON ${matches}`;
  if (changes.size > 0) await updateRows(scope, table, held.id, changes, joined);
  const updated = `SELECT ${staged.id}.rowid FROM ${fromSql(staged)} SEMI JOIN ${fromSql(held)} ON ${matches}`;
  await scope.frame.session.execute(`DELETE FROM ${stage.sql} WHERE rowid IN (${updated})`);
  await insertRelation(scope, table, positionsIn(table, stage), stage);
}

async function skipTakenKeys(session: Session, table: Table, stage: Stage, skipRow: SkipRow): Promise<void> {
  const key = primaryKey(table);
  const filled = positionsIn(table, stage);
  if (!key?.columns.every((index) => filled.includes(index))) return;
  const { staged, held, keys, matches } = pairUp(table, stage, key.columns);
  const taken = `FROM ${fromSql(staged)} WHERE ${isRepeat(staged, keys, "min")} OR EXISTS (FROM ${fromSql(held)} WHERE ${matches})`;
  for await (const batch of session.stream([...keys, ...columnsOf(staged)], taken)) {
    for (let at = 0; at < batch.rowCount; at++) {
      const row = rowAt(batch, at);
      skipRow(duplicateKey(table, key, row.splice(0, keys.length)), JSON.stringify(row).slice(1, -1));
    }
  }
  await session.execute(`DELETE ${taken}`);
}

function positionsIn(table: TableShape, { columns }: Stage): number[] {
  return columns.map(({ name }) => columnIndex(table, name));
}

async function writeTable(session: Session, load: Load, target: TableTarget, stage: Stage): Promise<number> {
  const scope = newScope(newFrame(session));
  const found =
    tableOf(session, target) ?? (await createTable(session, target.table, plainShape(stage.columns)));
  const table = { ...found, rowBytes: Math.max(found.rowBytes ?? 0, stage.rowBytes) };
  await session.record(table);
  if (target.kind === "upsert") {
    await upsert(scope, table, stage, target.keys);
    return stage.rowCount;
  }
  if (load.skipRow) await skipTakenKeys(session, table, stage, load.skipRow);
  return insertRelation(scope, table, positionsIn(table, stage), stage);
}

async function writeProcedure(
  session: Session,
  load: Load,
  target: ProcedureTarget,
  stage: Stage,
): Promise<number> {
  const { procedure, parameters, tableType, tableParameter } = target;
  const { batchRows = stage.rowCount } = load;
  const table: Table = { ...tableTypeOf(session, target), kind: "table", storage: newStorageName() };
  const frame = frameWith(session, parameters);
  const rows = { tableType, relation: { sql: table.storage, columns: table.columns } };
  const args = [{ name: `@${tableParameter}`, rows }, ...argumentsFor(frame, parameters)];
  for (let start = 0; start < stage.rowCount; start += batchRows) {
    await session.execute(`CREATE OR REPLACE TEMP TABLE ${table.storage} (${storageColumns(table)})`);
    const sql = `(FROM ${stage.sql} WHERE rowid >= ${start} AND rowid < ${start + batchRows})`;
    await insertRelation(newScope(frame), table, positionsIn(table, stage), { sql, columns: stage.columns });
    await discard(session, callProcedure(frame, procedure, args));
  }
  return stage.rowCount;
}

export async function runLoad(session: Session, load: Load, guard: WriteGuard): Promise<number> {
  const { target } = load;
  session.isLoading = true;
  const name = target.kind === "procedure" ? target.tableType : target.table;
  const stage = await stageRows(session, load, name, await foresee(session, load));
  session.limitTime(load.timeoutMs);
  await beginWithScript(session, load);
  let written = 0;
  if (stage && target.kind === "procedure") written = await writeProcedure(session, load, target, stage);
  else if (stage && target.kind !== "procedure") written = await writeTable(session, load, target, stage);
  await guard.confirmLease();
  await session.commit();
  return written;
}
