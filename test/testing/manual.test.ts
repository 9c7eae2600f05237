import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { declare, pipeline, trigger } from "../support/definitions.ts";
import { writeFactory } from "../support/factory.ts";
import { copy, dataset, LAKE, notebook, openAt, scratchFolder, service, set } from "./support.ts";
import { loadTests } from "./user-tests.ts";

const MANUAL = readFileSync(join(import.meta.dirname, "../../docs/testing.md"), "utf8");
const blocks = (language: string) => MANUAL.match(new RegExp(`(?<=\`\`\`${language}\\r?\\n)[^\`]+`, "g"));

const FACTORY = {
  pipelines: [
    pipeline(
      "Daily",
      [
        copy("Load", "Orders", "Table"),
        notebook(
          "Train",
          { day: "@pipeline().parameters.day", rows: "@activity('Load').output.rowsCopied" },
          { after: "Load", policy: { retry: 1 } },
        ),
        set("Keep score", "score", "@activity('Train').output.runOutput", { after: "Train" }),
      ],
      { parameters: declare({ day: "String" }), variables: declare({ score: "Float" }) },
    ),
  ],
  datasets: [
    dataset("Orders", "DelimitedText", "Lake", {
      location: { container: "landing", fileName: "orders.csv" },
      firstRowAsHeader: true,
    }),
    dataset("Table", "AzureSqlTable", "Sales", { schema: "dbo", table: "Orders" }),
  ],
  linkedServices: [LAKE, service("Sales", "AzureSqlDatabase")],
  triggers: [
    trigger(
      "Hourly",
      "TumblingWindowTrigger",
      { frequency: "Hour", interval: 1, startTime: "2026-01-01T00:00:00Z", maxConcurrency: 1 },
      "Daily",
      {
        day: "@formatDateTime(trigger().outputs.windowStartTime, 'yyyy-MM-dd')",
      },
    ),
    trigger(
      "NewFile",
      "BlobEventsTrigger",
      { blobPathEndsWith: ".csv", events: ["Microsoft.Storage.BlobCreated"] },
      "Daily",
    ),
  ],
};

it("has examples that pass", async () => {
  const file = join(writeFactory(scratchFolder(), FACTORY), "manual.test.ts");
  writeFileSync(file, blocks("ts").join("\n"));
  const runTests = await loadTests(file);
  await expect(runTests()).resolves.toBeUndefined();
});

it("shows a failure as it is really worded", async () => {
  const factory = await openAt(writeFactory(scratchFolder(), FACTORY));
  factory.stub("Load", { output: { rowsCopied: 1 } });
  factory.stub("Train", { error: "No cluster." });
  await expect(factory.run("Daily")).rejects.toThrow(blocks("text")[0]);
});
