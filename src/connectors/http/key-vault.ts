import { asText } from "../../definitions/fields.ts";
import type { ResolvedLinkedService } from "../../definitions/resolve.ts";
import { UserError } from "../../values/errors.ts";
import { parseJsonObject } from "../../values/json.ts";
import { dig, property, type Value } from "../../values/value.ts";
import type { ConnectionOptions } from "../connector.ts";
import { below, locateService, serviceBinding, tryLocate } from "./addresses.ts";
import type { HttpClient } from "./client.ts";
import { withRetries } from "./retries.ts";

const API_VERSION = "7.4";
const TIMEOUT_MS = 60_000;
/** Matches a vault's origin or a token's audience, in any Azure cloud, and captures the audience's host. */
const VAULT = /^https:\/\/(?:[\w-]+\.)?(vault\.(?:azure\.net|azure\.cn|usgovcloudapi\.net))\/?$/i;

/** What it takes to follow a Key Vault reference. An activity's context is one. */
export interface VaultAccess {
  signal: AbortSignal;
  linkedService(reference: Value | undefined): ResolvedLinkedService;
}

/** Undefined for a value that is no Key Vault reference, or that `secrets` in millrace.json has to answer. */
export function secretInVault(
  reference: Value | undefined,
  options: ConnectionOptions,
  access: VaultAccess,
): { service: ResolvedLinkedService; name: string; version?: string } | undefined {
  const name = asText(dig(reference, "secretName"));
  const store = dig(reference, "store");
  if (name === undefined || store === undefined || hasStandIn(name, options)) return undefined;
  const service = access.linkedService(store);
  if (options.mode === "local" && !serviceBinding(service, "baseUrl", options)) return undefined;
  return { service, name, version: asText(dig(reference, "secretVersion")) };
}

/** Undefined where `secretInVault` is. */
export async function readFromVault(
  reference: Value | undefined,
  http: HttpClient,
  access: VaultAccess,
): Promise<string | undefined> {
  const { signal } = access;
  const wanted = secretInVault(reference, http.options, access);
  if (!wanted) return undefined;
  const { service, name, version } = wanted;
  const vault = locateService(service, "baseUrl", http.options);
  const path = [name, version]
    .flatMap((step) => (step === undefined ? [] : encodeURIComponent(step)))
    .join("/");
  const request = {
    method: "GET",
    address: { ...vault, url: below(vault.url, `secrets/${path}?api-version=${API_VERSION}`) },
    headers: {},
    token: await http.tokens.get(
      `https://${VAULT.exec(vault.writtenOrigin)?.[1] ?? "vault.azure.net"}`,
      signal,
    ),
    timeoutMs: TIMEOUT_MS,
    signal,
  };
  const { status, text } = await withRetries(true, { signal, now: Date.now }, () => http.send(request));
  const secret = dig(parseJsonObject(text), "value");
  if (status === 200 && typeof secret === "string") return secret;
  if (status === 408 || status === 429 || status >= 500) {
    throw new UserError(
      "VaultUnavailable",
      `${vault.url.origin} answered ${status} when asked for the secret "${name}". Try again later.`,
    );
  }
  const advice =
    status === 401 || status === 403
      ? "Give the identity the Key Vault Secrets User role, and check the vault's firewall."
      : "Check the secret's name and version, and the vault's address.";
  throw new UserError(
    "SecretNotSupplied",
    `${vault.url.origin} answered ${status} and did not give the secret "${name}". ${advice}`,
  );
}

/** The secret that a GET asks for, if the call is to a vault. `resource` is what its token is for. */
export function secretAskedFor(url: URL, resource: string | undefined): string | undefined {
  const isVault = VAULT.test(url.origin) || VAULT.test(resource ?? "");
  return isVault ? /^\/+secrets\/([\w-]+)(?:\/+\w*)?\/?$/i.exec(url.pathname)?.[1] : undefined;
}

/** Whether `secrets` in millrace.json is what answers a call for this secret, or has to. */
export function isAnsweredBySettings(name: string, url: URL, options: ConnectionOptions): boolean {
  return hasStandIn(name, options) || !tryLocate(url, options);
}

function hasStandIn(name: string, { settings }: ConnectionOptions): boolean {
  return property(settings.secrets, name) !== undefined;
}
