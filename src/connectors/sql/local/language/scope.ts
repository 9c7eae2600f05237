// T-SQL is read into functions. They take a scope when their statement's turn comes, and give DuckDB's SQL.
import type { RowBatch } from "../../../../rows/batch.ts";
import { required } from "../../../../values/errors.ts";
import { timestampAt } from "../../../../values/timestamp.ts";
import type { SqlName } from "../../database.ts";
import type { SqlType } from "../../types.ts";
import { invalidColumn, keyOf, sameName, type Table } from "../catalog.ts";
import { sqlError, unsupported } from "../errors.ts";
import type { Session } from "../session.ts";
import { DATETIME2 } from "../values/families.ts";
import { constant, type Operand } from "../values/operands.ts";
import { addTicks, writeTime } from "../values/times.ts";

/** Rows, as a DuckDB table or a query in parentheses whose columns are c0, c1 and so on. */
export interface Relation {
  sql: string;
  columns: { name: string; type: SqlType; isUntyped?: boolean }[];
  /** Set where the rows are that table's own. */
  table?: Table;
}

/** A relation in a FROM clause. `id` is its alias in DuckDB. */
export interface Source {
  alias: string;
  id: string;
  relation: Relation;
}

export interface Variable {
  type: SqlType;
  value: string | null;
}

/** What one batch, or one call of a procedure, can see. Names are in lower case, with their `@`. */
export interface Frame {
  session: Session;
  variables: Map<string, Variable>;
  tables: Map<string, Relation>;
  /** Of the procedure or view, whose own schema is searched first. */
  schema?: string;
  depth: number;
  countsRows: boolean;
  lastIdentity: string | null;
}

export interface Scope {
  frame: Frame;
  /** The clock's reading for the whole statement, in canonical text. */
  now: string;
  sources: readonly Source[];
  outer?: Scope;
  /** Common table expressions. Undefined stands for one that is still being defined. */
  named: ReadonlyMap<string, Relation | undefined>;
  /** After GROUP BY: the spellings of its expressions, and the SQL of its columns. */
  groups?: { spellings: Set<string>; columns: Set<string> };
}

export type Expression = (scope: Scope) => Operand;
export type Query = (scope: Scope) => Relation;

const MAX_SQL_LENGTH = 64 * 1024 * 1024;
const MAX_DEPTH = 32;

let sourceCount = 0;
let lastTime = timestampAt(0);

export function newFrame(session: Session, caller?: Frame, schema?: string): Frame {
  const depth = caller ? caller.depth + 1 : 0;
  if (depth > MAX_DEPTH) {
    throw sqlError(217, `Maximum stored procedure or view nesting level exceeded (limit ${MAX_DEPTH}).`);
  }
  return {
    session,
    schema,
    variables: new Map(),
    tables: new Map(),
    depth,
    lastIdentity: null,
    countsRows: caller?.countsRows ?? true,
  };
}

export function newScope(frame: Frame): Scope {
  // No two statements get one time, or a row could land on a watermark that was already read.
  const nowMs = Date.now();
  lastTime = nowMs === lastTime.localMs ? addTicks(lastTime, 1) : timestampAt(nowMs);
  return { frame, now: required(writeTime(lastTime, DATETIME2), "the time"), sources: [], named: new Map() };
}

export function within(outer: Scope, sources: readonly Source[]): Scope {
  return { ...outer, sources, outer, groups: undefined };
}

/** Some constructs repeat their parts, so nesting them would take memory without bound. */
export function checkSize<T extends { sql: string }>(translated: T): T {
  if (translated.sql.length > MAX_SQL_LENGTH)
    throw unsupported("a statement that grows past 64 MB in translation");
  return translated;
}

export function sourceOf(relation: Relation, alias = ""): Source {
  return { alias, id: `t${++sourceCount}`, relation: checkSize(relation) };
}

export function tableRelation(table: Table): Relation {
  return { sql: table.storage, columns: table.columns, table };
}

export function fromSql({ relation, id }: Source): string {
  return `${relation.sql} ${id}`;
}

export function columnsOf(source: Source): Operand[] {
  return source.relation.columns.map((_, index) => columnAt(source, index));
}

export function columnAt(source: Source, index: number): Operand {
  const { name, type, isUntyped } = required(source.relation.columns[index], "a column");
  return { sql: `${source.id}.c${index}`, type, name, isUntyped };
}

export function rowsOf(session: Session, relation: Relation): AsyncIterable<RowBatch> {
  const source = sourceOf(relation);
  return session.stream(columnsOf(source), `FROM ${fromSql(source)}`);
}

/** `SELECT outputs rest`. `start` takes the place of SELECT. */
export function select(outputs: readonly Operand[], rest: string, start = "SELECT"): Relation {
  return {
    sql: `(${start} ${outputs.map(({ sql }, index) => `${sql} AS c${index}`).join(", ")} ${rest})`,
    columns: outputs.map(({ name = "", type, isUntyped }) => ({ name, type, isUntyped })),
  };
}

/** The rows of a group may differ in case or trailing spaces. As in SQL Server, any one of them speaks for it. */
export function ofGroup(operand: Operand): Operand {
  return operand.value === undefined ? { ...operand, sql: `first(${operand.sql})` } : operand;
}

export function visibleColumn(scope: Scope, column: Operand): Operand {
  if (!scope.groups) return column;
  if (scope.groups.columns.has(column.sql)) return ofGroup(column);
  throw sqlError(8120, `Column '${column.name}' is in neither an aggregate function nor GROUP BY.`);
}

export function findColumn(innermost: Scope, name: string, alias?: string): Operand {
  for (let scope: Scope | undefined = innermost; scope; scope = scope.outer) {
    const sources = scope.sources.filter((source) => alias === undefined || sameName(source.alias, alias));
    const [column, other] = sources.flatMap((source) =>
      source.relation.columns.flatMap((own, index) =>
        sameName(own.name, name) ? [columnAt(source, index)] : [],
      ),
    );
    if (other) throw sqlError(209, `Ambiguous column name '${name}'.`);
    if (column) return { ...visibleColumn(scope, column), name, isUntyped: false };
    if (alias !== undefined && sources.length > 0) throw invalidColumn(name);
  }
  if (alias === undefined) throw invalidColumn(name);
  throw sqlError(4104, `The multi-part identifier "${alias}.${name}" could not be bound.`);
}

export function findVariable({ variables }: Frame, name: string): Variable {
  const variable = variables.get(name.toLowerCase());
  if (!variable) throw sqlError(137, `Must declare the scalar variable "${name}".`);
  return variable;
}

export function variableValue(frame: Frame, name: string): Operand {
  const { value, type } = findVariable(frame, name);
  return constant(value, type);
}

export function qualify({ session, schema }: Frame, name: SqlName): SqlName {
  const own = { schema, name: name.name };
  return name.schema === undefined && session.catalog.has(keyOf("table", own)) ? own : name;
}
