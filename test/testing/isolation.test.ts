import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it, onTestFinished, vi } from "vitest";
import { runScript } from "../../src/app/templates.ts";
import { openFactory } from "../../src/testing/index.ts";
import { activity, declare, pipeline } from "../support/definitions.ts";
import { writeFactory, writeJson } from "../support/factory.ts";
import { copy, dataset, LAKE, open, openAt, scratchFolder, service, set } from "./support.ts";

const MOVE = {
  pipelines: [pipeline("Move", [copy("Copy", "In", "Out")])],
  datasets: ["In", "Out"].map((name) =>
    dataset(name, "Binary", "Lake", { location: { container: name.toLowerCase() } }),
  ),
  linkedServices: [LAKE, service("Sales", "AzureSqlDatabase")],
};

/** It counts every connection, whatever the protocol. */
async function listener() {
  const server = createServer((_, response) => response.end('{"id": 7}')).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address();
  const heard = { port, url: `http://127.0.0.1:${port}`, count: 0 };
  server.on("connection", () => heard.count++);
  return heard;
}

function stubEnv(name: string, value: string) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

it("neither reads nor writes bound folders and databases, and can start from copies of them", async () => {
  const settings = { linkedServices: { Lake: { folder: "./data" }, Sales: { database: "./sales.duckdb" } } };
  const folder = writeFactory(scratchFolder(), { ...MOVE, settings });
  const elsewhere = scratchFolder();
  mkdirSync(join(folder, "data/in"), { recursive: true });
  writeFileSync(join(folder, "data/in/real.txt"), "real");
  symlinkSync(elsewhere, join(folder, "data/out"), "junction");
  writeFileSync(join(folder, "setup.sql"), "CREATE TABLE T (n INT); INSERT INTO T VALUES (1)");
  await runScript(folder, "Sales", join(folder, "setup.sql"));

  const [empty, copied, other] = await Promise.all([
    openAt(folder),
    openAt(folder, { copyBoundData: true }),
    openAt(folder, { copyBoundData: true }),
  ]);
  await Promise.all([empty.files.put("in/mine.txt", ""), copied.files.put("in/real.txt", "changed")]);
  await Promise.all([empty.run("Move"), copied.run("Move"), copied.database("Sales").query("DELETE FROM T")]);
  expect(await Promise.all([empty, copied, other].map(({ files }) => files.list("out")))).toEqual([
    ["mine.txt"],
    ["real.txt"],
    [],
  ]);
  await expect(empty.database("Sales").read("T")).rejects.toThrow(/Invalid object name/);
  expect([await other.database("Sales").read("T"), await other.runs()]).toEqual([[{ n: 1 }], []]);
  expect([readFileSync(join(folder, "data/in/real.txt"), "utf8"), readdirSync(elsewhere)]).toEqual([
    "real",
    [],
  ]);
});

it("follows no binding, origin, secret or notification of the settings file", async () => {
  const server = await listener();
  stubEnv(
    "REAL_LAKE",
    `DefaultEndpointsProtocol=http;AccountName=lake;AccountKey=a2V5;BlobEndpoint=${server.url}/lake`,
  );
  stubEnv("REAL_SALES", `Server=127.0.0.1,${server.port};Database=sales;User ID=u;Password=p`);
  const web = (name: string, url: string, extras = {}) =>
    pipeline(name, [activity("Call", "WebActivity", { url, method: "GET", ...extras })]);
  const password = {
    type: "AzureKeyVaultSecret",
    secretName: "key",
    store: { referenceName: "Vault", type: "LinkedServiceReference" },
  };
  const resources = {
    pipelines: [
      ...MOVE.pipelines,
      web("Local", server.url),
      web("Remote", "https://api.example.com/a"),
      web("Secret", server.url, { authentication: { type: "Basic", username: "u", password } }),
      pipeline("Pull", [activity("Read", "Lookup", { dataset: { referenceName: "Feed" } })]),
    ],
    datasets: [
      ...MOVE.datasets,
      dataset("Feed", "Json", "Site", { location: { type: "HttpServerLocation" } }),
    ],
    linkedServices: [
      ...MOVE.linkedServices,
      service("Vault", "AzureKeyVault", { baseUrl: server.url }),
      service("Site", "HttpServer", { url: server.url, authenticationType: "Anonymous" }),
    ],
    settings: {
      linkedServices: {
        Lake: { connectionString: { env: "REAL_LAKE" } },
        Sales: { connectionString: { env: "REAL_SALES" } },
        Vault: { url: server.url },
      },
      origins: { "https://api.example.com": server.url },
      secrets: { key: { env: "REAL_SALES" } },
      notifications: [{ webhook: server.url, on: ["ended"] }],
    },
  };
  const factory = await open(resources, { copyBoundData: true });
  await factory.files.put("in/a.txt", "a");
  await factory.run("Move");
  await factory.database("Sales").query("SELECT 1 AS n");
  for (const name of ["Local", "Remote", "Pull"])
    await expect(factory.run(name)).rejects.toThrow(/not called\.\nStub it.*origins/);
  await expect(factory.run("Secret")).rejects.toThrow(/secret "key" has no value here\.\nStub it.*secrets/);
  expect(server.count).toBe(0);

  const mocked = await open(resources, { settings: { origins: { "https://api.example.com": server.url } } });
  expect((await mocked.run("Remote")).activities.Call.output).toMatchObject({ id: 7 });
  expect(server.count).toBe(1);
});

