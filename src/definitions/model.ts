// Definitions are plain JSON, because a run stores the ones it started with.
import type { Value, ValueObject } from "../values/value.ts";
import type { Catalog } from "./catalog.ts";
import type { Finding } from "./findings.ts";
import type { Place, Problem } from "./problems.ts";
import type { Settings } from "./settings.ts";
import type { Trigger } from "./trigger-model.ts";

export const RESOURCE_KINDS = ["pipeline", "dataset", "linkedService", "trigger"] as const;
export type ResourceKind = (typeof RESOURCE_KINDS)[number];

/** For messages. */
export const KIND_LABELS: Record<ResourceKind, string> = {
  pipeline: "pipeline",
  dataset: "dataset",
  linkedService: "linked service",
  trigger: "trigger",
};

export interface Factory {
  name: string;
  pipelines: Catalog<Pipeline>;
  datasets: Catalog<Dataset>;
  linkedServices: Catalog<LinkedService>;
  triggers: Catalog<Trigger>;
  /** Values by name, with those of `millrace.json` applied. */
  globalParameters: ValueObject;
  settings: Settings;
  /** Resources that could not be read. They are in no catalog, and block only what uses them. */
  unreadable: UnreadableResource[];
  /** Faults and warnings from loading that belong to no unreadable resource. */
  problems: Problem[];
}

export interface UnreadableResource {
  kind: ResourceKind;
  /** The file's name stands in when the JSON is broken. */
  name: string;
  alias?: string;
  /** Errors, or warnings of what is `missing`, such as a template parameter's value. */
  problems: Finding[];
}

export interface Resource {
  name: string;
  /** Its file's name, when that differs. Deployment scripts publish under it, so references may use it. */
  alias?: string;
  description?: string;
  /** Where ADF's editor files it, such as `Sales/Daily`. */
  folder?: string;
  /** The resource's `properties` object, or its root when it has no such wrapper. */
  place: Place;
}

export type ValueType = "String" | "Int" | "Float" | "Bool" | "Array" | "Object" | "SecureString";

/** A parameter or a variable. */
export interface Declaration {
  name: string;
  type: ValueType;
  defaultValue?: Value;
}

export interface Reference {
  name: string;
  /** Arguments as written; they may hold expressions. */
  parameters: ValueObject;
  place: Place;
}

export interface Pipeline extends Resource {
  parameters: Declaration[];
  variables: Declaration[];
  activities: Activity[];
  concurrency?: number;
  /** What its runs tell chaining triggers, by name. The values may be expressions. */
  runDimensions?: ValueObject;
  annotations: Value[];
}

export type DependencyCondition = "Succeeded" | "Failed" | "Skipped" | "Completed";

export interface Dependency {
  activity: string;
  conditions: DependencyCondition[];
}

/** These may be expressions. Absent means ADF's default. */
export const DYNAMIC_POLICY_KEYS = ["timeout", "retry", "retryIntervalInSeconds"] as const;

export interface Policy extends Partial<Record<(typeof DYNAMIC_POLICY_KEYS)[number], Value>> {
  secureInput: boolean;
  secureOutput: boolean;
}

export interface Activity {
  name: string;
  /** As written; compare it ignoring case. */
  type: string;
  place: Place;
  dependsOn: Dependency[];
  policy: Policy;
  /** As written, less the lists of child activities. Each of a Switch's `cases` keeps its `value`. */
  typeProperties: ValueObject;
  /**
   * Child activities by where they were written: `activities`, `ifTrueActivities`,
   * `ifFalseActivities`, `defaultActivities`, or `cases.0`, `cases.1` and so on.
   */
  branches: Record<string, Activity[]>;
  inputs: Reference[];
  outputs: Reference[];
  linkedService?: Reference;
  userProperties: { name: string; value: Value }[];
  /** Present only on an inactive activity: the status that its dependents see. */
  inactiveAs?: "Succeeded" | "Failed" | "Skipped";
}

export interface Dataset extends Resource {
  type: string;
  linkedService: Reference;
  parameters: Declaration[];
  typeProperties: ValueObject;
  /** `schema`, or the older `structure`, as written. */
  schema?: Value;
}

export interface LinkedService extends Resource {
  type: string;
  parameters: Declaration[];
  typeProperties: ValueObject;
  /** The integration runtime's name. */
  connectVia?: string;
  /** The factory defines that runtime as self-hosted. */
  isSelfHosted?: boolean;
  /** The factory only names this linked service. Its type is inferred from its use, and it has no settings. */
  isImplied?: boolean;
}
