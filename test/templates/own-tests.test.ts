// The tests that the templates come with: each passes, and fails when its factory is broken.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { listTemplates } from "../../src/app/templates.ts";
import { loadTests } from "../testing/user-tests.ts";
import { ADVANCE_CONDITION, fromTemplate, PACKAGE } from "./support.ts";

const LOAD_TABLE = "pipeline/LoadTable.json";
const shifted = (time: string) => [
  "trigger/Hourly.json",
  `@trigger().outputs.${time}`,
  `@addSeconds(trigger().outputs.${time}, 1)`,
];

const MISTAKES = {
  "file-arrival": [
    ["pipeline/CopyNewFile.json", /@concat.*(?=",)/, "loaded/orders"],
    ["trigger/NewFile.json", '"ignoreEmptyBlobs": true', '"ignoreEmptyBlobs": false'],
    ["trigger/NewFile.json", "/blobs/orders/", "/blobs/"],
  ],
  "last-modified": [
    shifted("windowStartTime"),
    shifted("windowEndTime"),
    ["trigger/Hourly.json", '"count": 2', '"count": 0'],
  ],
  "marker-file": [
    ["pipeline/CopyWhenReady.json", "@activity('Look for the marker').output.exists", "@bool(1)"],
    [
      "pipeline/CopyWhenReady.json",
      /(?<="activity": "Copy orders",\s+"dependencyConditions": \[\s*)"Succeeded"/,
      '"Completed"',
    ],
    ["pipeline/CopyWhenReady.json", "@pipeline().TriggerTime", "@utcNow()"],
  ],
  schedule: [
    ["trigger/EveryMorning.json", '"timeZone": "GMT Standard Time"', '"timeZone": "UTC"'],
    ["trigger/EveryMorning.json", "trigger().scheduledTime", "utcNow()"],
  ],
  "time-partitioned": [
    ["trigger/Hourly.json", "windowStartTime", "windowEndTime"],
    ["trigger/Hourly.json", "00:15:00", "00:14:59"],
    ["pipeline/CopyPartition.json", "dd/HH')", "dd/hh')"],
  ],
  watermark: [
    [LOAD_TABLE, "<= '@{", "< '@{"],
    [LOAD_TABLE, ">= CAST(", "> CAST("],
    [LOAD_TABLE, /'Find new mark'(?=\).output.firstRow.Fingerprint,)/, "'Read mark'"],
    [LOAD_TABLE, "@not(and(", "@not(and(false, "],
    [LOAD_TABLE, ADVANCE_CONDITION, '"Completed"'],
  ],
};

it.each(listTemplates(PACKAGE))(
  "has tests for $name that pass, and that catch mistakes",
  { timeout: 180_000 },
  async ({ name }) => {
    const { folder, edit } = await fromTemplate(name);
    const runTests = await loadTests(join(folder, "factory.test.ts"));
    await runTests();
    for (const [file, from, to] of MISTAKES[name]) {
      const sound = readFileSync(join(folder, file));
      edit(file, from, to);
      // A factory that no longer loads would prove nothing.
      await expect(runTests(), `${file} with ${to}`).rejects.toSatisfy(
        (error) =>
          error.name === "AssertionError" || ["UnexpectedStatus", "FileNotFound"].includes(error.code),
      );
      writeFileSync(join(folder, file), sound);
    }
  },
);
