// What a test gets back: plain data. It imports nothing, so that users compile none of our other types.

/**
 * JSON, with two exceptions that keep it exact. An integer beyond 2^53 is a `bigint`. A decimal is a `number`
 * if that prints as the same value, and otherwise a string of its digits.
 */
export type Data = null | boolean | string | number | bigint | Data[] | DataObject;

export interface DataObject {
  [key: string]: Data;
}

export interface Failure {
  code: string;
  message: string;
}

/** On the test's clock. Times are ISO text with milliseconds; the last two are null until it has ended. */
export interface Timing {
  startedAt: string | null;
  endedAt: string | null;
  durationMs: number | null;
}

export type EndStatus = "Succeeded" | "Failed" | "Cancelled";

/** A pipeline run, as it stood when it was asked for. Secure values are masked. */
export interface Run extends Timing {
  id: string;
  pipeline: string;
  status: "Queued" | "InProgress" | "Canceling" | EndStatus;
  /** The status, followed by the error if there is one. Assert on this, and a failure shows its cause. */
  outcome: string;
  error: Failure | null;
  /** The name of the trigger that started it. */
  trigger: string | null;
  parameters: DataObject;
  variables: DataObject;
  returnValue: Data;
  /** By name, those inside an If or a Switch too. Those inside a loop are in its `iterations`. */
  activities: Record<string, ActivityRun>;
  /** The runs that its ExecutePipeline activities started, oldest first. */
  children: Run[];
}

export interface Attempt extends Timing {
  /** `Skipped` also covers a branch that was not taken. `NotRun` has not been reached. */
  status: EndStatus | "TimedOut" | "InProgress" | "Skipped" | "Inactive" | "NotRun";
  /** Its `typeProperties` and references, with every expression evaluated. */
  input: Data;
  output: Data;
  error: Failure | null;
  warnings: string[];
}

/** It has the fields of its latest attempt. */
export interface ActivityRun extends Attempt {
  type: string;
  /** Oldest first. */
  attempts: Attempt[];
  /** Of a ForEach or an Until, in order. */
  iterations: Iteration[];
  /** A rerun kept its earlier result. */
  reused: boolean;
}

export interface Iteration {
  /** Null in an Until. */
  item: Data;
  activities: Record<string, ActivityRun>;
}

/** One firing of a trigger, or one more attempt at it. */
export interface TriggerRun {
  trigger: string;
  status: string;
  /** Why it failed or waits. */
  message: string;
  /** Its times, or what it says of its event. */
  properties: DataObject;
  runIds: string[];
}
