// Reading in parallel. It is only a matter of speed, so what cannot be divided is read whole.
import type { Section } from "../../../connectors/section.ts";
import type { SqlCommand, SqlDatabase, SqlName } from "../../../connectors/sql/database.ts";
import { quoteName } from "../../../connectors/sql/names.ts";
import { valueAt } from "../../../rows/batch.ts";
import { familyOf } from "../../../rows/conversion/type-names.ts";
import { UserError } from "../../../values/errors.ts";
import { quote } from "../../../values/text.ts";
import type { TableJob } from "../table.ts";
import { cutsBetween, parseBound, rangesAt, type Bound } from "./ranges.ts";
import { onlyResultSet } from "./results.ts";
import { readSqlName } from "./settings.ts";
import { fillPlaceholders, placeholdersIn } from "./text.ts";

export const RANGE_PLACEHOLDER = "?DfDynamicRangePartitionCondition";

const OPTIONS = ["None", "DynamicRange", "PhysicalPartitionsOfTable"] as const;
const DEFAULT_RANGES = 4;
const MAX_RANGES = 16;

type Query = Extract<SqlCommand, { text: string }>;

interface Partitioning {
  /** In a query it may have a table's alias before it. */
  column?: SqlName;
  lower?: Bound;
  upper?: Bound;
  maxConnections?: number;
}

function readBound(settings: Section, name: string): Bound | undefined {
  const text = settings.text(name)?.trim();
  if (!text) return undefined;
  const fix = "Give a whole number, or a time such as 2026-01-15T00:00:00.";
  return parseBound(text) ?? settings.mistake(name, `${name} is ${quote(text)}.`, fix);
}

/** Undefined unless the source asks for ranges. */
export function readPartitioning(source: Section): Partitioning | undefined {
  // ADF's documentation spells it both ways.
  const option = source.keyword("partitionOption", OPTIONS) ?? source.keyword("partitionOptions", OPTIONS);
  if (option !== "DynamicRange") return undefined;
  const settings = source.section("partitionSettings");
  settings.expectKeys(["partitionColumnName", "partitionLowerBound", "partitionUpperBound"]);
  return {
    column: readSqlName(settings, "partitionColumnName"),
    lower: readBound(settings, "partitionLowerBound"),
    upper: readBound(settings, "partitionUpperBound"),
    maxConnections: source.integer("maxConcurrentConnections") || undefined,
  };
}

/** The placeholders of other databases stand for a partition's name or bounds, which decide the rows. */
export function checkPlaceholders(source: Section, key: string, query: string): void {
  const other = placeholdersIn(query).find(({ text }) => !/^A?DfDynamicRangePartitionCondition$/i.test(text));
  if (!other) return;
  const fix = `Remove it. To read in parallel, use DynamicRange and ${RANGE_PLACEHOLDER}.`;
  source.unsupported(key, "setting:partitionOption", `the placeholder ?${other.text} in a query`, fix);
}

export function undivided(query: Query): Query {
  return { ...query, text: fillPlaceholders(query.text, () => "(1 = 1)") };
}

/** The column's least and greatest values. Undefined if it has none. */
async function findBounds(
  database: SqlDatabase,
  query: Query,
  column: SqlName,
  signal: AbortSignal,
): Promise<(Bound | undefined)[] | undefined> {
  const name = quoteName({ name: column.name });
  const rows = undivided(query).text.trimEnd().replace(/;$/, "");
  const text = `SELECT MIN(${name}) AS lowest, MAX(${name}) AS highest FROM (${rows}\n) AS whole`;
  let bounds: (Bound | undefined)[] | undefined;
  try {
    for await (const batch of onlyResultSet(database.run({ ...query, text }, signal))) {
      if (batch.rowCount === 0) continue;
      const values = batch.columns.map((each) => valueAt(batch, 0, each));
      const isOrdered = batch.columns.every(({ type }) => ["number", "time"].includes(familyOf(type)));
      if (!values.includes(null))
        bounds = values.map((one) => (isOrdered ? parseBound(one ?? "") : undefined));
    }
  } catch (error) {
    // Not every query can stand inside another. If the fault is its own, reading it will say so.
    if (error instanceof UserError && ["SqlError", "UnsupportedSql"].includes(error.code)) return [];
    throw error;
  }
  return bounds;
}

/** Queries that together give each row once. `query` is a plain read with placeholders for the condition. */
export async function divide(
  database: SqlDatabase,
  query: Query,
  { table, ...given }: Partitioning & { table?: SqlName },
  { attempt, parallelCopies = DEFAULT_RANGES }: TableJob,
): Promise<Query[]> {
  const whole = (reason?: string): Query[] => {
    if (reason) attempt.warn(`The rows were read in one piece, since ${reason}.`);
    return [undivided(query)];
  };
  const count = Math.min(parallelCopies, given.maxConnections ?? Infinity, MAX_RANGES);
  if (count === 1) return whole();
  const [key] =
    (!given.column && table && (await database.describe(table, attempt.signal))?.primaryKey) || [];
  const column = given.column ?? (key === undefined ? undefined : { name: key });
  if (!column) return whole("there is no partitionColumnName, and no table with a primary key");

  const areGiven = given.lower !== undefined && given.upper !== undefined;
  const found = areGiven ? [] : await findBounds(database, query, column, attempt.signal);
  if (!found) return whole();
  const [lower, upper] = [given.lower ?? found[0], given.upper ?? found[1]];
  if (!lower || lower.type !== upper?.type)
    return whole(`"${column.name}" has no bounds that are both integers or both times`);
  return rangesAt(quoteName(column), cutsBetween(lower, upper, count, areGiven)).map(
    ({ condition, parameters }) => ({
      ...query,
      text: fillPlaceholders(query.text, () => condition),
      parameters,
    }),
  );
}
