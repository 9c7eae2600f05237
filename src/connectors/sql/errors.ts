// Failures that a server and the local database word alike.
import { UserError } from "../../values/errors.ts";
import type { SqlName } from "./database.ts";
import { displayName } from "./names.ts";

export const SQL_ERROR = "SqlError";

export function noUpsertKeys(table: SqlName): UserError {
  return new UserError(
    SQL_ERROR,
    `${displayName(table)} has no primary key. Name the keys in upsertSettings.`,
  );
}

export function keyNotFilled(table: SqlName, key: string): UserError {
  return new UserError(SQL_ERROR, `The rows have no column for the key "${key}" of ${displayName(table)}.`);
}
