import { dig, isObject, type Value } from "../values/value.ts";
import { asKeyword, asText } from "./fields.ts";
import type { Activity, Pipeline, Reference } from "./model.ts";
import { within, type PathStep, type Place } from "./problems.ts";
import { readReference } from "./read-reference.ts";
import { walk } from "./walk.ts";

type ReferenceKind = "dataset" | "linkedService" | "pipeline";

export interface FoundReference extends Reference {
  kind: ReferenceKind;
}

const KIND_BY_TYPE = {
  DatasetReference: "dataset",
  LinkedServiceReference: "linkedService",
  PipelineReference: "pipeline",
} as const;
const REFERENCE_TYPES = Object.keys(KIND_BY_TYPE) as (keyof typeof KIND_BY_TYPE)[];

/** For references written without a `type`. */
const KIND_BY_KEY = new Map<string, ReferenceKind>([
  ["dataset", "dataset"],
  ["datasets", "dataset"],
  ["linkedservicename", "linkedService"],
  ["linkedservices", "linkedService"],
  ["store", "linkedService"],
  ["pipeline", "pipeline"],
]);

/** Every activity, each before those inside it. */
export function allActivities(pipeline: Pipeline): Activity[] {
  return collect(pipeline.activities, []);
}

/** The activity, then all that is inside it. */
export function withInner(activity: Activity): Activity[] {
  return collect([activity], []);
}

function collect(activities: Activity[], found: Activity[]): Activity[] {
  for (const activity of activities) {
    found.push(activity);
    for (const branch of Object.values(activity.branches)) collect(branch, found);
  }
  return found;
}

// Loading and validating both ask about every activity.
const REFERENCES = new WeakMap<Activity, readonly FoundReference[]>();

/** The resources that one activity names, not counting the activities inside it. */
export function referencesOf(activity: Activity): readonly FoundReference[] {
  const references = REFERENCES.get(activity) ?? findReferences(activity);
  REFERENCES.set(activity, references);
  return references;
}

function findReferences(activity: Activity): FoundReference[] {
  const datasets = [...activity.inputs, ...activity.outputs];
  return [
    ...datasets.map((reference) => ({ ...reference, kind: "dataset" as const })),
    ...(activity.linkedService ? [{ ...activity.linkedService, kind: "linkedService" as const }] : []),
    ...referencesIn(activity.typeProperties, within(activity.place, "typeProperties")),
  ];
}

/** References at any depth of a value. One whose name is an expression is left out. */
export function referencesIn(value: Value, place: Place): FoundReference[] {
  const found: FoundReference[] = [];
  walk(value, (item, steps) => {
    // A request body is data, even when it spells a reference.
    if (typeof item !== "object" || steps[0] === "body") return false;
    const kind = kindOf(item, steps);
    const reference = kind && readReference(item, within(place, ...steps));
    if (reference && !reference.name.startsWith("@")) found.push({ ...reference, kind });
    return true;
  });
  return found;
}

function kindOf(value: Value, steps: readonly PathStep[]): ReferenceKind | undefined {
  // This sees every object of every activity, where a search that ignores case would cost too much.
  if (!isObject(value) || asText(value.referenceName ?? value.ReferenceName) === undefined) return undefined;
  const type = dig(value, "type");
  if (type === undefined) {
    return KIND_BY_KEY.get(steps.findLast((step) => typeof step === "string")?.toLowerCase() ?? "");
  }
  const known = asKeyword(type, REFERENCE_TYPES);
  return known && KIND_BY_TYPE[known];
}
