// A key or token is kept for this tab alone, and travels only in a header.
import { useSyncExternalStore } from "react";

export type SignInMethod = "key" | "token" | "entra";

const STORED = "millrace.credentials";

let demanded: SignInMethod | undefined;
const listeners = new Set<() => void>();

function demand(method: SignInMethod | undefined): void {
  demanded = method;
  for (const listener of listeners) listener();
}

function subscribe(onChange: () => void): () => void {
  listeners.add(onChange);
  return () => listeners.delete(onChange);
}

/** Set from when the server refuses this tab until it signs in. */
export const useDemandedSignIn = (): SignInMethod | undefined =>
  useSyncExternalStore(subscribe, () => demanded);

export const credentialHeaders = (): Record<string, string> =>
  JSON.parse(sessionStorage.getItem(STORED) ?? "{}") as Record<string, string>;

export const hasCredentials = (): boolean => sessionStorage.getItem(STORED) !== null;

/** `serve` names its own realm, App Service's sign-in another, and the Functions host none. */
export function noteRefusal({ headers }: Response): void {
  const realm = /realm="([^"]*)"/.exec(headers.get("www-authenticate") ?? "")?.[1];
  demand(realm === undefined ? "key" : realm === "millrace" ? "token" : "entra");
}

export function keepCredentials(headers: Record<string, string>): void {
  sessionStorage.setItem(STORED, JSON.stringify(headers));
  demand(undefined);
}

/** Loading the page afresh forgets all that was read. */
export function signOut(): void {
  if (!hasCredentials()) return location.assign(".auth/logout");
  sessionStorage.removeItem(STORED);
  location.reload();
}
