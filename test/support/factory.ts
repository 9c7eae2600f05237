import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { assembleFactory } from "../../src/definitions/assemble.ts";
import { asList, asText } from "../../src/definitions/fields.ts";
import { type Factory, RESOURCE_KINDS } from "../../src/definitions/model.ts";
import { checkSettings, factoryNameIn, noSettings } from "../../src/definitions/read-settings.ts";
import { addDocument, emptySources } from "../../src/definitions/sources.ts";
import { parseJson, stringifyJson } from "../../src/values/json.ts";
import { dig } from "../../src/values/value.ts";

/** ADF's JSON for each resource, and the content of `millrace.json`. */
export interface FactoryResources {
  pipelines?: unknown[];
  datasets?: unknown[];
  linkedServices?: unknown[];
  triggers?: unknown[];
  settings?: unknown;
}

/** The factory that these resources would give in a git folder, with no files. */
export function factoryFromResources(resources: FactoryResources): Factory {
  const json = parseJson(stringifyJson(resources));
  const sources = emptySources();
  for (const kind of RESOURCE_KINDS) {
    asList(dig(json, `${kind}s`)).forEach((document, index) => {
      const name = asText(dig(document, "name")) ?? `${kind}${index + 1}`;
      addDocument(sources, kind, document, `${kind}/${name}.json`, name);
    });
  }
  const written = noSettings(process.cwd());
  const settings = dig(json, "settings");
  if (settings !== undefined) written.content = checkSettings(settings, written.place);
  return assembleFactory(factoryNameIn(written) ?? "factory", sources, written);
}

/** Writes the resources in ADF's git layout, and `settings` as millrace.json. Returns the folder. */
export function writeFactory(folder: string, resources: FactoryResources): string {
  mkdirSync(join(folder, "pipeline"), { recursive: true });
  for (const kind of RESOURCE_KINDS) {
    for (const resource of resources[`${kind}s`] ?? []) {
      writeJson(join(folder, kind, `${(resource as { name: string }).name}.json`), resource);
    }
  }
  if (resources.settings !== undefined) writeJson(join(folder, "millrace.json"), resources.settings);
  return folder;
}

export function writeJson(path: string, content: unknown): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, stringifyJson(content, "  "));
}
