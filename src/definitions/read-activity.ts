import { dig, findKey, isObject, setProperty, type Value, type ValueObject } from "../values/value.ts";
import { withoutBlankSelectors } from "./blank-selectors.ts";
import { asBoolean, asKeyword, asList, asObject, asText } from "./fields.ts";
import { mistake } from "./findings.ts";
import { misspeltKeys } from "./misspelt-keys.ts";
import {
  DYNAMIC_POLICY_KEYS,
  type Activity,
  type Dependency,
  type DependencyCondition,
  type Policy,
  type Reference,
} from "./model.ts";
import { changeToNearest, within, type Place, type Problem } from "./problems.ts";
import { readReference } from "./read-reference.ts";

const ACTIVITY_KEYS = [
  "name",
  "type",
  "description",
  "dependsOn",
  "policy",
  "typeProperties",
  "inputs",
  "outputs",
  "linkedServiceName",
  "userProperties",
  "state",
  "onInactiveMarkAs",
];
const POLICY_KEYS = [...DYNAMIC_POLICY_KEYS, "secureInput", "secureOutput"];
const BRANCH_KEYS = new Map(
  ["activities", "ifTrueActivities", "ifFalseActivities", "defaultActivities"].map((key) => [
    key.toLowerCase(),
    key,
  ]),
);
const STATES = ["Active", "Inactive"] as const;
const MARKS = ["Succeeded", "Failed", "Skipped"] as const;
const CONDITIONS: DependencyCondition[] = [...MARKS, "Completed"];

export function readActivities(written: Value | undefined, place: Place, problems: Problem[]): Activity[] {
  if (written === undefined || written === null) return [];
  if (Array.isArray(written)) {
    return written.flatMap((item, index) => readActivity(item, within(place, index), problems) ?? []);
  }
  problems.push(mistake(place, "InvalidDefinition", "Activities must be a list.", "Put them in [ and ]."));
  return [];
}

function readActivity(written: Value, place: Place, problems: Problem[]): Activity | undefined {
  const name = asText(dig(written, "name"));
  const type = asText(dig(written, "type"));
  if (name === undefined || type === undefined) {
    const key = name === undefined ? "name" : "type";
    problems.push(mistake(place, "InvalidDefinition", `This activity has no ${key}.`, `Add "${key}".`));
    return undefined;
  }
  const isInactive = readKeyword(written, "state", STATES, place, problems) === "Inactive";
  const inactiveAs = isInactive
    ? (readKeyword(written, "onInactiveMarkAs", MARKS, place, problems) ?? "Succeeded")
    : undefined;
  // An inactive activity may be unfinished. Only its place in the graph counts.
  const own = inactiveAs ? [] : problems;
  problems.push(
    ...misspeltKeys(written, ACTIVITY_KEYS, place),
    ...misspeltKeys(dig(written, "policy"), POLICY_KEYS, within(place, "policy")),
  );
  const linkedService = readReference(dig(written, "linkedServiceName"), within(place, "linkedServiceName"));
  return {
    name,
    type,
    place,
    dependsOn: asList(dig(written, "dependsOn")).flatMap(
      (item, index) => readDependency(item, within(place, "dependsOn", index), problems) ?? [],
    ),
    policy: readPolicy(dig(written, "policy")),
    ...splitBranches(readTypeProperties(written, place, own), within(place, "typeProperties"), own),
    inputs: readDatasets(dig(written, "inputs"), within(place, "inputs"), own),
    outputs: readDatasets(dig(written, "outputs"), within(place, "outputs"), own),
    ...(linkedService && { linkedService }),
    userProperties: asList(dig(written, "userProperties")).flatMap((item) => {
      const label = asText(dig(item, "name"));
      return label === undefined ? [] : [{ name: label, value: dig(item, "value") ?? null }];
    }),
    ...(inactiveAs && { inactiveAs }),
  };
}

/** Absent is the same as empty. */
export function readTypeProperties(owner: Value, place: Place, problems: Problem[]): ValueObject {
  const written = dig(owner, "typeProperties") ?? {};
  if (isObject(written)) return withoutBlankSelectors(written);
  const at = within(place, "typeProperties");
  problems.push(
    mistake(at, "InvalidDefinition", '"typeProperties" must be an object.', "Put it in { and }."),
  );
  return {};
}

