// Runs a user's test file within one of our tests, on the sources, which spares a Vitest of its own.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";

const TESTING = fileURLToPath(new URL("../../src/testing/index.ts", import.meta.url));
const COLLECTOR = `import { expect } from "vitest";
export const tests = [];
const test = (_name, body) => tests.push(body);`;

/** Rewrites the file. Gives a function that runs its tests in turn, and rejects at the first that fails. */
export async function loadTests(file: string) {
  const source = readFileSync(file, "utf8")
    .replace('"millrace/testing"', JSON.stringify(TESTING))
    .replace('import { expect, test } from "vitest";', COLLECTOR);
  writeFileSync(file, source);
  const { tests } = await import(file);
  expect(tests).not.toEqual([]);
  return async () => {
    for (const body of tests) await body();
  };
}
