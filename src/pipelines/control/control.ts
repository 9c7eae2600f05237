import type { Finding } from "../../definitions/findings.ts";
import type { Activity, Pipeline } from "../../definitions/model.ts";
import type { Value, ValueObject } from "../../values/value.ts";
import type { Branch, ChildResult, Failure, Result, RunRequest } from "../model.ts";

/** What a control activity does next: end, or wait for branches, a time or a child run. */
export type Move<Memo = unknown> =
  | { end: Result }
  | {
      open?: Branch[];
      /** Stored, and handed back in the context. Keep it small: it is rewritten at each move. */
      memo?: Memo;
      /** Shown while it waits, and kept if it is stopped. */
      output?: ValueObject;
      /** It succeeds at this time. */
      dueAtMs?: number;
      /** It is stopped at this time, with all that is inside it. */
      deadlineMs?: number;
    };

export interface ControlContext<Memo = unknown> {
  activity: Activity;
  nowMs: number;
  memo: Memo;
  openBranches: number;
  itemCount: number;
  /** Evaluates one of the activity's `typeProperties`; null if it is absent. */
  read(name: string): Value;
  evaluate(value: Value | undefined, item?: () => Value): Value;
  /** Sets what the activity run shows as its input. */
  showInput(input: ValueObject): void;
  /** Whether the policy says so, or anything evaluated so far drew on a secure value. */
  isInputSecure(): boolean;
  /** Keeps the output, and whatever is made from it, from being shown. */
  hideOutput(): void;
  /** What `item()` gives in each iteration. */
  setItems(items: Value[]): void;
  /** Gives the value as converted to the variable's type. */
  setVariable(name: string, value: Value): Value;
  appendVariable(name: string, value: Value): void;
  setReturnValue(value: Value): void;
  /** Takes the arguments as written, expressions included. */
  startChild(pipelineName: string, parameters: ValueObject, waits: boolean): RunRequest;
}

/** Throws `UserError` for a value that cannot be used. */
type PropertyReader = (value: Value, name: string) => unknown;

/** An activity that only steers the run. It fails by throwing `UserError`. */
export interface Control<Memo = unknown> {
  type: string;
  summary: string;
  /** The keys of its `typeProperties`. `validate` tries a reader on a value that holds no expression. */
  properties: Record<string, PropertyReader | null>;
  /** Each branch it opens is an iteration: one per item, or passes of which the last stays readable. */
  loops?: "items" | "passes";
  inspect?(activity: Activity, pipeline: Pipeline): Finding[];
  start(context: ControlContext): Move<Memo>;
  /** Without this, it ends as its branch did. */
  onBranchEnded?(context: ControlContext<Memo>, failure: Failure | undefined): Move<Memo>;
  onChildEnded?(context: ControlContext<Memo>, child: ChildResult): Move<Memo>;
  /** Repeats its effect on variables, when a rerun keeps its earlier output. */
  replay?(context: ControlContext, output: ValueObject): void;
}

export function succeed(output: ValueObject): { end: Result } {
  return { end: { status: "Succeeded", output } };
}
