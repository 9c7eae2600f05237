// The files that loading a factory reads. Nothing else in its folder goes into a package.
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { loadWithSources, type LoadedFactory, type LoadOptions } from "../../definitions/load.ts";
import { SETTINGS_FILE } from "../../definitions/read-settings.ts";
import type { Source } from "../../definitions/sources.ts";
import { required } from "../../values/errors.ts";
import { copyFiles, writeJson } from "./files.ts";

export interface FactoryFiles extends Omit<LoadedFactory, "sources"> {
  /** From `folder`. An ARM template is the first. */
  definitions: string[];
  parametersFile?: string;
  /** Each resource as it is written. */
  resources: Source[];
}

export function readFactoryFiles(path: string, options: LoadOptions): FactoryFiles {
  const { sources, ...loaded } = loadWithSources(path, options);
  const { files: definitions, parametersFile, resources } = sources;
  return { ...loaded, definitions, parametersFile, resources };
}

/** Lays the files out so that the folder `to` loads as the same factory, with no option or app setting. */
export async function writeFactoryFiles(files: FactoryFiles, to: string): Promise<void> {
  const { factory, folder, definitions, parametersFile, settings } = files;
  // State is kept under the name, which might otherwise come from the folder's.
  await writeJson(join(to, SETTINGS_FILE), { factoryName: factory.name, ...settings.content });
  await copyFiles(folder, definitions, to);
  if (parametersFile === undefined) return;
  const template = required(definitions[0], "the template");
  await copyFile(parametersFile, join(to, template.replace(/(?:\.json)?$/i, ".parameters.json")));
}
