import { resolve } from "node:path";
import type { Command } from "commander";
import { UserError } from "../../values/errors.ts";
import { EXIT } from "../exit-status.ts";
import { examples, sharedOptions } from "../options.ts";
import { packageFile } from "../package-file.ts";
import { stderr, stdout } from "../terminal.ts";
import { styled } from "../text.ts";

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
  const [{ listTemplates, writeTemplate }, { commandText }] = await Promise.all([
    import("../../app/templates.ts"),
    import("../reports/wording.ts"),
  ]);
  const packageFolder = packageFile(".");
  try {
    if (!folder || typeof name !== "string")
      throw new UserError("TemplateNotFound", "Give a folder, and --template with one of these names.");
    const next = await writeTemplate({ packageFolder, name, folder, nowMs: Date.now() });
    const { home } = sharedOptions(command);
    stdout.line(`Wrote the ${name} template to ${folder}. Its README.md says how it works.`);
    for (const { purpose, words } of next.commands) {
      stdout.line();
      stdout.line(styled("dim", `# ${purpose}`));
      stdout.line(commandText(...words, ...(home === undefined ? [] : ["--home", home])));
    }
    stdout.line();
    stdout.line(styled("dim", "# Run its tests, which are in factory.test.ts"));
    if (resolve(folder) !== process.cwd()) stdout.line(`cd "${folder}"`);
    for (const line of next.testCommands) stdout.line(line);
  } catch (error) {
    if (!(error instanceof UserError && error.code === "TemplateNotFound")) throw error;
    stderr.line(error.message);
    stderr.table(listTemplates(packageFolder).map((template) => [template.name, template.summary]));
    process.exitCode = EXIT.wrongCall;
  }
}
