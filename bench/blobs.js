// Whole copy commands against Azurite: many small blobs beside rclone, and one large blob beside a bare SDK script.
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AccountSASPermissions, BlobServiceClient } from "@azure/storage-blob";
import { startAzurite } from "../test/support/azurite.js";
import { blobService, pipeline, reference } from "./definitions.js";
import { inScratchFolder, median, MILLRACE, pathOf, printTable, writeFactory } from "./support.js";

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const ROUTES = [
  ["Disk", "Blob"],
  ["Blob", "Blob"],
  ["Blob", "Disk"],
];

/** The SDK's one call for each route, with its default settings. */
const BARE_SDK = `
  const [route, disk] = process.argv.slice(1);
  const { BlobServiceClient, BlobSASPermissions } = require("@azure/storage-blob");
  const service = BlobServiceClient.fromConnectionString(process.env.STORAGE);
  const [source, sink] = ["source", "sink"].map((name) => service.getContainerClient(name).getBlockBlobClient("0.bin"));
  const right = { permissions: BlobSASPermissions.parse("r"), expiresOn: new Date(Date.now() + 600000) };
  if (route === "DiskBlob") sink.uploadFile(disk + "/source/0.bin");
  if (route === "BlobBlob") source.generateSasUrl(right).then((url) => sink.syncCopyFromURL(url));
  if (route === "BlobDisk") source.downloadToFile(disk + "/sink/0.bin");`;

const CASES = [
  {
    title: "1,000 blobs of 4 KB",
    count: 1000,
    bytes: 4096,
    peer: "rclone",
    target: 0.6,
    command(from, to, disk) {
      const at = (store, container) => (store === "Disk" ? join(disk, container) : `azurite:${container}`);
      return ["rclone", "copy", at(from, "source"), at(to, "sink")];
    },
  },
  {
    title: "One blob of 256 MB",
    count: 1,
    bytes: 256e6,
    peer: "SDK",
    target: 1.3,
    command: (from, to, disk) => [process.execPath, "-e", BARE_SDK, from + to, disk],
  },
];

function writeCopies(home) {
  const stores = ["Disk", "Blob"];
  const factory = writeFactory(join(home, "factory"), {
    linkedService: stores.map((name) => blobService(name)),
    dataset: stores.flatMap((store) =>
      ["source", "sink"].map((container) => ({
        name: `${store}_${container}`,
        properties: {
          type: "Binary",
          linkedServiceName: reference("LinkedService", store),
          typeProperties: { location: { type: "AzureBlobStorageLocation", container } },
        },
      })),
    ),
    pipeline: ROUTES.map(([from, to]) =>
      pipeline(from + to, [
        {
          name: "Copy",
          type: "Copy",
          inputs: [reference("Dataset", `${from}_source`)],
          outputs: [reference("Dataset", `${to}_sink`)],
          typeProperties: { source: { type: "BinarySource" }, sink: { type: "BinarySink" } },
        },
      ]),
    ),
  });
  const linkedServices = {
    Disk: { folder: join(home, "disk") },
    Blob: { connectionString: { env: "STORAGE" } },
  };
  writeFileSync(join(factory, "millrace.json"), JSON.stringify({ linkedServices }));
  return factory;
}

/** The two places that files go between. Each holds the containers "source" and "sink". */
function storesOf(service, disk) {
  const sink = service.getContainerClient("sink");
  return {
    Disk: {
      emptySink() {
        rmSync(join(disk, "sink"), { recursive: true, force: true });
        mkdirSync(join(disk, "sink"));
      },
      sinkSizes: () => readdirSync(join(disk, "sink")).map((name) => statSync(join(disk, "sink", name)).size),
    },
    Blob: {
      emptySink: () => sink.deleteIfExists().then(() => sink.create()),
      async sinkSizes() {
        const sizes = [];
        for await (const { properties } of sink.listBlobsFlat()) sizes.push(properties.contentLength);
        return sizes;
      },
    },
  };
}

async function writeSources({ count, bytes }, service, disk) {
  const { containerClient } = await service.createContainer("source");
  mkdirSync(join(disk, "source"), { recursive: true });
  for (let index = 0; index < count; index++) {
    const content = randomBytes(bytes);
    writeFileSync(join(disk, "source", `${index}.bin`), content, { flush: true });
    await containerClient.uploadBlockBlob(`${index}.bin`, content, bytes);
  }
}

async function measure(scenario, connectionString, home) {
  const service = BlobServiceClient.fromConnectionString(connectionString);
  const [disk, factory] = [join(home, "disk"), writeCopies(home)];
  await writeSources(scenario, service, disk);
  const env = {
    ...process.env,
    STORAGE: connectionString,
    RCLONE_CONFIG: join(home, "rclone.conf"),
    RCLONE_CONFIG_AZURITE_TYPE: "azureblob",
    RCLONE_CONFIG_AZURITE_SAS_URL: service.generateAccountSasUrl(
      undefined,
      AccountSASPermissions.parse("rwdlac"),
    ),
  };
  async function timeMs([program, ...args], store) {
    await store.emptySink();
    const startMs = performance.now();
    const { status, stdout, stderr } = spawnSync(program, args, { env, cwd: pathOf("") });
    const tookMs = performance.now() - startMs;
    const whole = (await store.sinkSizes()).filter((size) => size === scenario.bytes).length;
    if (status !== 0 || whole !== scenario.count)
      throw new Error(`${whole} files arrived. ${stdout}${stderr}`);
    return tookMs;
  }

  const rows = [["", "Millrace ms", `${scenario.peer} ms`, "ratio", "target"]];
  for (const [from, to] of ROUTES) {
    const ours = [process.execPath, MILLRACE, "run", factory, from + to, "--home", home];
    const sink = storesOf(service, disk)[to];
    const [oursMs, peerMs] = [[], []];
    // The two take turns, so that a busy moment slows both.
    for (let round = 0; round < ROUNDS; round++) {
      oursMs.push(await timeMs(ours, sink));
      peerMs.push(await timeMs(scenario.command(from, to, disk), sink));
    }
    const times = [median(oursMs), median(peerMs)];
    rows.push([
      `${from} to ${to}`,
      ...times.map(Math.round),
      (times[0] / times[1]).toFixed(2),
      scenario.target,
    ]);
  }
  printTable(`${scenario.title} (medians of ${ROUNDS})`, rows);
}

export async function run() {
  for (const scenario of CASES) {
    if (scenario.peer === "rclone" && spawnSync("rclone", ["version"]).error) {
      console.log(`${scenario.title}: skipped, because rclone is not installed.`);
      continue;
    }
    const azurite = await startAzurite();
    await inScratchFolder((home) => measure(scenario, azurite.connectionString, home)).finally(azurite.stop);
  }
}
