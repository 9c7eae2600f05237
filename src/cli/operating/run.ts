// `run`, when a server is to do the work.
import type { ParameterField } from "../../api/pipeline-routes.ts";
import type { ValueObject } from "../../values/value.ts";
import { warnOfUnset } from "../runs/unset-parameters.ts";
import { holding, unless } from "./client.ts";
import { withConnection } from "./connection.ts";
import { attendRun } from "./follow.ts";
import { createRun } from "./run-calls.ts";
import type { CommandTarget } from "./target.ts";

export function runThroughApi(
  target: CommandTarget,
  pipeline: string,
  parameters: ValueObject,
  options: { wait: boolean; json?: boolean },
): Promise<void> {
  return withConnection(target, async (connection) => {
    const { client } = connection;
    const route = ["pipelines", pipeline, "parameters"];
    // `createRun` says more of a pipeline that cannot be read.
    const declared = await client
      .get<{ value: ParameterField[] }>(route)
      .then(holding("value"), unless("PipelineNotFound"));
    const start = async (): Promise<string> => {
      const runId = await createRun(client, pipeline, parameters);
      warnOfUnset(declared?.value ?? [], parameters);
      return runId;
    };
    await attendRun(connection, start, options);
  });
}
