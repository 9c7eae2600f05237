import { stringifyJson } from "../values/json.ts";
import { dig } from "../values/value.ts";
import { readGlobalParameters, settingsFrom, unmatchedSettings } from "./apply-settings.ts";
import { Catalog } from "./catalog.ts";
import { asText } from "./fields.ts";
import { caution, mistake } from "./findings.ts";
import { impliedLinkedServices } from "./implied-services.ts";
import { KIND_LABELS, type Factory, type Resource, type ResourceKind } from "./model.ts";
import type { Problem } from "./problems.ts";
import { readDataset, readLinkedService, readPipeline } from "./read-resources.ts";
import type { WrittenSettings } from "./read-settings.ts";
import type { Source, Sources } from "./sources.ts";
import { readTriggerWithSettings } from "./trigger-settings.ts";

type Faults = Pick<Factory, "unreadable" | "problems">;
type Reader<T> = (source: Source, problems: Problem[]) => T | undefined;

/** Reads each source into its typed definition, and applies the settings. */
export function assembleFactory(name: string, sources: Sources, written: WrittenSettings): Factory {
  const faults: Faults = { unreadable: [...sources.unreadable], problems: [...sources.problems] };
  const read = <T extends Resource>(kind: ResourceKind, reader: Reader<T>): Catalog<T> => {
    const ofKind = sources.resources.filter((source) => source.kind === kind);
    return new Catalog(withoutDuplicates(ofKind, faults).flatMap((one) => readOne(one, reader, faults)));
  };
  const factory: Factory = {
    name,
    pipelines: read("pipeline", readPipeline),
    datasets: read("dataset", readDataset),
    linkedServices: read("linkedService", (source, problems) =>
      readLinkedService(source, problems, sources.selfHostedRuntimes),
    ),
    triggers: read("trigger", (source, problems) => readTriggerWithSettings(source, problems, written)),
    globalParameters: readGlobalParameters(sources.globalParameters, written, faults.problems),
    settings: settingsFrom(written),
    ...faults,
  };
  const implied = impliedLinkedServices(factory, sources.expectedLinkedServices);
  factory.linkedServices = new Catalog([...factory.linkedServices, ...implied]);
  factory.problems.push(
    ...unmatchedSettings(factory, "linkedService", written),
    ...unmatchedSettings(factory, "trigger", written),
  );
  return factory;
}

function readOne<T>(source: Source, reader: Reader<T>, faults: Faults): T[] {
  const { kind, name, alias } = source;
  const problems: Problem[] = [];
  const resource = reader(source, problems);
  if (resource === undefined || problems.some(({ severity }) => severity === "error")) {
    faults.unreadable.push({ kind, name, alias, problems });
    return [];
  }
  faults.problems.push(...problems);
  const description = asText(dig(source.properties, "description"));
  const folder = asText(dig(source.properties, "folder", "name"));
  const labels = Object.entries({ alias, description, folder }).filter(([, text]) => text !== undefined);
  return [{ ...resource, ...Object.fromEntries(labels) }];
}

/** Of several definitions with one name, the one in a file of that name wins. Without one, none does. */
function withoutDuplicates(sources: Source[], faults: Faults): Source[] {
  const rivals = new Map<string, Source[]>();
  for (const source of sources) rivals.set(source.name, [...(rivals.get(source.name) ?? []), source]);
  return [...rivals.values()].flatMap((group) => {
    const [first, second] = group;
    if (!first || !second) return group;
    const isAgreed = new Set(group.map(({ properties }) => stringifyJson(properties))).size === 1;
    const named = group.filter(({ alias }) => alias === undefined);
    const winner = named.length === 1 ? named[0] : isAgreed ? first : undefined;
    const cause = `${(winner ?? first).place.file} also defines the ${KIND_LABELS[first.kind]} "${first.name}"`;
    const fix = 'Change "name" in one of them, or delete it.';
    if (!winner) {
      const problems = [mistake(second.place, "DuplicateResource", `${cause}.`, fix)];
      faults.unreadable.push({ kind: first.kind, name: first.name, problems });
      return [];
    }
    for (const { place } of group.filter((source) => source !== winner)) {
      faults.problems.push(caution(place, "DuplicateResource", `${cause}, so this one is not used.`, fix));
    }
    return [winner];
  });
}
