import { SQL_SERVICE_TYPES } from "../../../connectors/sql/locate.ts";
import type { TableStore } from "../table.ts";
import { missingTable, readTableName } from "./settings.ts";
import { readSqlSink } from "./sink.ts";
import { readSqlSource } from "./source.ts";

/** The type of a source or sink often disagrees with its dataset, and all take the same settings, so it is not consulted. */
export const sql: TableStore = {
  types: SQL_SERVICE_TYPES,
  source: readSqlSource,
  sink: readSqlSink,
  describe(dataset) {
    const table = readTableName(dataset) ?? missingTable(dataset, dataset.root);
    return async (attempt) => {
      const database = await attempt.connections.database(dataset.service, attempt);
      return (await database.describe(table, attempt.signal))?.columns;
    };
  },
};
