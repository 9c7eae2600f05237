// Activities over one storage account, "lake", whose datasets take a folder and a file name.
import { activity, blobService, CONTAINER, reference } from "../definitions.js";

const ACCOUNT_ID = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/lake";

const location = {
  type: "AzureBlobStorageLocation",
  container: CONTAINER,
  folderPath: "@dataset().folder",
  fileName: "@dataset().file",
};

const FORMATS = {
  Csv: ["DelimitedText", { firstRowAsHeader: true }],
  Gzip: ["DelimitedText", { firstRowAsHeader: true, compressionCodec: "gzip" }],
  Json: ["Json", {}],
  Parquet: ["Parquet", {}],
  Binary: ["Binary", {}],
};

export function lakeResources(connectionString = "AccountName=lake") {
  const linkedServiceName = reference("LinkedService", "Lake");
  const parameters = { folder: { type: "String" }, file: { type: "String" } };
  return {
    linkedService: [blobService("Lake", connectionString)],
    dataset: Object.entries(FORMATS).map(([name, [type, settings]]) => ({
      name,
      properties: { type, linkedServiceName, parameters, typeProperties: { location, ...settings } },
    })),
  };
}

export const at = (name, folder, file = "") => ({
  ...reference("Dataset", name),
  parameters: { folder, file },
});

export const describe = (name, dataset, field = "size") =>
  activity(name, "GetMetadata", { dataset, fieldList: [field] });

export function copy(name, from, to) {
  const [source, sink] = [from, to].map(({ referenceName }) => FORMATS[referenceName][0]);
  const storeSettings = from.parameters.file === "" ? { wildcardFileName: "*" } : {};
  const typeProperties = {
    source: { type: `${source}Source`, storeSettings },
    sink: { type: `${sink}Sink` },
  };
  return { ...activity(name, "Copy", typeProperties), inputs: [from], outputs: [to] };
}

export const csvOf = (rows) =>
  `id,name,amount,day\n${Array.from({ length: rows }, (_, n) => `${n},Customer ${n % 977},${n % 5000}.25,2026-01-15\n`).join("")}`;

export function fileTrigger(name, pipelineName) {
  const typeProperties = {
    scope: ACCOUNT_ID,
    events: ["Microsoft.Storage.BlobCreated"],
    blobPathBeginsWith: `/${CONTAINER}/blobs/${name}/`,
  };
  const pipelines = [{ pipelineReference: reference("Pipeline", pipelineName) }];
  return { name, properties: { type: "BlobEventsTrigger", pipelines, typeProperties } };
}

export const blobCreated = (path) => ({
  id: crypto.randomUUID(),
  topic: ACCOUNT_ID,
  subject: `/blobServices/default/containers/${CONTAINER}/blobs/${path}`,
  eventType: "Microsoft.Storage.BlobCreated",
  eventTime: new Date().toISOString(),
  data: {
    api: "PutBlob",
    eTag: "0x1",
    contentLength: 1,
    url: `https://lake.blob.core.windows.net/${CONTAINER}/${path}`,
  },
});
