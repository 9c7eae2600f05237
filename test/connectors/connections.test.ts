import { join, resolve, sep } from "node:path";
import { inspect } from "node:util";
import { BlobServiceClient, ContainerSASPermissions } from "@azure/storage-blob";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { revealSecret } from "../../src/connectors/bindings.ts";
import { signInFor } from "../../src/connectors/blob/sign-in.ts";
import { createConnections } from "../../src/connectors/connections.ts";
import type { ConnectionOptions } from "../../src/connectors/connector.ts";
import { localAccounts } from "../../src/connectors/local-accounts.ts";
import type { Binding } from "../../src/definitions/settings.ts";
import type { ValueObject } from "../../src/values/value.ts";
import { startAzurite } from "../support/azurite.ts";
import { factoryFromResources } from "../support/factory.ts";

const { signal } = new AbortController();
const [home, baseFolder] = [resolve("/nowhere/home"), resolve("/nowhere/factory")];
const vault = (secretName: string) => ({
  type: "AzureKeyVaultSecret",
  secretName,
  store: { referenceName: "V" },
});
const service = (typeProperties: ValueObject, type = "AzureBlobStorage") => ({
  name: "Drop",
  type,
  typeProperties,
});
const DFS = "https://acct.dfs.core.example";

function options(mode: ConnectionOptions["mode"], binding?: Binding, env = {}): ConnectionOptions {
  const secrets = { key: { env: "KEY" }, plain: "text" };
  return {
    mode,
    home,
    env,
    settings: { baseFolder, linkedServices: binding ? { drop: binding } : {}, origins: {}, secrets },
  };
}

async function rootOf(linked: ReturnType<typeof service>, given: ConnectionOptions) {
  return (await createConnections(given).fileStore(linked)).address("").replaceAll("/", sep);
}

describe("where a linked service points", () => {
  test.each<[ValueObject, string]>([
    [{ url: `${DFS}/` }, "acct"],
    [
      {
        connectionString: { type: "SecureString", value: "DefaultEndpointsProtocol=https;AccountName=Acct" },
      },
      "acct",
    ],
    [{ sasUri: "https://acct.blob.core.example/box?sig=1" }, "acct"],
    [{ connectionString: vault("plain") }, "Drop"],
    [{ url: "" }, "Drop"],
  ])("locally, %j is the folder %s", async (properties, account) => {
    expect(await rootOf(service(properties), options("local"))).toBe(join(home, "storage", account));
  });

  test("a binding that gives only a key does not unlock the definition's host", async () => {
    const given = options("local", { typeProperties: { accountKey: "a2V5" } });
    expect(await rootOf(service({ url: DFS }), given)).toBe(join(home, "storage", "acct"));
  });

  test("a binding to a bare address asks for no identity in local mode", async () => {
    const given = options("local", { url: "https://127.0.0.1:1/acct" });
    await expect(rootOf(service({ url: DFS }), given)).rejects.toThrow("only with --live");
  });

  test("a folder binding holds everywhere but on Azure", async () => {
    const binding = { folder: "./data" };
    for (const linked of [service({ url: DFS }), service({ host: "\\\\server\\share" }, "FileServer")]) {
      expect(await rootOf(linked, options("live", binding))).toBe(join(baseFolder, "data"));
      await expect(rootOf(linked, options("azure", binding))).rejects.toThrow("disk does not last");
    }
  });

  test("a file server is its own folder only when live", async () => {
    const linked = service({ host: baseFolder }, "FileServer");
    expect(await rootOf(linked, options("local"))).toBe(join(home, "storage", "Drop"));
    expect(await rootOf(linked, options("live"))).toBe(baseFolder);
    await expect(rootOf(service({ host: "server" }, "FileServer"), options("live"))).rejects.toThrow(
      '"folder"',
    );
  });

  test("local accounts are listed once each, without those bound to a service", () => {
    const linked = (name: string, type: string, typeProperties: object, parameters?: object) => ({
      name,
      properties: { type, typeProperties, parameters },
    });
    const factory = factoryFromResources({
      linkedServices: [
        linked("A", "AzureBlobFS", { url: DFS }),
        linked("B", "AzureBlobStorage", { connectionString: "AccountName=acct;" }),
        linked("Bound", "AzureBlobStorage", {}),
        linked("Remote", "AzureBlobStorage", {}),
        linked("Share", "FileServer", {}),
        linked(
          "P",
          "AzureBlobFS",
          { url: "https://@{linkedService().n}.dfs.example" },
          { n: { type: "String", defaultValue: "p1" } },
        ),
      ],
      settings: {
        linkedServices: { Bound: { folder: baseFolder }, Remote: { connectionString: { env: "UNSET" } } },
      },
    });
    expect(localAccounts(factory, { home, env: {} })).toEqual([
      { account: "acct", folder: join(home, "storage", "acct") },
      { account: "bound", folder: baseFolder },
      { account: "p1", folder: join(home, "storage", "p1") },
    ]);
    expect(localAccounts(factory, { home, env: {}, mode: "live" })).toEqual([
      { account: "bound", folder: baseFolder },
    ]);
  });
});

