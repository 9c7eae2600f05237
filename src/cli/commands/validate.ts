import type { Command } from "commander";
import { EXIT } from "../exit-status.ts";
import { examples, FACTORY_ARGUMENT, sharedOptions } from "../options.ts";
import { stdout } from "../terminal.ts";

interface Options {
  strict?: boolean;
  all?: boolean;
  json?: boolean;
}

export function declareValidate(program: Command): void {
  program
    .command("validate")
    .description("check everything, and list which pipelines run here")
    .argument(...FACTORY_ARGUMENT)
    .option("--strict", "fail on warnings too")
    .option("--all", "list every repeat and every pipeline")
    .option("--json", "print the problems and pipelines as JSON")
    .addHelpText("after", examples("validate ./my-factory", "validate ./my-factory --strict --json"))
    .action(validate);
}

async function validate(
  path: string,
  { strict, all = false, json }: Options,
  command: Command,
): Promise<void> {
  const [{ loadFactory }, { validateFactory }, { printValidation }] = await Promise.all([
    import("../../definitions/load.ts"),
    import("../../checks/validate.ts"),
    import("../reports/validation.ts"),
  ]);
  const validation = validateFactory(loadFactory(path, sharedOptions(command)));
  if (json) stdout.json(validation);
  else printValidation(validation, all);
  if (validation.problems.some(({ severity }) => strict || severity === "error"))
    process.exitCode = EXIT.failure;
}
