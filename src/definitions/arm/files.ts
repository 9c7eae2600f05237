import { readdirSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../values/errors.ts";
import { dig, findKey, isObject, property, type Value, type ValueObject } from "../../values/value.ts";
import { asObject } from "../fields.ts";
import { mistake } from "../findings.ts";
import { readJsonFile, refusal, shownPath } from "../json-file.ts";
import { changeToNearest, within, type Problem } from "../problems.ts";
import { SETTINGS_FILE } from "../read-settings.ts";
import { addGlobalParameters, type Sources } from "../sources.ts";
import { readTemplate } from "./resources.ts";
import { Template } from "./template.ts";
import { Unknown } from "./unknown.ts";

const EXPORT_NAME = /^(?:ARMTemplateForFactory|TemplateForWorkspace|arm_template)\.json$/i;
const WITH_COMMENTS = { allowComments: true };

/** Reads the template `file` of `folder`, or else the folder's only one. */
export function readArmExport(
  folder: string,
  file: string | undefined,
  parametersFile: string | undefined,
): Sources {
  const siblings = jsonFilesIn(folder).filter((name) => name !== SETTINGS_FILE);
  const chosen = file ?? siblings.find((name) => EXPORT_NAME.test(name));
  const [name, content] = findTemplate(folder, chosen === undefined ? siblings : [chosen], siblings);

  const companion = companionOf(name, siblings);
  const argumentsPath = parametersFile ?? (companion && join(folder, companion));
  const given = argumentsPath ? readArguments(argumentsPath, folder, content) : {};
  const sources = readTemplate(new Template(content, (parameter) => property(given, parameter)), name);
  if (sources.resources.length + sources.unreadable.length === 0) {
    if (sources.problems.length > 0) throw refusal(...sources.problems);
    throw new UserError(
      "NoFactory",
      `The template ${name} deploys no pipeline, dataset, linked service or trigger.`,
    );
  }
  sources.files.push(name);
  sources.parametersFile = argumentsPath;
  if (Object.keys(sources.globalParameters).length === 0) addPublishedGlobals(folder, sources);
  return sources;
}

/** Hidden files are editors' and macOS's, not definitions. */
function jsonFilesIn(folder: string): string[] {
  return readdirSync(folder).filter((name) => /^[^.].*\.json$/i.test(name));
}

function findTemplate(folder: string, candidates: string[], siblings: string[]): [string, Value] {
  const templates: [string, Value][] = [];
  const broken: Problem[] = [];
  let parameterFile: string | undefined;
  for (const name of candidates) {
    const { value, problem } = readJsonFile(join(folder, name), name, WITH_COMMENTS);
    if (problem) broken.push(problem);
    else if (dig(value, "resources")) templates.push([name, value]);
    else if (isObject(dig(value, "parameters")) && dig(value, "contentVersion")) parameterFile ??= name;
  }
  const [only, another] = templates;
  if (only && !another) return only;
  if (another) {
    const names = templates.map(([name]) => name).join(", ");
    throw new UserError("NoFactory", `${folder} holds several templates: ${names}. Name the one to load.`);
  }
  if (broken.length > 0) throw refusal(...broken);
  if (parameterFile !== undefined) {
    const template = companionOf(parameterFile, siblings);
    const fix =
      template === undefined
        ? "Name the template, and pass this file with --parameters."
        : `Name the template, ${join(folder, template)}; this file is read along with it.`;
    throw new UserError("NoFactory", `${parameterFile} is an ARM parameter file, not a template. ${fix}`);
  }
  throw new UserError(
    "NoFactory",
    `There is no factory in ${folder}. Name the folder that holds pipeline/, or an exported ARM template.`,
  );
}

/** A parameter file is named as its template is, with the word "parameters" added. */
function companionOf(name: string, siblings: string[]): string | undefined {
  return siblings.find((other) => other !== name && essence(other) === essence(name));
}

function essence(name: string): string {
  return name.toLowerCase().replace(/parameters|[._\s-]/g, "");
}

function readArguments(path: string, folder: string, template: Value): ValueObject {
  const root = { file: shownPath(path, folder), path: "$" };
  const { value, problem } = readJsonFile(path, root.file, WITH_COMMENTS);
  if (problem) throw refusal(problem);
  const written = dig(value, "parameters");
  const shape = 'Write it as {"parameters": {"<name>": {"value": ...}}}.';
  if (!isObject(written))
    throw refusal(mistake(root, "InvalidParameters", "This is not a parameter file.", shape));

  const declared = asObject(dig(template, "parameters"));
  const problems: Problem[] = [];
  const entries = Object.entries(written).map(([name, entry]): [string, Value] => {
    const place = within(root, "parameters", name);
    const argument = dig(entry, "reference") ? new Unknown("secret", name) : dig(entry, "value");
    if (findKey(declared, name) === undefined) {
      const fix = changeToNearest(name, Object.keys(declared), "Remove it.");
      problems.push(mistake(place, "InvalidParameters", `The template has no parameter "${name}".`, fix));
    } else if (argument === undefined) {
      problems.push(mistake(place, "InvalidParameters", `"${name}" has no "value".`, shape));
    }
    return [name, argument ?? null];
  });
  if (problems.length > 0) throw refusal(...problems);
  // ARM takes a null argument as none.
  return Object.fromEntries(entries.filter(([, argument]) => argument !== null));
}

/** Unless asked to put them in the template, ADF publishes global parameters in a file of their own. */
function addPublishedGlobals(folder: string, sources: Sources): void {
  const inner = readdirSync(folder).includes("globalParameters")
    ? jsonFilesIn(join(folder, "globalParameters"))
    : [];
  const files = [...jsonFilesIn(folder), ...inner.map((name) => `globalParameters/${name}`)];
  const file = files.find((name) => /_GlobalParameters\.json$/i.test(name));
  if (file === undefined) return;
  sources.files.push(file);
  const { value, problem } = readJsonFile(join(folder, file), file);
  if (problem) sources.problems.push(problem);
  else addGlobalParameters(sources, value);
}
