import type { Factory, LinkedService } from "../definitions/model.ts";
import { resolveLinkedService, type ResolvedLinkedService } from "../definitions/resolve.ts";
import { UserError } from "../values/errors.ts";
import { accountNameOf, localFolderOf } from "./blob/account.ts";
import { storageAccount } from "./blob/connector.ts";
import type { ConnectionOptions } from "./connector.ts";
import { findConnector } from "./registry.ts";

type Places = Pick<ConnectionOptions, "home" | "env"> & Partial<Pick<ConnectionOptions, "mode">>;

export interface StorageService {
  service: ResolvedLinkedService;
  /** In lower case. */
  account: string;
  /** The local folder that stands in for the account, whose subfolders are the containers. */
  folder?: string;
}

/** The factory's linked services on storage accounts. Outside local mode, only bound ones have a folder. */
export function storageServices(factory: Factory, options: Places): StorageService[] {
  const connection: ConnectionOptions = { mode: "local", ...options, settings: factory.settings };
  return [...factory.linkedServices]
    .filter(({ type }) => findConnector(type) === storageAccount)
    .map((written) => {
      const service = withDefaults(written, factory, Date.now());
      // A binding that cannot be followed fails whatever uses it, with the reason.
      const folder = unlessRefused(() => localFolderOf(service, connection));
      return { service, account: accountNameOf(service).toLowerCase(), folder };
    });
}

interface LocalAccount {
  /** In lower case. */
  account: string;
  /** Its subfolders are the containers. */
  folder: string;
}

/** The factory's storage accounts that live in local folders, once each. */
export function localAccounts(factory: Factory, options: Places): LocalAccount[] {
  const accounts = new Map<string, LocalAccount>();
  for (const { account, folder } of storageServices(factory, options)) {
    if (folder !== undefined) accounts.set(`${account}:${folder}`, { account, folder });
  }
  return [...accounts.values()];
}

/** The service with its parameters' defaults filled in, or as it is written if they do not suffice. */
export function withDefaults(written: LinkedService, factory: Factory, nowMs: number): ResolvedLinkedService {
  const scope = { nowMs, random: Math.random };
  const reference = { referenceName: written.name };
  return unlessRefused(() => resolveLinkedService(reference, factory.linkedServices, scope)) ?? written;
}

function unlessRefused<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
