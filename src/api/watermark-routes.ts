import { Hono } from "hono";
import * as z from "zod";
import { DEFAULT_HISTORY, MARK_ADVICE, MAX_HISTORY, parseMark } from "../app/marks.ts";
import { actOnWatermarks, type WatermarkRequest, watermarkServicesOf } from "../app/watermarks.ts";
import type { Connections } from "../connectors/connections.ts";
import type { Factory } from "../definitions/model.ts";
import { operation } from "./operation.ts";
import { namedValues } from "./requests.ts";

/** Within the time that Azure gives a request. */
const TIMEOUT_MS = 220_000;

const selection = z.object({
  table: z.string().optional(),
  history: z.coerce.number().int().min(0).max(MAX_HISTORY).default(DEFAULT_HISTORY),
  linkedService: z.string().optional(),
});
const query = z.strictObject({ ...selection.shape, parameters: namedValues });
const rewind = query.extend({
  table: z.string(),
  rewindTo: z.string().transform(parseMark).pipe(z.string(MARK_ADVICE)),
});

export function watermarkRoutes(factory: () => Factory, connections: () => Connections): Hono {
  const act = async (request: WatermarkRequest): Promise<object> => ({
    value: await actOnWatermarks({ factory: factory(), connections: connections() }, request, {
      signal: AbortSignal.timeout(TIMEOUT_MS),
      installAdvice: () => "Make them by running infra/watermarks.sql on that database.",
    }),
  });
  return new Hono()
    .get(
      "/watermarks",
      operation({ summary: "Lists the marks of incremental loads.", query: selection }, ({ query }) =>
        act({ ...query, parameters: {} }),
      ),
    )
    .get(
      "/watermarks/services",
      operation({ summary: "Lists the linked services that may keep marks, and contacts none." }, () => ({
        value: watermarkServicesOf(factory()),
      })),
    )
    .post(
      "/queryWatermarks",
      operation(
        { summary: "Lists the marks, for a linked service that takes parameters.", body: query },
        ({ body }) => act(body),
      ),
    )
    .post(
      "/watermarks/rewind",
      operation({ summary: "Moves a table's mark back.", body: rewind }, ({ body }) => act(body)),
    );
}