test("secrets come from text, the environment and the stand-in for Key Vault", async () => {
  const connections = createConnections(options("local", undefined, { KEY: "k" }));
  const access = { signal, linkedService: () => service({}, "AzureKeyVault") };
  const values = [
    "a",
    { type: "SecureString", value: "b" },
    { env: "KEY" },
    vault("KEY"),
    vault("plain"),
    undefined,
  ];
  expect(await Promise.all(values.map((value) => connections.secret(value, access)))).toEqual([
    "a",
    "b",
    "k",
    "k",
    "text",
    undefined,
  ]);
  await expect(connections.secret(vault("other"), access)).rejects.toThrow('"secrets": { "other"');
  await expect(connections.secret({ env: "UNSET" }, access)).rejects.toThrow("UNSET");
});

describe("choosing how to sign in", () => {
  const endpoint = "https://acct.blob.core.example";
  const signInOf = (properties: ValueObject, given: ConnectionOptions) =>
    signInFor(service(properties), given, async (value) => revealSecret(value, given));
  const principal = { url: DFS, servicePrincipalId: "id", tenant: "t" };

  test.each<[ValueObject, Binding | undefined, object]>([
    [{ url: DFS }, undefined, { method: "identity", endpoint }],
    [
      { url: DFS, accountKey: vault("plain") },
      undefined,
      { method: "accountKey", account: "acct", key: "text" },
    ],
    [
      { sasUri: `${endpoint}/box/x`, sasToken: "?sig=1" },
      undefined,
      { method: "sas", url: `${endpoint}?sig=1` },
    ],
    [
      { ...principal, encryptedCredential: "x" },
      { typeProperties: { servicePrincipalKey: "s" } },
      { method: "servicePrincipal", secret: "s" },
    ],
    [
      { connectionString: "AccountName=old", encryptedCredential: "x" },
      { url: DFS },
      { method: "identity", endpoint },
    ],
  ])("%j with the binding %j", async (properties, binding, expected) => {
    expect(await signInOf(properties, options("live", binding))).toMatchObject(expected);
  });

  test("a principal's secret for another cloud is not sent to the public one", async () => {
    const properties = { ...principal, servicePrincipalKey: "k", azureCloudType: "AzureChina" };
    await expect(signInOf(properties, options("azure"))).rejects.toThrow("azureCloudType");
  });

  test.each<ValueObject>([{ url: DFS }, { connectionString: "AccountName=acct;" }, principal, {}])(
    "%j with encryptedCredential needs a binding",
    async (properties) => {
      const signIn = signInOf({ ...properties, encryptedCredential: "x" }, options("azure"));
      await expect(signIn).rejects.toThrow(/encryptedCredential.*millrace\.json/);
    },
  );
});

describe("against a storage service", () => {
  let azurite: Awaited<ReturnType<typeof startAzurite>>;
  let [url, key, sasUri] = ["", "", ""];
  beforeAll(async () => {
    azurite = await startAzurite();
    const client = BlobServiceClient.fromConnectionString(azurite.connectionString);
    const { containerClient } = await client.createContainer("box");
    await containerClient.uploadBlockBlob("x", "123", 3);
    const permissions = ContainerSASPermissions.parse("rl");
    sasUri = await containerClient.generateSasUrl({
      permissions,
      expiresOn: new Date(Date.now() + 3_600_000),
    });
    [url, key] = [client.url, /AccountKey=([^;]+)/.exec(azurite.connectionString)![1]];
  });
  afterAll(() => azurite.stop());

  const statWith = async (properties: ValueObject, given: ConnectionOptions) =>
    (await createConnections(given).fileStore(service(properties))).stat("box/x", signal);

  test("signs in by connection string, key and signature", async () => {
    const env = { KEY: key, STORAGE: azurite.connectionString };
    const keyless = azurite.connectionString.replace(/AccountKey=[^;]+;?/, "");
    const cases: [ValueObject, ConnectionOptions][] = [
      [{ encryptedCredential: "x" }, options("local", { connectionString: { env: "STORAGE" } }, env)],
      [{ connectionString: keyless, accountKey: vault("key") }, options("live", undefined, env)],
      [{ url, accountKey: { type: "SecureString", value: key } }, options("azure")],
      [{}, options("local", { typeProperties: { sasUri } })],
    ];
    for (const [properties, given] of cases)
      expect(await statWith(properties, given)).toMatchObject({ size: 3 });
  });

  test("asks the injected identity for a token", async () => {
    const scopes: unknown[] = [];
    const getToken = async (scope: unknown) => {
      scopes.push(scope);
      throw Object.assign(new Error("AADSTS700016: private detail"), { name: "AuthenticationError" });
    };
    const attempt = statWith(
      { url: url.replace("http:", "https:") },
      { ...options("azure"), credential: { getToken } },
    );
    await expect(attempt).rejects.toThrow("sign-in failed (AADSTS700016)");
    expect(String(scopes[0])).toContain("storage.azure.com");
  });

  test("keeps secrets out of its errors", async () => {
    const secret = "c2VjcmV0c2VjcmV0";
    for (const properties of [
      { sasUri: sasUri.replace(/sig=[^&]+/, `sig=${secret}`) },
      { url, accountKey: secret },
      { connectionString: `AccountKey=${secret};BlobEndpoint=not a url` },
      { sasUri: `not a url?sig=${secret}` },
    ] as ValueObject[]) {
      const error = await statWith(properties, options("live")).catch((thrown) => thrown);
      expect(error.code).toMatch(/StoreFailure|InvalidConnection|BindingNeeded/);
      expect(inspect(error, { depth: null })).not.toContain(secret);
    }
  });
});
