import type { DependencyCondition } from "../definitions/model.ts";
import type { Node } from "./plan.ts";
import type { Frame, Slot } from "./run-state.ts";

type Standing = "Succeeded" | "Failed" | "Skipped";

/** How an activity counts for those that depend on it; undefined until it has ended. */
export function standingOf(slot: Pick<Slot, "node" | "run"> | undefined): Standing | undefined {
  switch (slot?.run.status) {
    case undefined:
    case "InProgress":
      return undefined;
    case "Succeeded":
    case "Skipped":
      return slot.run.status;
    case "Inactive":
      return slot.node.activity.inactiveAs;
    case "Failed":
    case "TimedOut":
    case "Cancelled":
      return "Failed";
  }
}

export function meets(standing: Standing, condition: DependencyCondition): boolean {
  return condition === standing || (condition === "Completed" && standing !== "Skipped");
}

/** Every dependency must hold, by any one of its conditions. Nothing is decided until all have ended. */
export function readinessOf(frame: Frame, node: Node): "wait" | "start" | "skip" {
  let allMet = true;
  for (const { node: upstream, conditions } of node.upstream) {
    const standing = standingOf(frame.slots.get(upstream.index));
    if (standing === undefined) return "wait";
    allMet &&= conditions.some((condition) => meets(standing, condition));
  }
  return allMet ? "start" : "skip";
}

/**
 * ADF's leaf rule: finished siblings fail as a whole if a leaf failed, where a skipped activity
 * stands for all those it depends on. Gives the earliest activity to blame.
 */
export function blamedActivity(frame: Frame, nodes: Node[]): Slot | undefined {
  // A set's iterator also visits what is added along the way.
  const deciding = new Set(nodes.filter((node) => node.downstream.length === 0));
  let blamed: Slot | undefined;
  for (const node of deciding) {
    const slot = frame.slots.get(node.index);
    const standing = standingOf(slot);
    if (standing === "Skipped") for (const upstream of node.upstream) deciding.add(upstream.node);
    if (slot && standing === "Failed" && (!blamed || slot.run.sequence < blamed.run.sequence)) blamed = slot;
  }
  return blamed;
}
