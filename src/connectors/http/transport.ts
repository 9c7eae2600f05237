// One request and its reply. It uses node:http because fetch cannot take a client certificate,
// lowers the case of header names, and gives up on a reply after five minutes.
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { pipeline, type Readable } from "node:stream";
import { UserError } from "../../values/errors.ts";
import { findKey, property, setProperty } from "../../values/value.ts";

const MAX_REPLY_MB = 16;
const MAX_HEADER_BYTES = 64 * 1024;
/** They follow from the body, and a wrong one would let the body pose as a second request. */
const FRAMING_HEADER = /^(?:content-length|transfer-encoding)$/i;

/** Names keep their case, so read one with `property`. */
export type HttpHeaders = Record<string, string>;

interface Tls {
  pfx?: Buffer;
  passphrase?: string;
  rejectUnauthorized?: boolean;
}

export interface Message {
  method: string;
  url: URL;
  headers: HttpHeaders;
  body?: Buffer;
  tls?: Tls;
}

export interface Incoming {
  status: number;
  headers: HttpHeaders;
  /** Still compressed. Read it with `contentOf`, or destroy it. */
  stream: Readable;
}

/** `signal` also ends the reading of the reply. */
export async function transmit(
  { method, url, headers, body, tls }: Message,
  signal: AbortSignal,
): Promise<Incoming> {
  const { request } = await (url.protocol === "https:" ? import("node:https") : import("node:http"));
  signal.throwIfAborted();
  // A connection of its own: when a reused one drops, nobody can tell whether a POST arrived.
  const outgoing = request(url, { method, signal, agent: false, maxHeaderSize: MAX_HEADER_BYTES, ...tls });
  // A fault after the reply has begun reaches whoever reads it.
  outgoing.on("error", () => {});
  for (const [name, value] of Object.entries(headers)) {
    if (!FRAMING_HEADER.test(name)) outgoing.setHeader(name, value);
  }
  if (body) outgoing.setHeader("Content-Length", body.length);
  const [stream] = (await once(outgoing.end(body), "response", { signal })) as [IncomingMessage];
  return { status: stream.statusCode ?? 0, headers: headersOf(stream), stream };
}

function headersOf({ rawHeaders }: IncomingMessage): HttpHeaders {
  const headers: HttpHeaders = {};
  for (let at = 0; at < rawHeaders.length; at += 2) {
    const [name = "", value = ""] = rawHeaders.slice(at, at + 2);
    const earlier = findKey(headers, name);
    setProperty(headers, earlier ?? name, earlier === undefined ? value : `${headers[earlier]};${value}`);
  }
  return headers;
}

export function encodingOf(headers: HttpHeaders): string {
  return property(headers, "Content-Encoding")?.toLowerCase().replace(/^x-/, "") ?? "identity";
}

/** Undoes the Content-Encoding. */
export async function* contentOf(headers: HttpHeaders, body: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const encoding = encodingOf(headers);
  if (encoding === "gzip" || encoding === "deflate" || encoding === "br") {
    const { createBrotliDecompress, createUnzip } = await import("node:zlib");
    yield* pipeline(body, encoding === "br" ? createBrotliDecompress() : createUnzip(), () => {});
  } else yield* body;
}

/** Undefined if there are more than `maxBytes`; the rest is then left unread. */
export async function collect(chunks: AsyncIterable<Buffer>, maxBytes: number): Promise<Buffer | undefined> {
  const kept: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > maxBytes) return undefined;
    kept.push(chunk);
  }
  return Buffer.concat(kept);
}

export function charsetOf(headers: HttpHeaders): string | undefined {
  return /charset="?([\w-]+)/i.exec(property(headers, "Content-Type") ?? "")?.[1];
}

export async function readText(headers: HttpHeaders, body: AsyncIterable<Buffer>): Promise<string> {
  const bytes = await collect(contentOf(headers, body), MAX_REPLY_MB * 2 ** 20);
  if (bytes) return new TextDecoder(charsetOf(headers)).decode(bytes);
  throw new UserError("ReplyTooLarge", `The reply is larger than the limit of ${MAX_REPLY_MB} MB.`);
}
