// Warnings about what Millrace runs and ADF refuses.
import { caution, type Finding } from "../definitions/findings.ts";
import type { Place } from "../definitions/problems.ts";
import { variableNameOf } from "../pipelines/control/properties.ts";
import { readsNamed, type WrittenExpression } from "./expressions.ts";
import type { Node, Outline } from "./outline.ts";

const ADF_MAX_ACTIVITIES = 120;
const ADF_MAX_EXPRESSION_LENGTH = 8192;
const LOOPS = ["foreach", "until"];
const CHOICES = ["ifcondition", "switch"];

export function checkPortability({ pipeline, nodes, active }: Outline): Finding[] {
  const findings = active.flatMap((node) => [
    ...nesting(node),
    ...selfReference(node),
    ...node.expressions.flatMap(extras),
  ]);
  if (nodes.length <= ADF_MAX_ACTIVITIES) return findings;
  const what = `a pipeline of more than ${ADF_MAX_ACTIVITIES} activities`;
  return [notPortable(pipeline.place, what, "move some to a child pipeline"), ...findings];
}

function nesting({ type, activity, containers }: Node): Finding[] {
  const isBarredBy = (container: Node): boolean =>
    LOOPS.includes(type) ||
    type === "validation" ||
    (CHOICES.includes(type) && CHOICES.includes(container.type));
  const container = containers.findLast(isBarredBy);
  if (!container) return [];
  const what = `${activity.type} inside ${container.activity.type}`;
  return [notPortable(activity.place, what, "move the inner activity to a child pipeline")];
}

function selfReference({ type, activity, expressions }: Node): Finding[] {
  const variable = type === "setvariable" ? variableNameOf(activity) : "";
  if (variable === "") return [];
  const what = `a SetVariable that reads its own variable, "${variable}"`;
  return expressions
    .filter(({ calls }) => calls.some((call) => readsNamed(call, "variables", variable)))
    .map(({ place }) => notPortable(place, what, "set a second variable and copy that back"));
}

function extras({ text, calls, place }: WrittenExpression): Finding[] {
  if (text.length > ADF_MAX_EXPRESSION_LENGTH && text.startsWith("@")) {
    const what = `an expression of more than ${ADF_MAX_EXPRESSION_LENGTH} characters`;
    return [notPortable(place, what, "split it with variables")];
  }
  return calls
    .filter(({ isExtra }) => isExtra)
    .map(({ name }) => notPortable(place, `the function ${name}`, "use the functions that ADF lists"));
}

function notPortable(place: Place, what: string, remedy: string): Finding {
  const cause = `This runs here, but Data Factory's documentation does not allow ${what}.`;
  return caution(place, "NotPortable", cause, `To keep it deployable there, ${remedy}.`);
}
