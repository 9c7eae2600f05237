import { existsSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { messageOf, UserError } from "../values/errors.ts";
import { readArmExport } from "./arm/files.ts";
import { assembleFactory } from "./assemble.ts";
import { hasGitLayout, readGitLayout } from "./git-layout.ts";
import type { Factory } from "./model.ts";
import { factoryNameIn, SETTINGS_FILE, settingsOf, type WrittenSettings } from "./read-settings.ts";
import type { Sources } from "./sources.ts";

export interface LoadOptions {
  /** Default: `millrace.json` in the factory's folder. */
  configFile?: string;
  /** An ARM parameter file. Default: the one exported beside the template. */
  parametersFile?: string;
}

/** A factory, with what it was read from. */
export interface LoadedFactory {
  factory: Factory;
  folder: string;
  settings: WrittenSettings;
  sources: Sources;
}

/**
 * Loads a folder in ADF's git layout, or an ARM template (the file, or its folder). Throws only when
 * there is no factory to read, or the settings or parameter file is bad. Any other fault is a problem.
 */
export function loadFactory(path: string, options: LoadOptions = {}): Factory {
  return loadWithSources(path, options).factory;
}

export function loadWithSources(path: string, options: LoadOptions): LoadedFactory {
  if (!existsSync(path)) throw new UserError("NoFactory", `There is no file or folder at ${path}.`);
  try {
    const isFolder = statSync(path).isDirectory();
    const folder = resolve(isFolder ? path : dirname(path));
    const settings = settingsOf(folder, options.configFile);
    const givenName = factoryNameIn(settings);
    const isGitFolder = isFolder && hasGitLayout(folder);
    if (isGitFolder && options.parametersFile !== undefined) {
      const cause = `A parameter file goes with an ARM template, and ${path} is a git folder.`;
      throw new UserError("InvalidParameters", `${cause} Put what differs in ${SETTINGS_FILE}.`);
    }
    const sources = isGitFolder
      ? readGitLayout(folder, givenName)
      : readArmExport(folder, isFolder ? undefined : basename(path), options.parametersFile);
    const name = givenName ?? (sources.factoryName || basename(folder));
    return { factory: assembleFactory(name, sources, settings), folder, settings, sources };
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new UserError("NoFactory", `The factory at ${path} cannot be read: ${messageOf(error)}`);
  }
}
