import type { Server } from "../api/server.ts";
import type { Listen } from "../app/local.ts";
import type { AnswerOwnCall } from "../app/own-api.ts";
import type { Observer } from "../engine/runtime.ts";

/** Few runs call their own factory, so the API loads only when one does. */
export const answerOwnCall: AnswerOwnCall = async (...call) =>
  (await import("../api/own-calls.ts")).answerOwnCall(...call);

/** Lends `work` a server for WebHook callbacks, which opens only if it is asked for and closes afterwards. */
export async function withCallbacks<T>(observer: Observer, work: (listen: Listen) => Promise<T>): Promise<T> {
  let server: Promise<Server> | undefined;
  try {
    return await work(async (engine, factory) => {
      const target = { engine, factory: () => factory };
      server ??= import("./hosting.ts").then(({ hostCallbacks }) => hostCallbacks(target, observer));
      return (await server).url;
    });
  } finally {
    // If it could not open, that has already failed the activity that asked for it.
    await (await server?.catch(() => undefined))?.close();
  }
}
