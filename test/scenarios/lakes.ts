// The storage account "lake", as a folder or on Azurite. Paths begin with the container.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { BlobServiceClient } from "@azure/storage-blob";
import { versionOf } from "../../src/connectors/folder/folder-store.ts";
import { blobCreated } from "../functions/app.ts";
import { putFiles } from "../support/activity-context.ts";

export interface Lake {
  /** Gives the file's event, and delivers it nowhere. */
  put(path: string, content: string): Promise<object>;
  read(path: string): Promise<string | undefined>;
  /** Of the files directly in a folder, temporary ones included, by name. */
  sizesIn(folder: string): Promise<Record<string, number>>;
}

export function folderLake(root: string): Lake {
  return {
    async put(path, content) {
      putFiles(root, { [path]: content });
      return blobCreated(path, versionOf(statSync(join(root, path), { bigint: true })));
    },
    read: async (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), "utf8") : undefined),
    async sizesIn(folder) {
      const names = existsSync(join(root, folder)) ? readdirSync(join(root, folder)) : [];
      const sizes = names.flatMap((name) => {
        const stats = statSync(join(root, folder, name), { throwIfNoEntry: false });
        return stats?.isFile() ? [[name, stats.size]] : [];
      });
      return Object.fromEntries(sizes);
    },
  };
}

export function blobLake(connectionString: string): Lake {
  const service = BlobServiceClient.fromConnectionString(connectionString);
  function locate(path: string) {
    const [containerName, ...rest] = path.split("/");
    const container = service.getContainerClient(containerName);
    return { container, name: rest.join("/"), blob: container.getBlockBlobClient(rest.join("/")) };
  }
  return {
    async put(path, content) {
      const { container, blob } = locate(path);
      const upload = () => blob.uploadData(Buffer.from(content));
      const { etag } = await upload().catch(() => container.createIfNotExists().then(upload));
      return blobCreated(path, etag);
    },
    async read(path) {
      const { blob } = locate(path);
      return (await blob.exists()) ? (await blob.downloadToBuffer()).toString() : undefined;
    },
    async sizesIn(folder) {
      const { container, name } = locate(folder);
      const sizes = {};
      for await (const item of container.listBlobsByHierarchy("/", { prefix: `${name}/` }))
        if (item.kind === "blob") sizes[item.name.slice(name.length + 1)] = item.properties.contentLength;
      return sizes;
    },
  };
}
