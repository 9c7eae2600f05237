// The real stores, as a simulation uses them: changes carry the virtual time, raise events, and stay local.
import { utimesSync } from "node:fs";
import { bindingOf } from "../../connectors/bindings.ts";
import { accountNameOf } from "../../connectors/blob/account.ts";
import type { Connections } from "../../connectors/connections.ts";
import type { ConnectionOptions } from "../../connectors/connector.ts";
import type {
  ByteRange,
  Entry,
  FilePage,
  FileStore,
  FileVersion,
  ListOptions,
  PageOptions,
  WriteGuard,
  WriteOptions,
} from "../../connectors/file-store.ts";
import { FolderStore } from "../../connectors/folder/folder-store.ts";
import { isLoopback, shown } from "../../connectors/http/addresses.ts";
import { HttpClient, type HttpReply, type HttpRequest } from "../../connectors/http/client.ts";
import { findConnector } from "../../connectors/registry.ts";
import type { SqlDatabase } from "../../connectors/sql/database.ts";
import { localDatabaseFile } from "../../connectors/sql/locate.ts";
import { isPlainRead } from "../../copy/tables/sql/text.ts";
import type { ResolvedLinkedService } from "../../definitions/resolve.ts";
import { type BlobEvent, blobUrl } from "../../triggers/blob-events.ts";
import { UserError } from "../../values/errors.ts";

/** `utimes` cuts a time down to microseconds, which could leave it just short of its millisecond. */
const ROUNDING_MARGIN_MS = 0.0005;

interface StoreRules {
  now(): number;
  /** Whether anything beyond this machine's folders and loopback services may be changed. */
  mayWriteRemotely: boolean;
  raise(event: BlobEvent): void;
}

interface Shared extends StoreRules {
  /** Local files that are in place but may still have the real time, by address. */
  unstamped: Map<string, Promise<unknown>>;
  /** A disk can give two quick writes with one virtual time the same version, so events are numbered. */
  eventCount: number;
}

export function simulatedConnections(real: Connections, rules: StoreRules): Connections {
  const shared: Shared = { ...rules, unstamped: new Map(), eventCount: 0 };
  const { options } = real.http;
  return {
    ...real,
    http: rules.mayWriteRemotely ? real.http : new ReadingHttpClient(options),
    fileStore: async (service, access) =>
      new SimulatedStore(await real.fileStore(service, access), service, options, shared),
    async database(service, access) {
      const database = await real.database(service, access);
      const mayChange = rules.mayWriteRemotely || localDatabaseFile(service, options) !== undefined;
      return mayChange ? database : readOnly(database);
    },
  };
}

function refusal(what: string): UserError {
  return new UserError(
    "RemoteWriteRefused",
    `A simulation changes only local files, so it did not ${what}. Add --write to allow that.`,
  );
}

function readOnly(real: SqlDatabase): SqlDatabase {
  const { address } = real;
  return {
    address,
    async *run(command, signal) {
      if ("procedure" in command) throw refusal(`run a procedure in ${address}`);
      if (!isPlainRead(command.text)) throw refusal(`run SQL that may change ${address}`);
      yield* real.run(command, signal);
    },
    describe: (table, signal) => real.describe(table, signal),
    load: () => Promise.reject(refusal(`load rows into ${address}`)),
  };
}

class ReadingHttpClient extends HttpClient {
  override async send(request: HttpRequest): Promise<HttpReply> {
    const { method, address } = request;
    if (method === "GET" || method === "HEAD" || isLoopback(address.url)) return super.send(request);
    throw refusal(`send a ${method} to ${shown(address.url)}`);
  }
}

/** It offers no `copyFrom`, so that every write passes its guard and raises its event. */
class SimulatedStore implements FileStore {
  readonly #real: FileStore;
  readonly #shared: Shared;
  readonly #isLocal: boolean;
  /** Absent for a store that is no storage account. */
  readonly #account: string | undefined;

  constructor(real: FileStore, service: ResolvedLinkedService, options: ConnectionOptions, shared: Shared) {
    this.#real = real;
    this.#shared = shared;
    // With --live, a file server's own path is a folder too, but it is the real share.
    const isStandIn = options.mode === "local" || bindingOf(service.name, options).folder !== undefined;
    this.#isLocal = real instanceof FolderStore && isStandIn;
    if (findConnector(service.type)?.hasContainers) this.#account = accountNameOf(service).toLowerCase();
  }

