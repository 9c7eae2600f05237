// A route says what it takes once: the same schemas check its requests and make the OpenAPI document.
import type { Context } from "hono";
import type * as z from "zod";
import { UserError } from "../values/errors.ts";
import { didYouMean } from "../values/nearest-name.ts";
import { findKey } from "../values/value.ts";
import { emptyReply, reply } from "./replies.ts";
import { readBody, readShape } from "./requests.ts";

/** These are for ARM and for the Functions host. */
const HOST_OPTIONS = ["api-version", "code", "clientId"];

export interface Description<Query = unknown, Headers = unknown, Body = unknown> {
  summary: string;
  query?: z.ZodType<Query> & { shape: z.ZodRawShape };
  /** Other people's programs call it, and may add options of their own. */
  ignoresQuery?: boolean;
  /** By their names in lower case. */
  headers?: z.ZodType<Headers>;
  /** It gets undefined for an empty body. */
  body?: z.ZodType<Body>;
  /** The error's code when the body does not fit. */
  bodyErrorCode?: string;
}

interface Call<Query, Headers, Body> {
  /** The parts of the path, of which a route has at most these two. */
  name: string;
  id: string;
  query: Query;
  headers: Headers;
  body: Body;
  /** Who is asking, as the host names its caller. */
  by: string | undefined;
}

export type Operation = ((context: Context) => Promise<Response>) & { description: Description };

/** What `answer` gives is sent as JSON. If it gives nothing, the reply has no body. */
export function operation<Query = undefined, Headers = undefined, Body = undefined>(
  description: Description<Query, Headers, Body>,
  answer: (call: Call<Query, Headers, Body>) => Promise<object | void> | object,
): Operation {
  const { query, headers, body, bodyErrorCode = "InvalidRequestContent" } = description;
  const handler = async ({ req, env }: Context): Promise<Response> => {
    // An option that is passed over could change what is done or given, as "?dryRun=true" would.
    if (query || (req.method === "POST" && !description.ignoresQuery))
      refuseUnknown(Object.keys(req.query()), Object.keys(query?.shape ?? {}));
    const answered = await answer({
      name: req.param("name") ?? "",
      id: req.param("id") ?? "",
      query: (query &&
        readShape(query, spelledAs(query.shape, req.query()), "InvalidQueryParameter")) as Query,
      headers: (headers && readShape(headers, req.header(), "InvalidHeader")) as Headers,
      body: (body && readShape(body, (await readBody(req.raw)) ?? undefined, bodyErrorCode)) as Body,
      by: (env as { by?: string } | undefined)?.by,
    });
    if (answered instanceof Response) return answered;
    return answered === undefined ? emptyReply() : reply(answered);
  };
  return Object.assign(handler, { description });
}

function refuseUnknown(given: string[], options: string[]): void {
  const known = new Set([...options, ...HOST_OPTIONS].map((name) => name.toLowerCase()));
  const unknown = given.find((name) => !known.has(name.toLowerCase()));
  if (unknown === undefined) return;
  const hint = didYouMean(unknown, options) || ` It takes ${options.join(", ") || "none"}.`;
  throw new UserError("InvalidQueryParameter", `This route has no query option "${unknown}".${hint}`);
}

/** Names ignore case, as routes do. Otherwise a rerun with `referencePipelineRunID` would start as a new run. */
function spelledAs(shape: z.ZodRawShape, given: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(given).map(([name, text]) => [findKey(shape, name) ?? name, text]),
  );
}
