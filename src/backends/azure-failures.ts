// The SDKs' failures name neither the account nor, when Azure refuses an identity, the role that it lacks.
import { messageOf } from "../values/errors.ts";
import { serviceCodeOf } from "./azure-calls.ts";
import type { Backend } from "./backend.ts";
import { StateUnavailable } from "./unavailable.ts";

const ACCOUNT = "The storage account of AzureWebJobsStorage";

export function explainingFailures(backend: Backend): Backend {
  const { rows, messages, payloads } = backend;
  const [table, queue, blob] = [
    explainerFor("tables", "Storage Table Data Contributor"),
    explainerFor("queues", "Storage Queue Data Contributor"),
    explainerFor("blobs", "Storage Blob Data Owner"),
  ];
  return {
    ...backend,
    rows: {
      get: (...args) => rows.get(...args).catch(table),
      scan: (...args) => rows.scan(...args).catch(table),
      commit: (...args) => rows.commit(...args).catch(table),
    },
    messages: {
      send: (...args) => messages.send(...args).catch(queue),
      receive: (...args) => messages.receive(...args).catch(queue),
    },
    payloads: {
      write: (...args) => payloads.write(...args).catch(blob),
      read: (...args) => payloads.read(...args).catch(blob),
      remove: (...args) => payloads.remove(...args).catch(blob),
    },
  };
}

function explainerFor(service: string, role: string): (error: unknown) => never {
  return (cause) => {
    const code = serviceCodeOf(cause);
    if (code === "AuthorizationPermissionMismatch" || code === "AuthorizationFailure") {
      throw new StateUnavailable(
        `${ACCOUNT} refused this app (${code}). Give its identity the role "${role}" there, ` +
          "and check the account's firewall. A new role takes some minutes to work.",
        cause,
      );
    }
    const outage = outageOf(cause, code);
    if (outage === undefined) throw cause;
    throw new StateUnavailable(
      `${ACCOUNT} does not serve its ${service} (${outage}). Stored work goes on when it does. ` +
        "If this lasts, check the account and the app's network.",
      cause,
    );
  };
}

/** Undefined for a failure that waiting will not cure. */
function outageOf(error: unknown, code: string): string | undefined {
  const { name, statusCode } = error as { name?: string; statusCode?: number };
  if (name === "AbortError") return "no answer in time";
  if (name !== "RestError") return undefined;
  if (statusCode === undefined) return code || messageOf(error);
  return statusCode >= 500 || statusCode === 429 ? `status ${statusCode} ${code}`.trim() : undefined;
}
