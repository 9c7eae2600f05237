import { once } from "node:events";
import { revealSecret } from "../connectors/bindings.ts";
import type { ConnectionOptions } from "../connectors/connector.ts";
import { parseUrl, shown } from "../connectors/http/addresses.ts";
import { transmit } from "../connectors/http/transport.ts";
import type { NotificationTarget, SettingText } from "../definitions/settings.ts";
import type { Outcome } from "../engine/outcome.ts";
import { UserError } from "../values/errors.ts";
import { sendToTopic } from "./event-grid-topic.ts";
import { outcomeEvent } from "./outcome-events.ts";

const TIMEOUT_MS = 15_000;

interface PublishContext extends Omit<ConnectionOptions, "home"> {
  /** The run's or trigger's address in the API. */
  link: string | undefined;
}

/** Tries once. Every failure is a `UserError` that holds no secret. */
export async function publishOutcome(
  target: NotificationTarget,
  outcome: Outcome,
  context: PublishContext,
): Promise<void> {
  const { event, line } = outcomeEvent(outcome, context.link);
  const isWebhook = target.webhook !== undefined;
  const url = addressOf(target.webhook ?? target.eventGridTopic, context);
  // Any part of a webhook's address may be its secret, even the host.
  const receiver = isWebhook ? "The webhook" : `The Event Grid topic at ${shown(url)}`;
  const signal = AbortSignal.timeout(TIMEOUT_MS);

  const sending = isWebhook
    ? postToWebhook(url, { text: chatText(line, context.link), ...event }, signal)
    : sendToTopic({ url, key: revealSecret(target.key, context) }, event, context, signal);
  // A credential need not heed the signal.
  const timeout = once(signal, "abort").then(() => Promise.reject(signal.reason as Error));
  const status = await Promise.race([sending, timeout]).catch((error: NodeJS.ErrnoException) => {
    if (error instanceof UserError) throw error;
    // Only the code, since the message names the address.
    const cause = signal.aborted
      ? `did not answer within ${TIMEOUT_MS / 1000} seconds`
      : `was not reached (${error.code ?? "no reason given"})`;
    throw new UserError("NotificationFailed", `${receiver} ${cause}.`);
  });
  if (status >= 200 && status < 300) return;
  throw new UserError(
    "NotificationFailed",
    `${receiver} answered ${status}.${adviceOn(status, isWebhook, context)}`,
  );
}

function addressOf(setting: SettingText | undefined, context: PublishContext): URL {
  const url = parseUrl(revealSecret(setting, context) ?? "");
  if (url) return url;
  throw new UserError(
    "InvalidBinding",
    'An address under "notifications" in millrace.json is not an HTTP URL, or has a password before its host.',
  );
}

/** Follows no redirect: most turn the POST into a GET, which would pass for a delivery. */
async function postToWebhook(url: URL, content: object, signal: AbortSignal): Promise<number> {
  const headers = { "Content-Type": "application/json; charset=utf-8" };
  const { status, stream } = await transmit(
    { method: "POST", url, headers, body: Buffer.from(JSON.stringify(content)) },
    signal,
  );
  stream.destroy();
  return status;
}

/** Errors quote file names and data. In a chat, those must not become mentions, links or markup. */
function chatText(line: string, link: string | undefined): string {
  const escaped = line.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  // Slack and Teams both show a code span as it is.
  return `\`${escaped.replaceAll("`", "'")}\`${link === undefined ? "" : ` ${link}`}`;
}

function adviceOn(status: number, isWebhook: boolean, { mode }: PublishContext): string {
  if (status >= 300 && status < 400) return " Redirects are not followed, so give the final address.";
  if (isWebhook) return "";
  if (status === 400) return " The topic has to take the Event Grid schema.";
  if (status !== 401 && status !== 403) return "";
  return mode === "local"
    ? ' Check its "key". A local run signs in with no identity.'
    : ' Check its "key", or give the identity the EventGrid Data Sender role.';
}
