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

/** Each is one file in place of dozens of small ones, with all that it imports and that no earlier one has. */
const GROUPS = [
  { name: "core", test: /src[\\/](?:values|expressions|definitions|triggers|pipelines)[\\/]/ },
  { name: "start", test: /src[\\/]cli[\\/]program\.ts$/ },
  { name: "checks", test: /src[\\/]checks[\\/]validate\.ts$/ },
  { name: "engine", test: /src[\\/]app[\\/](?:local|own-api)\.ts$|src[\\/]engine[\\/]engine\.ts$/ },
];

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
      codeSplitting: { groups: GROUPS },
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
