// What is harmless on a laptop, and wrong or unsafe in a package.
import { caution, mistake } from "../../definitions/findings.ts";
import { readJsonFile, shownPath } from "../../definitions/json-file.ts";
import { within, type PathStep, type Place, type Problem } from "../../definitions/problems.ts";
import type { WrittenSettings } from "../../definitions/read-settings.ts";
import { inlineSecretsIn } from "../../definitions/secrets.ts";
import type { Value } from "../../values/value.ts";
import type { FactoryFiles } from "./factory-files.ts";

export function diskBindings({ content, place }: WrittenSettings): Problem[] {
  return Object.entries(content.linkedServices ?? {}).flatMap(([name, binding]) =>
    (["folder", "database"] as const)
      .filter((key) => binding[key] !== undefined)
      .map((key) =>
        mistake(
          within(place, "linkedServices", name, key),
          "InvalidBinding",
          `Linked service "${name}" is bound to a local ${key}, but a Functions app's disk does not last.`,
          "Keep a settings file for Azure without this binding, and name it with --config. It may be just {}.",
        ),
      ),
  );
}

/** Validation reports those in pipelines, datasets and linked services. */
export function packagedSecrets(files: FactoryFiles): Problem[] {
  const cause = "A secret is written here in plain text, and goes into the package.";
  const fix = 'Give it in millrace.json as {"env": "<NAME>"}, and make that an app setting.';
  return [
    ...secretsInSettings(files.settings),
    ...secretsInParameters(files),
    ...secretsInTriggers(files),
  ].map((place) => caution(place, "PlainSecret", cause, fix));
}

function secretsInSettings({ content, place }: WrittenSettings): Place[] {
  const { secrets = {}, ...rest } = content;
  const { notifications = [] } = rest;
  const paths: PathStep[][] = [
    ...Object.keys(secrets).flatMap((name) => (typeof secrets[name] === "string" ? [["secrets", name]] : [])),
    ...notifications.flatMap(({ key }, at) =>
      typeof key === "string" ? [["notifications", at, "key"]] : [],
    ),
    ...inlineSecretsIn(rest as Value).map(({ steps }) => steps),
  ];
  return paths.map((steps) => within(place, ...steps));
}

function secretsInParameters({ parametersFile, folder }: FactoryFiles): Place[] {
  if (parametersFile === undefined) return [];
  const root = { file: shownPath(parametersFile, folder), path: "$" };
  const { value = null } = readJsonFile(parametersFile, root.file, { allowComments: true });
  return inlineSecretsIn(value).map(({ steps }) => within(root, ...steps));
}

function secretsInTriggers({ resources }: FactoryFiles): Place[] {
  return resources
    .filter(({ kind }) => kind === "trigger")
    .flatMap(({ properties, place }) =>
      inlineSecretsIn(properties).map(({ steps }) => within(place, ...steps)),
    );
}
