// Turns a reply into what ADF's HTTP activities give: an output, or a failure that also has one.
import { shown } from "../../connectors/http/addresses.ts";
import type { HttpReply, HttpRequest } from "../../connectors/http/client.ts";
import { NO_REPLY } from "../../connectors/http/exchange.ts";
import { LOCAL_TOKEN } from "../../connectors/http/tokens.ts";
import { holdsInlineSecret, inlineSecretsIn } from "../../definitions/secrets.ts";
import { redactor } from "../../pipelines/redaction.ts";
import { ActivityFailure, MAX_MESSAGE_CHARS } from "../../pipelines/results.ts";
import { UserError } from "../../values/errors.ts";
import { parseJsonObject, stringifyJson } from "../../values/json.ts";
import type { ValueObject } from "../../values/value.ts";
import type { ActivityContext } from "../activity.ts";
import { timingOutput } from "../timing.ts";
import type { PreparedCall } from "./call.ts";

/** ADF's error codes for a call that failed. */
export const WEB_FAILURE = "2108";
export const FUNCTION_FAILURE = "3608";

/** Shorter text turns up in ordinary data by chance. */
const MIN_SECRET_LENGTH = 6;
/** More than fit into a message. */
const MAX_QUOTED_SECRETS = 1000;

/** Sends a request that may change something. With no reply, it fails with ADF's `code`. */
export async function send(request: HttpRequest, code: string, context: ActivityContext): Promise<HttpReply> {
  await context.confirmLease();
  return context.connections.http.send(request).catch((error: unknown) => {
    throw isNoReply(error) ? new UserError(code, error.message) : error;
  });
}

export function isNoReply(error: unknown): error is UserError {
  return error instanceof UserError && error.code === NO_REPLY;
}

export function isSuccess({ status }: HttpReply): boolean {
  return status >= 200 && status < 300;
}

export function outputOf(
  { status, headers, text }: Pick<HttpReply, "status" | "headers" | "text">,
  elapsedMs: number,
): ValueObject {
  return {
    ...(parseJsonObject(text) ?? { Response: text }),
    ADFHttpStatusCodeInResponse: String(status),
    ADFWebActivityResponseHeaders: headers,
    ...timingOutput(elapsedMs),
  };
}

/** Later activities need a token or a signed address as it is, so what holds one is hidden and not changed. */
export function concealSecrets(
  output: ValueObject,
  secrets: string[],
  context: ActivityContext,
): ValueObject {
  const spellings = secrets
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH && secret !== LOCAL_TOKEN)
    .flatMap(spellingsOf);
  const holders = Object.entries(output).filter(([key, value]) => {
    const json = spellings.length > 0 ? stringifyJson(value) : "";
    return spellings.some((secret) => json.includes(secret)) || holdsInlineSecret({ [key]: value });
  });
  context.concealOutput(holders.map(([key]) => key));
  return output;
}

/** Text from the other side, made fit for a message. `output` is what was read from it. */
export function withoutSecrets(text: string, secrets: string[], output: ValueObject): string {
  const given = inlineSecretsIn(output).flatMap(({ parts }) => parts);
  const redact = redactor([...secrets.flatMap(spellingsOf), ...given.slice(0, MAX_QUOTED_SECRETS)]);
  return redact(text.slice(0, MAX_MESSAGE_CHARS + 1));
}

/** The output of a reply that succeeded. Any other is thrown as a failure with ADF's `code`. */
export function conclude(
  { request, secrets }: PreparedCall,
  reply: HttpReply,
  ending: { code: string; startedAtMs: number },
  context: ActivityContext,
): ValueObject {
  const output = concealSecrets(outputOf(reply, context.now() - ending.startedAtMs), secrets, context);
  if (isSuccess(reply)) return output;

  if (reply.status === 401 || reply.status === 403) {
    if (reply.lostCredentials)
      context.warn("Credentials do not follow a redirect or a Location to this address.");
    else if (request.token === LOCAL_TOKEN)
      context.warn("A local run sends a stand-in token. --live signs in.");
  }
  const body = withoutSecrets(reply.text, secrets, output);
  // In ADF the message is the body, and handlers read it with json().
  const isParsedByHandlers = ending.code === WEB_FAILURE && parseJsonObject(reply.text) !== undefined;
  const summary = `${shown(reply.url)} answered ${reply.status}${body.trim() === "" ? "." : `: ${body}`}`;
  throw new ActivityFailure(ending.code, isParsedByHandlers ? body : summary, { status: "Failed", output });
}

/** As it stands in JSON text, and in a URL. */
function spellingsOf(secret: string): string[] {
  return [JSON.stringify(secret).slice(1, -1), new URLSearchParams({ "": secret }).toString().slice(1)];
}
