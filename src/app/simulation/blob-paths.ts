// Finds the linked service behind a path that a script or a test gives.
import { accountNameOf } from "../../connectors/blob/account.ts";
import { withDefaults } from "../../connectors/local-accounts.ts";
import { joinPath } from "../../connectors/paths.ts";
import { findConnector } from "../../connectors/registry.ts";
import type { Factory } from "../../definitions/model.ts";
import type { ResolvedLinkedService } from "../../definitions/resolve.ts";
import { watchesBlob } from "../../triggers/blob-events.ts";
import { UserError } from "../../values/errors.ts";

interface StoredPath {
  service: ResolvedLinkedService;
  /** From the store's root, so the container comes first. */
  path: string;
}

export class BlobPaths {
  readonly #factory: Factory;
  /** By account name, in lower case. A file server goes by its linked service's name. */
  readonly #services = new Map<string, ResolvedLinkedService>();

  constructor(factory: Factory, nowMs: number) {
    this.#factory = factory;
    for (const written of factory.linkedServices) {
      if (findConnector(written.type)) this.#add(withDefaults(written, factory, nowMs));
    }
    // No linked service has to read the account that a trigger listens to.
    for (const trigger of factory.triggers) {
      if (trigger.type === "BlobEventsTrigger" && trigger.account !== undefined)
        this.#add({ name: trigger.account, type: "AzureBlobStorage", typeProperties: {} });
    }
  }

  /** Takes `account/container/path`, or `container/path` if only one account can be meant. */
  locate(written: string): StoredPath {
    const path = joinPath(written);
    const [first = "", ...rest] = path.split("/");
    if (rest.length === 0) throw invalid(written, "names no container. Write account/container/path.");
    const named = this.#services.get(first.toLowerCase());
    if (named && (rest.length > 1 || !hasContainers(named))) return { service: named, path: rest.join("/") };

    const accounts = [...this.#services].filter(([, service]) => hasContainers(service));
    const watched = accounts.filter(([account]) =>
      [...this.#factory.triggers].some(
        (trigger) =>
          trigger.type === "BlobEventsTrigger" &&
          watchesBlob(trigger, { account, container: first, name: rest.join("/") }),
      ),
    );
    const [only, another] = watched.length > 0 ? watched : accounts;
    if (!only) throw invalid(written, "has nowhere to go: the factory uses no storage account.");
    if (!another) return { service: only[1], path };
    const names = accounts.map(([account]) => account).join(", ");
    throw invalid(written, `does not say which account it is in. Start it with one of: ${names}.`);
  }

  #add(service: ResolvedLinkedService): void {
    const account = accountNameOf(service).toLowerCase();
    if (!this.#services.has(account)) this.#services.set(account, service);
  }
}

function hasContainers({ type }: ResolvedLinkedService): boolean {
  return findConnector(type)?.hasContainers === true;
}

function invalid(path: string, fault: string): UserError {
  return new UserError("InvalidPath", `The path "${path}" ${fault}`);
}
