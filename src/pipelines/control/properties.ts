// Checks on control activities' own properties, before a run and during it.
import { Catalog } from "../../definitions/catalog.ts";
import { asBoolean, asText } from "../../definitions/fields.ts";
import { type Finding, mistake } from "../../definitions/findings.ts";
import type { Activity, Declaration, Pipeline } from "../../definitions/model.ts";
import { changeToNearest, type Place, within } from "../../definitions/problems.ts";
import { UserError } from "../../values/errors.ts";
import { compareNumbers, isNumeric } from "../../values/numbers.ts";
import { typeName } from "../../values/text.ts";
import { property, type Value } from "../../values/value.ts";

const MISSING_AT = " It reads like an expression, but is plain text unless its first character is @.";

export function placeOf(activity: Activity, name: string): Place {
  return within(activity.place, "typeProperties", name);
}

export function requireProperties(activity: Activity, ...names: string[]): Finding[] {
  return names
    .filter((name) => (property(activity.typeProperties, name) ?? null) === null)
    .map((name) => {
      const message = `The ${activity.type} activity "${activity.name}" has no "${name}".`;
      const fix = `Add "${name}" to its typeProperties.`;
      return mistake(placeOf(activity, name), "MissingProperty", message, fix);
    });
}

export function variableNameOf(activity: Activity): string {
  return asText(property(activity.typeProperties, "variableName")) ?? "";
}

export function declaredVariable(activity: Activity, pipeline: Pipeline): Declaration | undefined {
  return new Catalog(pipeline.variables).get(variableNameOf(activity));
}

export function requireVariable(activity: Activity, pipeline: Pipeline): Finding[] {
  const name = variableNameOf(activity);
  if (name === "") return requireProperties({ ...activity, typeProperties: {} }, "variableName");
  if (declaredVariable(activity, pipeline)) return [];
  const declared = pipeline.variables.map((variable) => variable.name);
  const fix = changeToNearest(name, declared, `Declare it under the pipeline's "variables".`);
  const message = `The pipeline declares no variable named "${name}".`;
  return [mistake(placeOf(activity, "variableName"), "UnknownVariable", message, fix)];
}

export function wrongType(name: string, expected: string, value: Value, advice = ""): UserError {
  const lacksAt = typeof value === "string" && /^(?:\s+@|\s*[a-z]\w*\s*\(.*\))/is.test(value);
  return new UserError(
    "InvalidTemplate",
    `"${name}" must give ${expected}, but gave ${typeName(value)}.${lacksAt ? MISSING_AT : advice}`,
  );
}

/** Takes what `bool()` takes, so a flag that a query gives as 0 or 1 will do. */
export function toCondition(value: Value, name: string): boolean {
  const condition = isNumeric(value) ? compareNumbers(value, 0) !== 0 : asBoolean(value);
  if (condition === undefined) throw wrongType(name, "true or false", value);
  return condition;
}

export function toItems(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  throw wrongType("items", "an array", value, typeof value === "string" ? " For JSON text, use json()." : "");
}
