import { unescape } from "node:querystring";
import type { ResolvedLinkedService } from "../../definitions/resolve.ts";
import { inlineSecretsIn } from "../../definitions/secrets.ts";
import { MASK, redactor } from "../../pipelines/redaction.ts";
import { DataError } from "../../rows/data-error.ts";
import { UserError } from "../../values/errors.ts";
import { toText } from "../../values/text.ts";
import { property } from "../../values/value.ts";
import { below, parseUrl, secretsInQuery, shown, withQuery, type Address } from "./addresses.ts";
import { asSecretReference } from "./authentication.ts";
import { HARMLESS_HEADER, type HttpRequest, type Link, type StreamedReply } from "./client.ts";
import { setHeader, type WrittenHeaders } from "./headers.ts";
import { withRetries } from "./retries.ts";
import { credentialsOf, type Credentials } from "./service-sign-in.ts";
import { ServiceSettings, type ServiceAccess } from "./service.ts";
import { LOCAL_TOKEN } from "./tokens.ts";
import { readText, type HttpHeaders } from "./transport.ts";

const MAX_QUOTED_CHARS = 1000;
/** Shorter text turns up in ordinary messages by chance. */
const MIN_SECRET_LENGTH = 6;

export type Call = Omit<HttpRequest, "address" | "tls" | "token"> & { link: Link };

export function isRepeatableMethod(method: string): boolean {
  return method === "GET" || method === "PUT";
}

/** An HttpServer or RestService linked service, located and ready to sign in. */
export class Endpoint {
  readonly #service: ServiceSettings;
  readonly #home: Address;
  readonly #access: ServiceAccess;
  readonly #credentials: () => Promise<Credentials>;

  private constructor(
    service: ServiceSettings,
    home: Address,
    access: ServiceAccess,
    credentials: () => Promise<Credentials>,
  ) {
    this.#service = service;
    this.#home = home;
    this.#access = access;
    this.#credentials = credentials;
  }

  static async open(linkedService: ResolvedLinkedService, access: ServiceAccess): Promise<Endpoint> {
    const service = new ServiceSettings(linkedService, access);
    return new Endpoint(service, await service.locate(), access, await credentialsOf(service, access));
  }

  /** The base URL and a dataset's `relativeUrl`, with one slash between them. A whole URL stands for itself. */
  linkTo(relativeUrl: string): Link {
    const base = this.#home.url;
    const url = parseUrl(relativeUrl) ?? joined(base, relativeUrl);
    if (url) return { url, isFromHome: true };
    throw new UserError(
      "InvalidPath",
      `relativeUrl leads out of ${shown(base)} by "..". A path cannot leave its linked service; shorten its url.`,
    );
  }

  /** Reads any secrets among them. */
  async headers(written: WrittenHeaders): Promise<HttpHeaders> {
    const headers: HttpHeaders = {};
    for (const [name, value] of written) {
      const reference = asSecretReference(value);
      const text = reference ? await this.#access.connections.secret(reference, this.#access) : toText(value);
      setHeader(headers, name, text?.trim() ?? "");
    }
    return headers;
  }

  /** Gives a reply that succeeded. Any other is thrown, once what is worth retrying has been retried. */
  async call(call: Call): Promise<StreamedReply> {
    const { method, signal } = call;
    const access = this.#access;
    const clock = { signal, now: () => access.now() };
    const { credentials, ...reply } = await withRetries(isRepeatableMethod(method), clock, async () => {
      const signed = await this.#credentials();
      if (method !== "GET") await access.confirmLease();
      const opened = await access.connections.http.open({
        ...call,
        address: this.#home,
        headers: { ...call.headers, ...signed.headers },
        publicHeaders: { "User-Agent": "Millrace", ...call.publicHeaders },
        tls: signed.tls,
        token: signed.token,
      });
      return { ...opened, credentials: signed };
    });
    if (reply.status >= 200 && reply.status < 300) return reply;

    const text = await readText(reply.headers, reply.body).catch(() => "");
    signal.throwIfAborted();
    const quoted = withoutSecrets(text, call, reply.url, credentials.secrets);
    const advice = this.#adviceFor(reply, credentials.token);
    const asked = `${reply.becameGet ? `After the ${method}, GET` : method} ${shown(reply.url)}`;
    throw new DataError(
      reply.status === 404 && method === "GET" ? "FileNotFound" : "HttpStatusFailed",
      (data) => `${asked} answered ${reply.status}.${advice}${quoted && ` It said: ${data(quoted)}`}`,
    );
  }

  #adviceFor({ status, headers, lostCredentials }: StreamedReply, token: string | undefined): string {
    const retryAfter = property(headers, "Retry-After");
    if (status === 404) return " Nothing exists at that address.";
    if (status !== 401 && status !== 403) return retryAfter ? ` Its Retry-After is ${retryAfter}.` : "";
    if (lostCredentials) return " Credentials do not follow a redirect or a link to this address.";
    if (token === LOCAL_TOKEN) return " A local run sends a stand-in token. --live signs in.";
    const { name, isLocked } = this.#service;
    const locked = " Its encryptedCredential cannot be read here, so give its secrets in millrace.json.";
    return ` Check how linked service "${name}" signs in.${isLocked ? locked : ""}`;
  }
}

/** Undefined if it leads out of the base. */
function joined(base: URL, relativeUrl: string): URL | undefined {
  if (relativeUrl === "") return base;
  if (/^[?&]/.test(relativeUrl)) return withQuery(base, relativeUrl.slice(1));
  const url = below(base, relativeUrl);
  return url.pathname.startsWith(below(base, "").pathname) ? url : undefined;
}

/** The start of a server's text, less whatever it repeats of the request's credentials and query. */
function withoutSecrets(
  text: string,
  { link, headers, body }: Call,
  reached: URL,
  secrets: string[],
): string {
  const urls = [link.url, reached];
  const queries = urls.flatMap(({ search }) => (search === "" ? [] : [search, unescape(search)]));
  const sent = [
    ...Object.entries(headers).flatMap(([name, value]) => (HARMLESS_HEADER.test(name) ? [] : value)),
    ...urls.flatMap(secretsInQuery),
    ...inlineSecretsIn(body?.toString("utf8", 0, MAX_QUOTED_CHARS) ?? "").flatMap(({ parts }) => parts),
  ].filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  const plain = queries.reduce((rest, query) => rest.replaceAll(query, `?${MASK}`), text.trim());
  const redact = redactor([...secrets.filter((secret) => secret !== LOCAL_TOKEN), ...sent]);
  return redact(plain.slice(0, 2 * MAX_QUOTED_CHARS)).slice(0, MAX_QUOTED_CHARS);
}
