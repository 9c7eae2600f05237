import { traceOf } from "../../engine/queries/failure-trace.ts";

export function firstLineOf(message: string): string {
  return message.replace(/\r?\n[^]*/, " …");
}

/** The deepest activity that failed, and the start of what it said. */
export function shortCauseOf(runMessage: string): string {
  const { path, message } = traceOf(runMessage);
  return [...path.slice(-1), firstLineOf(message)].join(": ");
}
