// A graph shows one list of sibling activities at a time: the top level, or a branch of a container.
import type { Outline, OutlinedActivity } from "#api";
import { counted } from "../ui/numbers.ts";

export interface Level {
  /** Empty for the top level. */
  id: string;
  activities: OutlinedActivity[];
  within?: { container: OutlinedActivity; label: string; outer: Level };
}

export interface Levels {
  top: Level;
  byId: Map<string, Level>;
  /** An activity's name is its own in the whole pipeline. */
  byActivity: Map<string, Level>;
}

export const levelId = (containerName: string, branch: string): string => `${branch}:${containerName}`;

export function levelsOf({ activities }: Outline): Levels {
  const levels: Levels = { top: { id: "", activities }, byId: new Map(), byActivity: new Map() };
  function add(level: Level): void {
    levels.byId.set(level.id, level);
    for (const container of level.activities) {
      levels.byActivity.set(container.name, level);
      for (const { name, label, activities } of container.branches)
        add({ id: levelId(container.name, name), activities, within: { container, label, outer: level } });
    }
  }
  add(levels.top);
  return levels;
}

/** From the top level down to this one. */
export function pathTo(level: Level): Level[] {
  return level.within ? [...pathTo(level.within.outer), level] : [level];
}

/** The way into a container of which no branch has been taken. */
export function entranceOf({
  name,
  branches,
}: OutlinedActivity): { label: string; level: string } | undefined {
  const first = branches.find(({ activities }) => activities.length > 0);
  const count = branches.reduce((sum, { activities }) => sum + activities.length, 0);
  return first && { label: counted(count, "activity", "activities"), level: levelId(name, first.name) };
}
