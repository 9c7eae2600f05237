import { TableClient } from "@azure/data-tables";
import type { TokenCredential } from "@azure/identity";
import type { ContainerClient } from "@azure/storage-blob";
import { QueueServiceClient, type QueueClient } from "@azure/storage-queue";
import { messageOf, UserError } from "../values/errors.ts";
import { storageAccount, type StorageAccount } from "./azure-account.ts";
import { explainingFailures } from "./azure-failures.ts";
import { azureMessages } from "./azure-messages.ts";
import { azureNames } from "./azure-names.ts";
import { azurePayloads } from "./azure-payloads.ts";
import { azureRows } from "./azure-rows.ts";
import type { Backend } from "./backend.ts";
import { withLimits } from "./limits.ts";

/** The queue and blob SDKs would otherwise keep a caller waiting for many times as long as the table SDK. */
const BRIEF_RETRIES = { retryOptions: { retryDelayInMs: 500 } };

interface AzureBackendOptions {
  /** The app's settings. */
  env: Record<string, string | undefined>;
  /** Signs in instead of the identity that the settings name. */
  credential?: TokenCredential;
}

/** State in one table, some queues and one container. Nothing is contacted until the first call. */
export function openAzureBackend({ env, credential }: AzureBackendOptions): Backend {
  const names = azureNames(env);
  const account = storageAccount(env, credential);
  const { table, queueService } = openClients(account, names.table);

  const queues = new Map<string, QueueClient>();
  function queueNamed(name: string): QueueClient {
    const queue = queues.get(name) ?? queueService.getQueueClient(names.queue(name));
    queues.set(name, queue);
    return queue;
  }

  const backend = explainingFailures({
    rows: azureRows(table),
    messages: azureMessages(queueNamed),
    payloads: azurePayloads(() => openContainer(account, names.container)),
    // The SDKs share kept-alive connections across the process, and idle ones do not hold it open.
    close: () => Promise.resolve(),
  });
  return withLimits(backend);
}

function openClients(
  account: StorageAccount,
  tableName: string,
): { table: TableClient; queueService: QueueServiceClient } {
  try {
    if ("urls" in account) {
      return {
        table: new TableClient(account.urls.table, tableName, account.credential),
        queueService: new QueueServiceClient(account.urls.queue, account.credential, BRIEF_RETRIES),
      };
    }
    return {
      // The connection string chooses the protocol, as it does for the other two SDKs. Azurite's is HTTP.
      table: TableClient.fromConnectionString(account.connectionString, tableName, {
        allowInsecureConnection: true,
      }),
      queueService: QueueServiceClient.fromConnectionString(account.connectionString, BRIEF_RETRIES),
    };
  } catch (error) {
    throw new UserError(
      "InvalidAppSetting",
      `AzureWebJobsStorage does not name a storage account with tables, queues and blobs (${messageOf(error)}). ` +
        "Copy the connection string or the endpoints from the account again.",
    );
  }
}

/** The blob SDK is the slowest of the three to load, and many executions touch no payload. */
async function openContainer(account: StorageAccount, name: string): Promise<ContainerClient> {
  const { BlobServiceClient } = await import("@azure/storage-blob");
  const service =
    "urls" in account
      ? new BlobServiceClient(account.urls.blob, account.credential, BRIEF_RETRIES)
      : BlobServiceClient.fromConnectionString(account.connectionString, BRIEF_RETRIES);
  return service.getContainerClient(name);
}
