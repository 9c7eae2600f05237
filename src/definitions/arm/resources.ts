import { dig, isObject, type Value } from "../../values/value.ts";
import { asList, asObject, asText } from "../fields.ts";
import { unsupported } from "../findings.ts";
import type { ResourceKind } from "../model.ts";
import { within, type Place } from "../problems.ts";
import { addGlobalParameters, addRuntime, emptySources, type Sources } from "../sources.ts";
import { walk } from "../walk.ts";
import { describeUnknown, settle } from "./settle.ts";
import { isArmExpression } from "./syntax.ts";
import { isDeployment, type Locals, type Template } from "./template.ts";
import { standInOf } from "./unknown.ts";

const FACTORY_TYPE = /^Microsoft\.(?:DataFactory\/factories|Synapse\/workspaces)(?:\/(\w+))?$/i;
const KINDS = new Map<string, ResourceKind>([
  ["pipelines", "pipeline"],
  ["datasets", "dataset"],
  ["linkedservices", "linkedService"],
  ["triggers", "trigger"],
]);

/** A resource that the template would deploy. */
interface Deployed {
  /** What follows the factory's type, in lower case; empty for the factory itself. */
  childType: string;
  written: Value;
  place: Place;
  evaluate(value: Value | undefined): Value;
}

interface Context {
  template: Template;
  locals: Locals;
  parentType: string;
  sources: Sources;
}

export function readTemplate(template: Template, file: string): Sources {
  const sources = emptySources();
  const context = { template, locals: {}, parentType: "", sources };
  for (const resource of deployedBy(template.content, { file, path: "$" }, context)) add(resource, sources);
  // A later deployment of a resource replaces an earlier one.
  const latest = new Map(sources.resources.map((one) => [`${one.kind}/${one.name.toLowerCase()}`, one]));
  return { ...sources, resources: [...latest.values()] };
}

function* deployedBy(owner: Value | undefined, ownerPlace: Place, context: Context): Generator<Deployed> {
  const { template, sources } = context;
  const resources = dig(owner, "resources");
  const entries = isObject(resources) ? Object.entries(resources) : asList(resources).entries();
  for (const [key, written] of entries) {
    const ownType = asText(dig(written, "type")) ?? "";
    const type = ownType.includes(".") ? ownType : `${context.parentType}/${ownType}`;
    const match = FACTORY_TYPE.exec(type);
    if ((!match && !isDeployment(written)) || dig(written, "existing") === true) continue;

    const place = within(ownerPlace, "resources", key);
    const loop = dig(written, "copy");
    const passes = loop ? template.passes(loop, context.locals, true) : [context.locals];
    if (!Array.isArray(passes)) {
      if (match) sources.problems.push(describeUnknown(passes, within(place, "copy", "count")));
      continue;
    }
    for (const locals of passes) {
      const evaluate = (value: Value | undefined): Value => template.evaluate(value, locals);
      if (evaluate(dig(written, "condition")) === false) continue;
      if (match) {
        yield { childType: match[1]?.toLowerCase() ?? "", written, place, evaluate };
        yield* deployedBy(written, place, { ...context, locals, parentType: type });
      } else {
        yield* deployedByNested(written, within(place, "properties"), { ...context, locals });
      }
    }
  }
}

function* deployedByNested(deployment: Value, place: Place, context: Context): Generator<Deployed> {
  if (dig(deployment, "properties", "templateLink")) {
    const cause = "Millrace does not fetch linked templates, so what this one holds is not loaded.";
    const fix = "Use the whole export, ARMTemplateForFactory.json, or the git folder.";
    context.sources.problems.push(
      unsupported(within(place, "templateLink"), "setting:templateLink", cause, fix),
    );
  }
  const template = context.template.inside(deployment, context.locals);
  const locals = template === context.template ? context.locals : {};
  const content = dig(deployment, "properties", "template");
  yield* deployedBy(content, within(place, "template"), { ...context, template, locals });
}

function add(resource: Deployed, sources: Sources): void {
  const { childType, written } = resource;
  const kind = KINDS.get(childType);
  if (!kind && !["", "globalparameters", "integrationruntimes"].includes(childType)) return;

  const fullName = resource.evaluate(dig(written, "name"));
  const segments = asText(standInOf(fullName))?.split("/") ?? [];
  const name = segments.at(-1);
  const properties = resource.evaluate(dig(written, "properties"));
  const place = within(resource.place, "properties");
  if (typeof fullName === "string" && (childType === "" || segments.length > 1))
    sources.factoryName ??= segments[0];

  if (childType === "")
    addGlobals(dig(properties, "globalParameters"), within(place, "globalParameters"), sources);
  else if (childType === "globalparameters") addGlobals(properties, place, sources);
  else if (name === undefined)
    sources.problems.push(describeUnknown(fullName, within(resource.place, "name")));
  else if (!kind) addRuntime(sources, name, properties);
  else {
    const { value, problems, isUsable } = settle(kind, properties, place);
    if (isUsable) {
      sources.resources.push({ kind, name, properties: asObject(value), place });
      sources.problems.push(...problems);
    } else {
      sources.unreadable.push({ kind, name, problems });
    }
    sources.expectedLinkedServices.push(...computedReferences(resource));
  }
}

/** One whose value is unknown is left out, so that only the pipelines that read it are affected. */
function addGlobals(written: Value | undefined, place: Place, sources: Sources): void {
  for (const [name, declaration] of Object.entries(asObject(standInOf(written ?? null)))) {
    const { value, problems, isUsable } = settle("pipeline", declaration, within(place, name));
    if (isUsable) addGlobalParameters(sources, { [name]: value });
    sources.problems.push(...problems);
  }
}

/** A name that comes from a template parameter is how a template points at what the factory already has. */
function computedReferences(resource: Deployed): string[] {
  const names: string[] = [];
  walk(dig(resource.written, "properties") ?? null, (value, steps) => {
    if (steps.at(-1) !== "referenceName" || typeof value !== "string" || !isArmExpression(value)) return;
    const name = asText(standInOf(resource.evaluate(value)));
    if (name !== undefined) names.push(name);
  });
  return names;
}
