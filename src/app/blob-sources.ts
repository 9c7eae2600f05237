// Where each blob trigger's blobs are: the folders that `serve` watches, and the stores that catch-up lists.
import { localAccountFolder } from "../connectors/bindings.ts";
import type { ConnectionOptions } from "../connectors/connector.ts";
import { FolderStore } from "../connectors/folder/folder-store.ts";
import { storageServices, type StorageService } from "../connectors/local-accounts.ts";
import type { BlobEventsTrigger } from "../definitions/trigger-model.ts";
import type { BlobSource } from "../engine/blobs/source.ts";
import type { Deployment } from "../engine/runtime.ts";
import { property } from "../values/value.ts";
import type { AccountFolder } from "./folder-watcher.ts";
import { isScratchFile } from "./watching/scratch-files.ts";
import { keepWritten } from "./watching/written-files.ts";
import { vaultAccessOf } from "./vault-access.ts";

type Places = Pick<ConnectionOptions, "mode" | "home" | "env">;

export interface ListedDeployment extends Deployment {
  /** The local folders of the accounts that blob triggers listen to. */
  folders: AccountFolder[];
}

export function withBlobSources(deployment: Deployment, places: Places): ListedDeployment {
  const services = storageServices(deployment.factory, places);
  const folders: AccountFolder[] = [];
  const sources = new Map<string, BlobSource[]>();
  for (const trigger of deployment.factory.triggers) {
    if (trigger.type !== "BlobEventsTrigger") continue;
    const local = foldersOf(trigger, services, places);
    folders.push(...local);
    const remote = serviceSources(trigger, services, deployment, places);
    sources.set(trigger.name, [...local.map(folderSource), ...remote]);
  }
  return { ...deployment, folders: distinct(folders), blobSources: ({ name }) => sources.get(name) ?? [] };
}

function foldersOf(
  { account }: BlobEventsTrigger,
  services: StorageService[],
  { home, mode }: Places,
): AccountFolder[] {
  const matching = services.flatMap(({ account: own, folder }) =>
    folder !== undefined && (account ?? own) === own ? { account: own, folder } : [],
  );
  // No linked service has to read the account that a trigger listens to.
  const isUnlinked = matching.length === 0 && account !== undefined && mode === "local";
  return isUnlinked ? [{ account, folder: localAccountFolder(home, account) }] : distinct(matching);
}

function distinct(folders: AccountFolder[]): AccountFolder[] {
  return [...new Map(folders.map((local) => [`${local.account} ${local.folder}`, local])).values()];
}

function folderSource({ account, folder }: AccountFolder): BlobSource {
  const store = new FolderStore(folder);
  return {
    id: `${account} ${folder}`,
    account,
    open: () => Promise.resolve(store),
    folder: { ignores: isScratchFile, keepWritten: (files) => keepWritten(store, files) },
  };
}

/** A trigger that names no account has none, since a linked account may be one that sends it no events. */
function serviceSources(
  { account }: BlobEventsTrigger,
  services: StorageService[],
  { factory, connections }: Deployment,
  { mode }: Places,
): BlobSource[] {
  if (account === undefined) return [];
  const own = services.filter((linked) => linked.account === account);
  const remote = own.filter(({ folder }) => folder === undefined).map(({ service }) => service);
  const bound = remote.find(({ name }) => property(factory.settings.linkedServices, name) !== undefined);
  const service = bound ?? remote[0];
  if (service)
    return [{ id: account, account, open: () => connections.fileStore(service, vaultAccessOf(factory)) }];
  if (own.length > 0 || mode === "local") return [];

  const typeProperties = { serviceEndpoint: `https://${account}.blob.core.windows.net` };
  // No binding can have this name by chance.
  const byIdentity = { name: `the account ${account}`, type: "AzureBlobStorage", typeProperties };
  return [{ id: account, account, open: () => connections.fileStore(byIdentity) }];
}
