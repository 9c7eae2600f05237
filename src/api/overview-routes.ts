import { Hono } from "hono";
import * as z from "zod";
import { type Overview, overviewOf } from "../app/overview.ts";
import type { Health } from "../engine/operations/health.ts";
import type { PipelineRunRecord } from "../engine/queries/records.ts";
import type { Unresolved } from "../engine/queries/unresolved.ts";
import { type WithCause, withCause } from "./brief-cause.ts";
import { operation } from "./operation.ts";
import type { Target } from "./target.ts";

export interface FactoryRecord {
  name: string;
  mode: Target["mode"];
  /** As it is recorded with what they ask for. */
  caller: string | undefined;
  health: Health;
  pipelineNames: string[];
  triggerNames: string[];
}

export interface OverviewRecord extends Overview {
  failedRuns: Unresolved<WithCause<PipelineRunRecord>>[];
}

export function overviewRoutes(target: Target): Hono {
  const { engine, factory, mode } = target;
  const namesOf = (kind: "pipeline" | "trigger"): string[] => {
    const unreadable = factory().unreadable.flatMap((one) => (one.kind === kind ? one.name : []));
    return [...new Set([...factory()[`${kind}s`].names(), ...unreadable])].sort((a, b) => a.localeCompare(b));
  };
  return new Hono()
    .get(
      "/factory",
      operation(
        { summary: "Gives the factory's name, mode and health, and the names in it." },
        async ({ by }): Promise<FactoryRecord> => ({
          name: factory().name,
          mode,
          caller: by,
          health: await engine.health(),
          pipelineNames: namesOf("pipeline"),
          triggerNames: namesOf("trigger"),
        }),
      ),
    )
    .get(
      "/overview",
      operation(
        {
          summary: "Gives what needs attention, what runs and what fires next.",
          query: z.object({ days: z.coerce.number().int().min(1).max(90).default(7) }),
        },
        async ({ query }): Promise<OverviewRecord> => {
          const overview = await overviewOf(target, query.days);
          const failedRuns = overview.failedRuns.map((group) => ({
            ...group,
            latest: group.latest.map(withCause),
          }));
          return { ...overview, failedRuns };
        },
      ),
    );
}
