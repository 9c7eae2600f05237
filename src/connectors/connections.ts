import type { ResolvedLinkedService } from "../definitions/resolve.ts";
import { required } from "../values/errors.ts";
import type { Value } from "../values/value.ts";
import { revealSecret } from "./bindings.ts";
import { BoundedMap } from "./bounded-map.ts";
import type { ConnectionOptions } from "./connector.ts";
import type { FileStore } from "./file-store.ts";
import { HttpClient } from "./http/client.ts";
import { readFromVault, type VaultAccess } from "./http/key-vault.ts";
import { findConnector } from "./registry.ts";
import { SecretCache } from "./secret-cache.ts";
import type { SqlDatabase } from "./sql/database.ts";
import { Databases } from "./sql/locate.ts";

/** The API of the factory that is running, in this process. */
export interface OwnApi {
  factoryName(): string;
  answer(request: Request, by: string): Promise<Response>;
}

/** Turns linked services into stores and addresses, following `millrace.json` and the mode. */
export interface Connections {
  /**
   * The linked service must be of a type that `findConnector` knows. Without `access`, only `secrets` in
   * millrace.json can answer a Key Vault reference.
   */
  fileStore(service: ResolvedLinkedService, access?: VaultAccess): Promise<FileStore>;
  /** The linked service must be of a type that `isSqlService` knows. Nothing is opened until it is used. */
  database(service: ResolvedLinkedService, access?: VaultAccess): Promise<SqlDatabase>;
  http: HttpClient;
  ownApi?: OwnApi;
  /** The text of a plain string, a SecureString, an `{env}` from a binding, or a Key Vault reference. */
  secret(value: Value | undefined, access: VaultAccess): Promise<string | undefined>;
}

export function createConnections(options: ConnectionOptions): Connections {
  const stores = new BoundedMap<FileStore>();
  const http = new HttpClient(options);
  const secrets = new SecretCache(http);
  const databases = new Databases(options);
  return {
    async fileStore(service, access) {
      const connector = required(findConnector(service.type), `the connector for ${service.type}`);
      const target = await connector.locate(service, options, secrets.through(access));
      const opened = stores.get(target.key) ?? (await target.open());
      // Of activities that start together, the first to have it open shares its store.
      const store = stores.get(target.key) ?? opened;
      stores.set(target.key, store);
      return store;
    },
    database: (service, access) => databases.open(service, secrets.through(access)),
    http,
    secret: async (value, access) =>
      (await readFromVault(value, http, access)) ?? revealSecret(value, options),
  };
}
