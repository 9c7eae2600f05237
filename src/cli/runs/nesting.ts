// What records of activity runs do not say: which containers each activity is in.
import type { OutlinedActivity } from "../../engine/queries/run-view/outline.ts";

interface PlacedActivity {
  activity: OutlinedActivity;
  /** Outermost first. */
  containers: OutlinedActivity[];
}

/** By the activity's name. */
export type Nesting = Map<string, PlacedActivity>;

export type Nestings = (pipelineName: string) => Nesting | undefined;

export function nestingOf(activities: OutlinedActivity[]): Nesting {
  const nesting: Nesting = new Map();
  const add = (activity: OutlinedActivity, containers: OutlinedActivity[]): void => {
    nesting.set(activity.name, { activity, containers });
    for (const branch of activity.branches)
      for (const inner of branch.activities) add(inner, [...containers, activity]);
  };
  for (const activity of activities) add(activity, []);
  return nesting;
}
