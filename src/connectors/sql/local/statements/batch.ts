// A batch is a plain list of statements. All of it is read before any of it runs.
import { splitBatches } from "../../batches.ts";
import { sqlError, unsupported } from "../errors.ts";
import { Cursor } from "../language/cursor.ts";
import { readExpression } from "../language/expressions.ts";
import { asText } from "../language/functions.ts";
import { readQuery, readWith } from "../language/queries.ts";
import { newScope, rowsOf, type Frame, type Query, type Scope } from "../language/scope.ts";
import { rowAt, type Row } from "../results.ts";
import { constant } from "../values/operands.ts";
import { readDelete, readInsert, readTruncate, readUpdate } from "./changes.ts";
import { readDefinition, readDrop } from "./definitions.ts";
import { readExecute } from "./procedures.ts";
import { writing, type Output, type Statement } from "./statement.ts";
import { assign, readDeclare, readSet } from "./variables.ts";

const CHANGES = { INSERT: readInsert, UPDATE: readUpdate, DELETE: readDelete };

/** The variables keep the last row's values, or their own if there is no row. */
async function assignFrom(scope: Scope, query: Query, variables: string[]): Promise<void> {
  const { frame } = scope;
  const relation = query(scope);
  const { columns } = relation;
  if (columns.length !== variables.length)
    throw sqlError(141, "A SELECT that assigns to a variable must not also return rows.");
  let last: Row | undefined;
  frame.session.lastRowCount = 0;
  for await (const batch of rowsOf(frame.session, relation)) {
    if (batch.rowCount > 0) last = rowAt(batch, batch.rowCount - 1);
    frame.session.lastRowCount += batch.rowCount;
  }
  for (const [index, { type, isUntyped }] of last ? columns.entries() : []) {
    await assign(frame, variables[index] ?? "", { ...constant(last?.[index] ?? null, type), isUntyped });
  }
}

/** The statements that WITH may stand before. */
function readDataStatement(cursor: Cursor): Statement {
  const extend = readWith(cursor);
  const verb = cursor.acceptAny("INSERT", "UPDATE", "DELETE");
  if (verb) {
    const change = CHANGES[verb](cursor);
    return writing((scope) => change(extend(scope)));
  }
  const variables: string[] = [];
  const query = readQuery(cursor, variables);
  if (variables.length > 0) return (scope) => assignFrom(extend(scope), query, variables);
  return (scope) => [{ relation: query(extend(scope)) }];
}

function skipTransactionName(cursor: Cursor): void {
  if (cursor.acceptAny("TRANSACTION", "TRAN", "WORK") && cursor.isIdentifier()) cursor.identifier();
}

function readTransactionEnd(cursor: Cursor, word: "COMMIT" | "ROLLBACK"): Statement {
  skipTransactionName(cursor);
  return ({ frame: { session } }) => {
    session.lastRowCount = 0;
    if (session.transactionDepth === 0)
      throw sqlError(word === "COMMIT" ? 3902 : 3903, `The ${word} has no corresponding BEGIN TRANSACTION.`);
    if (session.isLoading && (word === "ROLLBACK" || session.transactionDepth === 1))
      throw unsupported(`a ${word} that ends a Copy's transaction`);
    return word === "COMMIT" ? session.commit() : session.rollBack();
  };
}

function readBegin(cursor: Cursor): Statement {
  if (cursor.word() === "TRY") throw unsupported("TRY and CATCH");
  if (/^TRAN(?:SACTION)?$/.test(cursor.word())) {
    skipTransactionName(cursor);
    return ({ frame: { session } }) => {
      session.lastRowCount = 0;
      return session.begin();
    };
  }
  const block = cursor.nested(() => readStatements(cursor, "END"));
  return ({ frame }) => runStatements(frame, block);
}

function readPrint(cursor: Cursor): Statement {
  const text = readExpression(cursor);
  return async function* (scope) {
    yield { message: (await scope.frame.session.evaluate(asText(text(scope)))) ?? "" };
    scope.frame.session.lastRowCount = 0;
  };
}

const READERS: Record<string, (cursor: Cursor) => Statement> = {
  BEGIN: readBegin,
  COMMIT: (cursor) => readTransactionEnd(cursor, "COMMIT"),
  ROLLBACK: (cursor) => readTransactionEnd(cursor, "ROLLBACK"),
  DECLARE: readDeclare,
  SET: readSet,
  DROP: readDrop,
  EXEC: readExecute,
  EXECUTE: readExecute,
  PRINT: readPrint,
  "TRUNCATE TABLE": readTruncate,
};

function readStatement(cursor: Cursor): Statement {
  const startsBatch = cursor.position === 0;
  const verb = cursor.acceptAny("CREATE OR ALTER", "CREATE", "ALTER");
  if (verb) return readDefinition(cursor, verb, startsBatch);
  const read = READERS[cursor.acceptAny(...Object.keys(READERS)) ?? ""] ?? readDataStatement;
  return read(cursor);
}

/** To the end of the batch, or up to and including `closing`. */
export function readStatements(cursor: Cursor, closing?: string): Statement[] {
  const statements: Statement[] = [];
  while (closing ? !cursor.accept(closing) : cursor.peek()) {
    if (!cursor.accept(";")) statements.push(readStatement(cursor));
  }
  return statements;
}

export async function* runStatements(frame: Frame, statements: Statement[]): AsyncGenerator<Output> {
  for (const statement of statements) {
    frame.session.signal.throwIfAborted();
    const result = statement(newScope(frame));
    if (result instanceof Promise) await result;
    else if (result) yield* result;
  }
}

/** Each batch starts with only the variables that the frame has now. */
export async function* runScript(frame: Frame, text: string): AsyncGenerator<Output> {
  const given = frame.variables;
  for (const statements of splitBatches(text).map((batch) => readStatements(new Cursor(batch)))) {
    frame.variables = new Map(given);
    yield* runStatements(frame, statements);
  }
}
