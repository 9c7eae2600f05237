import { stringifyJson } from "../values/json.ts";
import type { Value } from "../values/value.ts";
import { revealSecret } from "./bindings.ts";
import { BoundedMap } from "./bounded-map.ts";
import type { Reveal, StoreSecrets } from "./connector.ts";
import type { HttpClient } from "./http/client.ts";
import { readFromVault, secretInVault, type VaultAccess } from "./http/key-vault.ts";

/** A rotated secret is in use after this long, even if the old one still works. */
const MAX_AGE_MS = 5 * 60_000;

interface Reading {
  text: Promise<string | undefined>;
  startedAtMs: number;
}

/** What vaults gave for stores' sign-ins. It is kept in memory only. */
export class SecretCache {
  readonly #http: HttpClient;
  readonly #readings = new BoundedMap<Reading>();

  constructor(http: HttpClient) {
    this.#http = http;
  }

  through(access: VaultAccess | undefined): StoreSecrets {
    const revealing =
      (maxAgeMs: number, signal?: AbortSignal): Reveal =>
      async (value) => {
        const own = access && {
          signal: signal ?? access.signal,
          linkedService: access.linkedService.bind(access),
        };
        return (
          (own && (await this.#fromVault(value, own, maxAgeMs))) ?? revealSecret(value, this.#http.options)
        );
      };
    return { recent: revealing(MAX_AGE_MS), current: (signal) => revealing(0, signal) };
  }

  async #fromVault(
    reference: Value | undefined,
    access: VaultAccess,
    maxAgeMs: number,
  ): Promise<string | undefined> {
    const secret = secretInVault(reference, this.#http.options, access);
    if (!secret) return undefined;
    const key = stringifyJson([
      secret.service.name,
      secret.service.typeProperties,
      secret.name,
      secret.version ?? null,
    ]);
    const known = this.#readings.get(key);
    if (known && Date.now() - known.startedAtMs < maxAgeMs) {
      // A reading that another activity began ends when that one is cancelled.
      const text = await known.text.catch(() => undefined);
      if (text !== undefined) return text;
    }
    const text = readFromVault(reference, this.#http, access);
    this.#readings.set(key, { text, startedAtMs: Date.now() });
    return text;
  }
}
