// Who may call. Each check gives the caller's name for the record, or the reply that refuses it.
import { createHash, timingSafeEqual } from "node:crypto";
import { errorReply } from "./replies.ts";

const CALLBACK = /^\/api\/callbacks\/[\w-]+\.[\w-]+$/;
const MONITOR_FILE = /^\/(?:monitor\/[\w.-]+)?$/;
const LOOPBACK_HOST = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/i;

/** A callback's signed token is its credential. These match exactly, so that no other route can pass for one. */
export function needsNoCredentials(method: string, path: string): boolean {
  if (method === "POST") return CALLBACK.test(path);
  return (isReading(method) && path === "/api/health") || isForMonitor(method, path);
}

/** The page that asks for a key has to load without one. */
export function isForMonitor(method: string, path: string): boolean {
  return isReading(method) && MONITOR_FILE.test(path);
}

function isReading(method: string): boolean {
  return method === "GET" || method === "HEAD";
}

/** A web page elsewhere can make a browser call loopback, but its `Origin`, or a rebound `Host`, gives it away. */
export function loopbackCaller({ headers }: Request): string | Response {
  if (LOOPBACK_HOST.test(headers.get("host") ?? "") && !isFromOtherSite(headers)) return "this machine";
  return errorReply(403, "Forbidden", "This server answers only programs and pages on this machine.");
}

export function tokenCaller({ method, url, headers }: Request, token: string): string | Response {
  if (needsNoCredentials(method, new URL(url).pathname)) return "anyone";
  const given = /^Bearer +(.+)$/i.exec(headers.get("authorization") ?? "")?.[1] ?? "";
  // Digests have one length, so the time taken says nothing of the token's.
  if (timingSafeEqual(digestOf(given), digestOf(token))) return "token holder";
  return unauthorized("millrace", 'Send this server\'s token as "Authorization: Bearer TOKEN".');
}

/** The platform sets this when App Service authentication is on. Only then does it guard the headers below. */
export function isSignInOn(env: NodeJS.ProcessEnv): boolean {
  return env.WEBSITE_AUTH_ENABLED?.toLowerCase() === "true";
}

/** Only for when `isSignInOn`. */
export function signedInCaller(headers: Headers): string | Response {
  // A browser sends its sign-in cookie along with another site's request.
  if (isFromOtherSite(headers))
    return errorReply(403, "Forbidden", "Pages of other sites may not call this app.");
  const [provider, id, name] = ["idp", "id", "name"].map((part) =>
    headers.get(`x-ms-client-principal-${part}`),
  );
  if (provider?.toLowerCase() === "aad" && id) return name ? `${name} (${id})` : id;
  return unauthorized(
    "entra",
    'Sign in with Entra, or send an Entra token for this app as "Authorization: Bearer TOKEN".',
  );
}

function isFromOtherSite(headers: Headers): boolean {
  const origin = headers.get("origin");
  return origin !== null && origin.replace(/^https?:\/\//, "") !== headers.get("host");
}

/** The monitor tells by the realm what to ask for. */
function unauthorized(realm: string, message: string): Response {
  const response = errorReply(401, "AuthenticationFailed", message);
  response.headers.set("www-authenticate", `Bearer realm="${realm}"`);
  return response;
}

function digestOf(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
