import { Hono } from "hono";
import * as z from "zod";
import { takeEvent } from "../app/events.ts";
import { asList } from "../definitions/fields.ts";
import { blobMismatch } from "../triggers/blob-events.ts";
import { operation } from "./operation.ts";
import { anyJson, optionalText } from "./requests.ts";
import type { Target } from "./target.ts";

const selection = z.object({
  trigger: optionalText,
  outcome: z
    .enum([
      "Fired",
      "Batched",
      "Repeated",
      "TriggerStopped",
      "BeforeStart",
      "Expired",
      "Unmatched",
      "Rejected",
    ])
    .optional(),
  search: optionalText,
  continuationToken: optionalText,
});
const trial = z.object({ path: z.string().regex(/^\/?[^/]+\/./, "Expected container/folder/file") });

/** What a blob trigger would make of a file at some path in its own account. */
export interface PathVerdict {
  triggerName: string;
  account?: string;
  isStarted: boolean;
  /** Absent if the file matches. */
  reason?: string;
}

export function eventRoutes({ engine, factory }: Target): Hono {
  async function verdictsOn(path: string): Promise<PathVerdict[]> {
    const [container = "", ...names] = path.replace(/^\//, "").split("/");
    const judged = [...factory().triggers].flatMap((trigger) => {
      if (trigger.type !== "BlobEventsTrigger") return [];
      const blob = { account: trigger.account ?? "", container, name: names.join("/") };
      return { trigger, closeness: Number.MAX_VALUE, ...blobMismatch(trigger, { ...blob, kind: "created" }) };
    });
    const closestFirst = judged.sort((a, b) => b.closeness - a.closeness);
    return Promise.all(
      closestFirst.map(async ({ trigger: { name, account }, reason }) => {
        return { triggerName: name, account, reason, isStarted: await engine.triggers.isStarted(name) };
      }),
    );
  }

  return new Hono()
    .post(
      "/events",
      operation(
        {
          summary: "Takes an event, or a list, in the Event Grid or CloudEvents schema.",
          ignoresQuery: true,
          body: anyJson.optional(),
        },
        async ({ body }) => ({
          value: await Promise.all(asList(body).map((event) => takeEvent(engine, event))),
        }),
      ),
    )
    .get(
      "/events",
      operation(
        { summary: "Lists events and what became of each, newest first.", query: selection },
        ({ query }) => engine.queries.events(query),
      ),
    )
    .get(
      "/events/match",
      operation(
        { summary: "Says which triggers a new file would match.", query: trial },
        async ({ query }) => ({
          value: await verdictsOn(query.path),
        }),
      ),
    )
    .get(
      "/events/rejected",
      operation(
        { summary: "Lists malformed events.", query: z.object({ continuationToken: z.string().optional() }) },
        ({ query }) => engine.rejectedEvents.list(query.continuationToken),
      ),
    )
    .post(
      "/callbacks/:id",
      operation(
        {
          summary: "Hands the body to the activity that gave out this address.",
          ignoresQuery: true,
          body: anyJson.optional(),
        },
        ({ id, body }) => engine.acceptCallback(id, body ?? {}).then(() => ({})),
      ),
    );
}
