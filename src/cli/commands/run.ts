import type { Command } from "commander";
import type { ValueObject } from "../../values/value.ts";
import { declareTarget, DEPLOYED, readTarget } from "../operating/target.ts";
import { addArgument, examples } from "../options.ts";

const PIPELINE = { name: "pipeline", description: "the pipeline's name" };

interface Options {
  param?: ValueObject;
  wait: boolean;
  json?: boolean;
}

export function declareRun(program: Command): void {
  const command = declareTarget(program.command("run"), PIPELINE)
    .description("run one pipeline to its end")
    .option("--param <name=value>", "an argument, converted to its parameter's type; repeatable", addArgument)
    .option("--no-wait", "store the run for a server to do, and return")
    .option("--json", "print the run and its activity runs as JSON; progress goes to standard error")
    .addHelpText(
      "after",
      examples(
        "run ./my-factory LoadAllTables",
        "run ./my-factory LoadTable --param lookBackSeconds=600 --json",
        `run ${DEPLOYED} LoadAllTables --no-wait`,
      ),
    )
    .action(() => run(command));
}

async function run(command: Command): Promise<void> {
  const options = command.opts<Options>();
  const { target, operand: pipeline } = readTarget(command, PIPELINE.name);
  const { param: parameters = {}, wait, json } = options;
  if ("local" in target && wait) {
    const { runHere } = await import("../runs/run-here.ts");
    return runHere(target.local, { pipeline, parameters }, json);
  }
  const { runThroughApi } = await import("../operating/run.ts");
  await runThroughApi(target, pipeline, parameters, options);
}
