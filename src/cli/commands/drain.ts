import type { Command } from "commander";
import type { DrainOptions } from "../operating/drain.ts";
import { declareTarget, DEPLOYED, onTarget } from "../operating/target.ts";
import { examples, wholeNumber } from "../options.ts";

/** Together they fit the day that the API allows. */
const MAX_MINUTES = 720;

export function declareDrain(program: Command): void {
  const command = declareTarget(program.command("drain"))
    .description("start nothing more, and wait for running activities")
    .option("--timeout <minutes>", "how long to wait for them", wholeNumber(0, MAX_MINUTES), 30)
    .option("--hold <minutes>", "how long after that it ends by itself", wholeNumber(1, MAX_MINUTES), 30)
    .option("--resume", "end the drain")
    .option("--json", "print the API's record")
    .addHelpText("after", examples(`drain ${DEPLOYED} --timeout 60`, `drain ${DEPLOYED} --resume`))
    .action(async () => {
      const { drain } = await import("../operating/drain.ts");
      await onTarget(command, undefined, (connection) => drain(connection, command.opts<DrainOptions>()));
    });
}
