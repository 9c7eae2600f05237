// A stubbed pipeline still has a run with its parameters, so its callers and triggers go on as for real.
import type { StubbedActivity } from "../checks/resources.ts";
import type { Activity, Pipeline } from "../definitions/model.ts";

/** The type of the activity that answers for a pipeline. */
export const PIPELINE_STUB = "PipelineStub";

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
