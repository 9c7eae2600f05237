// The arguments of infra/main.bicep that follow from a factory.
import { asText } from "../../definitions/fields.ts";
import type { BlobEventsTrigger } from "../../definitions/trigger-model.ts";
import { storageAccountOf } from "../../definitions/triggers/read-blob-events.ts";
import { dig, property } from "../../values/value.ts";
import type { FactoryFiles } from "./factory-files.ts";
import { ROLES, type GrantNeed } from "./needs.ts";

/** Event Grid's limit on the values of a subscription's filters. */
const MAX_PREFIXES = 25;
const RESOURCE_GROUP = /^\/subscriptions\/([\da-f-]{36})\/resourceGroups\/([^/]+)\//i;

interface StorageAccountParameter {
  name: string;
  subscriptionId?: string;
  resourceGroup?: string;
  access: "none" | "read" | "write";
  sendsEvents: boolean;
  subjectPrefixes?: string[];
}

export interface TemplateParameters {
  storageAccounts: StorageAccountParameter[];
  keyVaults: { name: string }[];
}

export function templateParameters(files: FactoryFiles, grants: GrantNeed[]): TemplateParameters {
  const granted = (role: string): string[] =>
    grants.flatMap(({ grant, on, byTemplate }) => (byTemplate && grant === role ? (on ?? []) : []));
  const [read, written] = [granted(ROLES.read), granted(ROLES.write)];
  const triggers = [...files.factory.triggers].filter((trigger) => trigger.type === "BlobEventsTrigger");
  const names = new Set([...read, ...written, ...triggers.flatMap(({ account }) => account ?? [])]);
  const storageAccounts = [...names].sort().map((name): StorageAccountParameter => {
    const watchers = triggers.filter(({ account }) => account === name);
    return {
      name,
      ...groupOf(name, watchers, files),
      access: written.includes(name) ? "write" : read.includes(name) ? "read" : "none",
      sendsEvents: watchers.length > 0,
      ...prefixesOf(watchers),
    };
  });
  return { storageAccounts, keyVaults: granted(ROLES.secrets).map((name) => ({ name })) };
}

/** In the form that `az deployment group create --parameters` reads. */
export function parameterFile(parameters: TemplateParameters): object {
  return {
    $schema: "https://schema.management.azure.com/schemas/2019-04-01/deploymentParameters.json#",
    contentVersion: "1.0.0.0",
    parameters: {
      storageAccounts: { value: parameters.storageAccounts },
      keyVaults: { value: parameters.keyVaults },
    },
  };
}

/** Only a trigger's `scope` says where an account is. */
function groupOf(
  account: string,
  watchers: BlobEventsTrigger[],
  { settings, resources }: FactoryFiles,
): Pick<StorageAccountParameter, "subscriptionId" | "resourceGroup"> {
  const scopes = watchers.map(({ name }) => {
    const given = property(settings.content.triggers ?? {}, name)?.scope;
    if (given !== undefined) return typeof given === "string" ? given : process.env[given.env];
    const written = resources.find((source) => source.kind === "trigger" && source.name === name);
    return asText(dig(written?.properties, "typeProperties", "scope"));
  });
  const id = scopes.find((scope) => scope !== undefined && storageAccountOf(scope) === account);
  const [, subscriptionId, resourceGroup] = RESOURCE_GROUP.exec(id?.trim() ?? "") ?? [];
  // Samples have a subscription of zeros.
  return /[^0-]/.test(subscriptionId ?? "") ? { subscriptionId, resourceGroup } : {};
}

/** By container, so that a change of folder needs no new deployment of the template. */
function prefixesOf(watchers: BlobEventsTrigger[]): Pick<StorageAccountParameter, "subjectPrefixes"> {
  const containers = watchers.map(({ blobPathBeginsWith }) => /^\/[^/]+\/?/.exec(blobPathBeginsWith ?? ""));
  const prefixes = new Set(
    containers.map((match) => `/blobServices/default/containers${match?.[0].toLowerCase()}`),
  );
  const isNarrow = !containers.includes(null) && prefixes.size > 0 && prefixes.size <= MAX_PREFIXES;
  return isNarrow ? { subjectPrefixes: [...prefixes].sort() } : {};
}
