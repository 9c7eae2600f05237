import type { DataObject } from "./results.ts";

/** The parts add up. */
export interface Duration {
  days?: number;
  hours?: number;
  minutes?: number;
  seconds?: number;
  milliseconds?: number;
}

/** An activity's name, or those that match all that is given. */
export type StubTarget = string | { activity?: string; type?: string; pipeline?: string };

interface Answer {
  /** Makes it fail. */
  error?: string | { message: string; code?: string };
  /** On the test's clock. Past the time-out, it times out. */
  takes?: Duration;
}

/** For one attempt. An empty one succeeds at once. */
export interface ActivityAnswer extends Answer {
  output?: object;
  /** For a WebHook: the body that it is called back with, which it then reads as it really would. */
  callback?: object;
}

export interface PipelineAnswer extends Answer {
  returnValue?: object;
}

export interface StubCall<Input = DataObject> {
  pipeline: string;
  activity: string;
  /** An activity's `typeProperties` and references, or a pipeline's parameters. Evaluated, and not masked. */
  input: Input;
}

/** One answer for every call; a list whose answers are each used once; or a function of the call. */
export type Answers<A, Input = DataObject> =
  A | readonly A[] | ((call: StubCall<Input>) => A | void | Promise<A | void>);

export interface Stub<Input = DataObject> {
  /** Oldest first, one for each attempt. */
  readonly calls: readonly StubCall<Input>[];
  remove(): void;
}
