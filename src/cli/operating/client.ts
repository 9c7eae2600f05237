// The HTTP API as commands call it, whether it is in this process or on a server.
import { UserError } from "../../values/errors.ts";
import { parseJsonObject, stringifyJson } from "../../values/json.ts";
import { dig } from "../../values/value.ts";

type QueryValues = Record<string, string | number | boolean | undefined>;

/** `route` is what follows `/api/`, with its query. */
export type Transport = (
  method: "GET" | "POST",
  route: string,
  body?: string,
) => Promise<{ status: number; text: string }>;

/** A route's words are its path. A refusal is thrown as a `UserError` with the API's code. */
export class Client {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  async get<T extends object>(words: string[], query: QueryValues = {}): Promise<T> {
    return readRecord<T>(await this.#call("GET", words, query));
  }

  async post<T extends object>(words: string[], body: object, query: QueryValues = {}): Promise<T> {
    return readRecord<T>(await this.#call("POST", words, query, stringifyJson(body)));
  }

  /** For a route that takes and gives no body. */
  async order(words: string[], query: QueryValues = {}): Promise<void> {
    const text = await this.#call("POST", words, query);
    if (text !== "") throw foreignReply(200);
  }

  async #call(method: "GET" | "POST", words: string[], query: QueryValues, body?: string): Promise<string> {
    const search = new URLSearchParams();
    for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, `${value}`);
    const route = words.map(encodeURIComponent).join("/") + (search.size > 0 ? `?${search.toString()}` : "");
    const { status, text } = await this.#transport(method, route, body);
    if (status === 200) return text;
    const [code, message] = ["code", "message"].map((key) => dig(parseJsonObject(text), "error", key));
    if (typeof code === "string" && typeof message === "string") throw new UserError(code, message);
    throw foreignReply(status);
  }
}

/** Whether the same call may well work a moment later. */
export function isPassing(error: unknown): error is UserError {
  return (
    error instanceof UserError &&
    ["ServerUnavailable", "StateUnavailable", "InternalError"].includes(error.code)
  );
}

/** For `catch`: a refusal with one of these codes becomes undefined. */
export function unless(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof UserError && codes.includes(error.code)) return undefined;
    throw error;
  };
}

/** For `then`, on a call that may be a command's first: another service at that address may answer in JSON too. */
export function holding<T extends object>(field: keyof T): (record: T) => T {
  return (record) => {
    if (field in record) return record;
    throw foreignReply(200);
  };
}

function readRecord<T>(text: string): T {
  const record = parseJsonObject(text);
  if (!record) throw foreignReply(200);
  return record as T;
}

function foreignReply(status: number): UserError {
  if (status >= 500 || status === 429)
    return new UserError("ServerUnavailable", `The server answered ${status}.`);
  return new UserError(
    "NotMillrace",
    `The server answered ${status}, but not as Millrace does. Check --url.`,
  );
}
