// What is stored about a run. All of it is plain JSON.
import type { Value, ValueObject } from "../values/value.ts";

export interface Invoker {
  /** `Manual`, `PipelineActivity`, or a trigger's type. */
  type: string;
  /** The trigger run, or the calling activity run. */
  id: string;
  name: string;
}

export interface ParentLink {
  runId: string;
  pipelineName: string;
  activityKey: string;
  waits: boolean;
  /** 1 for a child, 2 for a grandchild. */
  depth: number;
}

export interface Recovery {
  referenceRunId: string;
  /** Absent means from the failed activities. */
  startActivity?: string;
}

/** Everything fixed when a run is asked for. */
export interface RunRequest {
  runId: string;
  groupId: string;
  factoryName: string;
  pipelineName: string;
  /** The content hash of the definitions it runs. */
  snapshotId: string;
  createdAtMs: number;
  parameters: ValueObject;
  /** Names of the parameters whose values are never shown. */
  secureParameters: string[];
  annotations: Value[];
  concurrency?: number;
  invoker: Invoker;
  /** What `trigger()` gives. */
  trigger?: ValueObject;
  /** Set when a trigger waits to hear how the run ends. */
  awaitedBy?: { triggerName: string; firingKey: string; attempt: number };
  parent?: ParentLink;
  recovery?: Recovery;
  /** The one worker that may drive it. Without that worker, it is cancelled. */
  attachedTo?: string;
}

export type RunOutcome = "Succeeded" | "Failed" | "Cancelled";
export type RunStatus = "Queued" | "InProgress" | "Canceling" | RunOutcome;

/** The little that changes about a run as a whole; it is part of every commit. */
export interface RunProgress {
  status: RunStatus;
  startedAtMs?: number;
  updatedAtMs: number;
  error?: Failure;
  cancelsChildren?: boolean;
  /** Counts up, to put the run's records in order. */
  sequence: number;
}

export function hasEnded(status: RunStatus): status is RunOutcome {
  return status === "Succeeded" || status === "Failed" || status === "Cancelled";
}

export interface Failure {
  errorCode: string;
  message: string;
  failureType: "UserError" | "SystemError";
  /** The activity that failed. */
  target?: string;
}

export type StopReason = "TimedOut" | "Cancelled";

export interface Result {
  status: "Succeeded" | "Failed" | "Skipped" | "Inactive" | StopReason;
  output?: ValueObject;
  /** The output's keys that hold a secret. */
  concealedKeys?: string[];
  error?: Failure;
  /** No retry could end otherwise. */
  isIncurable?: boolean;
  warnings?: string[];
}

/** One list of child activities that a container has opened. */
export interface Branch {
  name: string;
  /** Set by loops, from 0. */
  iteration?: number;
}

/** The part of an activity run that exists only until it ends. */
export interface Ongoing {
  /**
   * `running`: a worker is executing it. `suspended`: it goes on at `dueAtMs`.
   * `away`: its latest job is in the queue for large copies, or with a worker that took it from there.
   * `paused`: its next attempt begins at `dueAtMs`. `control`: a control activity is waiting.
   */
  phase: "running" | "away" | "suspended" | "paused" | "control";
  dueAtMs?: number;
  deadlineMs?: number;
  stopping?: StopReason;
  /** It has not begun, so a crash has cut nothing off. Noted only if it is not safe to repeat. */
  waitsForMemory?: boolean;
  /** Crashes since it last made progress. */
  restarts?: number;
  /** It has been executed before, so it may have a checkpoint. */
  resumes?: boolean;
  /** Set once it has relocated. Each execution from then on is a job, and this counts them. */
  jobs?: number;
  /** What an outside service has called back with. */
  callback?: Value;
  retriesLeft?: number;
  retryIntervalMs?: number;
  branches?: Branch[];
  /** In a rerun, the pass of an Until in which something first ran afresh. */
  firstFreshPass?: number;
  childRunId?: string;
  /** A control activity's own notes. */
  memo?: unknown;
}

export interface SecureParts {
  /** The values in the input that were made from a secret. */
  secrets: Value[];
  /** The policy asks to hide the other values too. */
  hidesRest: boolean;
}

/** What a container has done with its branches. It is only shown, and the state machine never reads it. */
export interface Tally {
  /** The one that it took, or that it repeats. */
  branch: string;
  opened: number;
  failed?: number;
  stopped?: number;
  /** The activity whose failure the container's own would repeat. */
  blamedKey?: string;
}

export interface ActivityRun extends Omit<Result, "status"> {
  name: string;
  type: string;
  sequence: number;
  /** From 1. */
  attempt: number;
  status: Result["status"] | "InProgress";
  startedAtMs: number;
  endedAtMs?: number;
  input?: ValueObject;
  userProperties?: ValueObject;
  linkedServiceName?: string;
  /** Set by the policy, or because a secure value went into it. */
  secureInput?: boolean;
  secureOutput?: boolean;
  /** What to hide of a secure input. Without this, all of it counts as a secret. */
  secureParts?: SecureParts;
  /** Its output repeats part of its secure input, so what is made from the output is secure too. */
  echoesInput?: boolean;
  /** A rerun kept this result instead of running the activity again. */
  reused?: boolean;
  /** The last pass of an Until, whose activities stay readable. */
  keptIteration?: number;
  tally?: Tally;
  ongoing?: Ongoing;
}

/** Identifies an attempt; a report about any other than the current one is ignored. */
export interface AttemptName {
  activityKey: string;
  attempt: number;
}

/** One execution of an attempt that is handed to the queue for large copies. */
export interface JobName extends AttemptName {
  /** From 1. */
  job: number;
}

/** What becomes of one execution of an attempt. */
export type AttemptReport =
  | ({ kind: "AttemptEnded"; result: Result } & AttemptName)
  /** Stopped before it began, so it has had no effect. */
  | ({ kind: "AttemptWithdrawn" } & AttemptName)
  | ({ kind: "AttemptCheckpointed"; checkpoint: Value } & AttemptName)
  | ({ kind: "AttemptSuspended"; untilMs: number; checkpoint: Value } & AttemptName)
  | ({ kind: "AttemptInterrupted"; isRepeatable: boolean; crashed: boolean } & AttemptName)
  | ({ kind: "AttemptRelocated" } & AttemptName);

export type RunEvent =
  | { kind: "Admitted" }
  | { kind: "CancelRequested"; recursive: boolean }
  | AttemptReport
  | ({ kind: "AttemptWaiting"; waitsForMemory: boolean } & AttemptName)
  /** `checkpoint` is the last that a job saved before it was interrupted. */
  | ({ kind: "JobEnded"; report: AttemptReport; checkpoint?: Value } & JobName)
  | ({ kind: "CalledBack"; body: Value } & AttemptName)
  | { kind: "ChildEnded"; activityKey: string; child: ChildResult };

export interface ChildResult {
  runId: string;
  pipelineName: string;
  status: RunOutcome;
  error?: Failure;
  returnValue?: StoredVariable;
}

export interface StoredVariable {
  sequence: number;
  value: Value;
  secure?: boolean;
}

export interface AttemptOrder extends AttemptName {
  activityRunId: string;
  run: ActivityRun;
}

export type RunEffect =
  | { kind: "StartAttempt"; order: AttemptOrder }
  | { kind: "AbortAttempt"; activityKey: string }
  | { kind: "QueueJob" | "RecallJob"; name: JobName }
  | { kind: "StartChild"; request: RunRequest }
  | { kind: "CancelChild"; runId: string };
