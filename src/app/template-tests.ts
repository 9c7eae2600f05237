// What a new factory needs to run its tests. The package is not published, so it is never asked for by name.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

const MANIFEST = "package.json";
const CONFIG = "vitest.config.js";

export interface TestProject {
  /** The text of each file to write, by its name. */
  files: [string, string][];
  /** To be run in the factory's folder. */
  commands: string[];
}

export function testProjectFor(packageFolder: string, folder: string): TestProject {
  const read = (path: string): string => readFileSync(join(packageFolder, path), "utf8");
  const { vitest } = (JSON.parse(read(MANIFEST)) as { devDependencies: { vitest: string } }).devDependencies;
  // npm makes a link for this, and so the tests use the very Millrace that wrote them.
  const link = !isInstalledAbove(resolve(folder)) && {
    millrace: `file:${resolve(packageFolder).replaceAll("\\", "/")}`,
  };
  const devDependencies = { ...link, vitest };

  // A project that is already there keeps its own manifest and settings.
  if (existsSync(join(folder, MANIFEST))) {
    const wanted = Object.entries(devDependencies).map(([name, version]) => `"${name}@${version}"`);
    return { files: [], commands: [`npm install --save-dev ${wanted.join(" ")}`, "npx vitest run"] };
  }
  const manifest = { private: true, type: "module", scripts: { test: "vitest run" }, devDependencies };
  return {
    files: [
      [MANIFEST, `${JSON.stringify(manifest, null, 2)}\n`],
      [CONFIG, read(join("templates", "common", CONFIG))],
    ],
    commands: ["npm install", "npm test"],
  };
}

/** Whether an import from the folder finds Millrace with no help. */
function isInstalledAbove(folder: string): boolean {
  if (existsSync(join(folder, "node_modules", "millrace", MANIFEST))) return true;
  return dirname(folder) !== folder && isInstalledAbove(dirname(folder));
}
