// Goes through all that a factory can do, and notes what each part needs. It reads no secret and contacts nothing.
import { surveyOf } from "../../checks/survey.ts";
import { bindingOf } from "../../connectors/bindings.ts";
import { boundProperties } from "../../connectors/blob/account.ts";
import type { ConnectionOptions } from "../../connectors/connector.ts";
import { IDENTITIES } from "../../connectors/http/authentication.ts";
import { storageServices } from "../../connectors/local-accounts.ts";
import { asBoolean, asKeyword, asObject, asText } from "../../definitions/fields.ts";
import { caution, mistake } from "../../definitions/findings.ts";
import type { Activity, Declaration, Factory, Reference } from "../../definitions/model.ts";
import { within } from "../../definitions/problems.ts";
import { referenceName } from "../../definitions/read-reference.ts";
import { variableNamedBy } from "../../definitions/read-settings.ts";
import { referencesOf } from "../../definitions/references.ts";
import type { ResolvedLinkedService } from "../../definitions/resolve.ts";
import type { Trigger } from "../../definitions/trigger-model.ts";
import { walk } from "../../definitions/walk.ts";
import type { Scope } from "../../expressions/scope.ts";
import { UserError } from "../../values/errors.ts";
import { dig, property, type Value, type ValueObject } from "../../values/value.ts";
import type { FactoryFiles } from "./factory-files.ts";
import { foresee, UNKNOWN } from "./foresight.ts";
import { Needs, ROLES } from "./needs.ts";
import {
  addAccountGrant,
  addServiceNeeds,
  addTokenGrant,
  hostOfUrl,
  SIGN_IN_HOST,
  type ServiceUse,
} from "./service-needs.ts";

const FACTORY_ADDRESS = /^https:\/\/management\.azure\.com\/.*\/Microsoft\.DataFactory\/factories\/([^/?]+)/i;

type Named = Pick<Reference, "name" | "parameters">;

interface Walker {
  factory: Factory;
  /** Holds only what is the same for every run. */
  scope: Scope;
  options: ConnectionOptions;
  needs: Needs;
}

export async function surveyNeeds({ factory, settings }: FactoryFiles): Promise<Needs> {
  // This machine's variables say nothing of the app's settings.
  const globalParameters = Object.fromEntries(
    Object.entries(factory.globalParameters).filter(
      ([name]) => variablesIn(dig(settings.content.globalParameters, name) ?? null).length === 0,
    ),
  );
  const pipeline = (): ValueObject => ({ globalParameters, DataFactory: factory.name });
  const walker: Walker = {
    factory,
    scope: { nowMs: Date.now(), random: Math.random, pipeline },
    options: { mode: "azure", home: ".", settings: factory.settings, env: {} },
    needs: new Needs(),
  };
  for (const owner of factory.pipelines) {
    for (const { activity } of surveyOf(factory).outline(owner).active)
      await addActivity(walker, activity, `activity ${owner.name}/${activity.name}`);
  }
  for (const trigger of factory.triggers) await addTrigger(walker, trigger);
  addNotifications(walker);
  return walker.needs;
}

/** The environment variables that these settings name. */
export function variablesIn(settings: Value): string[] {
  const names = new Set<string>();
  walk(settings, (item) => {
    const name = variableNamedBy(item);
    if (name !== undefined) names.add(name);
  });
  return [...names].sort();
}

async function addActivity(walker: Walker, activity: Activity, user: string): Promise<void> {
  const { factory, scope } = walker;
  const settings = foresee(activity.typeProperties, scope);
  addVaults(walker, settings, user);
  if (asKeyword(activity.type, ["WebActivity", "WebHook"])) return addCall(walker, settings, user);

  const deletion = dig(settings, "source", "storeSettings", "deleteFilesAfterCompletion") ?? false;
  const deletes = asKeyword(activity.type, ["Delete"]) !== undefined || asBoolean(deletion) !== false;
  for (const reference of referencesOf(activity)) {
    // An activity names a store directly only to keep logs or staged files there.
    if (reference.kind === "linkedService") await addService(walker, reference, scope, "write");
    const dataset = reference.kind === "dataset" ? factory.datasets.get(reference.name) : undefined;
    if (!dataset) continue;
    const values = argumentsOf(dataset.parameters, reference, scope);
    const writes = deletes || activity.outputs.some(({ place }) => place === reference.place);
    const inner = { ...scope, dataset: () => values };
    await addService(walker, dataset.linkedService, inner, writes ? "write" : "read");
  }
}

function argumentsOf(declared: Declaration[], { parameters }: Named, scope: Scope): ValueObject {
  return Object.fromEntries(
    declared.map(({ name, defaultValue = UNKNOWN }) => {
      const given = dig(parameters, name);
      return [name, given === undefined ? defaultValue : foresee(given, scope)];
    }),
  );
}

