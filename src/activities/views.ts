// The same settings in two forms: as written, for `inspect`, and evaluated, for `run`.
import { Section } from "../connectors/section.ts";
import type { DatasetView } from "../copy/dataset.ts";
import type { FindService } from "../copy/log-settings.ts";
import { mistake, type Finding } from "../definitions/findings.ts";
import type { Activity, Dataset, Factory } from "../definitions/model.ts";
import { within } from "../definitions/problems.ts";
import { referenceName } from "../definitions/read-reference.ts";
import { property, type Value, type ValueObject } from "../values/value.ts";
import type { ActivityContext, ActivityInput } from "./activity.ts";

/** One activity's definition, and what has been found wrong with it. */
export class Inspection {
  readonly findings: Finding[] = [];
  readonly properties: Section;
  readonly #activity: Activity;
  readonly #factory: Factory;

  constructor(activity: Activity, factory: Factory) {
    this.#activity = activity;
    this.#factory = factory;
    this.properties = new Section(
      activity.typeProperties,
      () => within(activity.place, "typeProperties"),
      this.findings,
    );
  }

  readonly findService: FindService = (reference) =>
    this.#factory.linkedServices.get(referenceName(reference) ?? "");

  /** Undefined if it cannot be followed. A reference to nothing is reported with the factory's other references. */
  dataset(slot: "dataset" | "inputs" | "outputs"): DatasetView | undefined {
    const { place, type, typeProperties } = this.#activity;
    const name =
      slot === "dataset" ? referenceName(property(typeProperties, slot)) : this.#activity[slot][0]?.name;
    if (name === undefined && !(slot === "dataset" && this.properties.isDynamic(slot))) {
      const where = slot === "dataset" ? within(place, "typeProperties") : place;
      const fix = `Name one in "${slot}", as {"referenceName": "<name>", "type": "DatasetReference"}.`;
      this.findings.push(mistake(where, "MissingDataset", `This ${type} has no dataset in "${slot}".`, fix));
    }
    const dataset = this.#factory.datasets.get(name ?? "");
    const service = dataset && this.#factory.linkedServices.get(dataset.linkedService.name);
    if (!service) return undefined;
    const root = new Section(rootOf(dataset), () => dataset.place, this.findings);
    return { name: dataset.name, type: dataset.type, root, service };
  }
}

/** For the activities that take one dataset in `typeProperties.dataset`. */
export function inspectWith(
  read: (properties: Section, dataset: DatasetView, findService: FindService) => unknown,
): (activity: Activity, factory: Factory) => Finding[] {
  return (activity, factory) => {
    const inspection = new Inspection(activity, factory);
    const dataset = inspection.dataset("dataset");
    if (dataset) read(inspection.properties, dataset, inspection.findService);
    return inspection.findings;
  };
}

/** For the activities whose settings are all their own. */
export function inspectProperties(
  read: (properties: Section) => unknown,
): (activity: Activity, factory: Factory) => Finding[] {
  return (activity, factory) => {
    const { properties, findings } = new Inspection(activity, factory);
    read(properties);
    return findings;
  };
}

export function propertiesOf(input: ActivityInput, context: ActivityContext): Section {
  return new Section(input.typeProperties, () => ({
    file: `Activity "${context.activityName}"`,
    path: "typeProperties",
  }));
}

export function serviceFinder(context: ActivityContext): FindService {
  return (reference) => context.linkedService(reference);
}

export function datasetOf(reference: Value | undefined, context: ActivityContext): DatasetView {
  const dataset = context.dataset(reference);
  const { name, type, linkedService } = dataset;
  const root = new Section(rootOf(dataset), () => ({ file: `Dataset "${name}"`, path: "properties" }));
  return { name, type, root, service: linkedService };
}

/** For the activities that take one dataset in `typeProperties.dataset`. */
export function onlyDatasetOf(input: ActivityInput, context: ActivityContext): DatasetView {
  return datasetOf(property(input.typeProperties, "dataset"), context);
}

function rootOf({ typeProperties, schema }: Pick<Dataset, "typeProperties" | "schema">): ValueObject {
  return { typeProperties, schema: schema ?? null };
}
