import { isIP } from "node:net";
import { asKeyword, asText } from "../../definitions/fields.ts";
import type { ResolvedLinkedService } from "../../definitions/resolve.ts";
import { dig } from "../../values/value.ts";
import { needsConnectionString } from "../bindings.ts";
import type { ConnectionOptions, Reveal } from "../connector.ts";
import { isOtherCloud, OTHER_CLOUD } from "../identity.ts";
import { ADDRESS_KEYS, boundProperties } from "./account.ts";

/** How to reach an account. It holds secrets: never log, store or return one. */
export type SignIn =
  | { method: "connectionString"; connectionString: string }
  | { method: "accountKey"; endpoint: string; account: string; key: string }
  /** The signature is in the URL; without one, access is anonymous. */
  | { method: "sas"; url: string }
  | { method: "servicePrincipal"; endpoint: string; tenant: string; clientId: string; secret: string }
  | { method: "identity"; endpoint: string };

type Lookup = (key: string) => Promise<string | undefined>;

export async function signInFor(
  service: ResolvedLinkedService,
  options: ConnectionOptions,
  reveal: Reveal,
): Promise<SignIn> {
  const properties = boundProperties(service, options);
  const text: Lookup = async (key) => asText(await reveal(dig(properties, key)))?.trim();
  const refuse = (cause: string): never => needsConnectionString(service.name, cause);
  const isEncrypted = asText(dig(properties, "encryptedCredential")) !== undefined;
  const refuseForNoSecret = (): never =>
    refuse(
      isEncrypted
        ? "keeps its secret in encryptedCredential, which only the original factory can read"
        : "has no key, signature or secret to sign in with",
    );

  const connectionString = await text("connectionString");
  if (connectionString !== undefined) {
    return {
      method: "connectionString",
      connectionString: (await complete(connectionString, text)) ?? refuseForNoSecret(),
    };
  }
  const address = (await Promise.all(ADDRESS_KEYS.map(text))).find((candidate) => candidate !== undefined);
  if (address === undefined) return isEncrypted ? refuseForNoSecret() : refuse("names no storage account");
  const { endpoint, account, query } =
    parseAddress(address) ?? refuse("has an address that is not an HTTP URL");

  const signature = (await text("sasToken"))?.replace(/^\?/, "") ?? query;
  if (signature !== "") return { method: "sas", url: `${endpoint}?${signature}` };
  if (asKeyword(await text("authenticationType"), ["Anonymous"])) return { method: "sas", url: endpoint };
  const key = await text("accountKey");
  if (key !== undefined) return { method: "accountKey", endpoint, account, key };

  const clientId = await text("servicePrincipalId");
  if (clientId !== undefined) {
    if (asKeyword(await text("servicePrincipalCredentialType"), ["ServicePrincipalCert"])) {
      refuse("signs in with a certificate, which Millrace cannot do");
    }
    if (isOtherCloud(await text("azureCloudType"))) refuse(OTHER_CLOUD);
    const secret =
      (await text("servicePrincipalKey")) ??
      (await text("servicePrincipalCredential")) ??
      refuseForNoSecret();
    const tenant = (await text("tenant")) ?? refuse("has a service principal but no tenant");
    return { method: "servicePrincipal", endpoint, tenant, clientId, secret };
  }
  if (isEncrypted || (await text("sasUri")) !== undefined) refuseForNoSecret();
  // Asking for a token would leave the machine, wherever the address points.
  if (options.mode === "local")
    refuse("has no key or signature, and an Azure identity is used only with --live");
  return { method: "identity", endpoint };
}

/** ADF keeps the key beside the string and leaves out parts that the SDK insists on. Undefined with no secret. */
async function complete(connectionString: string, text: Lookup): Promise<string | undefined> {
  const has = (part: string): boolean => new RegExp(`(?:^|;)\\s*${part}=[^;]`, "i").test(connectionString);
  if (has("UseDevelopmentStorage") || has("SharedAccessSignature")) return connectionString;
  const parts = connectionString.split(";").filter((part) => /=./.test(part));
  if (!has("AccountKey")) {
    const key = await text("accountKey");
    if (key === undefined) return undefined;
    parts.push(`AccountKey=${key}`);
  }
  if (!has("DefaultEndpointsProtocol")) parts.unshift("DefaultEndpointsProtocol=https");
  if (!has("EndpointSuffix")) parts.push("EndpointSuffix=core.windows.net");
  return parts.join(";");
}

/** Any container or blob in the address is dropped, because a dataset's path starts at the account. */
function parseAddress(address: string): { endpoint: string; account: string; query: string } | undefined {
  if (!/^https?:/i.test(address) || !URL.canParse(address)) return undefined;
  const url = new URL(address);
  const query = url.search.slice(1);
  // An emulator has the account in its path.
  if (url.hostname === "localhost" || isIP(url.hostname.replace(/^\[|\]$/g, "")) !== 0) {
    const account = url.pathname.split("/")[1] ?? "";
    return { endpoint: `${url.origin}/${account}`, account, query };
  }
  return {
    endpoint: url.origin.replace(".dfs.", ".blob."),
    account: url.hostname.split(".")[0] ?? "",
    query,
  };
}
