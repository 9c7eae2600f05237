// Warnings about pipelines that run, but probably not as their author meant.
import { asBoolean, asInteger, asKeyword, asList, asText } from "../definitions/fields.ts";
import { caution, type Finding } from "../definitions/findings.ts";
import type { Factory, Pipeline } from "../definitions/model.ts";
import { within } from "../definitions/problems.ts";
import { isDynamic } from "../expressions/evaluate.ts";
import type { Call } from "../expressions/inspect.ts";
import { stringifyJson } from "../values/json.ts";
import { dig } from "../values/value.ts";
import { checkDateFormats } from "./date-formats.ts";
import { expressionsAt, isAmong, pipelineMember, readsNamed } from "./expressions.ts";
import { hiddenFailures } from "./hidden-failures.ts";
import { callsOf, type Node, type Outline } from "./outline.ts";
import { missingPathArguments } from "./path-arguments.ts";

const SQL_KEY = /^(?:\w*query|preCopyScript|scripts)$/i;
const FACTORY_API =
  /providers\/Microsoft\.DataFactory\/factories|\.dev\.azuresynapse\.net\/(?:pipeline|trigger|query)/i;

export function checkPitfalls(outline: Outline, factory: Factory): Finding[] {
  return [
    ...outline.active.flatMap((node) => [
      ...sharedVariable(node, outline),
      ...unreadExists(node, outline),
      ...factoryApiCall(node),
      ...checkDateFormats(node.expressions),
      ...missingPathArguments(node.activity, factory),
    ]),
    ...hiddenFailures(outline, factory),
    ...fileNamesInSql(outline, factory),
  ];
}

/** Setting a flag from a parallel loop is harmless. Reading back a value that differs by item is not. */
function sharedVariable({ type, activity, containers }: Node, { active }: Outline): Finding[] {
  if (type !== "setvariable" || !isDynamic(dig(activity.typeProperties, "value"))) return [];
  const loop = containers.find(isParallelLoop);
  const variable = asText(dig(activity.typeProperties, "variableName"));
  if (!loop || variable === undefined) return [];
  const isRead = (call: Call): boolean => readsNamed(call, "variables", variable);
  if (!active.some((node) => node.containers.includes(loop) && callsOf(node).some(isRead))) return [];
  const cause = `The iterations of "${loop.name}" run at once and share "${variable}", so one can read another's value.`;
  const fix = 'Use the expression in place of the variable, or set "isSequential" to true.';
  return [caution(activity.place, "SharedVariable", cause, fix)];
}

function isParallelLoop({ type, activity: { typeProperties } }: Node): boolean {
  const isSequential = asBoolean(dig(typeProperties, "isSequential"));
  return type === "foreach" && !isSequential && asInteger(dig(typeProperties, "batchCount")) !== 1;
}

function unreadExists(node: Node, { active }: Outline): Finding[] {
  const { name, type, activity, siblings } = node;
  const fields = type === "getmetadata" ? asList(dig(activity.typeProperties, "fieldList")) : [];
  if (!fields.some((field) => asKeyword(field, ["exists"]))) return [];
  const reads = active.flatMap(callsOf).filter((call) => readsNamed(call, "activity", name));
  // Reading another field fails when the file is missing, which also stops the run.
  if (reads.length > 0 || !siblings.some(({ parents }) => parents.includes(node))) return [];
  const cause = `With "exists" in its list, "${name}" succeeds even when nothing is there, and no activity reads the answer.`;
  const fix = `Follow it with an IfCondition on @activity('${name}').output.exists.`;
  return [caution(within(activity.place, "typeProperties", "fieldList"), "ExistsNotTested", cause, fix)];
}

function factoryApiCall({ activity }: Node): Finding[] {
  const url = dig(activity.typeProperties, "url");
  if (url === undefined || !FACTORY_API.test(stringifyJson(url))) return [];
  const cause = "This calls Data Factory's own API, so it acts on the factory in Azure and not on Millrace.";
  const fix = "Point it at Millrace's API, which has the same routes, or use ExecutePipeline.";
  return [caution(within(activity.place, "typeProperties", "url"), "FactoryApiCall", cause, fix)];
}

function fileNamesInSql({ pipeline, active }: Outline, factory: Factory): Finding[] {
  const queries = active
    .flatMap((node) => node.expressions)
    .filter(({ steps }) => steps[0] === "typeProperties" && steps.some((step) => SQL_KEY.test(String(step))))
    .filter(({ steps, calls }) => !steps.includes("parameters") && !calls.some(escapesQuotes));
  const fromEvents = queries.length > 0 ? eventParameters(pipeline, factory) : [];
  const isFromEvent = (call: Call): boolean =>
    readsEventPath(call) || isAmong(pipelineMember(call, "parameters")?.name ?? "", fromEvents);
  const cause =
    "An event's file name or folder goes into this SQL text, so whoever can upload a file can run SQL.";
  const fix = "Pass it as a parameter of a stored procedure or script.";
  return queries
    .filter(({ calls }) => calls.some(isFromEvent))
    .map(({ place }) => caution(place, "FileNameInSql", cause, fix));
}

/** The pipeline's parameters that a trigger fills from an event's path. */
function eventParameters(pipeline: Pipeline, factory: Factory): string[] {
  return [...factory.triggers]
    .flatMap((trigger) => trigger.pipelines)
    .filter(({ name }) => factory.pipelines.get(name) === pipeline)
    .flatMap(({ parameters, place }) => expressionsAt(parameters, place, "parameters"))
    .filter(({ calls }) => calls.some(readsEventPath))
    .map(({ steps }) => String(steps[1]));
}

function readsEventPath({ name, properties }: Call): boolean {
  return (
    name.startsWith("trigger") && /^(?:fileName|folderPath|url|files)$/i.test(properties.at(-1)?.name ?? "")
  );
}

function escapesQuotes(call: Call): boolean {
  return call.name === "replace" && call.arguments[1] === "'";
}
