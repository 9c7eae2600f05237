import { join } from "node:path";
import { app, type HttpRequest, type HttpResponseInit } from "@azure/functions";
import { isSignInOn, needsNoCredentials, signedInCaller } from "../src/api/access.ts";
import type { Api } from "../src/api/api.ts";
import { monitorFiles } from "../src/api/monitor-files.ts";
import { errorReply, faultReply } from "../src/api/replies.ts";
import { logEvent, logTrouble } from "../src/app/logging.ts";
import { APP_FOLDER, instance, log } from "./instance.ts";

let api: Api | undefined;

const onFault = (error: unknown): void => logTrouble(log, "Answering a request", error);

/** `by` is absent for a caller with no credentials. */
async function answer(request: HttpRequest, url: string, by?: string): Promise<Response> {
  try {
    const [opened, { createApi }] = await Promise.all([instance(), import("../src/api/api.ts")]);
    api ??= createApi({ ...opened, mode: "azure" }, onFault);
  } catch (error) {
    onFault(error);
    // Why the app cannot open, such as a wrong path, is not for strangers to read.
    return faultReply(503, by === undefined ? undefined : error);
  }
  const { method } = request;
  const body = method === "GET" || method === "HEAD" ? undefined : await request.arrayBuffer();
  const response = await api(new Request(url, { method, headers: [...request.headers], body }), by);
  // Health has its own reply for a fault, which is fit for anyone.
  const isPrivateFault = by === undefined && method === "POST" && response.status >= 500;
  return isPrivateFault ? faultReply(response.status) : response;
}

async function forHost(response: Response): Promise<HttpResponseInit> {
  return { status: response.status, headers: [...response.headers], body: await response.arrayBuffer() };
}

/** The address is built afresh, so that however the host and the API may differ in reading a URL, nothing else is reachable. */
async function answerAnyone(request: HttpRequest, path: string): Promise<HttpResponseInit> {
  if (needsNoCredentials(request.method, path))
    return forHost(await answer(request, `http://localhost${path}`));
  return forHost(errorReply(404, "CallbackNotFound", "That is not an address that an activity gave out."));
}

// The host demands a key on a route or does not, so where the platform signs callers in, that takes the key's place.
const signsIn = isSignInOn(process.env);

async function manage(request: HttpRequest): Promise<HttpResponseInit> {
  const by = signsIn ? signedInCaller(new Headers([...request.headers])) : "function key";
  if (typeof by !== "string") return forHost(by);
  const response = await answer(request, request.url, by);
  // The query may hold the key, so it is left out.
  const { pathname: path } = new URL(request.url);
  if (request.method === "POST" && !/\/query\w+\/?$/i.test(path))
    logEvent(log, "information", "action", { by, path, status: response.status });
  return forHost(response);
}

// The default level is anonymous, so each route states its own. The host tries routes in order of function name.

app.http("callback", {
  route: "api/callbacks/{token}",
  methods: ["POST"],
  authLevel: "anonymous",
  handler: (request) => answerAnyone(request, `/api/callbacks/${request.params.token}`),
});

app.http("health", {
  route: "api/health",
  methods: ["GET", "HEAD"],
  authLevel: "anonymous",
  handler: (request) => answerAnyone(request, "/api/health"),
});

// These open neither the factory nor storage, so the page can load and say why those do not open.
const monitor = monitorFiles(join(APP_FOLDER, "dist", "monitor"));

// An empty route would stand for the function's name, so the root is matched by a parameter that is left out.
for (const [name, route] of Object.entries({ monitor: "{absent?}", monitorFile: "monitor/{file}" })) {
  app.http(name, {
    route,
    methods: ["GET", "HEAD"],
    authLevel: "anonymous",
    handler: async ({ url, method, headers }) =>
      forHost(await monitor(new Request(url, { method, headers: [...headers] }))),
  });
}

for (const [name, prefix] of Object.entries({ management: "api", managementAsAdf: "subscriptions" })) {
  app.http(name, {
    route: `${prefix}/{*rest}`,
    // The API has none of the last three, and says so in ADF's shape.
    methods: ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"],
    authLevel: signsIn ? "anonymous" : "function",
    handler: manage,
  });
}
