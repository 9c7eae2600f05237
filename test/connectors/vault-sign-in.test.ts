import { afterEach, expect, test, vi } from "vitest";
import { createConnections } from "../../src/connectors/connections.ts";
import { isIncurable } from "../../src/pipelines/results.ts";
import { fakeIdentity, mockServer, vaultSecret } from "../support/web.ts";
import { signal, useAccount } from "./blob-fixture.ts";
import { proxiedStore } from "./storage-proxy.ts";

const account = useAccount();
afterEach(() => void vi.useRealTimers());

/** Opens a store whose connection string is in the vault, as each activity would. */
function opener(vaultUrl: string, { mode = "live", secrets = {} } = {}) {
  const settings = { baseFolder: "", linkedServices: {}, origins: {}, secrets };
  const connections = createConnections({ mode, home: "", env: {}, settings, credential: fakeIdentity() });
  const linkedService = () => ({
    name: "Vault",
    type: "AzureKeyVault",
    typeProperties: { baseUrl: vaultUrl },
  });
  const drop = {
    name: "Drop",
    type: "AzureBlobStorage",
    typeProperties: { connectionString: vaultSecret("drop") },
  };
  return () => connections.fileStore(drop, { signal, linkedService });
}

const holding = (value: string) => ({ body: { value } });

test("the vault is asked once for many activities, and again after five minutes", async () => {
  const file = await account.put("abc");
  const vault = await mockServer(holding(account.connectionString));
  const open = opener(vault.url);
  const [store] = await Promise.all([open(), open(), open()]);
  expect(await store.stat(file.path, signal)).toEqual(file);
  expect(await open()).toBe(store);
  expect(vault.requests).toMatchObject([{ url: "/secrets/drop?api-version=7.4" }]);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 301_000 });
  await open();
  expect(vault.requests).toHaveLength(2);
});

test("a store that is refused picks up the rotated secret, but does not follow it to another account", async () => {
  const file = await account.put("abc");
  const stale = account.connectionString.replace(/AccountKey=[^;]+/, "AccountKey=b2xk");
  const vault = await mockServer(holding(stale), holding(account.connectionString));
  const store = await opener(vault.url)();
  expect(await Promise.all([store.stat(file.path, signal), store.stat(file.path, signal)])).toEqual([
    file,
    file,
  ]);
  expect(vault.requests).toHaveLength(2);

  const elsewhere = await proxiedStore(account.connectionString);
  for (const next of [stale, elsewhere.connectionString]) {
    const { url } = await mockServer(holding(stale), holding(next));
    await expect((await opener(url)()).stat(file.path, signal)).rejects.toThrow("403");
  }
  expect(elsewhere.requests).toEqual([]);
});

test("millrace.json wins, and an unbound local run uses the folder", async () => {
  const vault = await mockServer({ status: 404 });
  const store = await opener(vault.url, { secrets: { drop: account.connectionString } })();
  expect(await store.stat("box", signal)).toMatchObject({ kind: "folder" });
  expect((await opener(vault.url, { mode: "local" })()).address("")).toMatch(/storage\/Drop$/);
  expect(vault.requests).toEqual([]);
});

test("a busy vault is asked again, then is worth an activity's retry, and its failure is not kept", async () => {
  const vault = await mockServer(
    { status: 404 },
    ...[429, 500, 502, 503, 503, 429].map((status) => ({ status, headers: { "Retry-After": "0" } })),
    holding(account.connectionString),
  );
  const open = opener(vault.url);
  const failure = () => open().catch((error) => [error.code, isIncurable(error, true)]);
  expect([await failure(), await failure()]).toEqual([
    ["SecretNotSupplied", true],
    ["VaultUnavailable", false],
  ]);
  expect(await (await open()).stat("box", signal)).toMatchObject({ kind: "folder" });
});
