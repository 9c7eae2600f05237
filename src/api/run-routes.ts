import { Hono } from "hono";
import * as z from "zod";
import { withCauses } from "./brief-cause.ts";
import { operation } from "./operation.ts";
import { flag, namedValues, optionalText, RUN_QUERY } from "./requests.ts";
import type { Target } from "./target.ts";

export function runRoutes({ engine }: Target): Hono {
  const { queries } = engine;
  const createRun = operation(
    {
      summary: "Starts a run, or a rerun. The body holds its parameter values.",
      query: z.object({
        referencePipelineRunId: optionalText,
        isRecovery: flag,
        startActivityName: optionalText,
        startFromFailure: flag,
        forTrigger: flag,
      }),
      headers: z.object({ "idempotency-key": z.string().optional() }),
      body: namedValues,
    },
    async ({ name, query: { referencePipelineRunId, ...rerun }, headers, body, by }) => ({
      runId: await engine.createRun(name, {
        ...rerun,
        parameters: body,
        referenceRunId: referencePipelineRunId,
        idempotencyKey: headers["idempotency-key"],
        by,
      }),
    }),
  );
  return new Hono()
    .post("/pipelines/:name/createRun", createRun)
    .get(
      "/pipelineruns/:id",
      operation({ summary: "Gives a pipeline run." }, ({ id }) => queries.pipelineRun(id)),
    )
    .post(
      "/pipelineruns/:id/cancel",
      operation({ summary: "Cancels a run.", query: z.object({ isRecursive: flag }) }, ({ id, query, by }) =>
        engine.cancelRun(id, query.isRecursive, { by }),
      ),
    )
    .post(
      "/pipelineruns/:id/queryActivityruns",
      operation({ summary: "Lists a run's activity runs, oldest first.", ...RUN_QUERY }, ({ id, body }) =>
        queries.activityRuns(id, body),
      ),
    )
    .post(
      "/queryPipelineRuns",
      operation({ summary: "Lists pipeline runs, newest first.", ...RUN_QUERY }, ({ body }) =>
        queries.pipelineRuns(body).then(withCauses),
      ),
    );
}
