import { EXIT } from "./exit-status.ts";
import { stderr } from "./terminal.ts";

/** npm and npx pass on a Ctrl-C that the terminal has already sent here, so one press arrives twice. */
const ECHO_MS = 200;

/** Ends a command that Ctrl-C has stopped from waiting. The message says what goes on without it. */
export class Interrupted extends Error {}

/** Aborts at the first SIGINT or SIGTERM, after saying what is `happening` if that takes time. A second exits at once. */
export function interruption(happening?: string): AbortSignal {
  const controller = new AbortController();
  let firstAtMs: number | undefined;
  const interrupt = (): void => {
    if (firstAtMs === undefined) {
      firstAtMs = performance.now();
      if (happening) stderr.line(`${happening} Press Ctrl-C again to exit at once.`);
      controller.abort();
    } else if (performance.now() - firstAtMs > ECHO_MS) process.exit(EXIT.interrupted);
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  return controller.signal;
}

export async function untilAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
}
