import type { Value } from "../../values/value.ts";
import type { Scope } from "../scope.ts";
import type { Arguments } from "./arguments.ts";

interface FunctionDeclaration {
  name: string;
  /** Other names that ADF gives the same function. */
  aliases?: string[];
  /** Their names, which also set the arity: `format?` may be left out, and a last `...` takes any more. */
  parameters: string[];
  summary: string;
  /** Each is an expression without its `@`, and the result. They run as tests. */
  examples: [expression: string, result: Value][];
  /** Evaluates an argument only when `run` reads it. */
  isLazy?: true;
  /** From Logic Apps, which shares the language. ADF's own list lacks it. */
  isExtra?: true;
  run(args: Arguments, scope: Scope): Value;
}

export interface ExpressionFunction extends FunctionDeclaration {
  arity: [least: number, most: number];
}

export function defineFunction(declaration: FunctionDeclaration): ExpressionFunction {
  const { parameters } = declaration;
  const least = parameters.filter((name) => name !== "..." && !name.endsWith("?")).length;
  return { ...declaration, arity: [least, parameters.at(-1) === "..." ? Infinity : parameters.length] };
}

export function signatureOf({ name, parameters }: ExpressionFunction): string {
  return `${name}(${parameters.join(", ")})`;
}

export function describeArity({ arity: [least, most] }: ExpressionFunction): string {
  const count = (amount: number): string => `${amount || "no"} argument${amount === 1 ? "" : "s"}`;
  if (most === Infinity) return `at least ${count(least)}`;
  if (least === most) return count(most);
  return least === 0 ? `at most ${count(most)}` : `${least} to ${count(most)}`;
}
