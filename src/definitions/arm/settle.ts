import { isObject, type Value } from "../../values/value.ts";
import { caution, mistake, unsupported, type Finding } from "../findings.ts";
import type { ResourceKind } from "../model.ts";
import { within, type PathStep, type Place } from "../problems.ts";
import { isSecureString } from "../arguments.ts";
import { mapMembers } from "../walk.ts";
import { isUnknown, Unknown } from "./unknown.ts";

interface Settled {
  value: Value;
  problems: Finding[];
  /** False when the definition would mean something else without the values that it lacks. */
  isUsable: boolean;
}

/** Decides what becomes of each unknown value in a definition. */
export function settle(kind: ResourceKind, properties: Value, place: Place): Settled {
  const problems = new Map<string, Finding>();
  let isUsable = true;

  const settleUnknown = (unknown: Unknown, steps: PathStep[]): Value => {
    const { reason, detail, standIn } = unknown;
    const isScope = kind === "trigger" && steps.at(-1) === "scope";
    const isName = steps.at(-1) === "referenceName" || (isScope && reason === "deployment");
    if (isName && typeof standIn === "string") return standIn;

    // Where a store is and how to sign in can still come from millrace.json, and local runs need neither.
    const isBindable =
      reason !== "error" && (isScope || (kind === "linkedService" && steps[0] === "typeProperties"));
    if (!isBindable) isUsable = false;
    if (!problems.has(detail) && !(isBindable && reason !== "parameter")) {
      problems.set(detail, describeUnknown(unknown, within(place, ...steps)));
    }
    return unknown;
  };

  const visit = (value: Value, steps: PathStep[]): Value => {
    if (value instanceof Unknown) return settleUnknown(value, steps);
    const copy = mapMembers(value, (item, key) => visit(item, [...steps, key]));
    if (Array.isArray(copy)) return copy.filter((item) => !isUnknown(item));
    if (!isObject(copy)) return copy;
    if (isSecureString(copy) && isUnknown(copy.value)) return copy.value;
    return Object.fromEntries(Object.entries(copy).filter(([, item]) => !isUnknown(item)));
  };

  return { value: visit(properties, []), problems: [...problems.values()], isUsable };
}

export function describeUnknown(value: Value, place: Place): Finding {
  const fix = "Correct the template.";
  if (!(value instanceof Unknown)) return mistake(place, "InvalidTemplate", "Text is needed here.", fix);
  const { reason, detail, defaultOf } = value;
  if (reason === "error") return mistake(place, "InvalidTemplate", detail, fix);
  if (reason === "deployment") {
    const cause = `This value needs the template function ${detail}, which only a deployment evaluates.`;
    const remedy =
      defaultOf === null
        ? "Make the value a template parameter."
        : `Give the parameter "${defaultOf}" a value in a parameter file, and pass that with --parameters.`;
    return unsupported(place, `setting:${detail}`, cause, remedy);
  }
  const cause = `The template parameter "${detail}" has no value.`;
  const remedy = "Give it one in a parameter file, and pass that with --parameters.";
  return { ...caution(place, "UnsetParameter", cause, remedy), missing: `parameter:${detail}` };
}
