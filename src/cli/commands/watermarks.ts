import { type Command, InvalidArgumentError } from "commander";
import { DEFAULT_HISTORY, MARK_ADVICE, MAX_HISTORY, parseMark } from "../../app/marks.ts";
import type { ValueObject } from "../../values/value.ts";
import { declareTarget, DEPLOYED, readTarget } from "../operating/target.ts";
import { addArgument, examples, wholeNumber } from "../options.ts";

interface Options {
  url?: string;
  rewindTo?: string;
  history: number;
  linkedService?: string;
  param?: ValueObject;
  json?: boolean;
}

export function declareWatermarks(program: Command): void {
  const command = program
    .command("watermarks")
    .description("list the marks of incremental loads, or rewind one");
  declareTarget(command, { name: "table", description: "the name that a mark is kept under (default: all)" })
    .usage("<factory | --url address> [table] [options]")
    .option("--rewind-to <time>", "move the table's mark back, so that later rows are loaded again", readMark)
    .option(
      "--history <n>",
      "how many changes to list for each mark",
      wholeNumber(0, MAX_HISTORY),
      DEFAULT_HISTORY,
    )
    .option(
      "--linked-service <name>",
      "the database that keeps the marks (default: found from the pipelines)",
    )
    .option("--param <name=value>", "a value for a parameter of that linked service; repeatable", addArgument)
    .option("--json", "print the marks as JSON")
    .addHelpText(
      "after",
      examples(
        "watermarks ./my-factory",
        "watermarks ./my-factory dbo.FactTrips --rewind-to 2026-03-01T06:00",
        `watermarks ${DEPLOYED}`,
      ),
    )
    .action(() => watermarks(command));
}

function readMark(text: string): string {
  const mark = parseMark(text);
  if (mark === undefined) throw new InvalidArgumentError(MARK_ADVICE);
  return mark;
}

async function watermarks(command: Command): Promise<void> {
  const { url, rewindTo, history, linkedService, param: parameters = {}, json } = command.opts<Options>();
  const hasTable = command.args.length > (url === undefined ? 1 : 0);
  const { target, operand } = readTarget(command, hasTable ? "table" : undefined);
  if (rewindTo !== undefined && !hasTable) command.error("error: --rewind-to needs a table");
  const request = { table: hasTable ? operand : undefined, rewindTo, history, linkedService, parameters };
  const { showWatermarks } = await import("../operating/watermarks.ts");
  await showWatermarks(target, request, json);
}
