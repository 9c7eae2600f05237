// Ours, not ADF's: what became of each window or occurrence, and backfills.
import { Hono } from "hono";
import * as z from "zod";
import { MAX_BACKFILL_CONCURRENCY } from "../engine/triggers/timetables.ts";
import { withCause } from "./brief-cause.ts";
import { operation } from "./operation.ts";
import { instant } from "./requests.ts";
import type { Target } from "./target.ts";

const DEFAULT_LISTED = 1000;
const MAX_LISTED = 10_000;

const limit = z.coerce.number().int().min(1).max(MAX_LISTED).default(DEFAULT_LISTED);
const range = z.object({ from: instant, to: instant, limit });
const moment = z.object({ at: instant });
const backfill = z.strictObject({
  from: instant,
  to: instant,
  which: z.enum(["missing", "failed", "all"]).default("missing"),
  concurrency: z.int().min(1).max(MAX_BACKFILL_CONCURRENCY).optional(),
  dryRun: z.boolean().default(false),
});

export function timetableRoutes({ engine }: Target): Hono {
  const { timetables, views } = engine.triggers;
  return new Hono()
    .get(
      "/triggers/:name/windows",
      operation(
        { summary: "Lists windows or occurrences, oldest first.", query: range },
        ({ name, query: { from, to, limit } }) => timetables.firings(name, from, to, limit),
      ),
    )
    .get(
      "/triggers/:name/window",
      operation(
        { summary: "Gives one window or occurrence, with its runs and what it waits for.", query: moment },
        async ({ name, query }) => {
          const firing = await timetables.firing(name, query.at);
          // An occurrence does not keep its pipelines' errors.
          const failed = firing.status === "Failed" && firing.attempts.find(({ run }) => run.message);
          return withCause({
            ...firing,
            message: firing.message ?? (failed ? failed.run.message : undefined),
          });
        },
      ),
    )
    .get(
      "/triggers/:name/heatmap",
      operation(
        { summary: "Gives the statuses of a range in brief.", query: range.omit({ limit: true }) },
        ({ name, query }) => views.heatMap(name, query.from, query.to),
      ),
    )
    .get(
      "/triggers/:name/failures",
      operation(
        {
          summary: "Finds the nearest failed windows or occurrences on either side of a time.",
          query: moment,
        },
        ({ name, query }) => views.failuresAround(name, query.at),
      ),
    )
    .get(
      "/triggers/:name/backlog",
      operation(
        {
          summary: "Counts the due windows that a start would run.",
          query: z.object({ from: instant.optional() }),
        },
        ({ name, query }) => views.backlog(name, query.from),
      ),
    )
    .post(
      "/triggers/:name/backfills",
      operation(
        { summary: "Starts or plans a backfill.", body: backfill, bodyErrorCode: "InvalidBackfill" },
        ({ name, body: { from, to, dryRun, ...rest } }) => {
          const request = { fromMs: from, toMs: to, ...rest };
          return dryRun ? timetables.plan(name, request, DEFAULT_LISTED) : timetables.backfill(name, request);
        },
      ),
    )
    .get(
      "/triggers/:name/backfills",
      operation({ summary: "Lists the backfills that are still going." }, async ({ name }) => ({
        value: await timetables.backfills(name),
      })),
    )
    .get(
      "/triggers/:name/backfills/:id",
      operation({ summary: "Gives a backfill." }, ({ name, id }) => timetables.backfillStatus(name, id)),
    )
    .post(
      "/triggers/:name/backfills/:id/cancel",
      operation({ summary: "Cancels a backfill." }, ({ name, id }) => timetables.cancelBackfill(name, id)),
    );
}
