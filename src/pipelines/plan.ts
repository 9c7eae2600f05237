import { Catalog } from "../definitions/catalog.ts";
import type { Activity, DependencyCondition, Pipeline } from "../definitions/model.ts";
import { required } from "../values/errors.ts";
import type { Control } from "./control/control.ts";
import { findControl } from "./control/registry.ts";

/** An activity with its references to others looked up. */
export interface Node {
  name: string;
  /** Its position in the whole pipeline, which names its records. */
  index: number;
  activity: Activity;
  /** Absent for an activity that does I/O. */
  control?: Control;
  container?: Node;
  /** The nearest loop around it. */
  loop?: Node;
  upstream: { node: Node; conditions: DependencyCondition[] }[];
  downstream: Node[];
  branches: Map<string, Node[]>;
}

export interface Plan {
  pipeline: Pipeline;
  topLevel: Node[];
  nodes: Catalog<Node>;
  byIndex: Node[];
}

/** The pipeline must have passed validation. */
export function planPipeline(pipeline: Pipeline): Plan {
  const all: Node[] = [];

  function planNode(activity: Activity, container: Node | undefined): Node {
    const node: Node = {
      name: activity.name,
      index: all.length,
      activity,
      control: findControl(activity.type),
      container,
      loop: container?.control?.loops ? container : container?.loop,
      upstream: [],
      downstream: [],
      branches: new Map(),
    };
    all.push(node);
    if (activity.inactiveAs) return node;
    for (const [name, children] of Object.entries(activity.branches)) {
      node.branches.set(name, planSiblings(children, node));
    }
    return node;
  }

  function planSiblings(activities: Activity[], container: Node | undefined): Node[] {
    const nodes = activities.map((activity) => planNode(activity, container));
    const siblings = new Catalog(nodes);
    for (const node of nodes) {
      for (const { activity, conditions } of node.activity.dependsOn) {
        const upstream = required(siblings.get(activity), `the activity "${activity}"`);
        upstream.downstream.push(node);
        node.upstream.push({ node: upstream, conditions });
      }
    }
    return nodes;
  }

  const topLevel = planSiblings(pipeline.activities, undefined);
  return { pipeline, topLevel, nodes: new Catalog(all), byIndex: all };
}
