// Warnings about how a factory reaches its stores.
import { asText, asWrappedText } from "../definitions/fields.ts";
import { caution, type Finding } from "../definitions/findings.ts";
import type { Declaration, LinkedService } from "../definitions/model.ts";
import { within, type Place } from "../definitions/problems.ts";
import { inlineSecretsIn, isPlaceholder } from "../definitions/secrets.ts";
import { dig, type ValueObject } from "../values/value.ts";

const HOST_KEY = /^(?:server|host|\w*ur[il]|\w*endpoint)$/i;

interface SecretHolder {
  place: Place;
  typeProperties?: ValueObject;
  parameters?: Declaration[];
}

export function plainSecrets({ place, typeProperties = {}, parameters = [] }: SecretHolder): Finding[] {
  const defaults = parameters.filter(
    ({ type, defaultValue }) => type === "SecureString" && !isPlaceholder(asText(defaultValue) ?? ""),
  );
  const cause = "A secret is written here in plain text, where anyone who can read the definition has it.";
  const fix = 'Rotate it, and read it from Key Vault. "secrets" in millrace.json can stand in for the vault.';
  return [
    ...inlineSecretsIn(typeProperties).map(({ steps }) => within(place, "typeProperties", ...steps)),
    ...defaults.map(({ name }) => within(place, "parameters", name, "defaultValue")),
  ].map((at) => caution(at, "PlainSecret", cause, fix));
}

export function selfHostedRuntime(service: LinkedService): Finding[] {
  if (!service.isSelfHosted) return [];
  const host = hostOf(service.typeProperties) ?? `the server behind "${service.name}"`;
  const cause = `Millrace does not use the self-hosted runtime "${service.connectVia}", and connects directly.`;
  const fix = `Give the machine or Functions app a network route to ${host}.`;
  return [caution(within(service.place, "connectVia"), "SelfHostedRuntime", cause, fix)];
}

/** Only the host's name, since the text around it may hold a password. */
function hostOf(typeProperties: ValueObject): string | undefined {
  const connectionString = asWrappedText(dig(typeProperties, "connectionString")) ?? "";
  const address =
    /(?:^|;)\s*(?:data source|server|host|address)\s*=\s*([^;]+)/i.exec(connectionString)?.[1] ??
    asWrappedText(Object.entries(typeProperties).find(([key]) => HOST_KEY.test(key))?.[1]);
  if (address === undefined || /^@|@\{|^[a-z]:\\/i.test(address)) return undefined;
  return /^(?:\w+:\/\/(?:.*@)?|tcp:|\\\\)?([\w.-]+)/i.exec(address)?.[1];
}
