// A SQL database in one DuckDB file, which gives SQL Server's result or refuses.
import { resolve } from "node:path";
import type { SqlDatabase, SqlName, TableDescription } from "../database.ts";
import { find, primaryKey } from "./catalog.ts";
import { runCommand } from "./commands.ts";
import { newFrame, newScope } from "./language/scope.ts";
import { findRelation } from "./language/sources.ts";
import { runLoad } from "./load.ts";
import { resultColumns } from "./results.ts";
import { Session } from "./session.ts";

function describeTable(session: Session, name: SqlName): TableDescription | undefined {
  if (!find(session.catalog, "table", name) && !find(session.catalog, "view", name)) return undefined;
  const { columns, table } = findRelation(newScope(newFrame(session)), name);
  const key = (table && primaryKey(table)?.columns) ?? [];
  return { columns: resultColumns(columns), primaryKey: key.flatMap((at) => columns[at]?.name ?? []) };
}

/** The file is created on first use, and DuckDB is loaded only then. */
export function openLocalDatabase(file: string): SqlDatabase {
  const path = resolve(file);

  async function inSession<T>(signal: AbortSignal, work: (session: Session) => T | Promise<T>): Promise<T> {
    const session = await Session.open(path, signal);
    try {
      return await work(session);
    } finally {
      await session.close();
    }
  }

  return {
    address: path,
    async *run(command, signal) {
      const session = await Session.open(path, signal);
      try {
        session.limitTime(command.timeoutMs);
        for await (const event of runCommand(session, command)) {
          // The time that the caller takes over the rows is not the query's.
          session.limitTime(undefined);
          yield event;
          session.limitTime(command.timeoutMs);
        }
      } finally {
        await session.close();
      }
    },
    describe: (table, signal) => inSession(signal, (session) => describeTable(session, table)),
    load: (load, guard) => inSession(guard.signal, (session) => runLoad(session, load, guard)),
  };
}
