import { setTimeout as sleep } from "node:timers/promises";
import type { ReplyHead } from "./client.ts";
import { NoReply } from "./exchange.ts";
import { retryAfterMs } from "./headers.ts";

export const MAX_TRIES = 5;
const FIRST_PAUSE_MS = 250;
const MAX_PAUSE_MS = 15 * 60_000;
/** With these, the server says that it did nothing. */
const REFUSALS = [429, 503];
export const PASSING_STATUSES = [...REFUSALS, 408, 500, 502, 504];

interface Clock {
  now(): number;
  signal: AbortSignal;
}

/** Fails with the signal's own reason. */
export async function pause(spanMs: number, signal: AbortSignal): Promise<void> {
  if (spanMs > 0) await sleep(spanMs, undefined, { signal }).catch(() => signal.throwIfAborted());
}

/** After that many tries in a row have failed. */
export function backOffMs(tries: number): number {
  return FIRST_PAUSE_MS * 4 ** (tries - 1);
}

export function isPassing(error: unknown): error is NoReply {
  return error instanceof NoReply && error.isPassing;
}

/** Gives the last reply, of any status. A request that may have had an effect is sent again only if `isRepeatable`. */
export async function withRetries<T extends ReplyHead & { discard?(): void }>(
  isRepeatable: boolean,
  clock: Clock,
  send: () => Promise<T>,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    let pauseMs = backOffMs(tries);
    try {
      const reply = await send();
      pauseMs = retryAfterMs(reply.headers, clock.now()) ?? pauseMs;
      const mayPass = isRepeatable
        ? PASSING_STATUSES.includes(reply.status)
        : REFUSALS.includes(reply.status) && !reply.becameGet;
      if (!mayPass || tries === MAX_TRIES || pauseMs > MAX_PAUSE_MS) return reply;
      reply.discard?.();
    } catch (error) {
      if (!isRepeatable || !isPassing(error) || tries === MAX_TRIES) throw error;
    }
    await pause(pauseMs, clock.signal);
  }
}