it("takes global parameters and ARM parameters over the factory's own", async () => {
  const folder = scratchFolder();
  const { properties } = pipeline(
    "P",
    [
      set(
        "Set",
        "v",
        "[concat(parameters('a'), parameters('b'), '@{pipeline().globalParameters.g}@{pipeline().globalParameters.h}')]",
      ),
    ],
    { variables: declare({ v: "String" }) },
  );
  const template = join(folder, "ARMTemplateForFactory.json");
  writeJson(template, {
    parameters: { a: { type: "string" }, b: { type: "string" } },
    resources: [{ type: "Microsoft.DataFactory/factories/pipelines", name: "f/P", properties }],
  });
  writeJson(join(folder, "ARMTemplateParametersForFactory.json"), {
    contentVersion: "1",
    parameters: { a: { value: "a" }, b: { value: "b" } },
  });
  writeJson(join(folder, "millrace.json"), { globalParameters: { g: "g", h: "h" } });
  const valueWith = async (path, options) => (await (await openAt(path, options)).run("P")).variables.v;
  expect(await valueWith(folder, {})).toBe("abgh");
  expect(
    await valueWith(pathToFileURL(template), {
      armParameters: { B: "B" },
      globalParameters: { H: "H", env: "test" },
    }),
  ).toBe("aBgH");
  await expect(openFactory(folder, { armParameters: { bb: 1 } })).rejects.toThrow('no parameter "bb"');
  await expect(openFactory(folder, { settings: { origin: {} } })).rejects.toThrow('Change it to "origins"');
  await expect(openFactory(folder, { globalParameter: {} })).rejects.toThrow(
    'Did you mean "globalParameters"?',
  );
});

it("leaves nothing behind, whether it is closed, disposed of or never opens", async () => {
  const folder = writeFactory(scratchFolder(), MOVE);
  const temporary = scratchFolder();
  for (const name of ["TMPDIR", "TEMP"]) stubEnv(name, temporary);
  let kept;
  {
    await using factory = await openFactory(folder);
    await factory.database("Sales").query("CREATE TABLE T (n INT)");
    expect(readdirSync(temporary)).toHaveLength(1);
    kept = factory;
  }
  await kept.close();
  await expect(kept.files.put("in/a", "")).rejects.toThrow("has been closed");
  await expect(openFactory(join(folder, "gone"))).rejects.toThrow("There is no file or folder");
  expect([readdirSync(temporary), existsSync(join(folder, ".millrace"))]).toEqual([[], false]);
});

it("removes the folder of a factory that is never closed: at the exit, or after a kill in the next process", async () => {
  const [folder, temporary] = [writeFactory(scratchFolder(), MOVE), scratchFolder()];
  const library = new URL("../../dist/src/testing/index.js", import.meta.url).href;
  async function leaveOpen(ending: string) {
    const script = `await (await import(process.argv[1])).openFactory(process.argv[2]); ${ending}`;
    const env = { ...process.env, TMPDIR: temporary, TEMP: temporary };
    await once(
      spawn(process.execPath, ["--input-type=module", "-e", script, library, folder], { env }),
      "close",
    );
    return readdirSync(temporary);
  }
  expect(await leaveOpen('process.kill(process.pid, "SIGKILL")')).toHaveLength(1);
  expect(await leaveOpen("")).toEqual([]);
});

it("says that the stores start empty when a run misses its data", async () => {
  const datasets = ["In", "Out"].map((name) =>
    dataset(name, "Binary", "Lake", { location: { container: "data", fileName: name } }),
  );
  const factory = await open({ ...MOVE, datasets });
  await expect(factory.run("Move")).rejects.toThrow(/FileNotFound[^]*stores start empty.*copyBoundData/);
});
