// Makes each page's request from the pagination rules and the reply before it. Nothing here contacts anything.
import { unescape } from "node:querystring";
import { shown } from "../../../connectors/http/addresses.ts";
import { linkedUrl, type Link, type ReplyHead } from "../../../connectors/http/client.ts";
import { setHeader } from "../../../connectors/http/headers.ts";
import type { HttpHeaders } from "../../../connectors/http/transport.ts";
import { UserError } from "../../../values/errors.ts";
import { typeName } from "../../../values/text.ts";
import { property } from "../../../values/value.ts";
import { isRange, primitiveText, type Range, type Rules, type Variable } from "./rules.ts";
import { nextInLinks, select, type PageFacts, type Selector } from "./selector.ts";

export interface PageRequest {
  link: Link;
  headers: HttpHeaders;
  body?: string;
}

type PageReply = ReplyHead & PageFacts;

/** `written` may hold `{name}` placeholders. */
export function firstRequest(written: PageRequest, { variables }: Rules): PageRequest {
  const unused = variables.find(({ name, part }) => !part && !hasPlaceholder(written, name));
  if (unused) {
    throw new UserError(
      "InvalidSetting",
      `The pagination rule ${unused.key} has no effect, because the address, headers and body hold no {${unused.name}}. ` +
        `Add it, as in "?offset={${unused.name}}".`,
    );
  }
  return variables.reduce(
    (request, variable) =>
      filled(request, variable, isRange(variable.from) ? String(variable.from.start) : undefined),
    written,
  );
}

/** Undefined after the last page. `count` is of the requests so far. */
export function nextRequest(
  written: PageRequest,
  rules: Rules,
  reply: PageReply,
  count: number,
): PageRequest | undefined {
  const { nextUrl, variables, endConditions, maxRequests, followsLinkHeader } = rules;
  if (reply.status === 204 || count === maxRequests) return undefined;
  if (endConditions.some((condition) => condition.isMet(select(condition.selector, reply)))) return undefined;

  let request = written;
  if (nextUrl || followsLinkHeader) {
    const given = nextUrl ? textAt(nextUrl, reply) : property(reply.headers, "Link");
    const target = given && (followsLinkHeader || given.startsWith("<")) ? nextInLinks(given) : given;
    // Some services end with `"next": false`.
    if (!target || target === "false") return undefined;
    const link = { url: linkedUrl(target, reply.url, "a next page"), isFromHome: reply.isFromHome };
    request = { ...written, link };
  } else if (variables.length === 0) return undefined;

  for (const variable of variables) {
    const text = isRange(variable.from) ? stepOf(variable.from, count) : textAt(variable.from, reply);
    if (text === undefined) return undefined;
    request = filled(request, variable, text);
  }
  return request;
}

function stepOf({ start, end, step }: Range, count: number): string | undefined {
  const value = start + step * BigInt(count);
  return end !== undefined && (step > 0n ? value > end : value < end) ? undefined : String(value);
}

/** Undefined if it is missing, null or empty. */
function textAt(selector: Selector, reply: PageReply): string | undefined {
  const value = select(selector, reply) ?? "";
  const text = primitiveText(value);
  if (text !== undefined) return text || undefined;
  throw new UserError(
    "PaginationFailed",
    `${selector.text} is ${typeName(value)} in the reply from ${shown(reply.url)}. A pagination rule must name one text or number.`,
  );
}

/** Parsing a URL escapes the braces in its path. */
function spellingsOf(name: string): string[] {
  return [`{${name}}`, encodeURIComponent(`{${name}}`)];
}

function hasPlaceholder({ link, headers, body = "" }: PageRequest, name: string): boolean {
  const texts = [link.url.pathname, link.url.search, body, ...Object.values(headers)];
  return spellingsOf(name).some((mark) => texts.some((text) => text.includes(mark)));
}

/** With no `text`, as before the first reply, a parameter or header that is only the placeholder is left out. */
function filled(request: PageRequest, { name, part }: Variable, text: string | undefined): PageRequest {
  const marks = spellingsOf(name);
  const isKept = (value: string): boolean => text !== undefined || !marks.includes(value);
  const fill = (holder: string, spell = (plain: string): string => plain): string =>
    marks.reduce((rest, mark) => rest.replaceAll(mark, () => spell(text ?? "")), holder);
  const setsPart = text !== undefined && !hasPlaceholder(request, name);

  // The query is kept as it is spelt, which `searchParams` would not do.
  const url = new URL(request.link.url);
  let pairs = url.search.slice(1).split("&");
  pairs = pairs.filter((pair) => pair !== "" && isKept(pair.slice(pair.indexOf("=") + 1)));
  if (setsPart && part === "QueryParameters") {
    const others = pairs.filter((pair) => unescape(pair.replace(/=.*/, "")) !== name);
    pairs = [...others, `${name}=${escaped(text)}`];
  }
  url.search = fill(pairs.join("&"), escaped);
  url.pathname = fill(url.pathname, escaped);

  const headers: HttpHeaders = {};
  for (const [header, value] of Object.entries(request.headers)) {
    if (isKept(value)) setHeader(headers, header, fill(value));
  }
  if (setsPart && part === "Headers") setHeader(headers, name, text);

  const body = request.body && fill(request.body, (plain) => JSON.stringify(plain).slice(1, -1));
  return { link: { ...request.link, url }, headers, body };
}

/** Half a surrogate pair would make the plain call throw. */
function escaped(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString());
}
