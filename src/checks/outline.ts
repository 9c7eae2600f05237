import { Catalog } from "../definitions/catalog.ts";
import type { Activity, Pipeline } from "../definitions/model.ts";
import type { Call } from "../expressions/inspect.ts";
import { expressionsAt, type WrittenExpression } from "./expressions.ts";

/** An activity, with where it stands in its pipeline. */
export interface Node {
  name: string;
  activity: Activity;
  /** In lower case. */
  type: string;
  /** From the outermost inwards. */
  containers: Node[];
  /** The activities of the same list, which are those it may depend on. */
  siblings: Node[];
  /** One for each `dependsOn` entry; undefined where the name is unknown. */
  parents: (Node | undefined)[];
  /** False inside an inactive container too. */
  isActive: boolean;
  /** None when it is not active. */
  expressions: WrittenExpression[];
}

/** A pipeline laid out once for all checks. */
export interface Outline {
  pipeline: Pipeline;
  /** Each before those inside it. */
  nodes: Node[];
  active: Node[];
  /** The pipeline's own list and each branch's, inactive containers aside. */
  levels: Node[][];
  byName: Catalog<Node>;
}

export function outlineOf(pipeline: Pipeline): Outline {
  const nodes: Node[] = [];
  const levels: Node[][] = [];
  const addLevel = (activities: Activity[], containers: Node[]): void => {
    const isLevelActive = containers.at(-1)?.isActive ?? true;
    const siblings: Node[] = [];
    if (isLevelActive) levels.push(siblings);
    for (const activity of activities) {
      const isActive = isLevelActive && activity.inactiveAs === undefined;
      const expressions = isActive ? expressionsOf(activity) : [];
      const { name, type } = activity;
      const node: Node = {
        name,
        activity,
        type: type.toLowerCase(),
        containers,
        siblings,
        parents: [],
        isActive,
        expressions,
      };
      nodes.push(node);
      siblings.push(node);
      for (const branch of Object.values(activity.branches)) addLevel(branch, [...containers, node]);
    }
    const names = new Catalog(siblings);
    for (const node of siblings)
      node.parents = node.activity.dependsOn.map(({ activity }) => names.get(activity));
  };
  addLevel(pipeline.activities, []);
  return {
    pipeline,
    nodes,
    levels,
    active: nodes.filter((node) => node.isActive),
    byName: new Catalog(nodes),
  };
}

export function callsOf(node: Node): Call[] {
  return node.expressions.flatMap(({ calls }) => calls);
}

/** The way down to each of two activities, from the level at which the two ways part. */
export function partedPaths(one: Node, other: Node): [Node[], Node[]] {
  const onePath = [...one.containers, one];
  const otherPath = [...other.containers, other];
  const depth = otherPath.findIndex((node, at) => node !== onePath[at]);
  return depth < 0 ? [onePath.slice(otherPath.length), []] : [onePath.slice(depth), otherPath.slice(depth)];
}

function expressionsOf(activity: Activity): WrittenExpression[] {
  const { place, typeProperties, policy, inputs, outputs, linkedService } = activity;
  const { timeout = null, retry = null, retryIntervalInSeconds = null } = policy;
  return [
    ...expressionsAt(typeProperties, place, "typeProperties"),
    ...expressionsAt({ timeout, retry, retryIntervalInSeconds }, place, "policy"),
    ...[...inputs, ...outputs, ...(linkedService ? [linkedService] : [])].flatMap((reference) =>
      expressionsAt(reference.parameters, reference.place, "parameters"),
    ),
  ];
}
