import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { BlobServiceClient } from "@azure/storage-blob";
import { parquetMetadata, parquetReadObjects } from "hyparquet";
import { describe, expect, it, onTestFinished } from "vitest";
import lock from "../../../package-lock.json" with { type: "json" };
import { filesUnder } from "../../../src/app/packaging/files.ts";
import { startApp } from "../../functions/app.ts";
import { apiClient } from "../../scenarios/client.ts";
import { startAzurite } from "../../support/azurite.ts";

const { DEFAULT_APP, PACKAGED_APP } = process.env;
const ELF_MACHINES = { 0x3e: "Linux x64", 0xb7: "Linux arm64" };

/** Undefined for a file that is no native code. */
function platformOf(content: Buffer) {
  const start = content.toString("hex", 0, 4);
  if (start === "7f454c46") {
    const machine = ELF_MACHINES[content.readUInt16LE(18)] ?? "Linux";
    return content.includes("libc.so.6") ? machine : `${machine} without glibc`;
  }
  if (["cffaedfe", "cefaedfe", "cafebabe"].includes(start)) return "macOS";
  return start.startsWith("4d5a") && content.includes("PE\0\0") ? "Windows" : undefined;
}

describe("an unpacked package", () => {
  it("holds Linux x64 binaries by default, and no others", async () => {
    const binaries = (await filesUnder(DEFAULT_APP)).flatMap((file) => {
      const platform = platformOf(readFileSync(join(DEFAULT_APP, file)));
      return platform ? `${file}: ${platform}` : [];
    });
    expect(binaries).toEqual([expect.stringMatching(/snappy.*: Linux x64$/)]);
  });

  it("holds the versions of the lock file, and no tool for development", async () => {
    const folders = (await filesUnder(DEFAULT_APP)).flatMap(
      (file) => /^(.*node_modules\/(?:@[^/]+\/)?[^/]+)\/package\.json$/.exec(file)?.[1] ?? [],
    );
    expect(folders).toContain("node_modules/@azure/functions");
    for (const folder of folders) {
      const { version } = JSON.parse(readFileSync(join(DEFAULT_APP, folder, "package.json"), "utf8"));
      expect([folder, version, undefined]).toEqual([
        folder,
        lock.packages[folder].version,
        lock.packages[folder].dev,
      ]);
    }
  });

  it("loads each of its dependencies", () => {
    const { dependencies } = JSON.parse(readFileSync(join(PACKAGED_APP, "package.json"), "utf8"));
    const { "cldr-core": data, ...code } = dependencies;
    const script = `require("cldr-core/supplemental/windowsZones.json");
      Promise.all(${JSON.stringify(Object.keys(code))}.map((name) => import(name))).then(() => console.log("loaded"));`;
    const options = { cwd: PACKAGED_APP, encoding: "utf8" } as const;
    expect(data).toBeDefined();
    expect(execFileSync(process.execPath, ["--input-type=commonjs", "-e", script], options)).toContain(
      "loaded",
    );
  });

  // The larger file is written on a second thread, where the machine has a second core.
  it.each([3, 400_000])("runs its own factory, which copies %i rows to Parquet", async (rowCount) => {
    const azurite = await startAzurite();
    onTestFinished(() => azurite.stop());
    const { connectionString } = azurite;
    const container = BlobServiceClient.fromConnectionString(connectionString).getContainerClient("data");
    await container.create();
    const noteOf = (id: number) => `order ${id} `.padEnd(90, ".");
    const lines = Array.from({ length: rowCount }, (_, id) => `${id},${noteOf(id)}\n`);
    await container.getBlockBlobClient("orders.csv").uploadData(Buffer.from(`id,note\n${lines.join("")}`));

    const app = await startApp({ AzureWebJobsStorage: connectionString, LAKE_STORAGE: connectionString });
    onTestFinished(() => app.kill());
    const [, script] = /src="\.(.+?)"/.exec(await (await fetch(app.url)).text());
    expect((await fetch(app.url + script)).headers.get("content-type")).toContain("javascript");
    const api = apiClient(app.fetch);
    const run = await api.ended(await api.createRun("ToParquet"), 100_000);
    expect(run, app.logs().join("\n")).toMatchObject({ status: "Succeeded" });

    const file = new Uint8Array(await container.getBlobClient("orders.parquet").downloadToBuffer()).buffer;
    expect(parquetMetadata(file).row_groups[0].columns[1].meta_data.codec).toBe("SNAPPY");
    const rows = await parquetReadObjects({ file, rowStart: rowCount - 1 });
    expect(rows).toEqual([{ id: String(rowCount - 1), note: noteOf(rowCount - 1) }]);
  });
});
