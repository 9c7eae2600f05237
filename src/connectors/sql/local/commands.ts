// Runs a script or a procedure, and turns what it gives into events.
import type { ColumnType } from "../../../rows/types.ts";
import { required } from "../../../values/errors.ts";
import type { SqlCommand, SqlEvent, SqlParameter } from "../database.ts";
import { declarationFor, parseSqlType, type SqlType } from "../types.ts";
import { sqlError } from "./errors.ts";
import {
  findVariable,
  newFrame,
  rowsOf,
  variableValue,
  type Frame,
  type Relation,
} from "./language/scope.ts";
import type { Session } from "./session.ts";
import { runScript } from "./statements/batch.ts";
import { callProcedure, type Argument } from "./statements/procedures.ts";
import { conversion } from "./values/conversions.ts";
import { isSupported, LONG_TEXT } from "./values/families.ts";
import { NULL } from "./values/operands.ts";

/** The local type that holds an interim type's values. */
export function sqlTypeFor(type: ColumnType): SqlType {
  const declared = required(parseSqlType(declarationFor(type)), "a declaration");
  return isSupported(declared) ? declared : LONG_TEXT;
}

function parameterType({ type, value, isOutput }: SqlParameter): SqlType {
  const isOpenDecimal = type.name === "Decimal" && type.scale === undefined && value !== null && !isOutput;
  return sqlTypeFor(isOpenDecimal ? { ...type, scale: value.split(".")[1]?.length ?? 0 } : type);
}

/** A frame in which each parameter is a variable. */
export function frameWith(session: Session, parameters: readonly SqlParameter[]): Frame {
  const frame = newFrame(session);
  for (const parameter of parameters) {
    const type = parameterType(parameter);
    const value = parameter.value === null ? null : conversion(type, type)(parameter.value);
    frame.variables.set(`@${parameter.name.toLowerCase()}`, { type, value });
  }
  return frame;
}

export function argumentsFor(frame: Frame, parameters: readonly SqlParameter[]): Argument[] {
  return parameters.map(({ name: bare, value, isOutput }) => {
    const name = `@${bare}`;
    return {
      name,
      value: value === null ? NULL : variableValue(frame, name),
      outputTo: isOutput ? name : undefined,
    };
  });
}

async function* resultEvents(
  session: Session,
  relation: Relation,
  resultSet: number,
): AsyncGenerator<SqlEvent> {
  let count = 0;
  for await (const batch of rowsOf(session, relation)) {
    count += batch.rowCount;
    yield { kind: "rows", resultSet, batch };
  }
  session.lastRowCount = count;
}

export async function* runCommand(session: Session, command: SqlCommand): AsyncGenerator<SqlEvent> {
  const { parameters = [] } = command;
  const frame = frameWith(session, parameters);
  const produced =
    "text" in command
      ? runScript(frame, command.text)
      : callProcedure(frame, command.procedure, argumentsFor(frame, parameters));
  let resultSet = 0;
  for await (const output of produced) {
    if ("message" in output) yield { kind: "message", text: output.message };
    else yield* resultEvents(session, output.relation, resultSet++);
  }
  if (session.transactionDepth > 0) throw unfinishedTransaction();
  const outputs = parameters
    .filter(({ isOutput }) => isOutput)
    .map((parameter) => ({ ...parameter, value: findVariable(frame, `@${parameter.name}`).value }));
  yield { kind: "end", rowsAffected: session.rowsAffected, outputs };
}

export function unfinishedTransaction(): Error {
  return sqlError(266, "A BEGIN TRANSACTION has no matching COMMIT, so its work was rolled back.");
}
