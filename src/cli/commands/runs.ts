import { type Command, InvalidArgumentError } from "commander";
import { didYouMean } from "../../values/nearest-name.ts";
import type { RunsOptions } from "../operating/runs.ts";
import { declareTarget, DEPLOYED, onTarget } from "../operating/target.ts";
import { examples, readTimeOrAge, wholeNumber } from "../options.ts";

const STATUSES = ["Queued", "InProgress", "Canceling", "Succeeded", "Failed", "Cancelled"];

export function declareRuns(program: Command): void {
  const command = declareTarget(program.command("runs"))
    .description("list runs, newest first, with the cause of each failure")
    .option("--pipeline <name>", "only this pipeline's, child runs included")
    .option("--status <status>", `one or more of ${STATUSES.join(", ")}`, addStatuses)
    .option("--trigger <name>", "only those that this trigger started")
    .option("--group <run>", "only this run, the run that it repeats, and their reruns")
    .option(
      "--since <time>",
      "those that last changed from then on: a time, or an age such as 24h",
      readTimeOrAge,
    )
    .option("--until <time>", "those that last changed up to then", readTimeOrAge)
    .option("--all", "also child runs, and runs that have been rerun")
    .option("--limit <n>", "the most to list", wholeNumber(1, 100_000), 20)
    .option("--json", "print the API's records")
    .addHelpText(
      "after",
      examples(
        "runs ./my-factory",
        "runs ./my-factory --pipeline LoadTable --limit 5 --json",
        `runs ${DEPLOYED} --status failed,cancelled --since 24h`,
      ),
    )
    .action(async () => {
      const { listRuns } = await import("../operating/runs.ts");
      await onTarget(command, undefined, (connection) => listRuns(connection, command.opts<RunsOptions>()));
    });
}

function addStatuses(text: string, earlier: string[] = []): string[] {
  const statuses = text.split(",").map((word) => {
    const status = STATUSES.find((known) => known.toLowerCase() === word.trim().toLowerCase());
    if (status) return status;
    throw new InvalidArgumentError(
      didYouMean(word, STATUSES).trim() || `Use one of: ${STATUSES.join(", ")}.`,
    );
  });
  return [...earlier, ...statuses];
}
