import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { bytesOf } from "../app/simulation/file-bytes.ts";
import { filesUnder } from "../app/packaging/files.ts";
import type { Simulation } from "../app/simulation/simulation.ts";
import { insidePrefix, joinPath } from "../connectors/paths.ts";
import { UserError } from "../values/errors.ts";
import { misuse, pathOf } from "./conversions.ts";
import type { Files } from "./factory-types.ts";
import type { Stage } from "./stage.ts";

const MAX_NAMES_SHOWN = 10;

export function filesOf(stage: Stage): Files {
  return {
    put: (path, content) =>
      stage.change(() => {
        if (typeof content !== "string" && !ArrayBuffer.isView(content))
          throw misuse("Give a file's content as text or bytes. For rows, use dataset(name).put(rows).");
        return stage.simulation.putFile(path, Readable.from([Buffer.from(content)]));
      }),
    putFolder: (path, from) =>
      stage.change(async () => {
        const folder = pathOf(from);
        for (const name of await filesUnder(folder))
          await stage.simulation.putFile(joinPath(path, name), bytesOf(join(folder, name)));
      }),
    delete: (path) =>
      stage.change(async () => {
        if (!(await stage.simulation.deleteFile(path))) throw await missing(stage.simulation, path);
      }),
    read: async (path) => (await read(stage.simulation, path)).toString(),
    readBytes: async (path) => new Uint8Array(await read(stage.simulation, path)),
    list: async (folder) => list(stage.simulation, folder),
  };
}

async function read(simulation: Simulation, path: string): Promise<Buffer> {
  const [store, inStore, signal] = await simulation.openPath(path);
  const entry = await store.stat(inStore, signal);
  if (entry?.kind !== "file") throw await missing(simulation, path);
  return buffer(store.read(entry, signal));
}

async function list(simulation: Simulation, folder: string): Promise<string[]> {
  if (joinPath(folder) === "") throw misuse("Name the container or the folder to list.");
  // Only the path of a file tells an account from a container.
  const [store, inStore, signal] = await simulation.openPath(joinPath(folder, "*"));
  const root = joinPath(inStore.slice(0, -1));
  const paths: string[] = [];
  for await (const { kind, path } of store.list(root, { recursive: true, signal })) {
    if (kind === "file") paths.push(path.slice(insidePrefix(root).length));
  }
  return paths.sort();
}

/** Says what is in the nearest folder above that holds anything. */
async function missing(simulation: Simulation, path: string): Promise<UserError> {
  const steps = joinPath(path).split("/");
  const { path: inStore } = simulation.paths.locate(path);
  let hint = "";
  for (let up = 1; up < inStore.split("/").length && hint === ""; up++) {
    const folder = steps.slice(0, -up).join("/");
    const names = await list(simulation, folder);
    const more = names.length > MAX_NAMES_SHOWN ? ", …" : ".";
    if (names.length > 0) hint = ` ${folder} has: ${names.slice(0, MAX_NAMES_SHOWN).join(", ")}${more}`;
  }
  return new UserError("FileNotFound", `There is no file at ${path}.${hint}`);
}
