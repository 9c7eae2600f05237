// The HTTP routes, shared by both hosts. They follow ADF's management API. Each host checks its own callers.
import { Hono } from "hono";
import { getPathNoStrict } from "hono/utils/url";
import { UserError } from "../values/errors.ts";
import { definitionRoutes } from "./definition-routes.ts";
import { eventRoutes } from "./event-routes.ts";
import { openApiDocument } from "./openapi.ts";
import { operation } from "./operation.ts";
import { operationsRoutes } from "./operations-routes.ts";
import { overviewRoutes } from "./overview-routes.ts";
import { pipelineRoutes } from "./pipeline-routes.ts";
import { errorReply, faultReply } from "./replies.ts";
import { runRoutes } from "./run-routes.ts";
import { runViewRoutes } from "./run-view-routes.ts";
import type { Target } from "./target.ts";
import { timetableRoutes } from "./timetable-routes.ts";
import { triggerRoutes } from "./trigger-routes.ts";
import { watermarkRoutes } from "./watermark-routes.ts";

const ADF_PREFIX =
  "/subscriptions/:subscription/resourceGroups/:group/providers/Microsoft.DataFactory/factories/:factory";

/** `by` names the caller, for the record. */
export type Api = (request: Request, by?: string) => Promise<Response>;

export function allRoutes(target: Target): Hono {
  const management = new Hono()
    .route("/", runRoutes(target))
    .route("/", definitionRoutes(target))
    .route("/", triggerRoutes(target))
    .route("/", timetableRoutes(target));
  const routes: Hono = new Hono()
    .route("/api", management)
    .route(ADF_PREFIX, management)
    .route("/api", operationsRoutes(target))
    .route("/api", overviewRoutes(target))
    .route("/api", pipelineRoutes(target))
    .route("/api", eventRoutes(target))
    .route("/api", runViewRoutes(target))
    .get(
      "/api/openapi.json",
      operation({ summary: "Gives this document." }, () => openApiDocument(routes.routes)),
    );
  return target.connections
    ? routes.route("/api", watermarkRoutes(target.factory, target.connections))
    : routes;
}

/** `onFault` hears of errors that are ours; callers get only a 500 that gives nothing away. */
export function createApi(target: Target, onFault: (error: unknown) => void): Api {
  const routes = allRoutes(target);
  const respelt = spellingOf(routes.routes);
  const app = new Hono({ getPath: (request) => respelt(getPathNoStrict(request)) })
    .route("/", routes)
    .notFound(({ req }) => refuseRoute(routes, req.method, req.path))
    .onError((error) => {
      if (error instanceof UserError) return errorReply(statusOf(error.code), error.code, error.message);
      onFault(error);
      return faultReply(500);
    });
  return async (request, by) => app.fetch(request, { by });
}

function refuseRoute(routes: Hono, method: string, path: string): Response {
  const hint = ["PUT", "PATCH", "DELETE"].includes(method) ? " Definitions change only by their files." : "";
  const allowed = ["GET", "POST"]
    .filter((other) => routes.router.match(other, path)[0].length > 0)
    .join(", ");
  if (!allowed) return errorReply(404, "NotFound", `There is no route for ${method} ${path}.${hint}`);
  const response = errorReply(405, "MethodNotAllowed", `${path} takes ${allowed}, not ${method}.${hint}`);
  response.headers.set("allow", allowed);
  return response;
}

/** ARM ignores the letter case of routes, and ADF's own clients vary it. Names already ignore theirs. */
function spellingOf(routes: { path: string }[]): (path: string) => string {
  const words = routes.flatMap(({ path }) => path.split("/")).filter((word) => !word.startsWith(":"));
  const spellings = new Map(words.map((word) => [word.toLowerCase(), word]));
  return (path) => path.replace(/[^/]+/g, (word) => spellings.get(word.toLowerCase()) ?? word);
}

function statusOf(code: string): number {
  if (code.endsWith("NotFound")) return 404;
  if (code.endsWith("Conflict")) return 409;
  if (code === "RequestTooLarge") return 413;
  return code === "StateUnavailable" ? 503 : 400;
}
