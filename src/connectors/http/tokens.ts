import type { AccessToken } from "@azure/identity";
import { required, UserError } from "../../values/errors.ts";
import { BoundedMap } from "../bounded-map.ts";
import type { ConnectionOptions } from "../connector.ts";
import { credentialFor, signInFailure, type ServicePrincipal } from "../identity.ts";

/** What local mode sends in place of a token, since asking for a real one would leave the machine. */
export const LOCAL_TOKEN = "millrace-local";

/** Longer than a request takes. */
const MIN_REMAINING_MS = 10 * 60_000;

/** Entra tokens, kept until they near their end. */
export class Tokens {
  readonly #options: ConnectionOptions;
  readonly #cached = new BoundedMap<AccessToken>();

  constructor(options: ConnectionOptions) {
    this.#options = options;
  }

  /** `readPrincipal` is not called in local mode, so that its secret need not be supplied there. */
  async get(
    resource: string,
    abortSignal: AbortSignal,
    readPrincipal?: () => Promise<ServicePrincipal>,
  ): Promise<string> {
    if (this.#options.mode === "local") return LOCAL_TOKEN;
    const principal = await readPrincipal?.();
    // A closing slash is part of the audience, and some services insist on it.
    const scope = resource.endsWith("/.default") ? resource : `${resource}/.default`;
    const key = JSON.stringify([scope, principal]);
    const cached = this.#cached.get(key);
    if (cached && cached.expiresOnTimestamp - Date.now() > MIN_REMAINING_MS) return cached.token;
    try {
      const credential = await credentialFor(principal, this.#options);
      const fresh = required((await credential.getToken(scope, { abortSignal })) ?? undefined, "the token");
      this.#cached.set(key, fresh);
      return fresh.token;
    } catch (error) {
      abortSignal.throwIfAborted();
      throw new UserError("SignInFailed", `Could not get a token for ${resource}: ${signInFailure(error)}`);
    }
  }
}