function foreseeService(walker: Walker, reference: Named, scope: Scope): ResolvedLinkedService | undefined {
  const written = walker.factory.linkedServices.get(reference.name);
  if (!written) return undefined;
  const values = argumentsOf(written.parameters, reference, scope);
  const typeProperties = foresee(written.typeProperties, { ...scope, linkedService: () => values });
  return { name: written.name, type: written.type, typeProperties: asObject(typeProperties) };
}

async function addService(
  walker: Walker,
  reference: Named,
  scope: Scope,
  access: ServiceUse["access"],
): Promise<void> {
  const { factory, options, needs } = walker;
  const service = foreseeService(walker, reference, scope);
  const place = factory.linkedServices.get(reference.name)?.place;
  const { folder, database } = bindingOf(reference.name, options);
  if (!service || !place || folder !== undefined || database !== undefined) return;
  const user = `linked service ${service.name}`;
  addVaults(walker, boundProperties(service, options), user);
  try {
    await addServiceNeeds({ service, access, user, options, needs });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const [cause = "", fix = "Change the linked service."] = error.message.split(/(?<=\.) (?=Bind|Move)/);
    const locked = within(place, "typeProperties", "encryptedCredential");
    needs.addProblem(
      cause.includes("encryptedCredential")
        ? mistake(locked, "EncryptedCredential", cause, fix)
        : caution(within(place, "typeProperties"), error.code, cause, fix),
    );
  }
}

function addVaults(walker: Walker, settings: Value, user: string): void {
  const { scope, options, needs } = walker;
  walk(settings, (item) => {
    const [secret, store] = [asText(dig(item, "secretName")), dig(item, "store")];
    const name = referenceName(store);
    if (secret === undefined || name === undefined || property(options.settings.secrets, secret)) return;
    const vault = foreseeService(walker, { name, parameters: asObject(dig(store, "parameters")) }, scope);
    const properties = vault && boundProperties(vault, options);
    const host = hostOfUrl(bindingOf(name, options).url ?? dig(properties, "baseUrl"), options);
    needs.addHost(host, user);
    addVaultGrant(needs, host, user);
  });
}

const vaultAt = (host: string | undefined): string | undefined => /^([\w-]+)\.vault\./.exec(host ?? "")?.[1];

function addVaultGrant(needs: Needs, host: string | undefined, user: string): void {
  needs.addGrant(ROLES.secrets, vaultAt(host) ?? host, user, vaultAt(host) !== undefined);
}

function addCall({ factory, options, needs }: Walker, settings: Value, user: string): void {
  const [, managed] = FACTORY_ADDRESS.exec(asText(dig(settings, "url")) ?? "") ?? [];
  // The app answers for itself.
  if (managed?.toLowerCase() === factory.name.toLowerCase()) return;
  const host = hostOfUrl(dig(settings, "url"), options);
  const type = dig(settings, "authentication", "type");
  needs.addHost(host, user);
  if (asKeyword(type, ["ServicePrincipal"])) needs.addHost(SIGN_IN_HOST, user);
  if (!asKeyword(type, IDENTITIES)) return;
  const isForVault = /^https:\/\/vault\./i.test(asText(dig(settings, "authentication", "resource")) ?? "");
  if (isForVault && asKeyword(dig(settings, "method"), ["GET"])) addVaultGrant(needs, host, user);
  else addTokenGrant(needs, host, user);
}

async function addTrigger(walker: Walker, trigger: Trigger): Promise<void> {
  const { factory, scope, options, needs } = walker;
  const user = `trigger ${trigger.name}`;
  const subscription = "An event subscription";
  if (trigger.type === "CustomEventsTrigger") needs.addGrant(subscription, trigger.topic, user);
  if (trigger.type !== "BlobEventsTrigger") return;
  const { account, catchUpEveryMs } = trigger;
  needs.addGrant(subscription, account, user, true);
  if (account === undefined || catchUpEveryMs === undefined) return;

  // The catch-up listing signs in as a linked service on that account does, a bound one first.
  const linked = storageServices(factory, options).filter((service) => service.account === account);
  const names = linked.map(({ service }) => service.name);
  const name = names.find((one) => property(factory.settings.linkedServices, one)) ?? names[0];
  if (name !== undefined) return addService(walker, { name, parameters: {} }, scope, "read");
  const host = `${account}.blob.core.windows.net`;
  needs.addHost(host, user);
  addAccountGrant(needs, ROLES.read, host, user);
}

function addNotifications({ factory, options, needs }: Walker): void {
  for (const { webhook, eventGridTopic, key } of factory.settings.notifications ?? []) {
    const host = hostOfUrl(webhook ?? eventGridTopic, options);
    needs.addHost(host, "notifications");
    if (eventGridTopic !== undefined && key === undefined)
      needs.addGrant("EventGrid Data Sender", host, "notifications");
  }
}
