export default {
  test: {
    // The first test also loads Millrace's formats and database.
    testTimeout: 30_000,
    // Vitest would otherwise compile a linked Millrace all over again.
    server: { deps: { external: [/\/dist\/src\//] } },
  },
};
