// Outcomes on their way to those who asked for them. Each travels as a queue message of its own, so that a
// slow or broken receiver holds up no run and no trigger.
import type { NotificationTarget } from "../definitions/settings.ts";
import { derivedId, digest } from "../values/digest.ts";
import { stringifyJson } from "../values/json.ts";
import type { Outcome } from "./outcome.ts";
import { type Runtime, WORK_QUEUE } from "./runtime.ts";
import { datedOwner } from "./storage/dated-payloads.ts";

export const NOTICES = "notices";
const FIRST_PAUSE_MS = 10_000;
const LONGEST_PAUSE_MS = 3600_000;
/** With those pauses, about a day. */
const MAX_TRIES = 32;

export interface Notice {
  outcome: Outcome;
  /** A digest of the receiver's address, which may be a secret. */
  target: string;
  /** How many have failed. A message with fewer is a repeat, and must not begin retries of its own. */
  tries?: number;
}

interface NoticeMessage {
  noticeId: string;
  tries: number;
}

/** What one worker is sending to a receiver. */
interface Line {
  sending: Map<string, Promise<void>>;
  hasFailed?: boolean;
}

const LINES = new WeakMap<Runtime, Map<string, Line>>();

/** Not its key or its `on`, so that a change to those loses no notice that is on its way. */
export function addressOf({ webhook, eventGridTopic }: NotificationTarget): string {
  return digest(stringifyJson({ webhook, eventGridTopic }));
}

export async function postNotice({ store, messages }: Runtime, notice: Notice): Promise<void> {
  const noticeId = derivedId(notice.outcome.id, notice.target);
  await store.commit(NOTICES, [{ kind: "put", key: noticeId, record: notice }], payloadOwnerOf(notice));
  await messages.send(WORK_QUEUE, JSON.stringify({ noticeId, tries: 0 } satisfies NoticeMessage));
}

export async function deliverNotice(runtime: Runtime, message: NoticeMessage): Promise<void> {
  const { noticeId } = message;
  const notice = (await runtime.store.get<Notice>(NOTICES, noticeId))?.record;
  if (!notice || message.tries < (notice.tries ?? 0)) return;
  const lines = LINES.get(runtime) ?? new Map<string, Line>();
  const line = lines.get(notice.target) ?? { sending: new Map<string, Promise<void>>() };
  LINES.set(runtime, lines.set(notice.target, line));

  // A message shows again if its receiver is slower than the queue is patient. The next try's message is
  // no such repeat: the try that sent it may still be ending, and will send no other.
  const key = `${noticeId} ${message.tries}`;
  if (line.sending.has(key)) return line.sending.get(key);
  // A receiver that hangs gets one try at a time, or its notices would fill the places that runs need.
  if (line.hasFailed && line.sending.size > 0) return tryLater(runtime, message);
  const sending = send(runtime, line, notice, message).finally(() => line.sending.delete(key));
  line.sending.set(key, sending);
  return sending;
}

async function send(runtime: Runtime, line: Line, notice: Notice, message: NoticeMessage): Promise<void> {
  const { factory, publish } = runtime.deployment();
  const target = factory.settings.notifications?.find((one) => addressOf(one) === notice.target);
  if (target && !publish) return tryLater(runtime, message);
  try {
    if (target) await publish?.(target, notice.outcome);
    line.hasFailed = false;
  } catch (error) {
    line.hasFailed = true;
    runtime.observer.trouble?.("Publishing an outcome", error);
    return tryLater(runtime, message);
  }
  await runtime.store.remove(NOTICES, message.noticeId);
}

async function tryLater(runtime: Runtime, { noticeId, tries }: NoticeMessage): Promise<void> {
  const { store, messages, observer } = runtime;
  const stored = await store.get<Notice>(NOTICES, noticeId);
  if (!stored || tries < (stored.record.tries ?? 0)) return;
  if (tries + 1 >= MAX_TRIES) {
    const error = new Error(`The outcome ${stored.record.outcome.id} was not taken for about a day.`);
    observer.trouble?.("Giving up on publishing an outcome", error);
    return store.remove(NOTICES, noticeId);
  }
  const again = JSON.stringify({ noticeId, tries: tries + 1 } satisfies NoticeMessage);
  await messages.send(WORK_QUEUE, again, Math.min(FIRST_PAUSE_MS * 2 ** tries, LONGEST_PAUSE_MS));
  // Counted only now, so that a crash in between loses no notice.
  const record = { ...stored.record, tries: tries + 1 };
  await store.commit(
    NOTICES,
    [{ kind: "replace", key: noticeId, record, version: stored.version }],
    payloadOwnerOf(record),
  );
}

function payloadOwnerOf({ outcome }: Notice): string {
  return datedOwner(Date.parse(outcome.time));
}
