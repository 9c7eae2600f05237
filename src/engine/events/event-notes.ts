// Notes what became of each event, and for one that matched nothing, which filters it missed.
import type { Trigger } from "../../definitions/trigger-model.ts";
import { type BlobAddress, type BlobEvent, blobMismatch } from "../../triggers/blob-events.ts";
import { type CustomEvent, customMismatch } from "../../triggers/custom-events.ts";
import { blobFiring, customFiring } from "../../triggers/firings.ts";
import type { Mismatch } from "../../triggers/mismatch.ts";
import { toText } from "../../values/text.ts";
import { dig, type Value } from "../../values/value.ts";
import type { Runtime } from "../runtime.ts";
import type { EventOutcome } from "../triggers/intake.ts";
import { EventLog, type Fate, type LoggedEvent } from "./event-log.ts";
import type { RejectedEvent } from "./rejected-events.ts";

const CLOSEST_TRIGGERS = 3;

export class EventNotes {
  readonly #runtime: Runtime;
  readonly #log: EventLog;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#log = new EventLog(runtime);
  }

  blob(event: BlobEvent, via: LoggedEvent["via"], outcomes: EventOutcome[]): Promise<void> {
    return outcomes.length === 0
      ? this.unmatchedBlob(event, via)
      : this.#log.add({ ...factsOf(event), via, fates: outcomes, firingKey: blobFiring(event).key });
  }

  unmatchedBlob(blob: BlobAddress & Pick<BlobEvent, "kind">, via: LoggedEvent["via"]): Promise<void> {
    const fates = this.#misses((one) =>
      one.type === "BlobEventsTrigger" ? blobMismatch(one, blob) : undefined,
    );
    return this.#log.add({ ...factsOf(blob), via, fates });
  }

  custom(event: CustomEvent, outcomes: EventOutcome[]): Promise<void> {
    const fates =
      outcomes.length > 0
        ? outcomes
        : this.#misses((one) =>
            one.type === "CustomEventsTrigger" ? customMismatch(one, event) : undefined,
          );
    return this.#log.add({ ...factsOfSent(event.body), fates, firingKey: customFiring(event).key });
  }

  /** For a kind of event that no trigger takes. */
  ignored(sent: Value, reason: string): Promise<void> {
    return this.#log.add({ ...factsOfSent(sent), fates: [{ outcome: "Unmatched", reason }] });
  }

  rejected(sent: Value, { event, reason }: RejectedEvent): Promise<void> {
    return this.#log.add({ ...factsOfSent(sent), sent: event, fates: [{ outcome: "Rejected", reason }] });
  }

  #misses(mismatchOf: (trigger: Trigger) => Mismatch | undefined): Fate[] {
    const closest = [...this.#runtime.deployment().factory.triggers]
      .flatMap((trigger) => {
        const mismatch = mismatchOf(trigger);
        return mismatch ? { ...mismatch, triggerName: trigger.name } : [];
      })
      .sort((a, b) => b.closeness - a.closeness)
      .slice(0, CLOSEST_TRIGGERS);
    if (closest.length === 0)
      return [
        { outcome: "Unmatched", reason: "The factory has no readable trigger for this kind of event." },
      ];
    return closest.map(({ triggerName, reason }) => ({ triggerName, outcome: "Unmatched", reason }));
  }
}

type Facts = Pick<LoggedEvent, "subject" | "account" | "kind">;

function factsOf({ account, container, name, kind }: BlobAddress & Pick<BlobEvent, "kind">): Facts {
  return { subject: `${container}/${name}`, account, kind };
}

function factsOfSent(sent: Value): Facts & Pick<LoggedEvent, "via"> {
  const subject = toText(dig(sent, "subject") ?? "") || toText(dig(sent, "id") ?? "");
  return { via: "Delivery", subject, kind: toText(dig(sent, "eventType") ?? dig(sent, "type") ?? "") };
}
