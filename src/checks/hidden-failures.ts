import { caution, type Finding } from "../definitions/findings.ts";
import type { Activity, DependencyCondition, Factory } from "../definitions/model.ts";
import { referenceName } from "../definitions/read-reference.ts";
import { allActivities, withInner } from "../definitions/references.ts";
import { meets } from "../pipelines/dependencies.ts";
import { dig } from "../values/value.ts";
import { inDependencyOrder } from "./ordering.ts";
import type { Node, Outline } from "./outline.ts";

type Status = Exclude<DependencyCondition, "Completed">;

/** A failure of these answers a question, such as whether a file exists, so handling it is the design. */
const PROBES = ["getmetadata", "validation", "lookup"];

/** One warning for the pipeline, since handlers are usually all written the same way. */
export function hiddenFailures({ levels }: Outline, factory: Factory): Finding[] {
  const [first, ...others] = levels.flatMap((level) => forgivingHandlers(level, factory));
  if (!first) return [];
  const [failing, handler] = first;
  const container = failing.containers.at(-1);
  const whole = container ? `"${container.name}"` : "the run";
  const also =
    others.length === 0 ? "" : ` So it is with ${others.map(([{ name }]) => `"${name}"`).join(", ")}.`;
  const cause = `When "${failing.name}" fails and "${handler.name}" succeeds, ${whole} ends as Succeeded.${also}`;
  const fix = `If that should be a failure, add a Fail activity after "${handler.name}".`;
  return [caution(handler.activity.place, "FailureHidden", cause, fix)];
}

/** Each activity whose failure leaves its list Succeeded, with its handler. */
function forgivingHandlers(level: Node[], factory: Factory): [Node, Node][] {
  const handlers = new Map<Node, Node>();
  for (const node of level.filter(({ isActive }) => isActive)) {
    node.activity.dependsOn.forEach(({ conditions }, index) => {
      const parent = node.parents[index];
      const isHandler = conditions.includes("Failed") && !conditions.includes("Succeeded");
      if (isHandler && parent?.isActive && !PROBES.includes(parent.type)) handlers.set(parent, node);
    });
  }
  if (handlers.size === 0) return [];
  const ordered = inDependencyOrder(level);
  const raising = new Set(level.filter(({ activity }) => mayRaise(activity, factory)));
  return [...handlers].filter(([failing]) => endsGreen(ordered, failing, raising));
}

/** Plays out the list with `failing` and `raising` failing, and all others succeeding. */
function endsGreen(ordered: Node[], failing: Node, raising: Set<Node>): boolean {
  const statuses = new Map<Node | undefined, Status>();
  // By the leaf rule, a skipped activity stands for its parents.
  const red = new Set<Node | undefined>();
  for (const node of ordered) {
    const isMet = node.activity.dependsOn.every(({ conditions }, index) => {
      const status = statuses.get(node.parents[index]) ?? "Skipped";
      return conditions.some((condition) => meets(status, condition));
    });
    const outcome =
      node.activity.inactiveAs ?? (node === failing || raising.has(node) ? "Failed" : "Succeeded");
    const status = isMet ? outcome : "Skipped";
    statuses.set(node, status);
    if (status === "Failed" || (status === "Skipped" && node.parents.some((one) => red.has(one))))
      red.add(node);
  }
  const parents = new Set(ordered.flatMap((node) => node.parents));
  return statuses.get(failing) === "Failed" && ordered.every((node) => parents.has(node) || !red.has(node));
}

/** Whether a Fail activity is in it, or in a pipeline that it calls. */
function mayRaise(activity: Activity, factory: Factory): boolean {
  const own = withInner(activity);
  const called = own.flatMap(
    ({ typeProperties }) => factory.pipelines.get(referenceName(dig(typeProperties, "pipeline")) ?? "") ?? [],
  );
  return [...own, ...called.flatMap(allActivities)].some(({ type }) => type.toLowerCase() === "fail");
}
