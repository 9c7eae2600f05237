// Every request to an account goes through here. The SDK's own retries are off: they ignore Retry-After,
// wait for ever on a silent connection, and would publish a file long after its lease was confirmed.
import { setMaxListeners } from "node:events";
import type { BlobServiceClient, BlockBlobClient, ContainerClient } from "@azure/storage-blob";
import { UserError } from "../../values/errors.ts";
import { pause } from "../http/retries.ts";
import { insidePrefix, joinPath } from "../paths.ts";
import { isRefusedSignIn, RequestFailure, requestFailure, serviceCodeOf } from "./failures.ts";

/** A service that says it is busy is worth a longer wait than an address that gives no answer. */
const MAX_TRIES = { answered: 10, unanswered: 7 };
const MAX_BACKOFF_MS = 30_000;
const MAX_RETRY_AFTER_MS = 120_000;

export interface EndpointOptions {
  /** How long a connection may stay silent. */
  stallMs?: number;
  firstBackoffMs?: number;
  /** Called when the sign-in is refused. Gives a new client if the secret has changed. */
  signInAgain?(signal: AbortSignal): Promise<BlobServiceClient | undefined>;
}

export interface Request {
  action: "read" | "list" | "write" | "delete";
  path: string;
  signal: AbortSignal;
  /** Time on top of the stall limit, for a request that moves much data before it is answered. */
  allowanceMs?: number;
  /** Runs before each try. What it throws is not retried. */
  beforeTry?: () => Promise<void>;
}

/** The blob endpoint of one account. */
export class Endpoint {
  readonly url: string;
  readonly stallMs: number;
  readonly #options: EndpointOptions;
  #service: BlobServiceClient;
  #lastContainer?: ContainerClient;
  #renewal?: Promise<void>;

  constructor(service: BlobServiceClient, options: EndpointOptions) {
    this.url = urlOf(service);
    this.stallMs = options.stallMs ?? 60_000;
    this.#options = options;
    this.#service = service;
  }

  /** Like the clients below, it is to be asked for within each try, because signing in again replaces it. */
  get service(): BlobServiceClient {
    return this.#service;
  }

  container(path: string): ContainerClient {
    const { container } = splitPath(path);
    if (this.#lastContainer?.containerName !== container) {
      this.#lastContainer = this.#service.getContainerClient(container);
    }
    return this.#lastContainer;
  }

  blob(path: string): BlockBlobClient {
    const { name } = splitPath(path);
    // In a URL, ".." would address another blob.
    if (joinPath(name) !== "") return this.container(path).getBlockBlobClient(name);
    throw new UserError("InvalidPath", `${this.url + path} is not inside a container.`);
  }

  /** Tries until the call succeeds or is not worth repeating, and then fails with a `RequestFailure`. */
  async send<T>(request: Request, call: (abortSignal: AbortSignal) => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      await request.beforeTry?.();
      request.signal.throwIfAborted();
      const service = this.#service;
      try {
        return await this.#tryOnce(request, call);
      } catch (error) {
        if (!(error instanceof RequestFailure)) throw error;
        const mayRenew = tries < MAX_TRIES.answered && isRefusedSignIn(error);
        if (mayRenew && (await this.#hasRenewed(service, request.signal))) continue;
        await this.backOff(error, tries, request.signal);
      }
    }
  }

  /** As `send`, and creates the container if it is missing. */
  async sendWrite(
    request: Omit<Request, "action">,
    call: (blob: BlockBlobClient, abortSignal: AbortSignal) => Promise<unknown>,
  ): Promise<void> {
    const { path, signal } = request;
    const write = (): Promise<unknown> =>
      this.send({ ...request, action: "write" }, (abortSignal) => call(this.blob(path), abortSignal));
    try {
      await write();
    } catch (error) {
      if (serviceCodeOf(error) !== "ContainerNotFound") throw error;
      await this.send({ action: "write", path, signal }, (abortSignal) =>
        this.container(path).createIfNotExists({ abortSignal }),
      );
      await write();
    }
  }

  /** Waits before another try, or throws the failure if there is to be none. */
  async backOff(failure: RequestFailure, tries: number, signal: AbortSignal): Promise<void> {
    const { mayPass, status, retryAfterMs = 0 } = failure.answer;
    if (!mayPass || tries >= MAX_TRIES[status === undefined ? "unanswered" : "answered"]) throw failure;
    const backoffMs = Math.min((this.#options.firstBackoffMs ?? 250) * 2 ** (tries - 1), MAX_BACKOFF_MS);
    // Requests that were refused together should not come back together.
    const waitMs = Math.min(retryAfterMs, MAX_RETRY_AFTER_MS) + backoffMs * (0.5 + Math.random());
    await pause(waitMs, signal);
  }

  async #tryOnce<T>(request: Request, call: (abortSignal: AbortSignal) => Promise<T>): Promise<T> {
    const { action, path, signal, allowanceMs = 0 } = request;
    const controller = new AbortController();
    const stop = (): void => controller.abort();
    const limitMs = this.stallMs + allowanceMs;
    const timer = setTimeout(stop, limitMs);
    // Node warns of a leak when more than ten requests listen to one signal.
    setMaxListeners(0, signal);
    signal.addEventListener("abort", stop);
    try {
      return await call(controller.signal);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof UserError) throw error;
      if (!controller.signal.aborted) throw requestFailure(error, action, this.url + path);
      const cause = `no answer came within ${Math.round(limitMs / 1000)} seconds.`;
      throw new RequestFailure(action, this.url + path, cause, { mayPass: true });
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", stop);
    }
  }

  /** Requests that are refused together ask for the secret once. */
  async #hasRenewed(refused: BlobServiceClient, signal: AbortSignal): Promise<boolean> {
    if (refused === this.#service) {
      this.#renewal ??= this.#renew(signal).finally(() => (this.#renewal = undefined));
      await this.#renewal;
      signal.throwIfAborted();
    }
    return refused !== this.#service;
  }

  async #renew(signal: AbortSignal): Promise<void> {
    // If the vault fails too, the refusal is still the failure to report.
    const service = await this.#options.signInAgain?.(signal).catch(() => undefined);
    // A secret that now names another account must not send the rest of a copy there.
    if (service && urlOf(service) === this.url) [this.#service, this.#lastContainer] = [service, undefined];
  }
}

export function splitPath(path: string): { container: string; name: string } {
  const [container = "", ...names] = path.split("/");
  return { container, name: names.join("/") };
}

/** Without any signature. */
function urlOf(service: BlobServiceClient): string {
  const { origin, pathname } = new URL(service.url);
  return insidePrefix(origin + pathname);
}
