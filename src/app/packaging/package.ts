// Builds a deployable Functions app around a user's factory.
import { statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { validateFactory, type Validation } from "../../checks/validate.ts";
import { isResourceFolder } from "../../definitions/git-layout.ts";
import type { LoadOptions } from "../../definitions/load.ts";
import type { Value } from "../../values/value.ts";
import { writeAppFiles } from "./app-files.ts";
import type { Cpu } from "./dependencies.ts";
import { readFactoryFiles, writeFactoryFiles, type FactoryFiles } from "./factory-files.ts";
import { copyFiles, filesUnder, writeJson, writeZip } from "./files.ts";
import type { GrantNeed, HostNeed } from "./needs.ts";
import { refuseFolder, replaceFolder, stepsWithin } from "./out-folder.ts";
import { diskBindings, packagedSecrets } from "./problems.ts";
import { surveyNeeds, variablesIn } from "./survey-needs.ts";
import { parameterFile, templateParameters, type TemplateParameters } from "./template-parameters.ts";

/** Azure takes a package only under this name. */
export const ZIP_FILE = "released-package.zip";
export const PARAMETER_FILE = "infra/main.parameters.json";

export interface PackageReport extends Validation {
  hosts: HostNeed[];
  grants: GrantNeed[];
  /** The variables that millrace.json names, which the app must be given. */
  appSettings: string[];
  parameters: TemplateParameters;
}

interface PackagePlan {
  files: FactoryFiles;
  report: PackageReport;
}

interface PackageTarget {
  /** Where Millrace is installed. */
  packageFolder: string;
  out: string;
  cpu: Cpu;
  signal?: AbortSignal;
}

export interface PackageSize {
  fileCount: number;
  appBytes: number;
  zipBytes: number;
}

/** Writes nothing and contacts nothing. A plan with an error among its problems must not be written. */
export async function planPackage(path: string, options: LoadOptions = {}): Promise<PackagePlan> {
  const files = readFactoryFiles(path, options);
  const { problems, pipelines } = validateFactory(files.factory);
  const { hosts, grants, problems: ofServices } = await surveyNeeds(files);
  const report = {
    problems: [...problems, ...diskBindings(files.settings), ...ofServices, ...packagedSecrets(files)],
    pipelines,
    hosts,
    grants,
    appSettings: variablesIn(files.settings.content as Value),
    parameters: templateParameters(files, grants),
  };
  return { files, report };
}

export async function writePackage(
  { files, report }: PackagePlan,
  { packageFolder, out, cpu, signal }: PackageTarget,
): Promise<PackageSize> {
  if (stepsWithin(out, files.folder)) refuseFolder(out, "holds the factory itself");
  if (isResourceFolder(stepsWithin(files.folder, out)?.[0] ?? ""))
    refuseFolder(out, "would be read as part of the factory");

  return replaceFolder(out, async (folder) => {
    await writeFactoryFiles(files, join(folder, "factory"));
    await writeAppFiles(packageFolder, folder, cpu, signal);
    const appFiles = await filesUnder(folder);
    await writeZip(folder, appFiles, join(folder, ZIP_FILE), signal);

    const templates = join(packageFolder, "infra");
    await copyFiles(templates, await filesUnder(templates), join(folder, "infra"));
    await writeJson(join(folder, PARAMETER_FILE), parameterFile(report.parameters));
    await writeFile(join(folder, ".funcignore"), `/.*\n/infra/\n/${ZIP_FILE}\n`);
    signal?.throwIfAborted();

    const sizeOf = (file: string): number => statSync(join(folder, file)).size;
    const appBytes = appFiles.reduce((total, file) => total + sizeOf(file), 0);
    return { fileCount: appFiles.length, appBytes, zipBytes: sizeOf(ZIP_FILE) };
  });
}
