// Ours, not ADF's: a run in the small pieces that a page shows.
import { Hono } from "hono";
import * as z from "zod";
import { ITERATION_STATUSES, ITERATIONS_PER_PAGE } from "../engine/queries/run-view/iterations.ts";
import { type Outline, outlineOf } from "../engine/queries/run-view/outline.ts";
import { VALUE_KINDS } from "../engine/queries/run-view/run-views.ts";
import type { DefinitionMask } from "../engine/queries/run-view/shown-values.ts";
import { requireResource } from "../engine/resources.ts";
import { operation } from "./operation.ts";
import { reply } from "./replies.ts";
import { ShownDefinitions } from "./shown-definitions.ts";
import type { Target } from "./target.ts";

const key = z.string();
const iteration = z.coerce.number<string>().int().min(0).max(1e9);
const frame = z
  .string()
  .max(400)
  .regex(/^(?:\d{1,9}\.\d{1,9}-)+$/, "Expected the frame of an iteration");
const iterations = z
  .string()
  .transform((text) => text.split(","))
  .pipe(z.array(iteration).max(ITERATIONS_PER_PAGE));

export function runViewRoutes({ engine: { runViews }, factory }: Target): Hono {
  function mask(): DefinitionMask {
    const shown = new ShownDefinitions(factory());
    return (value, name) => shown.masked(value, name);
  }

  const runs = new Hono()
    .get(
      "/outline",
      operation({ summary: "Outlines the definition that a run started with." }, ({ id }) =>
        runViews.outline(id),
      ),
    )
    .get(
      "/view",
      operation({ summary: "Gives a run, its top-level activities, and why it failed or waits." }, ({ id }) =>
        runViews.view(id),
      ),
    )
    .get(
      "/frame",
      operation(
        { summary: "Gives the activities of one iteration.", query: z.object({ frame }) },
        ({ id, query }) => runViews.frame(id, query.frame),
      ),
    )
    .get(
      "/context",
      operation({ summary: "Gives a run's other attempts, and its window or occurrence." }, ({ id }) =>
        runViews.context(id),
      ),
    )
    .get(
      "/iterations",
      operation(
        {
          summary: "Lists a loop's iterations.",
          query: z.object({ key, from: iteration.default(0), status: z.enum(ITERATION_STATUSES).optional() }),
        },
        ({ id, query }) => runViews.iterations(id, query.key, query.from, query.status),
      ),
    )
    .get(
      "/items",
      operation(
        { summary: "Gives the items of some iterations.", query: z.object({ key, iterations }) },
        async ({ id, query }) => ({
          value: await runViews.items(id, query.key, query.iterations),
        }),
      ),
    )
    .get(
      "/activity",
      operation(
        {
          summary: "Gives an attempt's input, output and error, cut off if large.",
          query: z.object({ key }),
        },
        ({ id, query }) => runViews.activity(id, query.key),
      ),
    )
    .get(
      "/values",
      operation(
        { summary: "Gives a run's parameters, variables and return value, cut off if large." },
        ({ id }) => runViews.values(id, mask()),
      ),
    )
    .get(
      "/value",
      operation(
        {
          summary: "Gives one value whole.",
          query: z.object({ kind: z.enum(VALUE_KINDS), of: z.string().default("") }),
        },
        async ({ id, query }) => reply(await runViews.whole(id, query.kind, query.of, mask())),
      ),
    );
  return new Hono().route("/pipelineruns/:id", runs).get(
    "/pipelines/:name/outline",
    operation(
      { summary: "Outlines a pipeline's activities and their dependencies." },
      ({ name }): Outline => {
        return { activities: outlineOf(requireResource(factory(), "pipeline", name, []).activities) };
      },
    ),
  );
}
