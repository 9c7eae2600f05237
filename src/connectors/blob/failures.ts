import { RestError } from "@azure/storage-blob";
import { UserError } from "../../values/errors.ts";
import { retryAfterMs } from "../http/headers.ts";
import { PASSING_STATUSES } from "../http/retries.ts";
import { signInFailure } from "../identity.ts";

const ADVICE: Record<number, string> = {
  400: "Check the name: a container's has 3 to 63 lower-case letters, digits and hyphens, and a blob's has no control characters.",
  401: "Check the linked service's sign-in.",
  403: "Check the key or signature, the account's firewall, and that the identity has a Storage Blob Data role.",
  503: "The account is busy. Lower parallelCopies, or give the activity a retry.",
};
const BUSY_SOURCE = /^(?:InternalError|OperationTimedOut|ServerBusy)$/;
const REFUSED_NAME = /^(?:InvalidUri|InvalidResourceName|OutOfRangeInput|PathConflict)$/;

/** What the service said, if it answered. */
interface Answer {
  status?: number;
  /** The service's name for the failure, such as `ContainerNotFound`. */
  serviceCode?: string;
  retryAfterMs?: number;
  /** Whether the same request may well succeed later. */
  mayPass: boolean;
}

/** Built from codes alone, with no cause attached: the SDK's errors carry signed URLs and request headers. */
export class RequestFailure extends UserError {
  readonly answer: Answer;

  constructor(action: string, address: string, cause: string, answer: Answer) {
    const isName = action === "write" && REFUSED_NAME.test(answer.serviceCode ?? "");
    super(isName ? "InvalidPath" : "StoreFailure", `Could not ${action} ${address}: ${cause}`);
    this.answer = answer;
  }
}

export function statusOf(error: unknown): number | undefined {
  return error instanceof RequestFailure ? error.answer.status : undefined;
}

export function serviceCodeOf(error: unknown): string {
  return (error instanceof RequestFailure && error.answer.serviceCode) || "";
}

/** A wrong key, a closed account or a firewall, as against a 403 that leaves other blobs readable. */
export function isRefusedSignIn(error: unknown): boolean {
  const isForAll = /Authentication|Account|SourceIP|^AuthorizationFailure$/.test(serviceCodeOf(error));
  return statusOf(error) === 401 || (statusOf(error) === 403 && isForAll);
}

/** Puts one of the SDK's errors into our words. */
export function requestFailure(error: unknown, action: string, address: string): RequestFailure {
  // A reply that is cut off fails to parse, though its status was good.
  if (error instanceof RestError && error.statusCode !== undefined && error.statusCode >= 300) {
    const answer = answerOf(error, error.statusCode);
    const said = `the service answered ${answer.status} ${answer.serviceCode ?? "with no reason"}.`;
    return new RequestFailure(action, address, `${said} ${ADVICE[error.statusCode] ?? ""}`.trim(), answer);
  }
  const { name, code }: NodeJS.ErrnoException = error instanceof Error ? error : new Error();
  const cause = /Authentication|Credential/.test(name)
    ? signInFailure(error)
    : `the request failed (${code ?? name}). Check the account's address and the network.`;
  const mayPass = error instanceof RestError && !/CERT|TLS|SIGNATURE/.test(code ?? "");
  return new RequestFailure(action, address, cause, { mayPass });
}

function answerOf({ response, code }: RestError, status: number): Answer {
  const header = (name: string): string | undefined => response?.headers.get(name);
  return {
    status,
    serviceCode: header("x-ms-error-code") ?? code,
    retryAfterMs: Math.max(retryAfterMs(response?.headers.toJSON() ?? {}, Date.now()) ?? 0, 0),
    mayPass:
      PASSING_STATUSES.includes(status) || BUSY_SOURCE.test(header("x-ms-copy-source-error-code") ?? ""),
  };
}
