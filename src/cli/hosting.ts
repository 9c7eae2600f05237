// Puts the HTTP routes and the monitor on a port.
import { isForMonitor } from "../api/access.ts";
import { type Api, createApi } from "../api/api.ts";
import { monitorFiles } from "../api/monitor-files.ts";
import { answerOwnCall } from "../api/own-calls.ts";
import { errorReply } from "../api/replies.ts";
import { type Server, type ServerOptions, startServer } from "../api/server.ts";
import type { Target } from "../api/target.ts";
import { placesOf } from "../app/local.ts";
import { serve, type ServeOptions, type Service } from "../app/serve.ts";
import { CALLBACK_PATH } from "../engine/callbacks.ts";
import type { Observer } from "../engine/runtime.ts";
import { packageFile } from "./package-file.ts";

export interface HostedFactory extends Service {
  url: string;
}

/** The port is taken first, so that a second server fails before any of its triggers fires. */
export async function hostFactory(
  options: Omit<ServeOptions, "publicUrl">,
  port: number,
  access: Omit<ServerOptions, "port"> = {},
): Promise<HostedFactory> {
  let open: (api: Api) => void = () => {};
  const api = new Promise<Api>((resolve) => (open = resolve));
  const monitor = monitorFiles(packageFile("dist/monitor"));
  const server = await startServer({ port, ...access }, async (request, by) =>
    isForMonitor(request.method, new URL(request.url).pathname) ? monitor(request) : (await api)(request, by),
  );
  try {
    const service = await serve({ ...options, answerOwnCall, publicUrl: () => Promise.resolve(server.url) });
    open(apiOf({ ...service, mode: placesOf(options).mode }, options.observer));
    return { ...service, url: server.url, stop: () => server.close().then(() => service.stop()) };
  } catch (error) {
    await server.close();
    throw error;
  }
}

/** For a single run, whose process must take on no other work. */
export function hostCallbacks(target: Target, observer: Observer): Promise<Server> {
  const api = apiOf(target, observer);
  return startServer({ port: 0 }, async (request) =>
    new URL(request.url).pathname.startsWith(`${CALLBACK_PATH}/`)
      ? api(request)
      : errorReply(404, "NotFound", "This server takes only callbacks. `millrace serve` has the whole API."),
  );
}

function apiOf(target: Target, observer: Observer | undefined): Api {
  return createApi(target, (error) => observer?.trouble?.("Answering a request", error));
}
