import { defineConfig } from "vitest/config";

const patient = { testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { name: "own", include: ["test/**/*.test.ts"], exclude: ["test/monitor/**"], ...patient } },
      // These drive Chromium, which has to be installed.
      {
        test: {
          name: "browser",
          include: ["test/monitor/*.test.ts"],
          expect: { poll: { timeout: 20_000 } },
          ...patient,
        },
      },
      // These read other people's factories and cases from ../shared, which only CI is sure to have.
      { test: { name: "shared", include: ["test/shared/*.check.ts"], ...patient } },
    ],
  },
});
