// What the Functions app does with a delivery from Event Grid, whether direct or through the queue.
import { openAzureBackend } from "../backends/azure.ts";
import { StateUnavailable } from "../backends/unavailable.ts";
import type { Engine } from "../engine/engine.ts";
import { messageOf } from "../values/errors.ts";
import { MAX_JSON_DEPTH, parseUserJson, stringifyJson } from "../values/json.ts";
import type { Value } from "../values/value.ts";
import { takeEvent } from "./events.ts";
import { type Log, logEvent, logTrouble } from "./logging.ts";
import { EVENTS_QUEUE } from "./queue-names.ts";

const REQUEUE_DELAY_MS = 60_000;

/** Returning acknowledges the delivery, and by then its events are stored. */
export async function takeDelivery(engine: Engine, delivered: unknown, log: Log): Promise<void> {
  const intakes = await Promise.all(eventsIn(delivered).map((event) => takeEvent(engine, event)));
  for (const intake of intakes) if ("rejected" in intake) logRejected(log, intake.rejected);
}

/**
 * A message that has failed too often gets one more try, and is then set aside. If storage is away,
 * the fault is not the message's, so it goes back in the queue: the host never clears the poison queue.
 */
export async function takePoisoned(
  open: () => Promise<{ engine: Engine }>,
  delivered: unknown,
  env: NodeJS.ProcessEnv,
  log: Log,
): Promise<void> {
  try {
    const { engine } = await open();
    for (const event of eventsIn(delivered)) {
      await takeDelivery(engine, [event], log).catch(async (error: unknown) => {
        if (error instanceof StateUnavailable) throw error;
        const reason = `Taking the event failed at every try: ${messageOf(error)}`;
        await engine.rejectedEvents.add(event, reason);
        logRejected(log, reason);
      });
    }
  } catch (error) {
    logTrouble(log, "Taking an event from the poison queue", error);
    await openAzureBackend({ env }).messages.send(
      EVENTS_QUEUE,
      stringifyJson(eventsIn(delivered)),
      REQUEUE_DELAY_MS,
    );
  }
}

/** The host has parsed what is JSON, with no limit on nesting, and passes anything else on as text. */
function eventsIn(delivered: unknown): Value[] {
  return [delivered ?? null].flat().map((event) => {
    try {
      return parseUserJson(JSON.stringify(event));
    } catch {
      return `(An event nested deeper than the limit of ${MAX_JSON_DEPTH} levels.)`;
    }
  });
}

function logRejected(log: Log, message: string): void {
  logEvent(log, "error", "rejected", { message });
}
