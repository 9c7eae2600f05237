import { type Command, Option } from "commander";
import type { RerunOptions } from "../operating/rerun.ts";
import { declareTarget, DEPLOYED, readTarget, RUN } from "../operating/target.ts";
import { examples } from "../options.ts";

export function declareRerun(program: Command): void {
  const operand = { ...RUN, description: `${RUN.description}; or a trigger run's id` };
  const command = declareTarget(program.command("rerun"), operand)
    .summary("repeat a run or a window: whole, or from where it failed")
    .description(
      "Run it again with the same parameters and the latest definitions. " +
        "If it was for a window or an occurrence that failed, the rerun decides what becomes of that.",
    )
    .addOption(
      new Option("--from-failure", "keep the results of the activities that succeeded").conflicts("from"),
    )
    .option("--from <activity>", "keep the results upstream of that activity")
    .option("--pipeline-only", "leave its window or occurrence as it is")
    .option("--no-wait", "store the rerun for a server to do, and return")
    .option("--json", "print the API's records; progress goes to standard error")
    .addHelpText(
      "after",
      examples(
        "run ./my-factory LoadAllTables",
        "rerun ./my-factory latest --from-failure",
        'rerun ./my-factory latest --from "List tables"',
        `rerun ${DEPLOYED} latest --no-wait`,
      ),
    )
    .action(async () => {
      const { target, operand: run } = readTarget(command, RUN.name);
      const { rerun } = await import("../operating/rerun.ts");
      await rerun(target, run, command.opts<RerunOptions>());
    });
}
