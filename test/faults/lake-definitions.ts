import { activity, declare } from "../support/definitions.ts";

/** The account "lake", with a dataset for the CSV files in its container "data". */
export const LAKE = {
  linkedServices: [
    {
      name: "Lake",
      properties: { type: "AzureBlobStorage", typeProperties: { connectionString: "AccountName=lake" } },
    },
  ],
  datasets: [
    {
      name: "Csv",
      properties: {
        type: "DelimitedText",
        linkedServiceName: { referenceName: "Lake", type: "LinkedServiceReference" },
        parameters: declare({ folder: "String", name: "String" }),
        typeProperties: {
          location: { container: "data", folderPath: "@dataset().folder", fileName: "@dataset().name" },
          firstRowAsHeader: true,
        },
      },
    },
  ],
};

export function csvFile(folder: string, name = "*") {
  return { referenceName: "Csv", type: "DatasetReference", parameters: { folder, name } };
}

export function csvCopy(from: object, to: object, { source = {}, sink = {} } = {}, extras = {}) {
  const settings = {
    source: { type: "DelimitedTextSource", ...source },
    sink: { type: "DelimitedTextSink", ...sink },
  };
  return activity("Move", "Copy", settings, { inputs: [from], outputs: [to], ...extras });
}
