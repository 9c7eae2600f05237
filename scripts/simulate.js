// Runs test/simulation/main.ts. As one bundle it needs no loader, and takes half the time that it does under Vitest.
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "rolldown";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

// Inside node_modules, so that the bundle finds the packages.
const cache = join("node_modules", ".cache");
mkdirSync(cache, { recursive: true });
const folder = mkdtempSync(join(cache, "simulation-"));
try {
  const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  await build({
    input: "test/simulation/main.ts",
    platform: "node",
    external: (id) => Object.keys(dependencies).some((name) => id === name || id.startsWith(`${name}/`)),
    output: { dir: folder, entryFileNames: "[name].mjs", chunkFileNames: "[name]-[hash].mjs" },
  });
  await import(pathToFileURL(join(folder, "main.mjs")).href);
} finally {
  rmSync(folder, { recursive: true });
}
