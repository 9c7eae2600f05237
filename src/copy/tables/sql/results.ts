// Result sets as rows that Copy, Lookup and Script can take.
import type { SqlEvent } from "../../../connectors/sql/database.ts";
import type { Column, RowBatch } from "../../../rows/batch.ts";
import { UserError } from "../../../values/errors.ts";

/**
 * SQL lets columns share a name or have none, and an object would keep only one of them. The first keeps
 * its name, and later ones are numbered: `Id1`, `Column1`. ADF's expressions read `firstRow['']`, but no table
 * can have a column of that name.
 */
export function withDistinctNames(columns: readonly Column[], { keepsEmptyName = true } = {}): Column[] {
  const taken = new Set(columns.map(({ name }) => name.toLowerCase()));
  const lastNumbers = new Map<string, number>(keepsEmptyName ? [] : [["", 0]]);
  return columns.map((column) => {
    let number = lastNumbers.get(column.name);
    lastNumbers.set(column.name, 0);
    if (number === undefined) return column;
    let name: string;
    do name = `${column.name || "Column"}${++number}`;
    while (taken.has(name.toLowerCase()));
    taken.add(name.toLowerCase());
    lastNumbers.set(column.name, number);
    return { ...column, name };
  });
}

/** A second result set is an error, raised once the command has ended, so that it is not left half done. */
export async function* onlyResultSet(events: AsyncIterable<SqlEvent>): AsyncGenerator<RowBatch> {
  let count = 0;
  for await (const event of events) {
    if (event.kind !== "rows") continue;
    count = event.resultSet + 1;
    if (count === 1) yield event.batch;
  }
  if (count <= 1) return;
  throw new UserError(
    "SeveralResultSets",
    `The SQL gave ${count} result sets, and a Lookup or a Copy takes one. ` +
      "Remove the other SELECTs, or use a Script activity.",
  );
}
