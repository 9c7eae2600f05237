// For any things that wait for each other: activities, or triggers and pipelines.

const MAX_NAMES_SHOWN = 12;

/** Parents come before their dependents. Those in or behind a cycle are left out. */
export function inDependencyOrder<T extends { parents: (T | undefined)[] }>(level: T[]): T[] {
  const dependents = new Map<T | undefined, T[]>(level.map((node) => [node, []]));
  const waitingFor = new Map(level.map((node) => [node, node.parents.filter(Boolean).length]));
  for (const node of level) for (const parent of node.parents) dependents.get(parent)?.push(node);
  const ordered = level.filter((node) => waitingFor.get(node) === 0);
  for (const node of ordered) {
    for (const dependent of dependents.get(node) ?? []) {
      const left = (waitingFor.get(dependent) ?? 0) - 1;
      waitingFor.set(dependent, left);
      if (left === 0) ordered.push(dependent);
    }
  }
  return ordered;
}

/** Such as `"A" -> "B" -> "A"`. */
export function describeCycle(cycle: { name: string }[]): string {
  const names = cycle.slice(0, MAX_NAMES_SHOWN).map(({ name }) => `"${name}"`);
  if (cycle.length > MAX_NAMES_SHOWN) names.push(`${cycle.length - MAX_NAMES_SHOWN} more`);
  return [...names, names[0]].join(" -> ");
}
