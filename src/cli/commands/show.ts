import { type Command, InvalidArgumentError, Option } from "commander";
import type { ShowOptions } from "../operating/show.ts";
import { declareTarget, DEPLOYED, onTarget, RUN } from "../operating/target.ts";
import { examples } from "../options.ts";

export function declareShow(program: Command): void {
  const command = declareTarget(program.command("show"), RUN)
    .description("show a run, why it failed, and how to run it again")
    .option("--activity <name>", "show that activity's input, output, error, attempts and warnings")
    .option(
      "--iteration <n>",
      "with --activity: from 1, or as 2.7 in nested loops (default: the first that failed)",
      readIteration,
    )
    .addOption(
      new Option("--follow", "show it live until it ends, and exit as `run` does").conflicts("activity"),
    )
    .option("--json", "print the API's records")
    .addHelpText(
      "after",
      examples(
        "run ./my-factory LoadAllTables",
        "show ./my-factory latest",
        'show ./my-factory latest --activity "Load table" --iteration 1',
        `show ${DEPLOYED} latest --follow`,
      ),
    )
    .action(async () => {
      const options = command.opts<ShowOptions>();
      if (options.iteration !== undefined && options.activity === undefined)
        command.error("error: --iteration needs --activity");
      const { showRun } = await import("../operating/show.ts");
      await onTarget(command, RUN.name, (connection, run) => showRun(connection, run, options));
    });
}

function readIteration(text: string): string {
  if (/^[1-9]\d*(?:\.[1-9]\d*)*$/.test(text)) return text;
  throw new InvalidArgumentError("Give a number from 1, or one for each loop, as in 2.7.");
}
