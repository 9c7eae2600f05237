import { caution, mistake, type Finding } from "../definitions/findings.ts";
import { changeToNearest, type Place } from "../definitions/problems.ts";
import { namedBy } from "./expressions.ts";
import { partedPaths, type Node, type Outline } from "./outline.ts";

/** Checks that each `activity('X')` names an activity that has ended by then. */
export function checkActivityReads(outline: Outline): Finding[] {
  const isUpstream = upstreamTest();
  return outline.active.flatMap((reader) =>
    reader.expressions.flatMap(({ calls, place }) =>
      calls.flatMap((call) => {
        const name = namedBy(call, "activity");
        if (name === undefined) return [];
        const target = outline.byName.get(name);
        if (!target) return unknownActivity(place, name, outline);
        if (!target.isActive && /^(?:output|error)$/i.test(call.properties[0]?.name ?? "")) {
          const cause = `"${name}" is inactive, so reading its result fails.`;
          return caution(place, "InactiveActivity", cause, "Activate it, or deactivate this activity too.");
        }
        const obstacle = findObstacle(reader, target, isUpstream);
        return obstacle ? mistake(place, "NotUpstream", ...obstacle) : [];
      }),
    ),
  );
}

type UpstreamTest = (earlier: Node, later: Node) => boolean;

/** The cause and fix, when `reader` cannot count on the result of `target`. */
function findObstacle(reader: Node, target: Node, isUpstream: UpstreamTest): [string, string] | undefined {
  const [[later], targetPath] = partedPaths(reader, target);
  const [earlier] = targetPath;
  // An Until tests its expression after its activities have run.
  const isOwnPass = earlier && !later && reader.type === "until";
  if (!isOwnPass && (!later || !earlier || later.siblings !== earlier.siblings)) {
    return [`"${target.name}" never ends before "${reader.name}" starts.`, "Read an earlier activity."];
  }
  const loop = targetPath.slice(0, -1).find(({ type }) => type === "foreach");
  if (loop) {
    const cause = `"${target.name}" runs inside the loop "${loop.name}", and cannot be read from outside it.`;
    return [cause, "Collect its results with AppendVariable."];
  }
  if (!later || isUpstream(earlier, later)) return undefined;
  const cause = `"${reader.name}" does not wait for "${target.name}", which may not have ended when it is read.`;
  return [cause, `Make "${later.name}" depend on "${earlier.name}".`];
}

/** Remembers its answers, so that a long chain whose links all read the first is walked once. */
function upstreamTest(): UpstreamTest {
  const knownDownstream = new Map<Node, Set<Node>>();
  return (earlier, later) => {
    const known = knownDownstream.get(earlier) ?? new Set([earlier]);
    knownDownstream.set(earlier, known);
    const ancestors = new Set(later.parents);
    for (const ancestor of ancestors) {
      if (ancestor && known.has(ancestor)) {
        known.add(later);
        return true;
      }
      for (const parent of ancestor?.parents ?? []) ancestors.add(parent);
    }
    return false;
  };
}

export function unknownActivity(place: Place, name: string, { byName }: Outline): Finding {
  const fix = changeToNearest(name, byName.names(), "Add that activity, or read another.");
  return mistake(place, "UnknownActivity", `The pipeline has no activity named "${name}".`, fix);
}
