// What decides whether one resource can run. Advice that decides nothing is in pitfalls.ts and portability.ts.
import { ACTIVITY_TYPES, findActivityType } from "../activities/registry.ts";
import { unsupported, type Finding } from "../definitions/findings.ts";
import type { Activity, Dataset, Factory, LinkedService, Pipeline } from "../definitions/model.ts";
import { changeToNearest, within } from "../definitions/problems.ts";
import { referencesIn } from "../definitions/references.ts";
import type { Trigger } from "../definitions/trigger-model.ts";
import { findControl } from "../pipelines/control/registry.ts";
import { checkControl } from "./controls.ts";
import { expressionsAt, syntaxErrors } from "./expressions.ts";
import { checkGraph } from "./graph.ts";
import { checkLink, linksOf, toLink, type Link } from "./links.ts";
import { checkDimensionNames, checkPipelineNames, checkResourceNames } from "./names.ts";
import type { Outline } from "./outline.ts";
import { checkPolicy } from "./policy.ts";
import { checkTriggerDependencies } from "./trigger-dependencies.ts";
import { checkTriggerCycle } from "./trigger-graph.ts";
import { checkTriggerOutputs } from "./trigger-outputs.ts";
import { checkActivityReads } from "./visibility.ts";

export interface Checked {
  findings: Finding[];
  /** The resources that it uses directly. */
  links: Link[];
}

/** A test answers for this activity, so neither its settings nor the resources that it names are needed. */
export interface StubbedActivity extends Activity {
  isStubbed: true;
}

export function checkPipeline(outline: Outline, factory: Factory): Checked {
  const { pipeline, active } = outline;
  const real = active.filter(({ activity }) => !("isStubbed" in activity));
  const links = real.flatMap(({ activity }) => linksOf(activity));
  const dimensions = expressionsAt(pipeline.runDimensions ?? {}, pipeline.place, "runDimensions");
  const findings = [
    ...checkGraph(outline),
    ...syntaxErrors([...active.flatMap((node) => node.expressions), ...dimensions]),
    ...checkDimensionNames(dimensions, outline, factory),
    ...checkPipelineNames(outline, factory),
    ...checkActivityReads(outline),
    ...real.flatMap(({ activity }) => inspectActivity(activity, pipeline, factory)),
  ];
  return withLinks(findings, links, factory);
}

export function checkDataset(dataset: Dataset, factory: Factory): Checked {
  const { place, typeProperties, linkedService } = dataset;
  const expressions = [
    ...expressionsAt(typeProperties, place, "typeProperties"),
    ...expressionsAt(linkedService.parameters, linkedService.place, "parameters"),
  ];
  const findings = [
    ...syntaxErrors(expressions),
    ...checkResourceNames(dataset, "dataset", expressions, factory),
  ];
  return withLinks(findings, [toLink({ ...linkedService, kind: "linkedService" })], factory);
}

export function checkLinkedService(service: LinkedService, factory: Factory): Checked {
  const { place, typeProperties } = service;
  const expressions = expressionsAt(typeProperties, place, "typeProperties");
  const findings = [
    ...syntaxErrors(expressions),
    ...checkResourceNames(service, "linkedService", expressions, factory),
  ];
  return withLinks(
    findings,
    referencesIn(typeProperties, within(place, "typeProperties")).map(toLink),
    factory,
  );
}

export function checkTrigger(trigger: Trigger, factory: Factory): Checked {
  const findings = [
    ...trigger.pipelines.flatMap(({ parameters, place }) => {
      const expressions = expressionsAt(parameters, place, "parameters");
      return [...syntaxErrors(expressions), ...checkTriggerOutputs(trigger, expressions)];
    }),
    ...checkTriggerDependencies(trigger, factory),
    ...checkTriggerCycle(trigger, factory),
  ];
  const links = trigger.pipelines.map((reference) => toLink({ ...reference, kind: "pipeline" }));
  return withLinks(findings, links, factory);
}

function withLinks(findings: Finding[], links: Link[], factory: Factory): Checked {
  return { findings: [...findings, ...links.flatMap((link) => checkLink(link, factory))], links };
}

function inspectActivity(activity: Activity, pipeline: Pipeline, factory: Factory): Finding[] {
  const { type, place } = activity;
  const control = findControl(type);
  if (control) return checkControl(control, activity, pipeline);
  const known = findActivityType(type);
  if (known) return [...checkPolicy(activity), ...known.inspect(activity, factory)];
  const supported = ACTIVITY_TYPES.map((one) => one.type);
  const fix = changeToNearest(type, supported, 'Replace the activity, or set its "state" to "Inactive".');
  return [
    unsupported(within(place, "type"), `activity:${type}`, `Millrace does not run ${type} activities.`, fix),
  ];
}
