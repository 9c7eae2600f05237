import { credentialHeaders, noteRefusal } from "./credentials.ts";

export class ApiError extends Error {
  /** 0 when no reply came. */
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

type Options = Record<string, string | number | boolean | undefined>;

export interface Call {
  query?: Options;
  /** Text is sent as it is, so that numbers which the user typed stay exact. */
  body?: object | string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** As in route`/triggers/${name}/start`. Names stay names, whatever they hold. */
export function route(parts: TemplateStringsArray, ...names: string[]): string {
  return String.raw(parts, ...names.map(encodeURIComponent));
}

export function queryString(options: Options): string {
  const given = Object.entries(options).filter(([, value]) => value !== undefined && value !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text && `?${text}`;
}

export async function send(method: "GET" | "POST", path: string, call: Call = {}): Promise<Response> {
  const { query = {}, body, headers, signal } = call;
  const response = await fetch(`api${path}${queryString(query)}`, {
    method,
    headers: { "content-type": "application/json", ...credentialHeaders(), ...headers },
    body: typeof body === "object" ? JSON.stringify(body) : body,
    signal,
  }).catch((error: unknown) => {
    throw signal?.aborted ? error : new ApiError(0, "Unreachable", "The server does not answer.");
  });
  if (response.ok) return response;
  if (response.status === 401) noteRefusal(response);
  // The Functions host and proxies refuse without our body.
  const reply = (await response.json().catch(() => ({}))) as { error?: { code: string; message: string } };
  const { code = "Refused", message = `The server answered ${response.status}.` } = reply.error ?? {};
  throw new ApiError(response.status, code, message);
}

async function read<T>(response: Response): Promise<T> {
  return JSON.parse((await response.text()) || "null") as T;
}

export const get = <T>(path: string, call?: Call): Promise<T> => send("GET", path, call).then(read<T>);
export const post = <T = null>(path: string, call?: Call): Promise<T> =>
  send("POST", path, call).then(read<T>);
