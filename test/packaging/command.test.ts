import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { afterAll, afterEach, expect, it, vi } from "vitest";
import yauzl from "yauzl";
import { filesUnder } from "../../src/app/packaging/files.ts";
import { planPackage, writePackage } from "../../src/app/packaging/package.ts";
import { loadFactory, type LoadOptions } from "../../src/definitions/load.ts";
import { putFiles } from "../support/activity-context.ts";
import { DEMO_FACTORY, eventually, STACK_TRACE, workspace } from "../support/cli.ts";
import { writeJson } from "../support/factory.ts";
import { CHECKOUT, using } from "./support.ts";

const BOUND = using("AzureBlobStorage", {}, { connectionString: { env: "LAKE_STORAGE" } });

const SMALL_MILLRACE = mkdtempSync(join(tmpdir(), "millrace-small-"));
putFiles(SMALL_MILLRACE, {
  "package.json": "{}",
  "host.json": "{}",
  LICENSE: "",
  "dist/src/a.js": "",
  "infra/main.bicep": "",
});

afterAll(() => rmSync(SMALL_MILLRACE, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

function packaging(resources = BOUND) {
  const { folder, run, start } = workspace(resources);
  const call = `"${process.execPath}" "${join(import.meta.dirname, "fake-npm.js")}"`;
  mkdirSync(join(folder, "bin"));
  writeFileSync(join(folder, "bin/npm"), `#!/bin/sh\nexec ${call} "$@"\n`, { mode: 0o755 });
  writeFileSync(join(folder, "bin/npm.cmd"), `@${call} %*\r\n`);
  vi.stubEnv("PATH", join(folder, "bin") + delimiter + process.env.PATH);
  return {
    folder,
    /** In this process, and around a Millrace of a few files: copying and zipping the real one takes seconds. */
    async buildSmall(factory = "f", out = "out") {
      const plan = await planPackage(resolve(folder, factory));
      return writePackage(plan, { packageFolder: SMALL_MILLRACE, out: join(folder, out), cpu: "x64" });
    },
    build: (factory = "f", ...options: string[]) => run("package", factory, "--out", "out", ...options),
    start,
    read: (path: string) => readFileSync(join(folder, "out", path), "utf8"),
  };
}

function namesInZip(path: string): Promise<string[]> {
  return new Promise((done, reject) =>
    yauzl.open(path, (error, archive) => {
      if (error) return reject(error);
      const names: string[] = [];
      archive.on("entry", ({ fileName }) => names.push(fileName)).on("close", () => done(names));
    }),
  );
}

it("writes an app and its zip, with nothing of the machine's in them", async () => {
  const { folder, build, read } = packaging();
  const secret = "planted-0123456789";
  const strays = [
    ".env",
    ".git/config",
    ".millrace/state.json",
    "data/a.json",
    "pipeline/.env.json",
    "pipeline/a.csv",
  ];
  putFiles(join(folder, "f"), Object.fromEntries(strays.map((file) => [file, secret])));
  putFiles(folder, { ".npmrc": `_authToken=${secret}` });
  vi.stubEnv("LAKE_STORAGE", `AccountName=a;AccountKey=${secret}`);

  const { status, stdout } = await build("f", "--json");
  expect(status).toBe(0);
  const files = await filesUnder(join(folder, "out"));
  expect(files.filter((file) => read(file).includes(secret))).toEqual([]);
  expect(files.filter((file) => /\.d\.ts$|^dist\/src\/cli\//.test(file))).toEqual([]);
  expect(files).toEqual(expect.arrayContaining(["infra/main.bicep", "infra/main.parameters.json"]));

  const zipped = await namesInZip(join(folder, "out/released-package.zip"));
  expect(zipped).toEqual(files.filter((file) => !/^(?:\.|infra\/|released-package)/.test(file)));
  const { main, imports, scripts } = JSON.parse(read("package.json"));
  expect(zipped).toEqual(expect.arrayContaining(["host.json", main, imports["#writing-thread"].slice(2)]));
  expect(scripts).toBeUndefined();
  expect(JSON.parse(stdout)).toMatchObject({
    package: { folder: join(folder, "out"), cpu: "x64", fileCount: zipped.length },
    appSettings: ["LAKE_STORAGE"],
    hosts: [{ host: null, usedBy: ["linked service It"] }],
  });
  // The name that came from the folder stays, because state is kept under it.
  expect(loadFactory(join(folder, "out/factory")).name).toBe("f");

  const { args, hasSettings, dependencies, locked } = JSON.parse(read("node_modules/snappy/call.json"));
  expect(args).toEqual(
    expect.arrayContaining(["ci", "--ignore-scripts", "--os=linux", "--cpu=x64", "--no-audit"]),
  );
  expect(hasSettings).toBe(true);
  expect(dependencies.snappy).toMatch(/^\d+\.\d+\.\d+$/);
  expect(locked).toContain("node_modules/@azure/core-auth");
  expect(locked.filter((path) => /libsql|duckdb|vitest/.test(path))).toEqual([]);
});

it("takes a template with the parameter and settings files that were named", async () => {
  const { folder, build } = packaging();
  writeJson(join(folder, "prod.json"), {
    parameters: { factoryName: { value: "prod" }, container: { value: "live" } },
  });
  writeJson(join(folder, "azure.json"), { linkedServices: { Lake: { connectionString: { env: "PROD" } } } });
  const template = join(CHECKOUT, "test/packaging/unpacked/export/ARMTemplateForFactory.json");
  const { status, stdout } = await build(template, "--parameters", "prod.json", "--config", "azure.json");
  expect(status).toBe(0);
  expect(stdout).toMatch(/\(only a run can tell\) +linked service Lake/);

  const { name, datasets, settings } = loadFactory(join(folder, "out/factory"));
  expect(name).toBe("prod");
  expect(datasets.get("Orders").typeProperties).toMatchObject({ location: { container: "live" } });
  expect(settings.linkedServices).toEqual({ Lake: { connectionString: { env: "PROD" } } });
});

it("prints the needs, the size and the next commands, and replaces an earlier package", async () => {
  const { folder, build, buildSmall } = packaging();
  await buildSmall();
  const { status, stdout } = await build(DEMO_FACTORY);
  expect(status).toBe(0);
  expect(stdout).toMatch(/millracedemo +Storage Blob Data Contributor/);
  expect(stdout).toMatch(/keep changes in a copy\s+millracedemo +Add "resourceGroup"/);
  expect(stdout).toMatch(/released-package.zip is [\d.]+ [kM]B/);
  expect(stdout).toContain(`az deployment group create -g GROUP -f ${join("out", "infra", "main.bicep")}`);
  expect(existsSync(join(folder, "out/factory/pipeline/P.json"))).toBe(false);
});

it("does not replace a package to which a file was added", async () => {
  const { folder, build, buildSmall, read } = packaging();
  await buildSmall();
  putFiles(folder, { "out/infra/prod.json": "mine" });
  expect(await build()).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("holds infra/prod.json"),
  });
  expect(read("infra/prod.json")).toBe("mine");
});

it.each([
  ["mine", "holds notes.txt"],
  ["mine/notes.txt", "is a file"],
  ["f", "holds the factory itself"],
  ["f/pipeline/out", "would be read as part of the factory"],
])("leaves %s alone", async (out, cause) => {
  const { folder, buildSmall } = packaging();
  putFiles(folder, { "mine/notes.txt": "mine" });
  const before = await filesUnder(folder);
  await expect(buildSmall("f", out)).rejects.toThrow(cause);
  expect(await filesUnder(folder)).toEqual(before);
});

it("keeps the earlier package when npm fails, or leaves out a binary", async () => {
  const { folder, build, buildSmall } = packaging();
  await buildSmall();
  const before = [readdirSync(folder), await filesUnder(folder)];
  vi.stubEnv("FAKE_NPM", "offline");
  const { status, stderr } = await build(DEMO_FACTORY);
  expect([status, stderr]).toEqual([1, expect.stringContaining("network is unreachable")]);
  expect(stderr).not.toMatch(STACK_TRACE);
  vi.stubEnv("FAKE_NPM", "no binary");
  await expect(buildSmall(DEMO_FACTORY)).rejects.toThrow("snappy-linux-x64-gnu");
  expect([readdirSync(folder), await filesUnder(folder)]).toEqual(before);
});

it("takes {} as the settings for Azure, as its advice says", async () => {
  const lake = { serviceEndpoint: "https://lake.blob.core.windows.net" };
  const { folder } = packaging(using("AzureBlobStorage", lake, { folder: "data" }));
  const problemsWith = async (options: LoadOptions) =>
    (await planPackage(join(folder, "f"), options)).report.problems;
  expect(await problemsWith({})).toMatchObject([{ fix: expect.stringContaining("It may be just {}.") }]);
  putFiles(folder, { "azure.json": "{}" });
  expect(await problemsWith({ configFile: join(folder, "azure.json") })).toEqual([]);
});

it("writes nothing for a factory with an error", async () => {
  const { folder, build } = packaging(using("AzureBlobStorage", {}, { folder: "data" }));
  const { status, stdout } = await build("f", "--json");
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({ package: null, problems: [{ code: "InvalidBinding" }] });
  expect(readdirSync(folder).sort()).toEqual(["bin", "f"]);
});

it.skipIf(process.platform === "win32")("ends npm and leaves nothing when it is interrupted", async () => {
  const { folder, start } = packaging();
  const started = join(folder, "bin/started");
  vi.stubEnv("FAKE_NPM", "stalled").stubEnv("FAKE_NPM_STARTED", started);
  const command = start("package", "f", "--out", "out");
  await eventually(() => expect(existsSync(started)).toBe(true));
  expect((await command.stop("SIGTERM")).status).toBe(130);
  expect(readdirSync(folder).sort()).toEqual(["bin", "f"]);
});
