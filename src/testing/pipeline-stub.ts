// A stubbed pipeline still has a run with its parameters, so its callers and triggers go on as for real.
import { linksOf } from "../checks/links.ts";
import type { StubbedActivity } from "../checks/resources.ts";
import { Catalog } from "../definitions/catalog.ts";
import type { Activity, Factory, Pipeline } from "../definitions/model.ts";
import { allActivities } from "../definitions/references.ts";

/** The type of the activity that answers for a pipeline. */
export const PIPELINE_STUB = "PipelineStub";

/** Those that are called, but are not in the factory or cannot be read. Each takes what its callers pass. */
export function absentPipelines(factory: Factory): Catalog<Pipeline> {
  const calls = [...factory.pipelines]
    .flatMap(allActivities)
    .flatMap(linksOf)
    .filter(({ kind, name }) => kind === "pipeline" && !factory.pipelines.get(name));
  const absent = new Map<string, Pipeline>();
  for (const { name, place, parameters: passed } of calls) {
    const pipeline = absent.get(name.toLowerCase()) ?? {
      name,
      place,
      parameters: [],
      variables: [],
      activities: [],
      annotations: [],
    };
    absent.set(name.toLowerCase(), pipeline);
    const known = new Catalog(pipeline.parameters);
    for (const parameter of Object.keys(passed))
      if (!known.get(parameter)) pipeline.parameters.push({ name: parameter, type: "String" });
  }
  return new Catalog(absent.values());
}

export function withStubbedBody(pipeline: Pipeline): Pipeline {
  const common = {
    place: pipeline.place,
    // A pipeline has no time-out.
    policy: { timeout: "36500.00:00:00", secureInput: false, secureOutput: false },
    branches: {},
    inputs: [],
    outputs: [],
    userProperties: [],
  };
  const answer: StubbedActivity = {
    ...common,
    name: "Stub",
    type: PIPELINE_STUB,
    isStubbed: true,
    dependsOn: [],
    typeProperties: { parameters: "@pipeline().parameters" },
  };
  const giveBack: Activity = {
    ...common,
    name: "Return",
    type: "SetVariable",
    dependsOn: [{ activity: answer.name, conditions: ["Succeeded"] }],
    typeProperties: {
      variableName: "pipelineReturnValue",
      setSystemVariable: true,
      value: "@activity('Stub').output",
    },
  };
  return { ...pipeline, activities: [answer, giveBack] };
}
