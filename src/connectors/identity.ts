import type { TokenCredential } from "@azure/identity";
import { messageOf } from "../values/errors.ts";
import type { ConnectionOptions } from "./connector.ts";

export interface ServicePrincipal {
  tenant: string;
  clientId: string;
  secret: string;
}

export const OTHER_CLOUD = "sets azureCloudType, and Millrace gets tokens only for Azure's public cloud";

export function isOtherCloud(azureCloudType = ""): boolean {
  return /^Azure(?!Public$)/i.test(azureCloudType);
}

/** With no principal: the app's managed identity on Azure; on a laptop, whoever is signed in to the Azure tools. */
export async function credentialFor(
  principal: ServicePrincipal | undefined,
  { mode, env, credential }: ConnectionOptions,
): Promise<TokenCredential> {
  if (!principal && credential) return credential;
  const identity = await import("@azure/identity");
  if (principal)
    return new identity.ClientSecretCredential(principal.tenant, principal.clientId, principal.secret);
  if (mode !== "azure") return new identity.DefaultAzureCredential();
  return new identity.ManagedIdentityCredential({ clientId: env.AZURE_CLIENT_ID });
}

/** Built from a code alone, because the SDK's own message can quote the request. */
export function signInFailure(error: unknown): string {
  const reason =
    /AADSTS\d+/.exec(messageOf(error))?.[0] ?? (error instanceof Error ? error.name : "no reason");
  return `sign-in failed (${reason}). Check the service principal or managed identity; on a laptop, run "az login".`;
}
