// A pipeline's activities and how they hang together, with none of their settings.
import { asList, asText } from "../../../definitions/fields.ts";
import type { Activity, DependencyCondition } from "../../../definitions/model.ts";
import { Catalog } from "../../../definitions/catalog.ts";
import { executePipeline } from "../../../pipelines/control/execute-pipeline.ts";
import { findControl } from "../../../pipelines/control/registry.ts";
import { toText } from "../../../values/text.ts";
import { dig } from "../../../values/value.ts";
import { shownValue } from "../records.ts";

export interface OutlinedActivity {
  name: string;
  type: string;
  /** Siblings, spelled as they spell themselves. */
  dependsOn: { activity: string; conditions: DependencyCondition[] }[];
  branches: { name: string; label: string; activities: OutlinedActivity[] }[];
  loops?: "items" | "passes";
  /** The pipeline that it runs. */
  calls?: string;
  isInactive?: boolean;
}

export interface Outline {
  activities: OutlinedActivity[];
}

const LABELS = new Map([
  ["activities", "Activities"],
  ["ifTrueActivities", "True"],
  ["ifFalseActivities", "False"],
  ["defaultActivities", "Default"],
]);

/** The definition need not be valid: a dependency on no sibling is left out. */
export function outlineOf(activities: Activity[]): OutlinedActivity[] {
  const siblings = new Catalog(activities);
  return activities.map((activity) => {
    const { name, type, typeProperties, inactiveAs } = activity;
    const control = findControl(type);
    return {
      name,
      type: control?.type ?? type,
      dependsOn: activity.dependsOn.flatMap(({ activity: given, conditions }) => {
        const upstream = siblings.get(given);
        return upstream ? { activity: upstream.name, conditions } : [];
      }),
      branches: Object.entries(activity.branches).map(([branch, inner]) => {
        return { name: branch, label: labelOf(activity, branch), activities: outlineOf(inner) };
      }),
      loops: control?.loops,
      calls:
        control === executePipeline ? asText(dig(typeProperties, "pipeline", "referenceName")) : undefined,
      isInactive: inactiveAs && true,
    };
  });
}

function labelOf({ typeProperties, policy }: Activity, branch: string): string {
  const position = Number(branch.split(".")[1]);
  const value = dig(asList(dig(typeProperties, "cases"))[position], "value") ?? null;
  return (
    LABELS.get(branch) ??
    (policy.secureInput ? `Case ${position + 1}` : `Case “${toText(shownValue("case", value))}”`)
  );
}
