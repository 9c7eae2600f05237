import { resolve } from "node:path";
import type { Command } from "commander";
import { UserError } from "../../values/errors.ts";
import { EXIT } from "../exit-status.ts";
import { examples, sharedOptions } from "../options.ts";
import { packageFile } from "../package-file.ts";
import { stderr, stdout } from "../terminal.ts";

export function declareNew(program: Command): void {
  program
    .command("new")
    .description("write a working factory from a template, with sample data")
    .argument("[folder]", "where to write it")
    .option("--template [name]", "leave it out to list the templates")
    .usage("<folder> --template <name>")
    .addHelpText("after", examples("new", "new ./my-factory --template watermark"))
    .action(create);
}

async function create(
  folder: string | undefined,
  { template: name }: { template?: string | true },
  command: Command,
): Promise<void> {
  const [{ listTemplates, writeTemplate }, { printSteps }, { commandText, shellWord }] = await Promise.all([
    import("../../app/templates.ts"),
    import("../reports/next-steps.ts"),
    import("../reports/wording.ts"),
  ]);
  const packageFolder = packageFile(".");
  try {
    if (!folder || typeof name !== "string")
      throw new UserError("TemplateNotFound", "Give a folder, and --template with one of these names.");
    const next = await writeTemplate({ packageFolder, name, folder, nowMs: Date.now() });
    const { home } = sharedOptions(command);
    stdout.line(`Wrote the ${name} template to ${folder}. Its README.md says how it works.`);
    const options = home === undefined ? [] : ["--home", home];
    const enter = resolve(folder) === process.cwd() ? [] : [`cd ${shellWord(folder)}`];
    printSteps(stdout, [
      ...next.commands.map(({ purpose, words }) => ({ purpose, command: commandText(...words, ...options) })),
      { purpose: "Run its tests, which are in factory.test.ts", command: [...enter, ...next.testCommands] },
    ]);
  } catch (error) {
    if (!(error instanceof UserError && error.code === "TemplateNotFound")) throw error;
    stderr.line(error.message);
    stderr.table(listTemplates(packageFolder).map((template) => [template.name, template.summary]));
    process.exitCode = EXIT.wrongCall;
  }
}