function splitBranches(
  written: ValueObject,
  place: Place,
  problems: Problem[],
): Pick<Activity, "typeProperties" | "branches"> {
  const typeProperties: ValueObject = {};
  const branches: Activity["branches"] = {};
  const withoutActivities = (item: Value, index: number, casesKey: string): Value => {
    const key = findKey(asObject(item), "activities") ?? "activities";
    const { [key]: children, ...label } = asObject(item);
    branches[`cases.${index}`] = readActivities(children, within(place, casesKey, index, key), problems);
    return label;
  };
  for (const key in written) {
    const value = written[key] ?? null;
    const lowered = key.toLowerCase();
    const branch = BRANCH_KEYS.get(lowered);
    if (branch) {
      branches[branch] = readActivities(value, within(place, key), problems);
    } else if (lowered === "cases" && Array.isArray(value)) {
      typeProperties[key] = value.map((item, index) => withoutActivities(item, index, key));
    } else {
      setProperty(typeProperties, key, lowered === "dataset" ? withoutEchoes(value) : value);
    }
  }
  return { typeProperties, branches };
}

function readDependency(written: Value, place: Place, problems: Problem[]): Dependency | undefined {
  const activity = asText(dig(written, "activity"));
  if (activity === undefined) {
    const fix = 'Write it as {"activity": "<name>", "dependencyConditions": ["Succeeded"]}.';
    problems.push(mistake(place, "InvalidDefinition", "This dependency names no activity.", fix));
    return undefined;
  }
  problems.push(...misspeltKeys(written, ["activity", "dependencyConditions"], place));
  const conditions = asList(dig(written, "dependencyConditions")).flatMap(
    (item, index) =>
      requireKeyword(item, CONDITIONS, within(place, "dependencyConditions", index), problems) ?? [],
  );
  return { activity, conditions: conditions.length > 0 ? conditions : ["Succeeded"] };
}

function readKeyword<T extends string>(
  owner: Value,
  key: string,
  keywords: readonly T[],
  place: Place,
  problems: Problem[],
): T | undefined {
  const written = dig(owner, key) ?? null;
  return written === null ? undefined : requireKeyword(written, keywords, within(place, key), problems);
}

function requireKeyword<T extends string>(
  written: Value,
  keywords: readonly T[],
  place: Place,
  problems: Problem[],
): T | undefined {
  const keyword = asKeyword(written, keywords);
  if (keyword) return keyword;
  const text = asText(written) ?? "";
  const fix = changeToNearest(text, keywords, "Use one of them.");
  problems.push(mistake(place, "InvalidDefinition", `"${text}" is not one of ${keywords.join(", ")}.`, fix));
  return undefined;
}

function readPolicy(written: Value | undefined): Policy {
  // A value that is neither true nor false errs towards secrecy.
  const isOn = (key: string): boolean => asBoolean(dig(written, key) ?? false) ?? true;
  const policy: Policy = { secureInput: isOn("secureInput"), secureOutput: isOn("secureOutput") };
  for (const key of DYNAMIC_POLICY_KEYS) {
    const value = dig(written, key) ?? "";
    if (value !== "") policy[key] = value;
  }
  return policy;
}

/** The designer copies a default such as `@dataset().File` into the argument `File`, where it gives nothing. */
function withoutEchoes(reference: Value): Value {
  if (!isObject(reference) || !isObject(reference.parameters)) return reference;
  const given = Object.entries(reference.parameters).filter(
    ([name, value]) => (dig(value, "value") ?? value) !== `@dataset().${name}`,
  );
  return { ...reference, parameters: Object.fromEntries(given) };
}

function readDatasets(written: Value | undefined, place: Place, problems: Problem[]): Reference[] {
  return asList(written).flatMap((item, index) => {
    const at = within(place, index);
    const reference = readReference(withoutEchoes(item), at);
    if (!reference) {
      const fix = 'Write it as {"referenceName": "<dataset>", "type": "DatasetReference"}.';
      problems.push(mistake(at, "InvalidDefinition", "This names no dataset.", fix));
    }
    return reference ?? [];
  });
}
