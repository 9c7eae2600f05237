import { DataError, type Wording } from "../../../rows/data-error.ts";
import { UserError } from "../../../values/errors.ts";
import { SQL_ERROR } from "../errors.ts";

/** With the number and the message that SQL Server gives. */
export function sqlError(number: number, message: string): UserError {
  return new UserError(SQL_ERROR, `SQL error ${number}: ${message}`);
}

/** As `sqlError`, for a message that quotes a value. */
export function valueError(number: number, wording: Wording): DataError {
  return new DataError(SQL_ERROR, (data) => `SQL error ${number}: ${wording(data)}`);
}

export function overflow(typeName: string): UserError {
  return sqlError(8115, `Arithmetic overflow error converting expression to data type ${typeName}.`);
}

export const BIND_A_SERVER =
  'To use a real server, add "linkedServices": {"NAME": {"connectionString": {"env": "VAR"}}} to millrace.json.';

/** For what SQL Server may well run, but that would not be sure to give its result here. */
export function unsupported(construct: string): UserError {
  return new UserError(
    "UnsupportedSql",
    `The local SQL database does not support ${construct}. ${BIND_A_SERVER}`,
  );
}
