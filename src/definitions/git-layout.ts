import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { dig, type Value } from "../values/value.ts";
import { asText } from "./fields.ts";
import { caution } from "./findings.ts";
import { readJsonFile } from "./json-file.ts";
import { RESOURCE_KINDS } from "./model.ts";
import { addDocument, addGlobalParameters, addRuntime, emptySources, type Sources } from "./sources.ts";

interface Document {
  file: string;
  value: Value;
}

/** A `pipelines/` folder with no JSON in it is a build server's, and a template may lie beside it. */
export function hasGitLayout(folder: string): boolean {
  return (
    existsSync(join(folder, "pipeline")) || RESOURCE_KINDS.some((kind) => filesOf(folder, kind).length > 0)
  );
}

/** Whether `readGitLayout` reads a folder of this name. */
export function isResourceFolder(name: string): boolean {
  const kinds = [...RESOURCE_KINDS, "integrationRuntime", "factory", "globalParameter"];
  return kinds.some((kind) => isFolderOf(kind, name));
}

/** `wantedName` picks among several files in `factory/`. */
export function readGitLayout(folder: string, wantedName: string | undefined): Sources {
  const sources = emptySources();
  for (const kind of RESOURCE_KINDS) {
    for (const file of filesOf(folder, kind)) {
      sources.files.push(file);
      const { value, problem } = readJsonFile(join(folder, file), file);
      if (problem) sources.unreadable.push({ kind, name: stemOf(file), problems: [problem] });
      else addDocument(sources, kind, value, file, stemOf(file));
    }
  }
  for (const document of readDocuments(folder, "integrationRuntime", sources)) {
    addRuntime(sources, nameOf(document), dig(document.value, "properties"));
  }
  addFactory(sources, readDocuments(folder, "factory", sources), wantedName);
  for (const { value } of readDocuments(folder, "globalParameter", sources)) {
    addGlobalParameters(sources, dig(value, "properties"));
  }
  return sources;
}

function stemOf(file: string): string {
  return basename(file).replace(/\.json$/i, "");
}

/** A repository keeps one file for each factory that was ever connected to it. */
function addFactory(sources: Sources, documents: Document[], wantedName: string | undefined): void {
  const wanted = documents.find((document) => nameOf(document).toLowerCase() === wantedName?.toLowerCase());
  const chosen = wanted ?? documents[0];
  if (!chosen) return;
  sources.factoryName = nameOf(chosen);
  addGlobalParameters(sources, dig(chosen.value, "properties", "globalParameters"));

  const names = new Set(documents.map(nameOf));
  if (wanted || names.size === 1) return;
  const cause = `There are files for the factories ${[...names].join(", ")}. This one gives the name and global parameters.`;
  const fix = 'Choose one with "factoryName" in millrace.json, or delete the others.';
  sources.problems.push(caution({ file: chosen.file, path: "$" }, "SeveralFactories", cause, fix));
}

function nameOf({ file, value }: Document): string {
  return asText(dig(value, "name")) ?? stemOf(file);
}

function readDocuments(folder: string, kind: string, sources: Sources): Document[] {
  return filesOf(folder, kind).map((file) => {
    sources.files.push(file);
    const { value, problem } = readJsonFile(join(folder, file), file);
    if (problem) sources.problems.push(problem);
    // A broken file still gives its name, which for a factory says where its state is kept.
    return { file, value: value ?? null };
  });
}

/** Folder names come in any case, and in the plural. */
function isFolderOf(kind: string, name: string): boolean {
  return new RegExp(`^${kind}s?$`, "i").test(name);
}

/** Sorted, with forward slashes. Hidden files are editors' and macOS's, not definitions. */
function filesOf(folder: string, kind: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !entry.isFile() && isFolderOf(kind, entry.name))
    .flatMap(({ name }) =>
      readdirSync(join(folder, name), { recursive: true, encoding: "utf8" }).map(
        (file) => `${name}/${file.replaceAll("\\", "/")}`,
      ),
    )
    .filter((file) => /\.json$/i.test(file) && !file.includes("/."))
    .sort();
}
