import { UserError } from "../../../values/errors.ts";
import { splitBatches, tokenize } from "../batches.ts";
import type { SqlCommand, SqlEvent, SqlParameter } from "../database.ts";
import { SQL_ERROR } from "../errors.ts";
import type { Session } from "./session.ts";
import { procedureRequest, textRequest, type Request } from "./tds/requests.ts";

/** That the database, or the language, has changed. */
const NOTICES = [5701, 5703];

/** Some statements, such as CREATE PROCEDURE, cannot be in a batch that declares parameters. */
function usedIn(batch: string, parameters: readonly SqlParameter[]): SqlParameter[] {
  if (parameters.length === 0) return [];
  const variables = new Set<string>();
  for (const { kind, text } of tokenize(batch)) if (kind === "variable") variables.add(text.toLowerCase());
  return parameters.filter(({ name }) => variables.has(`@${name.toLowerCase()}`));
}

/** Each is made when its turn comes, with the values that outputs have by then. */
function* requestsOf(command: SqlCommand, parameters: readonly SqlParameter[]): Generator<Request> {
  if (command.isolationLevel) {
    yield textRequest(
      `SET TRANSACTION ISOLATION LEVEL ${command.isolationLevel.replace(/\B[A-Z]/, " $&").toUpperCase()}`,
    );
  }
  if (command.lockWaitMs) yield textRequest(`SET LOCK_TIMEOUT ${command.lockWaitMs}`);
  if ("procedure" in command) yield procedureRequest(command.procedure, parameters);
  else for (const batch of splitBatches(command.text)) yield textRequest(batch, usedIn(batch, parameters));
}

export async function* runCommand(session: Session, command: SqlCommand): AsyncGenerator<SqlEvent> {
  const parameters = (command.parameters ?? []).map((parameter) => ({ ...parameter }));
  const outputs = parameters.filter(({ isOutput }) => isOutput);
  let [resultSet, rowsAffected] = [-1, 0];
  for (const request of requestsOf(command, parameters)) {
    for await (const event of session.send(request)) {
      if (event.kind === "columns") resultSet++;
      else if (event.kind === "rows") yield { kind: "rows", resultSet, batch: event.batch };
      else if (event.kind === "changed") rowsAffected += event.rowCount;
      else if (event.kind === "output") {
        const output = outputs.find(({ name }) => name.toLowerCase() === event.name.toLowerCase());
        if (output) output.value = event.value;
      } else if (!NOTICES.includes(event.number)) yield { kind: "message", text: event.text };
    }
  }
  if (session.hasTransaction) {
    throw new UserError(
      SQL_ERROR,
      "The command began a transaction and did not commit it, so its work was rolled back.",
    );
  }
  yield { kind: "end", rowsAffected, outputs };
}
