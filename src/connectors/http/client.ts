import { UserError } from "../../values/errors.ts";
import { property } from "../../values/value.ts";
import type { ConnectionOptions } from "../connector.ts";
import { follow, isLoopback, parseUrl, shown, type Address } from "./addresses.ts";
import { Exchange } from "./exchange.ts";
import { Tokens } from "./tokens.ts";
import { readText, type HttpHeaders, type Incoming, type Message } from "./transport.ts";

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
/** Any other header may be a credential, so no other leaves the origin that it was written for. */
export const HARMLESS_HEADER = /^(?:accept|accept-language|content-type|user-agent)$/i;

/** An address that a reply gave. */
export interface Link {
  url: URL;
  /** Whether the reply that gave it came from the origin that the definition named. */
  isFromHome: boolean;
}

export interface HttpRequest extends Omit<Message, "url"> {
  address: Address;
  /** Goes there instead. The credentials go along only if it has the origin of `address`. */
  link?: Link;
  /** An Entra token. It follows no redirect, even within one origin. */
  token?: string;
  /** Headers that are no credential, and so go to any origin. `headers` overrides them. */
  publicHeaders?: HttpHeaders;
  /** Refuses a redirect that turns it into a GET, whose success would pass for delivery. */
  mustDeliver?: boolean;
  /** With `send`, for the whole exchange, redirects and reading included. */
  timeoutMs: number;
  signal: AbortSignal;
}

export interface ReplyHead {
  status: number;
  headers: HttpHeaders;
  /** Where it came from, after any redirect. */
  url: URL;
  /** Whether a redirect turned the request into a GET. The status is then not that of the request itself. */
  becameGet: boolean;
  /** Whether the exchange never left the origin of the request's address. */
  isFromHome: boolean;
  /** Whether a link or a redirect led to where the credentials could not follow. */
  lostCredentials: boolean;
}

export interface HttpReply extends ReplyHead {
  text: string;
}

/** Read its body or discard it. */
export interface StreamedReply extends ReplyHead {
  /** Still in its Content-Encoding. */
  body: AsyncIterable<Buffer>;
  discard(): void;
}

interface Hop extends Message {
  token?: string;
  isHome: boolean;
}

/** Sends requests by the rules of the mode, and keeps each credential to the origin that it is for. */
export class HttpClient {
  readonly options: ConnectionOptions;
  readonly tokens: Tokens;

  constructor(options: ConnectionOptions) {
    this.options = options;
    this.tokens = new Tokens(options);
  }

  /** Gives a reply of any status. Every failure but an abort is a `UserError` that holds no secret. */
  async send(request: HttpRequest): Promise<HttpReply> {
    const exchange = new Exchange(request);
    return exchange.within("no whole reply came within", async () => {
      const { stream, ...head } = await this.#reach(request, exchange);
      return { ...head, text: await readText(head.headers, stream) };
    });
  }

  /** As `send`, for a body of any size. The time limit is for the headers, and then for each wait for more. */
  async open(request: HttpRequest): Promise<StreamedReply> {
    const exchange = new Exchange(request);
    const { stream, ...head } = await exchange.within("no reply came within", () =>
      this.#reach(request, exchange),
    );
    return { ...head, body: exchange.chunksOf(stream), discard: () => stream.destroy() };
  }

  async #reach(request: HttpRequest, exchange: Exchange): Promise<ReplyHead & Incoming> {
    const { address, link, method, headers, publicHeaders, body, tls, token } = request;
    let hop: Hop = { method, url: address.url, headers, body, tls, token, isHome: true };
    if (link) hop = this.#moved({ ...hop, isHome: link.isFromHome }, link.url, address);
    if (!hop.isHome && body?.length) {
      const cause = `A link leads to ${hop.url.origin}, and a request's body does not leave ${address.url.origin}.`;
      throw new UserError("RedirectRefused", cause);
    }
    for (let redirects = 0; ; redirects++) {
      const message = this.#withToken(hop);
      const incoming = await exchange.transmit({
        ...message,
        headers: { ...publicHeaders, ...message.headers },
      });
      if (!REDIRECTS.includes(incoming.status) || property(incoming.headers, "Location") === undefined) {
        const lostCredentials = !hop.isHome || hop.token !== token;
        return {
          ...incoming,
          url: hop.url,
          becameGet: hop.method !== method,
          isFromHome: hop.isHome,
          lostCredentials,
        };
      }
      incoming.stream.destroy();
      if (redirects === MAX_REDIRECTS)
        throw refusal(hop.url, `more than the limit of ${MAX_REDIRECTS} redirects`);
      const next = this.#redirected(hop, incoming, address);
      // Only a 303 says that the body was dealt with.
      if (request.mustDeliver && next.method !== hop.method && incoming.status !== 303)
        throw refusal(hop.url, `a redirect to ${shown(next.url)} that would drop the request's body`);
      hop = next;
    }
  }

  #withToken(hop: Hop): Message {
    if (hop.token === undefined) return hop;
    if (hop.url.protocol === "https:" || isLoopback(hop.url) || this.options.mode === "local") {
      return { ...hop, headers: { ...hop.headers, Authorization: `Bearer ${hop.token}` } };
    }
    throw new UserError(
      "InsecureAddress",
      `A token is not sent unencrypted to ${hop.url.origin}. Use https.`,
    );
  }

  #redirected(hop: Hop, { status, headers }: Incoming, home: Address): Hop {
    const next = { ...this.#moved(hop, locationOf({ url: hop.url, headers }), home), token: undefined };
    const becomesGet = status === 303 ? hop.method !== "HEAD" : status < 303 && hop.method === "POST";
    if (becomesGet) return { ...next, method: "GET", body: undefined };
    // A body can hold a client secret or a callback address.
    if (next.isHome || !next.body?.length) return next;
    throw refusal(hop.url, `a redirect that would send the request's body to ${next.url.origin}`);
  }

  #moved(hop: Hop, to: URL, home: Address): Hop {
    const { url, isHome } = follow(home, to, this.options);
    if (isHome && hop.isHome) return { ...hop, url };
    const headers = Object.fromEntries(
      Object.entries(hop.headers).filter(([name]) => HARMLESS_HEADER.test(name)),
    );
    return { method: hop.method, url, headers, body: hop.body, isHome: false };
  }
}

/** The address in a reply's Location header. */
export function locationOf({ url, headers }: Pick<HttpReply, "url" | "headers">): URL {
  return linkedUrl(property(headers, "Location") ?? "", url, "a Location");
}

/** An address that the reply from `url` gave. `what` names it in an error. */
export function linkedUrl(text: string, url: URL, what: string): URL {
  const linked = parseUrl(text, url);
  if (!linked) throw refusal(url, `${what} that is not an HTTP URL`);
  if (url.protocol === "https:" && linked.protocol === "http:") {
    throw refusal(url, `${what} that goes from https to http`);
  }
  return linked;
}

function refusal(url: URL, answer: string): UserError {
  return new UserError(
    "RedirectRefused",
    `${shown(url)} answered with ${answer}, which Millrace does not follow.`,
  );
}
