import { mistake, type Finding } from "../definitions/findings.ts";
import { changeToNearest, within, type PathStep, type Place } from "../definitions/problems.ts";
import { inlineSecretsIn } from "../definitions/secrets.ts";
import { expressionsIn, inspectExpression, type Call, type Inspection } from "../expressions/inspect.ts";
import type { ValueObject } from "../values/value.ts";

export interface WrittenExpression extends Inspection {
  text: string;
  place: Place;
  /** From the activity or resource, so it starts with a key such as `typeProperties`. */
  steps: PathStep[];
}

/** The expressions in `value`, which is written under `key` of what is at `owner`. */
export function expressionsAt(value: ValueObject, owner: Place, key: string): WrittenExpression[] {
  // As a list, so that the object itself is never taken for an Expression wrapper.
  const keys = Object.keys(value);
  return expressionsIn(Object.values(value)).map(({ text, path: [index, ...rest] }) => {
    const steps = [key, keys[Number(index)] ?? "", ...rest];
    const { calls, error } = inspectExpression(text);
    const isSecret = error && inlineSecretsIn(value).some((secret) => secret.text === text);
    return { text, place: within(owner, ...steps), steps, calls, error: isSecret ? HIDDEN_ERROR : error };
  });
}

const HIDDEN_ERROR = {
  message:
    "This text holds an expression that cannot be read. It is not shown, because it also holds a secret.",
  fix: 'Correct the expression. Write "@@" for a plain "@" at the start, and "@@{" for a plain "@{".',
};

export function syntaxErrors(expressions: WrittenExpression[]): Finding[] {
  return expressions.flatMap(({ place, error }) =>
    error ? [mistake(place, "BadExpression", error.message, error.fix)] : [],
  );
}

/** The name in `variables('name')` or `activity('name')`, unless it is computed. */
export function namedBy(call: Call, functionName: string): string | undefined {
  const [name] = call.arguments;
  return call.name === functionName && typeof name === "string" ? name : undefined;
}

/** Whether the call is `variables` or `activity` with this name, in any case. */
export function readsNamed(call: Call, functionName: string, name: string): boolean {
  return namedBy(call, functionName)?.toLowerCase() === name.toLowerCase();
}

/** The name that follows `pipeline().<group>`. */
export function pipelineMember(call: Call, group: string): Call["properties"][number] | undefined {
  const [first, second] = call.properties;
  return call.name === "pipeline" && first?.name.toLowerCase() === group.toLowerCase() ? second : undefined;
}

export function isAmong(name: string, names: string[]): boolean {
  return names.includes(name) || names.some((known) => known.toLowerCase() === name.toLowerCase());
}

/** `owner` reads like `The pipeline`, and `kind` is what it should have declared. */
export function undeclared(
  place: Place,
  kind: "parameter" | "variable",
  name: string,
  owner: string,
  declarations: { name: string }[],
): Finding[] {
  const names = declarations.map((declaration) => declaration.name);
  if (isAmong(name, names)) return [];
  const cause = `${owner} has no ${kind} named "${name}".`;
  const fix = changeToNearest(name, names, `Declare it under "${kind}s".`);
  return [mistake(place, kind === "parameter" ? "UnknownParameter" : "UnknownVariable", cause, fix)];
}
