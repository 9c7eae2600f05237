import type { Command } from "commander";
import type { CancelOptions } from "../operating/cancel.ts";
import { declareTarget, DEPLOYED, onTarget, RUN } from "../operating/target.ts";
import { examples } from "../options.ts";

export function declareCancel(program: Command): void {
  const operand = { ...RUN, description: `${RUN.description}; or the id of a trigger run or a backfill` };
  const command = declareTarget(program.command("cancel"), operand)
    .description("cancel a run, a trigger run or a backfill")
    .option("--no-children", "let the run's child runs go on")
    .option("--no-wait", "return once the cancel is stored")
    .option("--json", "print the API's record")
    .addHelpText(
      "after",
      examples(
        "run ./my-factory LoadAllTables --no-wait",
        "cancel ./my-factory latest",
        `cancel ${DEPLOYED} latest --no-children`,
      ),
    )
    .action(async () => {
      const { cancel } = await import("../operating/cancel.ts");
      await onTarget(command, RUN.name, (connection, id) =>
        cancel(connection, id, command.opts<CancelOptions>()),
      );
    });
}
