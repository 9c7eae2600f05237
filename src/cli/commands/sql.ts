import type { Command } from "commander";
import type { ResultSet } from "../../activities/sql/result-sets.ts";
import { UserError } from "../../values/errors.ts";
import type { ValueObject } from "../../values/value.ts";
import { EXIT } from "../exit-status.ts";
import { interruption } from "../interrupts.ts";
import { addArgument, examples, FACTORY_ARGUMENT, sharedOptions } from "../options.ts";
import { readSql } from "../sql-file.ts";
import { printerBeside, stderr, stdout } from "../terminal.ts";

interface Options {
  param?: ValueObject;
  json?: boolean;
}

export function declareSql(program: Command): void {
  program
    .command("sql")
    .description("run SQL on the database that a linked service points to")
    .argument(...FACTORY_ARGUMENT)
    .argument("<linked-service>", "the name of a SQL linked service")
    .argument("<text-or-file>", "T-SQL, or a file of it; GO separates batches")
    .option("--param <name=value>", "a value for a parameter of the linked service; repeatable", addArgument)
    .option("--json", "print the result sets as JSON; messages go to standard error")
    .addHelpText(
      "after",
      examples(
        "sql ./my-factory Source ./my-factory/sql/sample-changes.sql",
        'sql ./my-factory Warehouse "SELECT TOP 10 * FROM dbo.TablesToLoad" --json',
      ),
    )
    .action(sql);
}

async function sql(
  factory: string,
  linkedService: string,
  given: string,
  { param: parameters = {}, json }: Options,
  command: Command,
): Promise<void> {
  const text = readSql(given);
  const [{ openDatabase, runSql }, { printResultSet }, { counted }] = await Promise.all([
    import("../../app/sql.ts"),
    import("../reports/result-sets.ts"),
    import("../reports/wording.ts"),
  ]);
  const signal = interruption("Cancelling the SQL.");
  const database = await openDatabase({
    ...sharedOptions(command),
    factory,
    linkedService,
    parameters,
    signal,
  });
  const notes = printerBeside(json);
  const resultSets: ResultSet[] = [];
  const listener = {
    message: (message: string) => notes.block("", message),
    resultSet(resultSet: ResultSet) {
      if (!json && resultSets.length > 0) stdout.line();
      if (!json) printResultSet(resultSet);
      resultSets.push(resultSet);
    },
  };
  try {
    const rowsAffected = await runSql(database, text, listener, signal);
    if (rowsAffected > 0 || resultSets.length === 0) notes.line(`${counted(rowsAffected, "row")} affected.`);
    if (json) stdout.json(resultSets.map(asJson));
  } catch (error) {
    if (!signal.aborted && !(error instanceof UserError)) throw error;
    if (error instanceof UserError) stderr.block("", error.message);
    process.exitCode = signal.aborted ? EXIT.interrupted : EXIT.failure;
  }
}

function asJson({ columns, rows }: ResultSet): ValueObject {
  const described = columns.map(({ name, type }) => ({ name, type: type.sqlType ?? type.name }));
  return { columns: described, rowCount: rows.length, rows };
}
