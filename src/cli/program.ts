import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { UserError } from "../values/errors.ts";
import { declareBackfill } from "./commands/backfill.ts";
import { declareCancel } from "./commands/cancel.ts";
import { declareDemo } from "./commands/demo.ts";
import { declareDrain } from "./commands/drain.ts";
import { declareEval } from "./commands/eval.ts";
import { declareNew } from "./commands/new.ts";
import { declareNext } from "./commands/next.ts";
import { declarePackage } from "./commands/package.ts";
import { declareRerun } from "./commands/rerun.ts";
import { declareRun } from "./commands/run.ts";
import { declareRuns } from "./commands/runs.ts";
import { declareServe } from "./commands/serve.ts";
import { declareShow } from "./commands/show.ts";
import { declareSimulate } from "./commands/simulate.ts";
import { declareSql } from "./commands/sql.ts";
import { declareTrigger } from "./commands/trigger.ts";
import { declareValidate } from "./commands/validate.ts";
import { declareWatermarks } from "./commands/watermarks.ts";
import { EXIT } from "./exit-status.ts";
import { Interrupted } from "./interrupts.ts";
import { declareSharedOptions, examples } from "./options.ts";
import { packageFile } from "./package-file.ts";
import { stderr } from "./terminal.ts";

const COMMANDS = {
  "Start here:": [declareDemo, declareNew],
  "Check and try a factory:": [
    declareValidate,
    declareRun,
    declareSimulate,
    declareNext,
    declareEval,
    declareSql,
  ],
  "Find and repair runs:": [declareRuns, declareShow, declareRerun, declareCancel],
  "Keep it running:": [declareServe, declareTrigger, declareBackfill, declareWatermarks],
  "Deploy:": [declarePackage, declareDrain],
};

const CLOSING_HELP = `${examples(
  "new ./my-factory --template watermark",
  "run ./my-factory LoadAllTables",
  "show ./my-factory latest",
)}

Each command has --help, whose examples are for that factory.
Those that take --url also act on a served or deployed one.`;

/** The call was right, and what it asked for failed. Any other `UserError` is a wrong call or an unreadable factory. */
const FAILURE_CODES = ["InstallFailed", "InvalidDefinition", "RunInterrupted"];

/** Sets `process.exitCode`, since `process.exit` would cut off output that a pipe has not taken yet. */
export async function runProgram(words: string[]): Promise<void> {
  try {
    await createProgram().parseAsync(words, { from: "user" });
  } catch (error) {
    process.exitCode = explain(error);
  }
}

export function createProgram(): Command {
  const manifest = readFileSync(packageFile("package.json"), "utf8");
  const { version, description } = JSON.parse(manifest) as { version: string; description: string };
  const program = new Command("millrace")
    .description(description)
    .usage("<command> [options]")
    .version(version, undefined, "print the version")
    .helpOption(undefined, "print this help")
    .exitOverride()
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: (message) => stderr.block("", message.trimEnd()) })
    .showHelpAfterError("Add --help to see the options and examples.")
    .addHelpText("after", CLOSING_HELP);
  declareSharedOptions(program);
  for (const [heading, declarations] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const declare of declarations) declare(program);
  }
  return program
    .commandsGroup("Help:")
    .helpCommand("help [command]", "print a command's options and examples");
}

function explain(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.success : EXIT.wrongCall;
  if (error instanceof Interrupted) {
    stderr.line(error.message);
    return EXIT.interrupted;
  }
  if (error instanceof UserError) {
    stderr.block("", error.message);
    return FAILURE_CODES.includes(error.code) ? EXIT.failure : EXIT.wrongCall;
  }
  if (error instanceof Error && "syscall" in error) stderr.block("", error.message);
  else
    stderr.block("", `This is a bug in Millrace:\n${error instanceof Error ? error.stack : String(error)}`);
  return EXIT.failure;
}
