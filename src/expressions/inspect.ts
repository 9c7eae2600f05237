import { isObject, type Value } from "../values/value.ts";
import { ExpressionSyntaxError } from "./errors.ts";
import type { Expression, Step } from "./syntax.ts";
import { holdsExpression, parseTemplate, wrappedKey } from "./template.ts";

interface FoundExpression {
  text: string;
  /** From the value searched down to the string itself, so it ends in `value` inside a wrapper. */
  path: (string | number)[];
}

export interface Call {
  /** In its documented spelling, whatever the expression used. */
  name: string;
  /** One for each argument: its value if it is a literal, else undefined. */
  arguments: (Value | undefined)[];
  /** The names read from the result, up to the first index or computed key. */
  properties: { name: string; isOptional: boolean }[];
  /** Whether ADF's own list lacks the function, so that the expression may not port back. */
  isExtra: boolean;
}

export interface Inspection {
  /** The first mistake in syntax, function names or argument counts. The message ends with the caret. */
  error?: { message: string; fix: string };
  /** In the order in which they are written. */
  calls: Call[];
}

/** Every string that `resolve` would evaluate. */
export function expressionsIn(value: Value): FoundExpression[] {
  const found: FoundExpression[] = [];
  const path: (string | number)[] = [];

  function search(item: Value | undefined): void {
    if (typeof item === "string") {
      if (holdsExpression(item)) found.push({ text: item, path: [...path] });
    } else if (Array.isArray(item)) {
      item.forEach(searchAt);
    } else if (isObject(item)) {
      const wrapped = wrappedKey(item);
      for (const key of wrapped ? [wrapped] : Object.keys(item)) searchAt(item[key], key);
    }
  }
  function searchAt(item: Value | undefined, key: string | number): void {
    path.push(key);
    search(item);
    path.pop();
  }

  search(value);
  return found;
}

/** What can be told about one JSON string value without evaluating it. */
export function inspectExpression(text: string): Inspection {
  const calls: Call[] = [];
  if (!holdsExpression(text)) return { calls };
  try {
    const template = parseTemplate(text);
    for (const part of Array.isArray(template) ? template : [template]) {
      if (typeof part !== "string") collectCalls(part.expression, calls);
    }
    return { calls };
  } catch (error) {
    if (!(error instanceof ExpressionSyntaxError)) throw error;
    return { error: { message: error.problem, fix: error.fix }, calls };
  }
}

function collectCalls(expression: Expression, calls: Call[]): void {
  if (expression.kind === "literal") return;
  calls.push({
    name: expression.function.name,
    arguments: expression.arguments.map((argument) =>
      argument.kind === "literal" ? argument.value : undefined,
    ),
    properties: leadingNames(expression.steps),
    isExtra: expression.function.isExtra ?? false,
  });
  for (const argument of expression.arguments) collectCalls(argument, calls);
  for (const step of expression.steps) collectCalls(step.key, calls);
}

function leadingNames(steps: Step[]): Call["properties"] {
  const names: Call["properties"] = [];
  for (const { key, isOptional } of steps) {
    if (key.kind !== "literal" || typeof key.value !== "string") break;
    names.push({ name: key.value, isOptional });
  }
  return names;
}
