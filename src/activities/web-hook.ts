import { locate } from "../connectors/http/addresses.ts";
import { readAuthentication } from "../connectors/http/authentication.ts";
import type { Section } from "../connectors/section.ts";
import { asInteger, asObject } from "../definitions/fields.ts";
import { ActivityFailure, timedOut } from "../pipelines/results.ts";
import { required } from "../values/errors.ts";
import { parseJsonObject } from "../values/json.ts";
import { toText } from "../values/text.ts";
import { dig, isObject, type Value, type ValueObject } from "../values/value.ts";
import { Suspension, type ActivityContext, type ActivityType } from "./activity.ts";
import {
  DEFAULT_REQUEST_TIMEOUT_MS,
  MESSAGE_KEYS,
  prepare,
  readMessage,
  readUrl,
  type Call,
} from "./http/call.ts";
import { concealSecrets, conclude, isSuccess, send, WEB_FAILURE, withoutSecrets } from "./http/reply.ts";
import { inspectProperties, propertiesOf } from "./views.ts";

export const DEFAULT_WAIT_MS = 10 * 60_000;

interface Settings extends Call {
  url: URL | undefined;
  body: ValueObject;
  waitMs: number;
  reportsStatus: boolean;
}

function readSettings(properties: Section): Settings {
  properties.expectKeys([...MESSAGE_KEYS, "url", "authentication", "timeout", "reportStatusOnCallBack"]);
  const message = readMessage(properties, properties.keyword("method", ["POST"]) ?? "POST");
  const written = message.body ?? "";
  const body = typeof written === "string" ? parseJsonObject(written.trim() || "{}") : written;
  if (!isObject(body)) {
    properties.mistake(
      "body",
      "body is not a JSON object, so callBackUri cannot be added to it.",
      "Make it one.",
    );
  }
  return {
    ...message,
    body: asObject(body),
    url: readUrl(properties),
    authentication: readAuthentication(properties.section("authentication")),
    timeoutMs: DEFAULT_REQUEST_TIMEOUT_MS,
    waitMs: properties.timespanMs("timeout") ?? DEFAULT_WAIT_MS,
    reportsStatus: properties.boolean("reportStatusOnCallBack") ?? false,
  };
}

export const webHook: ActivityType = {
  type: "WebHook",
  summary: "Posts to an HTTP endpoint, and waits until it calls back.",
  memoryMb: 4,
  isRepeatable: (_input, isResuming) => isResuming,
  inspect: inspectProperties(readSettings),
  async run(input, context) {
    const settings = readSettings(propertiesOf(input, context));
    if (context.callback !== undefined) return readCallback(context.callback, settings, context);
    const deadlineMs = asInteger(context.checkpoint) ?? (await post(settings, context));
    // A callback that came during the POST ends the suspension at once, however late the POST's own reply was.
    if (context.checkpoint === undefined || context.now() < deadlineMs)
      return new Suspension(deadlineMs, deadlineMs);
    throw timedOut(`No callback came within the time-out of ${settings.waitMs / 1000} seconds.`);
  },
};

/** Gives the time until which the callback is awaited. */
async function post(settings: Settings, context: ActivityContext): Promise<number> {
  const startedAtMs = context.now();
  const address = locate(required(settings.url, "the url"), context.connections.http.options);
  const callBackUri = await context.callbackUrl();
  // A receiver that ignores case must not find a placeholder first.
  const own = Object.entries(settings.body).filter(([key]) => key.toLowerCase() !== "callbackuri");
  const call = await prepare(
    { ...settings, body: { ...Object.fromEntries(own), callBackUri } },
    address,
    context,
  );
  call.secrets.push(tokenOf(callBackUri));
  const reply = await send(call.request, WEB_FAILURE, context);
  if (!isSuccess(reply)) conclude(call, reply, { code: WEB_FAILURE, startedAtMs }, context);
  return startedAtMs + settings.waitMs;
}

async function readCallback(
  callback: Value,
  settings: Settings,
  context: ActivityContext,
): Promise<ValueObject> {
  const secrets = [tokenOf(await context.callbackUrl())];
  const given = (settings.reportsStatus ? dig(callback, "Output") : callback) ?? {};
  const output = concealSecrets(isObject(given) ? given : { Response: given }, secrets, context);
  const status = settings.reportsStatus ? toText(dig(callback, "StatusCode") ?? null) : "";
  // A status that is not a number fails too, rather than let "BadRequest" pass for success.
  if (status === "" || (asInteger(status) ?? Infinity) < 400) return output;

  const reported = (name: string): string => toText(dig(callback, "Error", name) ?? null);
  const message = reported("Message") || `The callback reported the status ${status}.`;
  const clean = (text: string): string => withoutSecrets(text, secrets, output);
  throw new ActivityFailure(clean(reported("ErrorCode")) || WEB_FAILURE, clean(message), {
    status: "Failed",
    output,
  });
}

function tokenOf(callbackUrl: string): string {
  return callbackUrl.slice(callbackUrl.lastIndexOf("/") + 1);
}
