import { blockersOf } from "../../checks/validate.ts";
import type { Factory } from "../../definitions/model.ts";
import type { Trigger } from "../../definitions/trigger-model.ts";
import { isTimed, type TimedTrigger } from "../../triggers/timeline.ts";
import { UserError } from "../../values/errors.ts";
import { requireResource } from "../resources.ts";

/** Also one that has errors, as long as it could be read. */
export function findTrigger(factory: Factory, name: string): Trigger {
  return factory.triggers.get(name) ?? findStartable(factory, name);
}

export function findTimed(factory: Factory, name: string): TimedTrigger {
  const trigger = findTrigger(factory, name);
  if (isTimed(trigger)) return trigger;
  throw new UserError(
    "NoTimetable",
    `"${trigger.name}" is neither a schedule nor a tumbling window trigger.`,
  );
}

export function findStartable(factory: Factory, name: string): Trigger {
  const trigger = requireResource(factory, "trigger", name, blockersOf(factory, "trigger", name));
  if (trigger.missing.length === 0) return trigger;
  const lacking = trigger.missing.join(", ");
  throw new UserError("Unsupported", `The trigger "${trigger.name}" needs what Millrace lacks: ${lacking}.`);
}
