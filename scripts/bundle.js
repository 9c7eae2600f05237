// Finding and opening some hundreds of modules would be a third of a short command's time.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";

/** Those that most commands, or most copies, load. The rest are loaded from node_modules when they are needed. */
const BUNDLED = [
  "@azure/storage-blob",
  "commander",
  "fast-string-truncated-width",
  "fastest-levenshtein",
  "p-limit",
  "zod",
];

/** Nearly every command needs these, and would otherwise load them as dozens of small files. */
const CORE = /src[\\/](?:values|expressions|definitions|triggers|pipelines)[\\/]/;

export async function bundleCommand(folder = "dist/src/cli") {
  const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  const packageOf = (id) => /^(?:@[^/]+\/)?[^/]+/.exec(id)?.[0];
  const { output } = await build({
    input: "src/cli/main.ts",
    platform: "node",
    external: (id) => Object.hasOwn(dependencies, packageOf(id)) && !BUNDLED.includes(packageOf(id)),
    output: {
      dir: folder,
      chunkFileNames: "bundled/[name].js",
      comments: false,
      codeSplitting: { groups: [{ name: "core", test: CORE }] },
    },
  });
  writeFileSync(
    join(folder, "bundled", "LICENSES.txt"),
    licencesOf(output.flatMap((chunk) => chunk.moduleIds ?? [])),
  );
}

function licencesOf(moduleIds) {
  const folders = moduleIds.flatMap(
    (id) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id.replaceAll("\\", "/")) ?? [],
  );
  const notices = [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
    return [
      `${name} ${version} (${license})`,
      ...files.map((file) => readFileSync(join(folder, file), "utf8")),
    ].join("\n\n");
  });
  return notices.join("\n\n");
}
