import type { Value } from "../values/value.ts";
import type { Span } from "./errors.ts";
import type { ExpressionFunction } from "./functions/function.ts";

export type Expression = Literal | CallExpression;

interface Literal {
  kind: "literal";
  value: Value;
}

/** `name(arguments).step[step]`. Positions count from the start of the whole string. */
export interface CallExpression {
  kind: "call";
  position: number;
  function: ExpressionFunction;
  arguments: Expression[];
  steps: Step[];
}

/** `.name` or `[key]`; with a `?` before it, it is optional. */
export interface Step {
  position: number;
  key: Expression;
  isOptional: boolean;
}

export interface Placeholder extends Span {
  expression: Expression;
}

/** A JSON string value. A whole expression keeps its result's type; parts are joined as text. */
export type Template = Placeholder | (string | Placeholder)[];
