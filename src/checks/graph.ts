import { mistake, type Finding } from "../definitions/findings.ts";
import { changeToNearest, within } from "../definitions/problems.ts";
import { describeCycle, inDependencyOrder } from "./ordering.ts";
import type { Node, Outline } from "./outline.ts";

export function checkGraph(outline: Outline): Finding[] {
  return [
    ...duplicateNames(outline.nodes),
    ...outline.levels.flatMap((level) => [
      ...level.flatMap((node) => unknownDependencies(node, outline)),
      ...cycles(level),
    ]),
  ];
}

function duplicateNames(nodes: Node[]): Finding[] {
  const firsts = new Map<string, Node>();
  return nodes.flatMap((node) => {
    const first = firsts.get(node.name);
    if (!first) {
      firsts.set(node.name, node);
      return [];
    }
    const cause = `The activity at ${first.activity.place.path} is also named "${node.name}".`;
    return mistake(within(node.activity.place, "name"), "DuplicateActivity", cause, "Rename one of them.");
  });
}

function unknownDependencies(node: Node, outline: Outline): Finding[] {
  return node.activity.dependsOn.flatMap(({ activity: name }, index) => {
    if (node.parents[index]) return [];
    const others = node.siblings.filter((other) => other !== node).map((other) => other.name);
    const fix = outline.byName.get(name)
      ? `"${name}" is at another level. Put the dependency on the container, or move the activity.`
      : changeToNearest(name, others, "Add that activity, or remove the dependency.");
    const cause = `No activity named "${name}" exists at this level of the pipeline.`;
    return mistake(
      within(node.activity.place, "dependsOn", index, "activity"),
      "UnknownDependency",
      cause,
      fix,
    );
  });
}

/** Each activity that cannot be ordered has a parent that cannot be, so following those leads into a cycle. */
function cycles(level: Node[]): Finding[] {
  const ordered = new Set(inDependencyOrder(level));
  const seen = new Set<Node>();
  return level.flatMap((start) => {
    const trail: Node[] = [];
    let node: Node | undefined = start;
    while (node && !ordered.has(node) && !seen.has(node)) {
      seen.add(node);
      trail.push(node);
      node = node.parents.find((parent) => parent && !ordered.has(parent));
    }
    if (!node || !trail.includes(node)) return [];
    const cycle = trail.slice(trail.indexOf(node));
    const cause = `Each of these waits for the next, so none can start: ${describeCycle(cycle)}.`;
    const place = within(node.activity.place, "dependsOn", node.parents.indexOf(cycle[1] ?? node));
    return mistake(place, "DependencyCycle", cause, "Remove one of these dependencies.");
  });
}
