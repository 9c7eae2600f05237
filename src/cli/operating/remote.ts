// Reaches a served or deployed factory. No message from here holds a credential, or the address as it was typed.
import { below, isLoopback, parseUrl, shown } from "../../connectors/http/addresses.ts";
import { UserError } from "../../values/errors.ts";
import type { Transport } from "./client.ts";

/** Azure's own limit on a request, which a cold start or the plan of a long backfill can come near. */
const TIMEOUT_MS = 230_000;
const KEY_ADVICE =
  "Give a function key with --key or MILLRACE_KEY, or a token with --token or MILLRACE_TOKEN.";

export interface Credentials {
  key?: string;
  token?: string;
  /** They may go over plain HTTP to another machine. */
  allowHttp?: boolean;
}

/** Checks both, and contacts nothing yet. */
export function remoteTransport(address: string, { key, token, allowHttp = false }: Credentials): Transport {
  const root = readAddress(address);
  const sent = Object.entries({ key, token }).flatMap(([kind, text]) =>
    text === undefined ? [] : { kind, text },
  );
  for (const { kind, text } of sent) checkCredential(kind, text, root, allowHttp);
  const headers = {
    "content-type": "application/json",
    ...(key !== undefined && { "x-functions-key": key }),
    ...(token !== undefined && { authorization: `Bearer ${token}` }),
  };

  return async (method, route, body) => {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const reply = await fetch(below(root, `api/${route}`), {
      method,
      headers,
      body,
      signal,
      redirect: "manual",
    })
      .then(async (response) => ({ status: response.status, text: await response.text() }))
      .catch((error: Error) => {
        const { code, message } = (error.cause ?? error) as NodeJS.ErrnoException;
        const cause = signal.aborted ? `no answer in ${TIMEOUT_MS / 1000} seconds` : (code ?? message);
        throw new UserError("ServerUnavailable", `${shown(root)} cannot be reached (${cause}).`);
      });
    const { status, text } = reply;
    if (status >= 300 && status < 400) {
      const advice = "Redirects are not followed, so give the final address.";
      throw new UserError("Redirected", `${shown(root)} answered ${status}. ${advice}`);
    }
    if (status === 401) {
      const cause =
        sent.length === 0
          ? "asks for a key or a token"
          : `refused the ${sent.map(({ kind }) => kind).join(" and the ")}`;
      throw new UserError("Unauthorized", `${shown(root)} ${cause}. ${KEY_ADVICE}`);
    }
    // A gateway's error may quote the request.
    return status === 200
      ? reply
      : { status, text: sent.reduce((rest, one) => rest.replaceAll(one.text, "***"), text) };
  };
}

function readAddress(address: string): URL {
  const url = parseUrl(address);
  if (!url || url.search !== "") {
    const form = "--url takes an address such as http://127.0.0.1:7071 or https://name.azurewebsites.net";
    const rest = /[?@]/.test(address) ? `, with no query or password. ${KEY_ADVICE}` : ".";
    throw new UserError("InvalidUrl", form + rest);
  }
  return Object.assign(url, { pathname: url.pathname.replace(/\/api\/?$/i, "") });
}

function checkCredential(kind: string, text: string, root: URL, allowHttp: boolean): void {
  // `fetch` would quote such a one in its error.
  if (/[^!-~]/.test(text))
    throw new UserError("InvalidKey", `The ${kind} holds a space, a line break or a letter outside ASCII.`);
  if (root.protocol !== "https:" && !isLoopback(root) && !allowHttp) {
    throw new UserError(
      "InsecureUrl",
      `The ${kind} is not sent to ${shown(root)}, because plain HTTP would expose it. ` +
        "Use https://, or --allow-http on a network that you trust.",
    );
  }
}
