// Ours, not ADF's: a record's message as a row of a list has room for it.
import { traceOf } from "../engine/queries/failure-trace.ts";
import type { Page } from "../engine/queries/filters.ts";
import { shorten } from "../values/shorten.ts";

const BRIEF_CHARS = 400;

/** As "Each shop › Copy orders: The file is missing." Absent if there is no message. */
export type WithCause<T> = T & { briefCause?: string };

export function withCause<T extends { message?: string }>(record: T): WithCause<T> {
  if (!record.message) return record;
  const { path, message } = traceOf(record.message);
  const cause = shorten(message, BRIEF_CHARS) as string;
  return { ...record, briefCause: path.length > 0 ? `${path.join(" › ")}: ${cause}` : cause };
}

export function withCauses<T extends { message: string }>(page: Page<T>): Page<WithCause<T>> {
  return { ...page, value: page.value.map(withCause) };
}
