import { build } from "vite";

// React leaves its slow checks in for any other value, and test runners set one.
process.env.NODE_ENV = "production";

await build({
  root: "monitor",
  // Relative addresses keep working behind a proxy that adds a prefix.
  base: "./",
  logLevel: "warn",
  build: {
    outDir: "../dist/monitor",
    emptyOutDir: true,
    assetsDir: "monitor",
    // Browsers with light-dark(), which the themes use.
    target: ["chrome123", "firefox120", "safari17.5"],
    chunkSizeWarningLimit: 1000,
    license: { fileName: "LICENSES.txt" },
    // A library's "use client" means nothing without a server that renders.
    rolldownOptions: {
      onLog: (level, log, print) => log.code !== "MODULE_LEVEL_DIRECTIVE" && print(level, log),
    },
  },
});
