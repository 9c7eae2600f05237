import { asText } from "../definitions/fields.ts";
import type { Engine } from "../engine/engine.ts";
import type { EventOutcome } from "../engine/triggers/intake.ts";
import { readBlobEvent } from "../triggers/blob-events.ts";
import { readCustomEvent } from "../triggers/custom-events.ts";
import { UserError } from "../values/errors.ts";
import { dig, type Value } from "../values/value.ts";

export type Intake = { triggers: EventOutcome[] } | { rejected: string };

/** Takes one event as Event Grid sends it. It throws only when sending the event again could help. */
export async function takeEvent(engine: Engine, sent: Value): Promise<Intake> {
  let accept;
  try {
    accept = readEvent(engine, sent);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    await engine.rejectedEvents.add(sent, error.message);
    return { rejected: error.message };
  }
  return { triggers: await accept() };
}

function readEvent(engine: Engine, sent: Value): () => Promise<EventOutcome[]> {
  const type = asText(dig(sent, "eventType")) ?? asText(dig(sent, "type")) ?? "";
  if (/^Microsoft\.Storage\./i.test(type)) {
    const event = readBlobEvent(sent);
    if (event) return () => engine.triggers.acceptEvent(event);
    const reason = "Only a blob that has been completely written, or deleted, starts a trigger.";
    return () => engine.triggers.eventNotes.ignored(sent, reason).then(() => []);
  }
  const event = readCustomEvent(sent, engine.now());
  return () => engine.triggers.acceptCustomEvent(event);
}
