import { asInteger, asKeyword } from "../definitions/fields.ts";
import type { Activity } from "../definitions/model.ts";
import { resolve } from "../expressions/evaluate.ts";
import type { Scope } from "../expressions/scope.ts";
import { UserError } from "../values/errors.ts";
import { parseTimespanMs } from "../values/timespan.ts";
import { HOUR_MS } from "../values/timestamp.ts";
import { property, type Value } from "../values/value.ts";

/** Of an attempt, and of a Validation's wait. */
export const DEFAULT_TIMEOUT_MS = 12 * HOUR_MS;
const DEFAULT_RETRY_INTERVAL_SECONDS = 30;

interface ResolvedPolicy {
  /** Undefined for an activity that keeps its own time. */
  timeoutMs?: number;
  retries: number;
  retryIntervalMs: number;
}

export function resolvePolicy(activity: Activity, scope: Scope): ResolvedPolicy {
  const { policy } = activity;
  const read = (value: Value | undefined): Value => resolve(value ?? null, scope);
  const intervalSeconds = readCount(read(policy.retryIntervalInSeconds), "retryIntervalInSeconds");
  return {
    timeoutMs: attemptTimeoutMs(activity, read),
    retries: readCount(read(policy.retry), "retry") ?? 0,
    retryIntervalMs: (intervalSeconds ?? DEFAULT_RETRY_INTERVAL_SECONDS) * 1000,
  };
}

/** Validation and WebHook end their own wait, which may take days. Only a shorter policy cuts it off. */
function attemptTimeoutMs(
  { type, policy, typeProperties }: Activity,
  read: (value: Value | undefined) => Value,
): number | undefined {
  const policyMs = readTimeoutMs(read(policy.timeout));
  if (!asKeyword(type, ["Validation", "WebHook"])) return policyMs ?? DEFAULT_TIMEOUT_MS;
  if (policyMs === undefined) return undefined;
  const ownMs = readTimeoutMs(read(property(typeProperties, "timeout"))) ?? DEFAULT_TIMEOUT_MS;
  return policyMs < ownMs ? policyMs : undefined;
}

export function readTimeoutMs(value: Value | undefined): number | undefined {
  if (value === undefined || value === null || value === "") return undefined;
  const timeoutMs = typeof value === "string" ? parseTimespanMs(value) : undefined;
  if (timeoutMs !== undefined && timeoutMs > 0) return timeoutMs;
  throw new UserError("InvalidTimeout", `"timeout" must be a time span above zero, such as "0.12:00:00".`);
}

export function readCount(value: Value | undefined, name: string): number | undefined {
  if (value === undefined || value === null) return undefined;
  const count = asInteger(value);
  if (count !== undefined && count >= 0) return count;
  throw new UserError("InvalidNumber", `"${name}" must be a whole number, zero or more.`);
}
