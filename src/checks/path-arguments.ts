import { caution, type Finding } from "../definitions/findings.ts";
import type { Activity, Dataset, Factory } from "../definitions/model.ts";
import { within } from "../definitions/problems.ts";
import { referencesOf } from "../definitions/references.ts";
import { inspectExpression, expressionsIn } from "../expressions/inspect.ts";
import { dig, findKey } from "../values/value.ts";
import { isAmong } from "./expressions.ts";

/** The parts of a dataset's path, each with the store settings that take its place. */
const REPLACEMENTS: Record<string, string[]> = {
  container: [],
  fileSystem: [],
  folderPath: ["wildcardFolderPath", "prefix"],
  fileName: ["wildcardFileName", "prefix", "fileListPath"],
};
/** An expression with one of these has probably thought of null. */
const NULL_TESTS = ["coalesce", "if"];

/** A dataset's parameter that will be null in its path. */
export function missingPathArguments(activity: Activity, factory: Factory): Finding[] {
  const { typeProperties, outputs } = activity;
  const reading = dig(dig(typeProperties, "source") ?? typeProperties, "storeSettings");
  return referencesOf(activity).flatMap(({ kind, name, parameters, place }) => {
    const dataset = kind === "dataset" ? factory.datasets.get(name) : undefined;
    const missing = (dataset?.parameters ?? []).filter(
      (declared) => declared.defaultValue === undefined && findKey(parameters, declared.name) === undefined,
    );
    if (!dataset || missing.length === 0) return [];
    const settings = outputs.some((output) => output.place === place) ? undefined : reading;
    const parts = Object.entries(REPLACEMENTS).flatMap(([part, others]) =>
      others.some((other) => dig(settings, other) !== undefined) ? [] : part,
    );
    return missing.flatMap((parameter) => {
      const part = parts.find((candidate) => isAmong(parameter.name, parametersIn(dataset, candidate)));
      if (part === undefined) return [];
      const cause =
        `The ${part} of dataset "${dataset.name}" uses the parameter "${parameter.name}", ` +
        "which has no argument and no default, so it is null.";
      const fix = `Pass "${parameter.name}"; "" means none.`;
      return caution(within(place, "parameters"), "MissingArgument", cause, fix);
    });
  });
}

function parametersIn({ typeProperties }: Dataset, part: string): string[] {
  return expressionsIn(dig(dig(typeProperties, "location") ?? typeProperties, part) ?? null)
    .map(({ text }) => inspectExpression(text).calls)
    .filter((calls) => !calls.some(({ name }) => NULL_TESTS.includes(name)))
    .flat()
    .flatMap(({ name, properties: [first] }) => (name === "dataset" && first ? first.name : []));
}