  address(path: string): string {
    return this.#real.address(path);
  }

  ignoresCase(): boolean {
    return this.#real.ignoresCase?.() ?? false;
  }

  async stat(path: string, signal: AbortSignal): Promise<Entry | undefined> {
    const entry = await this.#real.stat(path, signal);
    return entry && this.#onceStamped(entry, signal);
  }

  async *list(folder: string, options: ListOptions): AsyncGenerator<Entry> {
    for await (const listed of this.#real.list(folder, options)) {
      const entry = await this.#onceStamped(listed, options.signal);
      if (entry) yield entry;
    }
  }

  listPage(prefix: string, options: PageOptions): Promise<FilePage> {
    return this.#real.listPage(prefix, options);
  }

  read(file: FileVersion, signal: AbortSignal, range?: ByteRange): AsyncIterable<Buffer> {
    return this.#real.read(file, signal, range);
  }

  async write(
    path: string,
    content: AsyncIterable<Buffer>,
    guard: WriteGuard,
    given: WriteOptions = {},
  ): Promise<void> {
    this.#checkAllowed("write", path);
    // A store takes attributes only from another of its own kind.
    const { store, file } = given.attributesOf ?? {};
    const options =
      store instanceof SimulatedStore && file
        ? { ...given, attributesOf: { store: store.#real, file } }
        : given;
    let size = 0;
    async function* measured(): AsyncGenerator<Buffer> {
      for await (const chunk of content) {
        size += chunk.length;
        yield chunk;
      }
    }
    if (this.#isLocal) await this.#writeAndStamp(path, measured(), guard, options);
    else await this.#real.write(path, measured(), guard, options);
    this.#raise("created", path, size);
  }

  async delete(file: FileVersion, signal: AbortSignal): Promise<"gone" | "changed"> {
    this.#checkAllowed("delete", file.path);
    const wasThere = (await this.#real.stat(file.path, signal)) !== undefined;
    const outcome = await this.#real.delete(file, signal);
    if (wasThere && outcome === "gone") this.#raise("deleted", file.path);
    return outcome;
  }

  async deleteEmptyFolder(path: string, signal: AbortSignal): Promise<void> {
    this.#checkAllowed("delete", path);
    await this.#real.deleteEmptyFolder(path, signal);
  }

  async #writeAndStamp(
    path: string,
    content: AsyncIterable<Buffer>,
    guard: WriteGuard,
    options?: WriteOptions,
  ): Promise<void> {
    const { unstamped } = this.#shared;
    const address = this.address(path);
    const confirmLease = async (): Promise<void> => {
      await guard.confirmLease();
      unstamped.set(address, stamped);
    };
    const stamped: Promise<void> = this.#real
      .write(path, content, { ...guard, confirmLease }, options)
      .then(() => {
        const seconds = (this.#shared.now() + ROUNDING_MARGIN_MS) / 1000;
        utimesSync(this.address(path), seconds, seconds);
      });
    await stamped.finally(() => unstamped.get(address) === stamped && unstamped.delete(address));
  }

  /** Stamping changes a file's version, so one that was seen just before is looked at again. */
  async #onceStamped(entry: Entry, signal: AbortSignal): Promise<Entry | undefined> {
    const { unstamped } = this.#shared;
    const stamping = unstamped.size > 0 ? unstamped.get(this.address(entry.path)) : undefined;
    if (!stamping) return entry;
    await Promise.allSettled([stamping]);
    return this.#real.stat(entry.path, signal);
  }

  #checkAllowed(action: string, path: string): void {
    if (!this.#isLocal && !this.#shared.mayWriteRemotely) throw refusal(`${action} ${this.address(path)}`);
  }

  #raise(kind: BlobEvent["kind"], path: string, size?: number): void {
    const [container = "", ...names] = path.split("/");
    if (this.#account === undefined || names.length === 0) return;
    const blob = { account: this.#account, container, name: names.join("/") };
    const version = `simulated-${++this.#shared.eventCount}`;
    this.#shared.raise({
      ...blob,
      kind,
      version,
      size,
      url: blobUrl(blob),
      occurredAtMs: this.#shared.now(),
    });
  }
}
