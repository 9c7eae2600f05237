// Writes a working factory from one of the package's templates.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, posix } from "node:path";
import { UserError } from "../values/errors.ts";
import { didYouMean } from "../values/nearest-name.ts";
import { DAY_MS } from "../values/timestamp.ts";
import { type TestProject, testProjectFor } from "./template-tests.ts";

const MANIFEST = "template.json";
const DATA_FOLDER = "data";
/** Templates are written as if this day, in a time or in a path, were yesterday. */
const SAMPLE_DAY = /2026([-/])01(?:\1)14/g;

/** The content of a template's `template.json`. */
interface Manifest {
  summary: string;
  /** Files and folders of the package, by their place in the new factory. */
  include: Record<string, string>;
  samples?: { path: string; text: string; modifiedAt?: string }[];
  /** Run in this order on the local databases. */
  scripts?: { linkedService: string; path: string }[];
  /** Each is a purpose, then the command's words, where `{factory}` stands for the folder. */
  commands: string[][];
}

interface TemplateOptions {
  /** The root of the installed package. */
  packageFolder: string;
  name: string;
  folder: string;
  nowMs: number;
}

interface NextCommand {
  purpose: string;
  words: string[];
}

interface NextSteps {
  /** Millrace's own, which try the factory out. */
  commands: NextCommand[];
  /** Those that run its tests, from within its folder. */
  testCommands: string[];
}

export function listTemplates(packageFolder: string): { name: string; summary: string }[] {
  const root = join(packageFolder, "templates");
  return readdirSync(root)
    .filter((name) => existsSync(join(root, name, MANIFEST)))
    .sort()
    .map((name) => {
      const { summary } = JSON.parse(readFileSync(join(root, name, MANIFEST), "utf8")) as Manifest;
      return { name, summary };
    });
}

/** Writes all of it or nothing, and touches nothing that is there. */
export async function writeTemplate(options: TemplateOptions): Promise<NextSteps> {
  const { folder } = options;
  const project = testProjectFor(options.packageFolder, folder);
  const { manifest, files } = readTemplate(options, project);
  const entries = new Set([DATA_FOLDER, ...[...files.keys()].map((path) => path.replace(/\/.*/, ""))]);
  refuseToOverwrite(folder, [...entries]);
  try {
    for (const [path, text] of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text, { flag: "wx" });
    }
    for (const { path, modifiedAt } of manifest.samples ?? []) {
      if (modifiedAt) utimesSync(join(folder, path), new Date(modifiedAt), new Date(modifiedAt));
    }
    for (const { linkedService, path } of manifest.scripts ?? []) {
      await runScript(folder, linkedService, join(folder, path));
    }
  } catch (error) {
    for (const entry of entries) rmSync(join(folder, entry), { recursive: true, force: true });
    throw error;
  }
  return { commands: commandsOf(manifest, folder), testCommands: project.commands };
}

/** Runs a file of T-SQL on one of a written template's databases. */
export async function runScript(factory: string, linkedService: string, file: string): Promise<void> {
  const { openDatabase, runSql } = await import("./sql.ts");
  const { signal } = new AbortController();
  const database = await openDatabase({ factory, linkedService, parameters: {}, signal });
  await runSql(database, readFileSync(file, "utf8"), { resultSet() {}, message() {} }, signal);
}

function refuseToOverwrite(folder: string, entries: string[]): void {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new UserError("FolderInUse", `${folder} is a file. Name a new folder.`);
  const taken = entries.filter((entry) => existsSync(join(folder, entry))).sort();
  if (taken.length === 0) return;
  const cause = `${folder} already has ${taken.join(", ")}, so nothing was written.`;
  throw new UserError("FolderInUse", `${cause} Name a new folder.`);
}

/** `files` has the text of each file to write, by its path with forward slashes. */
function readTemplate(
  { packageFolder, name, nowMs }: TemplateOptions,
  project: TestProject,
): {
  manifest: Manifest;
  files: Map<string, string>;
} {
  const names = listTemplates(packageFolder).map((template) => template.name);
  if (!names.includes(name))
    throw new UserError(
      "TemplateNotFound",
      `There is no template named "${name}".${didYouMean(name, names)}`,
    );
  const yesterday = new Date(nowMs - DAY_MS).toISOString().slice(0, 10);
  const read = (path: string): string =>
    readFileSync(join(packageFolder, path), "utf8").replace(SAMPLE_DAY, (_, separator: string) =>
      yesterday.replaceAll("-", separator),
    );
  const files = new Map(project.files);
  function add(target: string, source: string): void {
    const path = join(packageFolder, source);
    if (statSync(path).isFile()) files.set(target, read(source));
    else for (const child of readdirSync(path)) add(posix.join(target, child), join(source, child));
  }

  const own = join("templates", name);
  const manifest = JSON.parse(read(join(own, MANIFEST))) as Manifest;
  // npm leaves a file named .gitignore out of a package.
  const sources = { ".gitignore": "templates/common/gitignore", ...manifest.include };
  for (const [target, source] of Object.entries(sources)) add(target, source);
  add(".", own);
  files.delete(MANIFEST);
  for (const { path, text } of manifest.samples ?? []) files.set(path, text);
  const steps = commandsOf(manifest, ".").map(
    ({ purpose, words }) => `# ${purpose}\nmillrace ${words.join(" ")}`,
  );
  const trial = `## Try it\n\nIn this folder:\n\n\`\`\`sh\n${steps.join("\n")}\n\`\`\`\n`;
  const common = read("templates/common/README.md").replace("{test commands}", () =>
    project.commands.join("\n"),
  );
  files.set("README.md", [files.get("README.md"), trial, common].join("\n"));
  return { manifest, files };
}

function commandsOf({ commands }: Manifest, folder: string): NextCommand[] {
  return commands.map(([purpose = "", ...words]) => ({
    purpose,
    words: words.map((word) => word.replace("{factory}", () => folder)),
  }));
}
