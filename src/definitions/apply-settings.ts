import { dig, findKey, setProperty, type Value, type ValueObject } from "../values/value.ts";
import { tryConvert } from "./arguments.ts";
import { Catalog } from "./catalog.ts";
import { caution, mistake } from "./findings.ts";
import { KIND_LABELS, type Factory } from "./model.ts";
import { changeToNearest, within, type Place, type Problem } from "./problems.ts";
import { asWrittenOr, readValueType } from "./read-declarations.ts";
import { readSettingText, variableNamedBy, type WrittenSettings } from "./read-settings.ts";
import { DEFAULT_OUTCOMES } from "./settings-schema.ts";
import type { Settings } from "./settings.ts";
import { mapMembers } from "./walk.ts";

export function settingsFrom({ content, baseFolder }: WrittenSettings): Settings {
  const { linkedServices = {}, origins = {}, secrets = {}, retentionDays } = content;
  const notifications = content.notifications?.map((target) => ({
    ...target,
    on: target.on ?? DEFAULT_OUTCOMES,
  }));
  return { baseFolder, linkedServices, origins, secrets, notifications, retentionDays };
}

export function readGlobalParameters(
  declared: ValueObject,
  written: WrittenSettings,
  problems: Problem[],
): ValueObject {
  const values: ValueObject = {};
  for (const [name, declaration] of Object.entries(declared)) {
    const value = dig(declaration, "value");
    if (value !== undefined)
      setProperty(values, name, asWrittenOr(readValueType(dig(declaration, "type")), value));
  }
  for (const [key, setting] of Object.entries(written.content.globalParameters ?? {})) {
    const name = findKey(declared, key) ?? key;
    const place = within(written.place, "globalParameters", key);
    const given = fillFromEnvironment(setting, place, problems);
    const type = readValueType(dig(declared, name, "type"));
    const value: Value | undefined = type && given !== undefined ? tryConvert(type, given) : given;
    if (given !== undefined && value === undefined) {
      const cause = `The factory declares "${name}" as ${type}, and this value is not one.`;
      problems.push(mistake(place, "InvalidConfig", cause, "Correct the value."));
    }
    // The factory's own value belongs to another environment, so it must not show through.
    if (value === undefined) delete values[name];
    else setProperty(values, name, value);
  }
  return values;
}

/** A misspelt name here would quietly leave the real resource as it is. */
export function unmatchedSettings(
  factory: Factory,
  kind: "linkedService" | "trigger",
  written: WrittenSettings,
): Problem[] {
  const known = new Catalog<{ name: string }>([
    ...factory[`${kind}s`],
    ...factory.unreadable.filter((resource) => resource.kind === kind),
  ]);
  return Object.keys(written.content[`${kind}s`] ?? {})
    .filter((name) => !known.get(name))
    .map((name) => {
      const cause = `The factory has no ${KIND_LABELS[kind]} named "${name}", so this has no effect.`;
      const fix = changeToNearest(name, known.names(), "Remove it.");
      return caution(within(written.place, `${kind}s`, name), "UnusedSetting", cause, fix);
    });
}

/** Undefined when a variable that it names is not set. */
function fillFromEnvironment(setting: Value, place: Place, problems: Problem[]): Value | undefined {
  const known = problems.length;
  const fill = (value: Value, at: Place): Value => {
    const env = variableNamedBy(value);
    if (env !== undefined) return readSettingText({ env }, at, problems) ?? null;
    return mapMembers(value, (member, key) => fill(member, within(at, key)));
  };
  const filled = fill(setting, place);
  return problems.length === known ? filled : undefined;
}
