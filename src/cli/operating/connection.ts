import type { Listen, placesOf } from "../../app/local.ts";
import type { OperatedFactory } from "../../app/operate.ts";
import { answerOwnCall, withCallbacks } from "../callbacks.ts";
import type { FactoryOptions } from "../options.ts";
import { commandOn, type NextStep } from "../reports/next-steps.ts";
import { troubleReporter } from "../reports/troubles.ts";
import { Client } from "./client.ts";
import type { CommandTarget } from "./target.ts";

export interface Connection {
  client: Client;
  target: CommandTarget;
  /** Absent with --url, where the server does the work. */
  local?: Pick<OperatedFactory, "drive" | "finishCancels"> & {
    serveStep: NextStep;
    places: ReturnType<typeof placesOf>;
  };
}

export async function withConnection<T>(
  target: CommandTarget,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  if ("local" in target) {
    const observer = { trouble: troubleReporter() };
    return withCallbacks(observer, (listen) => withLocalFactory({ ...target.local, observer }, listen, work));
  }
  const { remoteTransport } = await import("./remote.ts");
  return work({ client: new Client(remoteTransport(target.url, target)), target });
}

async function withLocalFactory<T>(
  options: FactoryOptions,
  listen: Listen,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const [{ placesOf }, { operate }, { createApi }] = await Promise.all([
    import("../../app/local.ts"),
    import("../../app/operate.ts"),
    import("../../api/api.ts"),
  ]);
  const opened: OperatedFactory = await operate({
    ...options,
    answerOwnCall,
    publicUrl: () => listen(opened.engine, opened.factory()),
  });

  // There is no server's log to hold a fault of ours, so it ends the command.
  const api = createApi(opened, (error) => {
    throw error;
  });
  const client = new Client(async (method, route, body) => {
    const response = await api(
      new Request(`http://localhost/api/${route}`, { method, body }),
      "command line",
    );
    return { status: response.status, text: await response.text() };
  });
  const target = { local: options };
  const serveStep = {
    purpose: "`serve` does the work, at once if it is running",
    command: commandOn(target, "serve"),
  };
  try {
    return await work({ client, target, local: { ...opened, serveStep, places: placesOf(options) } });
  } finally {
    await opened.close();
  }
}
