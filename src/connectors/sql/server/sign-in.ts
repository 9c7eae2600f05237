import type { ConnectionOptions } from "../../connector.ts";
import { isOtherCloud, OTHER_CLOUD, type ServicePrincipal } from "../../identity.ts";

export type SignIn =
  | { method: "sql" | "windows"; userName: string; password: string }
  | { method: "servicePrincipal"; principal: ServicePrincipal }
  /** With no client id, the app's own. */
  | { method: "identity"; clientId?: string };

/** A linked service's properties, with secrets revealed only when they are asked for. */
export interface Reader {
  has(name: string): boolean;
  text(name: string): Promise<string | undefined>;
  keyword<T extends string>(name: string, keywords: readonly T[]): Promise<T | undefined>;
  /** `cause` completes "Linked service X ...". */
  refuse(cause: string): never;
}

/** As a linked service spells them, then as a connection string does. */
const METHODS = {
  SQL: "sql",
  Windows: "windows",
  ServicePrincipal: "servicePrincipal",
  SystemAssignedManagedIdentity: "identity",
  UserAssignedManagedIdentity: "identity",
  SqlPassword: "sql",
  ActiveDirectoryServicePrincipal: "servicePrincipal",
  ActiveDirectoryManagedIdentity: "identity",
  ActiveDirectoryMSI: "identity",
  ActiveDirectoryDefault: "identity",
} as const;
type MethodName = keyof typeof METHODS;

async function methodOf(reader: Reader): Promise<SignIn["method"]> {
  const written = (await reader.text("authenticationType"))?.replaceAll(" ", "") ?? "";
  const [unsupported] =
    /^ActiveDirectory(?:Password|Integrated|Interactive|DeviceCodeFlow|WorkloadIdentity)$/i.exec(written) ??
    [];
  if (unsupported) reader.refuse(`signs in with ${unsupported}, which Millrace cannot do`);
  const named = await reader.keyword("authenticationType", Object.keys(METHODS) as MethodName[]);
  if (named) return METHODS[named];
  const integrated = await reader.keyword("integratedSecurity", ["true", "false", "yes", "no", "SSPI"]);
  if (integrated && !["false", "no"].includes(integrated)) return "windows";
  if (reader.has("servicePrincipalId")) return "servicePrincipal";
  return ["userName", "password", "encryptedCredential"].some((name) => reader.has(name))
    ? "sql"
    : "identity";
}

export async function signInFor(reader: Reader, mode: ConnectionOptions["mode"]): Promise<SignIn> {
  const method = await methodOf(reader);
  const need = async (name: string, otherName = name): Promise<string> =>
    (await reader.text(reader.has(name) ? name : otherName)) ??
    reader.refuse(
      reader.has("encryptedCredential")
        ? "keeps its secret in encryptedCredential, which only the original factory can read"
        : method === "windows"
          ? `has no ${name}, and Millrace cannot use Windows sign-in as the current user`
          : `has no ${name} to sign in with`,
    );
  if (method === "sql" || method === "windows") {
    return { method, userName: await need("userName"), password: await need("password") };
  }
  if (isOtherCloud(await reader.text("azureCloudType"))) reader.refuse(OTHER_CLOUD);
  if (method === "identity") {
    // Asking for a token would leave the machine, wherever the address points.
    if (mode === "local")
      reader.refuse("has no user and password, and an Azure identity is used only with --live");
    const userName = await reader.text("userName");
    return { method, clientId: userName && /^[\da-f-]{36}$/i.test(userName) ? userName : undefined };
  }
  if (/Cert$/i.test((await reader.text("servicePrincipalCredentialType")) ?? "")) {
    reader.refuse("signs in with a certificate, which Millrace cannot do");
  }
  const [clientId = "", ownTenant] = (await need("servicePrincipalId", "userName")).split("@");
  const secret = await need("servicePrincipalKey", "password");
  return { method, principal: { clientId, secret, tenant: ownTenant ?? (await need("tenant")) } };
}
