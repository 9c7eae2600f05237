import type { ResolvedLinkedService } from "../../definitions/resolve.ts";
import { dig, setProperty, type Value, type ValueObject } from "../../values/value.ts";
import { bindingOf, boundFolder, localAccountFolder, overridesOf } from "../bindings.ts";
import type { ConnectionOptions } from "../connector.ts";

/** The properties that say where an account is. */
export const ADDRESS_KEYS = ["connectionString", "sasUri", "serviceEndpoint", "url", "containerUri"];
const SECRET_KEYS = ["accountKey", "sasToken", "servicePrincipalKey", "servicePrincipalCredential"];

const ACCOUNT_NAME =
  /(?:^|;)\s*AccountName=([\w-]+)\s*(?:;|$)|(?:^\s*|BlobEndpoint=)https?:\/\/([a-z][\w-]*)[./]/i;

/** The account's name in the definition, else the linked service's name. Secrets are not consulted. */
export function accountNameOf(service: ResolvedLinkedService): string {
  for (const key of ADDRESS_KEYS) {
    const address = dig(service.typeProperties, key);
    const text = dig(address, "value") ?? address;
    const [, named, inUrl] = (typeof text === "string" && ACCOUNT_NAME.exec(text)) || [];
    const account = named ?? inUrl;
    if (account !== undefined) return account.toLowerCase();
  }
  return service.name;
}

/** The folder that stands in for the account; undefined when the real service is to be used. */
export function localFolderOf(
  service: ResolvedLinkedService,
  options: ConnectionOptions,
): string | undefined {
  const folder = boundFolder(service.name, options);
  if (folder !== undefined || options.mode !== "local") return folder;
  // A binding that gives only a key leaves the host to the definition, and that takes --live.
  if (setsAny(overridesOf(bindingOf(service.name, options)), ADDRESS_KEYS)) return undefined;
  return localAccountFolder(options.home, accountNameOf(service));
}

/** The definition's properties under the binding's. An address or a secret there displaces all of its kind. */
export function boundProperties(service: ResolvedLinkedService, options: ConnectionOptions): ValueObject {
  const binding = bindingOf(service.name, options);
  const overrides = overridesOf(binding);
  if (binding.connectionString !== undefined) return overrides;
  const displaced = [
    ...Object.keys(overrides),
    ...(Object.keys(overrides).length > 0 ? ["encryptedCredential"] : []),
    ...(setsAny(overrides, ADDRESS_KEYS) ? ADDRESS_KEYS : []),
    ...(setsAny(overrides, SECRET_KEYS) ? SECRET_KEYS : []),
  ].map((key) => key.toLowerCase());
  for (const [key, value] of Object.entries<Value>(service.typeProperties)) {
    if (!displaced.includes(key.toLowerCase())) setProperty(overrides, key, value);
  }
  return overrides;
}

function setsAny(properties: ValueObject, keys: string[]): boolean {
  return keys.some((key) => dig(properties, key) !== undefined);
}
