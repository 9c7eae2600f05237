/** The SDKs set no time limit of their own, so a connection that goes silent would hold a run for ever. */
const CALL_TIMEOUT_MS = 120_000;
/** A renewal that hangs must leave time to try again within the lease. */
export const ROW_TIMEOUT_MS = 10_000;

const MISSING_RESOURCE_CODES = new Set(["TableNotFound", "QueueNotFound", "ContainerNotFound"]);

export interface CallOptions {
  abortSignal: AbortSignal;
}

interface StorageFailure {
  code?: string;
  details?: { errorCode?: string; odataError?: { code?: string } };
}

/** The service's name for a failure. The SDKs put it in a different place for each kind of call. */
export function serviceCodeOf(error: unknown): string {
  const { code, details } = error as StorageFailure;
  return details?.odataError?.code ?? details?.errorCode ?? code ?? "";
}

export function timeLimited(limitMs = CALL_TIMEOUT_MS): CallOptions {
  return { abortSignal: AbortSignal.timeout(limitMs) };
}

/** Creates the table, queue or container only once a call has found it missing, so that no other call pays. */
export async function creatingIfMissing<T>(
  create: (options: CallOptions) => Promise<unknown>,
  call: (options: CallOptions) => Promise<T>,
  limitMs?: number,
): Promise<T> {
  try {
    return await call(timeLimited(limitMs));
  } catch (error) {
    if (!MISSING_RESOURCE_CODES.has(serviceCodeOf(error))) throw error;
    await create(timeLimited());
    return call(timeLimited(limitMs));
  }
}

/** Gives undefined for the failures that are answers, such as a missing row. */
export async function unless<T>(codes: readonly string[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (codes.includes(serviceCodeOf(error))) return undefined;
    throw error;
  }
}
