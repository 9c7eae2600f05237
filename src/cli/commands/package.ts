import { resolve } from "node:path";
import { Option, type Command } from "commander";
import type { Cpu } from "../../app/packaging/dependencies.ts";
import { EXIT } from "../exit-status.ts";
import { interruption } from "../interrupts.ts";
import { examples, FACTORY_ARGUMENT, sharedOptions } from "../options.ts";
import { packageFile } from "../package-file.ts";
import { stderr, stdout } from "../terminal.ts";

interface Options {
  out: string;
  cpu: Cpu;
  json?: boolean;
}

export function declarePackage(program: Command): void {
  const cpu = new Option("--cpu <name>", "the processor to build for; Azure's is x64");
  program
    .command("package")
    .description("build a deployable Functions app around a factory")
    .argument(...FACTORY_ARGUMENT)
    .requiredOption("--out <dir>", "a new or empty folder, or an earlier package")
    .addOption(cpu.choices(["x64", "arm64"]).default("x64"))
    .option("--json", "print the result as JSON")
    .addHelpText(
      "after",
      examples("package ./my-factory --out build", "package ./my-factory --out build --json"),
    )
    .action(build);
}

async function build(path: string, { out, cpu, json }: Options, command: Command): Promise<void> {
  const [{ planPackage, writePackage }, { nextCommands, printPackage }, { printValidation }] =
    await Promise.all([
      import("../../app/packaging/package.ts"),
      import("../reports/package.ts"),
      import("../reports/validation.ts"),
    ]);
  const plan = await planPackage(path, sharedOptions(command));
  const { report } = plan;
  if (!json) printValidation(report, false);
  if (report.problems.some(({ severity }) => severity === "error")) {
    if (json) stdout.json({ ...report, package: null, next: [] });
    stderr.line("Nothing was written. Correct the errors first.");
    process.exitCode = EXIT.failure;
    return;
  }

  stderr.line(`Installing the app's dependencies for Linux ${cpu}...`);
  const signal = interruption("Stopping. Nothing will be written.");
  try {
    const size = await writePackage(plan, { packageFolder: packageFile("."), out, cpu, signal });
    const written = { folder: resolve(out), cpu, ...size };
    const next = nextCommands(out, report);
    if (json) stdout.json({ ...report, package: written, next });
    else printPackage(report, written, next);
  } catch (error) {
    if (!signal.aborted) throw error;
    process.exitCode = EXIT.interrupted;
  }
}
