import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const patient = { testTimeout: 60_000, hookTimeout: 60_000 };

const mocking = readdirSync("test", { recursive: true })
  .map((path) => `test/${path.replaceAll("\\", "/")}`)
  .filter((path) => path.endsWith(".test.ts") && readFileSync(path, "utf8").includes("vi.mock("));

export default defineConfig({
  test: {
    // Many tests wait for other processes, so even two cores have room for three.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    projects: [
      // Files share a process, since loading the engine for each would take most of the time.
      {
        test: {
          name: "own",
          include: ["test/**/*.test.ts"],
          exclude: ["test/monitor/**", ...mocking],
          isolate: false,
          setupFiles: ["test/support/leave-no-trace.ts"],
          ...patient,
        },
      },
      // A module that one file replaces would stay replaced for the next.
      { test: { name: "own-mocking", include: mocking, ...patient } },
      // These drive Chromium, which has to be installed.
      {
        test: {
          name: "browser",
          include: ["test/monitor/*.test.ts"],
          expect: { poll: { timeout: 20_000 } },
          ...patient,
        },
      },
      // This runs the commands in the manual, which takes bash, curl and the port 7071.
      { test: { name: "manual", include: ["test/manual/*.check.ts"] } },
      // These read other people's factories and cases from ../shared, which only CI is sure to have.
      { test: { name: "shared", include: ["test/shared/*.check.ts"], ...patient } },
    ],
  },
});
