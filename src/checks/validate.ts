import type { Finding } from "../definitions/findings.ts";
import { RESOURCE_KINDS, type Factory, type ResourceKind } from "../definitions/model.ts";
import type { Problem } from "../definitions/problems.ts";
import { allActivities } from "../definitions/references.ts";
import type { Trigger } from "../definitions/trigger-model.ts";
import { plainSecrets, selfHostedRuntime } from "./access.ts";
import { checkDateFormats } from "./date-formats.ts";
import { expressionsAt } from "./expressions.ts";
import { unknownColumns } from "./lookup-columns.ts";
import { checkPitfalls } from "./pitfalls.ts";
import { checkPortability } from "./portability.ts";
import { surveyOf, type Survey } from "./survey.ts";
import { checkWatermarks } from "./watermarks.ts";

export interface PipelineReport {
  name: string;
  /** Nothing is missing, and there is no error in it, what it uses or the pipelines it calls. */
  runnable: boolean;
  /** Features such as `activity:ExecuteDataFlow`, those of the pipelines it calls included. */
  missing: string[];
}

export interface Validation {
  /** By file, errors first. */
  problems: Problem[];
  pipelines: PipelineReport[];
}

const STORES: ResourceKind[] = ["dataset", "linkedService"];

const validations = new WeakMap<Factory, Validation>();

/** Worked out once for each factory, since the monitor asks at every poll. */
export function validateFactory(factory: Factory): Validation {
  const validation = validations.get(factory) ?? validate(factory);
  validations.set(factory, validation);
  return validation;
}

function validate(factory: Factory): Validation {
  const survey = surveyOf(factory);
  const findings = [
    ...factory.problems,
    ...factory.unreadable.flatMap(({ problems }) => problems),
    ...RESOURCE_KINDS.flatMap((kind) =>
      factory[`${kind}s`].names().flatMap((name) => survey.verdict(kind, name)?.findings ?? []),
    ),
    ...adviceOn(factory, survey),
  ];
  const unreadable = factory.unreadable.filter(({ kind }) => kind === "pipeline").map(({ name }) => name);
  const names = [...new Set([...factory.pipelines.names(), ...unreadable])].sort();
  return { problems: toProblems(findings), pipelines: names.map((name) => reportOn(factory, name)) };
}

/**
 * What keeps a pipeline or trigger from starting: its own errors, and those of the datasets and linked
 * services it uses. A trigger also has those of its pipelines. A called pipeline fails when it is called.
 */
export function blockersOf(factory: Factory, kind: "pipeline" | "trigger", name: string): Problem[] {
  const survey = surveyOf(factory);
  const verdicts = survey.reach(kind, name, STORES);
  const started = kind === "trigger" ? (verdicts[0]?.links ?? []) : [];
  const theirs = started.flatMap((pipeline) => survey.reach("pipeline", pipeline.name, STORES));
  return toProblems([...verdicts, ...theirs].flatMap(({ blockers }) => blockers));
}

/** A sentence for each misspelt key in a trigger, since it fires at other times than its author means. */
export function ignoredSettingsOf(factory: Factory, { name, place }: Trigger): string[] {
  return factory.problems
    .filter(
      ({ code, file, path }) =>
        code === "UnknownSetting" && file === place.file && path.startsWith(place.path),
    )
    .map(({ message, fix }) => `In the trigger "${name}", ${message} ${fix}`);
}

/** All that is wrong with a pipeline, with what it uses, and with the pipelines that it calls. */
export function problemsOfPipeline(factory: Factory, name: string): Problem[] {
  const place = factory.pipelines.get(name)?.place;
  const own = validateFactory(factory).problems.filter(
    ({ file, path }) => file === place?.file && path.startsWith(place.path),
  );
  const verdicts = surveyOf(factory).reach("pipeline", name, ["pipeline", ...STORES]);
  return toProblems([...own, ...verdicts.flatMap(({ findings, blockers }) => [...findings, ...blockers])]);
}

export function reportOn(factory: Factory, name: string): PipelineReport {
  const verdicts = surveyOf(factory).reach("pipeline", name, ["pipeline", ...STORES]);
  const missing = new Set(
    verdicts.flatMap(({ findings }) => findings.flatMap((finding) => finding.missing ?? [])),
  );
  const runnable = missing.size === 0 && verdicts.every(({ blockers }) => blockers.length === 0);
  return { name, runnable, missing: [...missing].sort() };
}

function adviceOn(factory: Factory, survey: Survey): Finding[] {
  const outlines = [...factory.pipelines].map((pipeline) => survey.outline(pipeline));
  return [
    ...checkWatermarks(outlines, factory),
    ...outlines.flatMap(unknownColumns),
    ...outlines.flatMap((outline) => {
      const { pipeline } = outline;
      // A secret in an inactive activity is just as readable.
      const secrets = [pipeline, ...allActivities(pipeline)].flatMap(plainSecrets);
      return [...checkPitfalls(outline, factory), ...checkPortability(outline), ...secrets];
    }),
    ...[...factory.datasets].flatMap((dataset) => [
      ...plainSecrets(dataset),
      ...checkDateFormats(expressionsAt(dataset.typeProperties, dataset.place, "typeProperties")),
    ]),
    ...[...factory.linkedServices].flatMap((service) => [
      ...plainSecrets(service),
      ...selfHostedRuntime(service),
    ]),
    ...[...factory.triggers]
      .flatMap(({ pipelines }) => pipelines)
      .flatMap(({ parameters, place }) => checkDateFormats(expressionsAt(parameters, place, "parameters"))),
  ];
}

/** Several activities can find one thing in a dataset, and one template parameter can be read in many places. */
function toProblems(findings: Finding[]): Problem[] {
  const distinct = new Map<string, Problem>();
  for (const { severity, code, file, path, message, fix } of findings) {
    const key = [file, code === "UnsetParameter" ? "" : path, code, message].join("\n");
    // A misspelt key in a dataset is an error if any one activity deletes by it.
    if (!distinct.has(key) || severity === "error")
      distinct.set(key, { severity, code, file, path, message, fix });
  }
  const order = (a: string, b: string): number => Number(a > b) - Number(a < b);
  return [...distinct.values()].sort((a, b) => order(a.file, b.file) || order(a.severity, b.severity));
}
