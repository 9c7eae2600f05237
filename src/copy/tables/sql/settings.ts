// Settings that SQL sources, sinks and activities have in common.
import type { Section } from "../../../connectors/section.ts";
import { MAX_TIMEOUT_MS, type SqlName } from "../../../connectors/sql/database.ts";
import { parseSqlName } from "../../../connectors/sql/names.ts";
import { asKeyword, asText } from "../../../definitions/fields.ts";
import { UserError } from "../../../values/errors.ts";
import { toText } from "../../../values/text.ts";
import { parseTimespanMs } from "../../../values/timespan.ts";
import type { DatasetView } from "../../dataset.ts";

const DATASET_TYPES = ["AzureSqlTable", "SqlServerTable", "AzureSqlMITable", "AzureSqlDWTable"];
const NAME_KEYS = ["schema", "table", "tableName"];

/** Stands in for a name that only a run can tell, or whose fault has been reported. */
export const UNKNOWN_NAME: SqlName = { name: "" };

/** Whether it is there and not blank, or may be once it is evaluated. */
export function mayBeSet(settings: Section, name: string): boolean {
  return settings.isDynamic(name) || asText(settings.text(name)) !== undefined;
}

/** A name that may have a schema and brackets. */
export function readSqlName(settings: Section, name: string): SqlName | undefined {
  const text = asText(settings.text(name));
  try {
    return text === undefined ? undefined : parseSqlName(text);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return settings.mistake(name, `${name} cannot be read.`, error.message);
  }
}

/** One part of a name is taken as it is, dots included, unless it is all in brackets. */
export function unbracketed(part: string): string {
  return /^\[(?:[^\]]|\]\])+\]$/.test(part) ? part.slice(1, -1).replaceAll("]]", "]") : part;
}

export function readNamePart(settings: Section, name: string): string | undefined {
  const text = asText(settings.text(name));
  return text && unbracketed(text);
}

/** A dataset that serves only queries or procedures need not name a table. */
export function readTableName({ name, type, root, service }: DatasetView): SqlName | undefined {
  if (!asKeyword(type, DATASET_TYPES)) {
    const message = `Dataset "${name}" is ${type}, but its linked service "${service.name}" is a SQL database.`;
    root.mistake("type", message, `Give it one of the types ${DATASET_TYPES.join(", ")}.`);
    return UNKNOWN_NAME;
  }
  const properties = root.section("typeProperties");
  properties.expectKeys(NAME_KEYS);
  const [schema, table] = [readNamePart(properties, "schema"), readNamePart(properties, "table")];
  if (table !== undefined) return { schema, name: table };
  const whole = readSqlName(properties, "tableName");
  if (whole) return { schema, ...whole };
  return mayBeSet(properties, "table") || mayBeSet(properties, "tableName") ? UNKNOWN_NAME : undefined;
}

/** For a use that cannot do without a table. The fault is `user`'s, since the dataset may suit others. */
export function missingTable(dataset: DatasetView, user: Section, alternative = ""): SqlName {
  const fix = `Give it "schema" and "table"${alternative}.`;
  user.mistake("", `Dataset "${dataset.name}" names no table.`, fix);
  return UNKNOWN_NAME;
}

/** Zero means no limit. */
export function readTimeoutMs(settings: Section, name: string): number | undefined {
  if (parseTimespanMs(toText(settings.value(name) ?? "")) === 0) return undefined;
  const timeoutMs = settings.timespanMs(name);
  return timeoutMs && Math.min(timeoutMs, MAX_TIMEOUT_MS);
}
