// Triggers that, through others, follow themselves.
import { mistake, type Finding } from "../definitions/findings.ts";
import type { Factory, Pipeline } from "../definitions/model.ts";
import { within } from "../definitions/problems.ts";
import { allActivities, referencesOf } from "../definitions/references.ts";
import type { Trigger } from "../definitions/trigger-model.ts";
import { describeCycle, inDependencyOrder } from "./ordering.ts";

/** A trigger or a pipeline. */
interface Vertex {
  name: string;
  /** What comes before it. A trigger has one for each `dependsOn` entry. */
  parents: (Vertex | undefined)[];
  /** Whether it is neither in a cycle nor behind one. */
  isOrdered?: boolean;
}

type Graph = Map<Trigger | Pipeline, Vertex>;

const GRAPHS = new WeakMap<Factory, Graph>();

/** Each member of a cycle gets the error. A trigger that only waits for a member does not. */
export function checkTriggerCycle(trigger: Trigger, factory: Factory): Finding[] {
  if (trigger.type !== "TumblingWindowTrigger" && trigger.type !== "ChainingTrigger") return [];
  const graph = GRAPHS.get(factory) ?? graphOf(factory);
  GRAPHS.set(factory, graph);
  const start = graph.get(trigger);
  const cycle = start && shortestCycle(start);
  if (!cycle) return [];

  const place = within(
    trigger.place,
    "typeProperties",
    "dependsOn",
    start.parents.indexOf(cycle[1] ?? start),
  );
  const cause =
    trigger.type === "ChainingTrigger"
      ? `Each of these is set off by the next, so the chain has no end: ${describeCycle(cycle)}.`
      : `Each of these triggers depends on the next: ${describeCycle(cycle)}.`;
  const fix =
    cycle.length === 1
      ? 'To wait for its own earlier windows, use the type "SelfDependencyTumblingWindowTriggerReference".'
      : "Remove one of these dependencies.";
  return [mistake(place, "DependencyCycle", cause, fix)];
}

function graphOf({ triggers, pipelines }: Factory): Graph {
  const graph: Graph = new Map(
    [...triggers, ...pipelines].map((one) => [one, { name: one.name, parents: [] }]),
  );
  const vertexOf = (resource: Trigger | Pipeline | undefined): Vertex | undefined =>
    resource && graph.get(resource);
  const starts = (starter: Trigger | Pipeline, references: readonly { name: string }[]): void => {
    for (const { name } of references) vertexOf(pipelines.get(name))?.parents.push(graph.get(starter));
  };

  let hasChains = false;
  for (const trigger of triggers) {
    const parents = graph.get(trigger)?.parents ?? [];
    if (trigger.type === "TumblingWindowTrigger") {
      for (const { triggerName } of trigger.dependsOn) {
        parents.push(triggerName === undefined ? undefined : vertexOf(triggers.get(triggerName)));
      }
    } else if (trigger.type === "ChainingTrigger") {
      hasChains = true;
      for (const { name } of trigger.upstream) parents.push(vertexOf(pipelines.get(name)));
      starts(trigger, trigger.pipelines);
    }
  }
  // A run that ExecutePipeline started sets off a chain like any other.
  for (const pipeline of hasChains ? pipelines : []) {
    const active = allActivities(pipeline).filter(({ inactiveAs }) => inactiveAs === undefined);
    starts(
      pipeline,
      active.flatMap(referencesOf).filter(({ kind }) => kind === "pipeline"),
    );
  }
  for (const vertex of inDependencyOrder([...graph.values()])) vertex.isOrdered = true;
  return graph;
}

function shortestCycle(start: Vertex): Vertex[] | undefined {
  const reachedFrom = new Map<Vertex, Vertex | undefined>([[start, undefined]]);
  for (const [vertex] of reachedFrom) {
    if (vertex.parents.includes(start)) {
      const cycle: Vertex[] = [];
      for (let step: Vertex | undefined = vertex; step; step = reachedFrom.get(step)) cycle.push(step);
      return cycle.reverse();
    }
    for (const parent of vertex.parents) {
      if (parent && !parent.isOrdered && !reachedFrom.has(parent)) reachedFrom.set(parent, vertex);
    }
  }
  return undefined;
}
