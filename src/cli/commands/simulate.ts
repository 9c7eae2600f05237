import { type Command, InvalidArgumentError } from "commander";
import type { Arrival } from "../../app/simulation/arrivals.ts";
import { answerOwnCall, withCallbacks } from "../callbacks.ts";
import { EXIT } from "../exit-status.ts";
import { interruption } from "../interrupts.ts";
import { examples, FACTORY_ARGUMENT, sharedOptions, readTime } from "../options.ts";
import { printerBeside, stdout } from "../terminal.ts";

interface Options {
  from: number;
  to: number;
  trigger?: string[];
  arrive?: Arrival[];
  arrivals?: string;
  write?: boolean;
  all?: boolean;
  json?: boolean;
}

export function declareSimulate(program: Command): void {
  program
    .command("simulate")
    .description("run triggers and real pipelines on a virtual clock")
    .argument(...FACTORY_ARGUMENT)
    .requiredOption("--from <time>", "the first instant; UTC unless it has an offset", readTime)
    .requiredOption("--to <time>", "the last instant, which is included", readTime)
    .option(
      "--trigger <name>",
      "simulate this trigger, whatever its state; repeatable (default: all not marked Stopped)",
      (name, earlier: string[] = []) => [...earlier, name],
    )
    .option(
      "--arrive <time,path,file>",
      "copy a file to [account/]container/path then; repeatable",
      addArrival,
    )
    .option("--arrivals <file>", "a JSON script of files, deletes and custom events")
    .option("--write", "allow changes to remote stores, and Web calls other than GET beyond this machine")
    .option("--all", "print every line of a long timeline")
    .option("--json", "print the pipeline runs and trigger runs as JSON")
    .addHelpText(
      "after",
      examples(
        "simulate ./my-factory --from 2030-03-01T06:00Z --to 2030-03-01T06:15Z",
        "simulate ./my-factory --from 2030-03-01T06:00Z --to 2030-03-01T06:10Z --trigger Every15Minutes --json",
      ),
    )
    .action(run);
}

function addArrival(text: string, earlier: Arrival[] = []): Arrival[] {
  const [, time, path, file] = /^([^,]+),(.+),([^,]+)$/s.exec(text) ?? [];
  if (time === undefined || path === undefined || file === undefined) {
    throw new InvalidArgumentError("Write it as 2026-03-01T09:30Z,container/name.csv,./local-file.csv.");
  }
  return [...earlier, { atMs: readTime(time), path, file }];
}

async function run(path: string, options: Options, command: Command): Promise<void> {
  const [{ simulate }, { readArrivals }, { printSummary, printTimeline, simulationProgress }] =
    await Promise.all([
      import("../../app/simulation/simulate.ts"),
      import("../../app/simulation/arrivals.ts"),
      import("../reports/timeline.ts"),
    ]);
  const { from: fromMs, to: toMs, arrive = [], arrivals: script, json } = options;
  const observer = simulationProgress();
  const signal = interruption("Stopping the simulation.");
  await withCallbacks(observer, async (listen) => {
    const result = await simulate({
      ...sharedOptions(command),
      factory: path,
      fromMs,
      toMs,
      triggers: options.trigger,
      arrivals: [...(script === undefined ? [] : readArrivals(script)), ...arrive],
      write: options.write,
      observer,
      signal,
      listen,
      answerOwnCall,
    });
    const { pipelineRuns, triggerRuns, faults } = result;
    if (json) stdout.json({ pipelineRuns, triggerRuns });
    else printTimeline(result, options.all === true);
    printSummary(printerBeside(json), result);
    const hasFailed =
      faults.length > 0 ||
      pipelineRuns.some(({ status }) => status !== "Succeeded") ||
      triggerRuns.some(({ status }) => status === "Failed");
    if (hasFailed) process.exitCode = EXIT.failure;
  });
}
