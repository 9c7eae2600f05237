// Calls of functions, among them those that take a type, a date part or a condition.
import { UserError } from "../../../../values/errors.ts";
import type { SqlType } from "../../types.ts";
import { SQL_ERROR } from "../../errors.ts";
import { conversion } from "../values/conversions.ts";
import { dateAdd, dateDiff, datePart, datePartNamed } from "../values/date-functions.ts";
import { BIGINT, INT } from "../values/families.ts";
import { cast, compute } from "../values/operands.ts";
import { readAggregate } from "./aggregates.ts";
import { readCondition } from "./conditions.ts";
import type { Cursor } from "./cursor.ts";
import { choose, readExpression } from "./expressions.ts";
import { scalarFunction } from "./functions.ts";
import type { Expression } from "./scope.ts";

const CAST_LENGTH = 30;

function nextArgument(cursor: Cursor): Expression {
  cursor.expect(",");
  return readExpression(cursor);
}

function converting(name: string, input: Expression, type: SqlType, style?: number): Expression {
  return (scope) => {
    const operand = input(scope);
    if (!name.startsWith("TRY_") || operand.isUntyped) return cast(operand, type, { style });
    const convert = conversion(operand.type, type, { style });
    return compute([operand], type, (text) => {
      try {
        return convert(text);
      } catch (error) {
        if (error instanceof UserError && error.code === SQL_ERROR) return null;
        throw error;
      }
    });
  };
}

function readCast(cursor: Cursor, name: string): Expression {
  const input = readExpression(cursor);
  cursor.expect("AS");
  return converting(name, input, cursor.type(CAST_LENGTH));
}

function readConvert(cursor: Cursor, name: string): Expression {
  const type = cursor.type(CAST_LENGTH);
  const input = nextArgument(cursor);
  return converting(name, input, type, cursor.accept(",") ? Number(cursor.take("number")) : undefined);
}

function readDateFunction(cursor: Cursor, name: string): Expression {
  const part = datePartNamed(cursor.identifier());
  const first = nextArgument(cursor);
  if (name === "DATEPART") return (scope) => datePart(part, first(scope));
  const second = nextArgument(cursor);
  if (name === "DATEADD") return (scope) => dateAdd(part, first(scope), second(scope));
  return (scope) => dateDiff(part, first(scope), second(scope), name === "DATEDIFF" ? INT : BIGINT);
}

function readIif(cursor: Cursor): Expression {
  const [test, yes, no] = [readCondition(cursor), nextArgument(cursor), nextArgument(cursor)];
  return (scope) => choose([test(scope)], [yes(scope), no(scope)]);
}

const SPECIAL_FORMS: Record<string, (cursor: Cursor, name: string) => Expression> = {
  CAST: readCast,
  TRY_CAST: readCast,
  CONVERT: readConvert,
  TRY_CONVERT: readConvert,
  DATEADD: readDateFunction,
  DATEDIFF: readDateFunction,
  DATEDIFF_BIG: readDateFunction,
  DATEPART: readDateFunction,
  IIF: readIif,
};

export function readCall(cursor: Cursor): Expression {
  const name = cursor.take("word").toUpperCase();
  const special = SPECIAL_FORMS[name];
  if (special) return cursor.enclosed(() => special(cursor, name));
  const readArguments = (): Expression[] =>
    cursor.accept("( )") ? [] : cursor.enclosedList(() => readExpression(cursor));
  return readAggregate(cursor, name) ?? scalarFunction(name, readArguments);
}
