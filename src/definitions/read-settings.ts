import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type * as Zod from "zod";
import { isObject, type Value } from "../values/value.ts";
import { asText } from "./fields.ts";
import { mistake } from "./findings.ts";
import { readJsonFile, refusal, shownPath } from "./json-file.ts";
import { changeToNearest, within, type Place, type Problem } from "./problems.ts";
import { settingsSchema, type SettingsFile } from "./settings-schema.ts";
import type { SettingText } from "./settings.ts";

export const SETTINGS_FILE = "millrace.json";

export interface WrittenSettings {
  content: SettingsFile;
  place: Place;
  baseFolder: string;
}

/** Those in `configFile`, or else in the factory's own file, if it has one. */
export function settingsOf(factoryFolder: string, configFile: string | undefined): WrittenSettings {
  const path = configFile ?? join(factoryFolder, SETTINGS_FILE);
  return configFile !== undefined || existsSync(path)
    ? readSettings(path, factoryFolder)
    : noSettings(factoryFolder);
}

export function noSettings(baseFolder: string): WrittenSettings {
  return { content: {}, place: { file: SETTINGS_FILE, path: "$" }, baseFolder };
}

export function readSettings(path: string, factoryFolder: string): WrittenSettings {
  const place = { file: shownPath(path, factoryFolder), path: "$" };
  const { value, problem } = readJsonFile(path, place.file);
  if (problem) throw refusal(problem);
  return { content: checkSettings(value, place), place, baseFolder: dirname(resolve(path)) };
}

export function checkSettings(content: Value, place: Place): SettingsFile {
  const { error } = settingsSchema().safeParse(content);
  if (error) throw refusal(...error.issues.flatMap((issue) => describeIssue(issue, place)));
  // Zod's copy would drop a key named __proto__.
  return content as SettingsFile;
}

/** The name in `{"env": NAME}`; undefined for any other value. */
export function variableNamedBy(value: Value): string | undefined {
  const name = isObject(value) && Object.keys(value).length === 1 ? value.env : undefined;
  return typeof name === "string" ? name : undefined;
}

export function factoryNameIn({ content, place }: WrittenSettings): string | undefined {
  const problems: Problem[] = [];
  const name =
    content.factoryName && readSettingText(content.factoryName, within(place, "factoryName"), problems);
  if (problems.length > 0) throw refusal(...problems);
  return asText(name);
}

/** For the settings that loading itself needs. Adds a problem when the variable is not set. */
export function readSettingText(setting: SettingText, place: Place, problems: Problem[]): string | undefined {
  if (typeof setting === "string") return setting;
  const text = process.env[setting.env];
  if (text === undefined) {
    const cause = `The environment variable ${setting.env} is not set.`;
    problems.push(mistake(place, "UnsetVariable", cause, "Set it, or write the value here."));
  }
  return text;
}

function describeIssue(issue: Zod.core.$ZodIssue, root: Place): Problem[] {
  const place = within(root, ...issue.path.map((step) => (typeof step === "number" ? step : String(step))));
  if (issue.code !== "unrecognized_keys") {
    const fix = "Correct it; millrace.schema.json describes every setting.";
    return [mistake(place, "InvalidConfig", `${issue.message}.`, fix)];
  }
  return issue.keys.map((key) => {
    const fix = changeToNearest(key, issue.message.split(", "), `Use one of ${issue.message}.`);
    return mistake(within(place, key), "InvalidConfig", `"${key}" is not a setting here.`, fix);
  });
}
