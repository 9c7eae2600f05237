import { Hono } from "hono";
import * as z from "zod";
import { findUnreadable } from "../checks/links.ts";
import { blockersOf } from "../checks/validate.ts";
import type { Problem } from "../definitions/problems.ts";
import type { TriggerStatus } from "../engine/triggers/trigger-views.ts";
import { triggerText } from "../triggers/wording.ts";
import { withCauses } from "./brief-cause.ts";
import { operation } from "./operation.ts";
import { followRecent, type RecentRun } from "./recent-outcomes.ts";
import { instant, RUN_QUERY } from "./requests.ts";
import { ShownDefinitions } from "./shown-definitions.ts";
import { factsOf, type ShownTrigger, shownTrigger, type TriggerFacts } from "./shown-triggers.ts";
import type { Target } from "./target.ts";

export interface TriggerRecord extends Omit<TriggerStatus, "runtimeState" | "recent"> {
  name: string;
  /** It has only its state if its file cannot be read, and then no summary or facts either. */
  properties: Partial<ShownTrigger> & Pick<TriggerStatus, "runtimeState">;
  /** When it fires, in plain words. */
  summary?: string;
  facts?: TriggerFacts;
  /** Those that block it. */
  problems: Problem[];
  recent: RecentRun[];
}

export function triggerRoutes({ engine, factory }: Target): Hono {
  const { triggers, queries } = engine;

  async function describe(given: string, shown: ShownDefinitions): Promise<TriggerRecord> {
    const trigger = factory().triggers.get(given);
    const name = trigger?.name ?? findUnreadable(factory(), "trigger", given)?.name ?? given;
    const { runtimeState, ...status } = await triggers.views.status(name);
    return {
      name,
      properties: { ...(trigger && shownTrigger(shown, trigger)), runtimeState },
      summary: trigger && triggerText(trigger),
      facts: trigger && factsOf(factory(), trigger),
      problems: blockersOf(factory(), "trigger", name),
      ...status,
      recent: await followRecent(queries, name, status.recent),
    };
  }

  function allNames(): string[] {
    const unreadable = factory().unreadable.filter(({ kind }) => kind === "trigger");
    return [...new Set([...factory().triggers.names(), ...unreadable.map(({ name }) => name)])];
  }

  return new Hono()
    .get(
      "/triggers",
      operation({ summary: "Lists the triggers." }, async () => {
        const shown = new ShownDefinitions(factory());
        return { value: await Promise.all(allNames().map((name) => describe(name, shown))) };
      }),
    )
    .get(
      "/triggers/:name",
      operation({ summary: "Gives a trigger and its state." }, ({ name }) =>
        describe(name, new ShownDefinitions(factory())),
      ),
    )
    .post(
      "/triggers/:name/start",
      operation(
        { summary: "Starts a trigger.", query: z.object({ from: instant.optional() }) },
        ({ name, query, by }) => triggers.start(name, { fromMs: query.from, by }),
      ),
    )
    .post(
      "/triggers/:name/stop",
      operation({ summary: "Stops a trigger." }, ({ name, by }) => triggers.stop(name, { by })),
    )
    .post(
      "/triggers/:name/triggerRuns/:id/rerun",
      operation({ summary: "Runs a trigger run again." }, ({ name, id, by }) =>
        triggers.rerun(name, id, { by }),
      ),
    )
    .post(
      "/triggers/:name/triggerRuns/:id/cancel",
      operation({ summary: "Cancels a trigger run." }, ({ name, id, by }) =>
        triggers.cancel(name, id, { by }),
      ),
    )
    .post(
      "/queryTriggerRuns",
      operation({ summary: "Lists trigger runs, newest first.", ...RUN_QUERY }, ({ body }) =>
        queries.triggerRuns(body).then(withCauses),
      ),
    );
}
