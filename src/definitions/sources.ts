import { dig, isObject, type Value, type ValueObject } from "../values/value.ts";
import { asKeyword, asObject, asText } from "./fields.ts";
import { mistake } from "./findings.ts";
import type { ResourceKind, UnreadableResource } from "./model.ts";
import { within, type Place, type Problem } from "./problems.ts";

/** One resource's JSON, whichever layout it came from. */
export interface Source {
  kind: ResourceKind;
  name: string;
  alias?: string;
  properties: ValueObject;
  place: Place;
}

/** What a git folder or an ARM template holds, before it is read into typed definitions. */
export interface Sources {
  factoryName?: string;
  /** The definitions that were read, from the factory's folder. An ARM template is the first. */
  files: string[];
  /** The path of the ARM parameter file that was read. */
  parametersFile?: string;
  resources: Source[];
  unreadable: UnreadableResource[];
  problems: Problem[];
  /** `{type, value}` by name, as written. */
  globalParameters: ValueObject;
  selfHostedRuntimes: string[];
  /** Linked services that a template expects the factory to have already. */
  expectedLinkedServices: string[];
}

export function emptySources(): Sources {
  return {
    files: [],
    resources: [],
    unreadable: [],
    problems: [],
    globalParameters: {},
    selfHostedRuntimes: [],
    expectedLinkedServices: [],
  };
}

/** Adds the content of one resource's file. `fileName` stands in for a missing `name`. */
export function addDocument(
  sources: Sources,
  kind: ResourceKind,
  document: Value,
  file: string,
  fileName: string,
): void {
  const root = { file, path: "$" };
  if (!isObject(document)) {
    const fix = 'Write it as {"name": ..., "properties": {...}}.';
    const problems = [mistake(root, "InvalidDefinition", "The file does not hold a JSON object.", fix)];
    sources.unreadable.push({ kind, name: fileName, problems });
    return;
  }
  const wrapped = dig(document, "properties");
  const [properties, place] = isObject(wrapped) ? [wrapped, within(root, "properties")] : [document, root];
  // People keep a trigger beside the pipeline that it starts.
  const isTrigger = /Trigger$/i.test(asText(dig(properties, "type")) ?? "");
  const name = asText(dig(document, "name")) ?? fileName;
  const alias = name === fileName ? undefined : fileName;
  sources.resources.push({ kind: isTrigger ? "trigger" : kind, name, alias, properties, place });
}

export function addRuntime(sources: Sources, name: string, properties: Value | undefined): void {
  if (asKeyword(dig(properties, "type"), ["SelfHosted"])) sources.selfHostedRuntimes.push(name);
}

export function addGlobalParameters(sources: Sources, written: Value | undefined): void {
  sources.globalParameters = { ...sources.globalParameters, ...asObject(written) };
}
