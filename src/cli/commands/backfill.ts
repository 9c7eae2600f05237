import { type Command, Option } from "commander";
import type { BackfillOptions } from "../operating/backfill.ts";
import { declareTarget, DEPLOYED, onTarget } from "../operating/target.ts";
import { examples, wholeNumber, readTime } from "../options.ts";

const TRIGGER = { name: "trigger", description: "a schedule or tumbling window trigger, started or not" };

export function declareBackfill(program: Command): void {
  const command = declareTarget(program.command("backfill"), TRIGGER)
    .description("run a range of a trigger's past windows or occurrences")
    .requiredOption("--from <time>", "the start of the range; UTC unless it has an offset", readTime)
    .requiredOption("--to <time>", "its end; a window must lie within the two", readTime)
    .addOption(
      new Option("--missing", "those that have never run (the default)").conflicts(["failed", "all"]),
    )
    .addOption(new Option("--failed", "those that failed or were cancelled").conflicts("all"))
    .option("--all", "all, those that succeeded too")
    .option("--dry-run", "list them, and run nothing")
    .option("--concurrency <n>", "how many at once (default: share the trigger's limit)", wholeNumber(1, 50))
    .option("--no-wait", "with --url: return once the server has taken it on")
    .option("--json", "print the API's record; progress goes to standard error")
    .addHelpText(
      "after",
      examples(
        "backfill ./my-factory Every15Minutes --from 2026-03-01 --to 2026-04-01 --concurrency 8",
        `backfill ${DEPLOYED} Every15Minutes --from 2026-03-01 --to 2026-04-01 --failed`,
      ),
    )
    .action(() => backfill(command));
}

async function backfill(command: Command): Promise<void> {
  const options = command.opts<BackfillOptions & { url?: string }>();
  if (!options.wait && options.url === undefined)
    command.error("error: --no-wait needs --url, since locally this command does the work");
  const { runBackfill } = await import("../operating/backfill.ts");
  await onTarget(command, TRIGGER.name, (connection, name) => runBackfill(connection, name, options));
}
