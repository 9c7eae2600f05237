import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../values/errors.ts";
import { Interrupted, interruption } from "../interrupts.ts";
import { stderr } from "../terminal.ts";
import { isPassing } from "./client.ts";
import type { Connection } from "./connection.ts";

const FIRST_PAUSE_MS = 10;
/** On Azure every request is a billed execution. */
const LONGEST_PAUSE_MS = { local: 100, remote: 2000 };
/** Long enough for a server to restart. */
const OUTAGE_MS = 120_000;

/** For a command that Ctrl-C only stops from waiting. `outcome` says what goes on without it. */
export function onlyWaiting(outcome: string): Waiting {
  const act = (): Promise<void> => Promise.reject(new Interrupted(outcome));
  return { outageAdvice: outcome, interrupt: { signal: interruption(), act } };
}

export interface Waiting {
  /** What is still true if the server stops answering for good. */
  outageAdvice: string;
  /** `act` is called once `signal` has aborted, and again only if the server could not be reached. */
  interrupt?: { signal: AbortSignal; act(): Promise<void> };
}

/** Looks ever more rarely, until `look` gives something. */
export async function poll<T>(
  { local }: Connection,
  { outageAdvice, interrupt }: Waiting,
  look: () => Promise<T | undefined>,
): Promise<T> {
  const longestMs = LONGEST_PAUSE_MS[local ? "local" : "remote"];
  let outageSinceMs: number | undefined;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 1.5, longestMs)) {
    try {
      if (interrupt?.signal.aborted) {
        await interrupt.act();
        [interrupt, pauseMs] = [undefined, FIRST_PAUSE_MS];
      }
      const result = await look();
      if (result !== undefined) return result;
      outageSinceMs = undefined;
    } catch (error) {
      if (!isPassing(error)) throw error;
      if (outageSinceMs === undefined) stderr.block("", `${error.message} Trying again.`, "yellow");
      outageSinceMs ??= performance.now();
      if (performance.now() - outageSinceMs > OUTAGE_MS)
        throw new UserError("RunInterrupted", `${error.message} ${outageAdvice}`);
    }
    const signal = interrupt?.signal.aborted ? undefined : interrupt?.signal;
    await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
}
