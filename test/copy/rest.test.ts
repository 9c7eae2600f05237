import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createConnections } from "../../src/connectors/connections.ts";
import * as identity from "../../src/connectors/identity.ts";
import { joinPages } from "../../src/copy/tables/rest/join-pages.ts";
import { stringifyJson } from "../../src/values/json.ts";
import { crashAt, csv, step } from "../support/activity-context.ts";
import { factoryFromResources } from "../support/factory.ts";
import { fakeIdentity, mockServer } from "../support/web.ts";

const busy = (status: number) => ({ status, headers: { "Retry-After": "0" } });
const urlsOf = ({ requests }) => requests.map(({ url }) => url);
const pagesOf = (...bodies: (object | string)[]) => mockServer(...bodies.map((body) => ({ body })));

function resource(url: string, relativeUrl = "rows", service = {}, properties = {}) {
  return {
    type: "RestResource",
    typeProperties: { relativeUrl, ...properties },
    service: { type: "RestService", typeProperties: { url, ...service } },
  };
}

function lookup(dataset: object, paginationRules?: object, source = {}, settings?: object) {
  const typeProperties = {
    source: { requestInterval: "00:00:00", paginationRules, ...source },
    firstRowOnly: false,
  };
  return step("Lookup", [dataset], typeProperties, {}, settings);
}
const rowsOf = async (...given: Parameters<typeof lookup>) => (await lookup(...given).run()).value;

describe("pagination", () => {
  test("follows addresses in the body, whole or relative, until there is none", async () => {
    const server = await mockServer(
      () => ({ body: { n: 1, "@odata.nextLink": `${server.url}/b?$skip=1%2B1` } }),
      { body: { n: 2, "@odata.nextLink": "/c" } },
      { body: { n: 3, "@odata.nextLink": null } },
    );
    const rows = await rowsOf(resource(server.url), { AbsoluteUrl: "$.['@odata.nextLink']" });
    expect(rows).toMatchObject([{ n: 1 }, { n: 2 }, { n: 3 }]);
    expect(urlsOf(server)).toEqual(["/rows", "/b?$skip=1%2B1", "/c"]);
  });

  test.each([
    [undefined, 2],
    [{ supportRFC5988: "true", MaxRequestNumber: "" }, 2],
    [{ "EndCondition:$.done": "Exist" }, 2],
    [{ AbsoluteUrl: "Headers.link" }, 2],
    [{ supportRFC5988: "false" }, 1],
    [{ supportRFC5988: "true", AbsoluteUrl: "$.next" }, 1],
  ])("with the rules %j, a Link header gives %i pages", async (rules, count) => {
    const Link = ['</first>; rel="prev"', '</more?a=1,2>; title="x"; rel="last next"'];
    const server = await mockServer({ headers: { Link }, body: [{ n: 1 }] }, { body: [{ n: 2 }] });
    expect(await rowsOf(resource(server.url), rules)).toHaveLength(count);
    expect(urlsOf(server)).toEqual(["/rows", "/more?a=1,2"].slice(0, count));
  });

  test("carries values into parameters and headers, with every digit", async () => {
    const server = await mockServer(
      { headers: { "X-Next": "a+b&c" }, body: '{"data":[{"id":1},{"id":9007199254740993}],"at":1.50}' },
      { body: { data: [] } },
    );
    const rules = {
      "QueryParameters.after": "$.data[-1:].id",
      "QueryParameters['page[token]']": "Headers['x-next']",
      "Headers.X-At": "$.at",
    };
    const rows = await rowsOf(resource(server.url, "rows?after=0&q=a+b"), rules);
    expect(stringifyJson(rows)).toContain("9007199254740993");
    expect(urlsOf(server)).toEqual([
      "/rows?after=0&q=a+b",
      "/rows?q=a+b&after=9007199254740993&page[token]=a%2Bb%26c",
    ]);
    expect(server.requests.map(({ headers }) => headers["x-at"])).toEqual([undefined, "1.50"]);
  });

  test("leaves a placeholder out until a reply fills it", async () => {
    const server = await pagesOf({ next: 'a"$&' }, { next: "" });
    const source = { requestMethod: "POST", requestBody: '{"after":"{cursor}"}' };
    await rowsOf(
      resource(server.url, "rows?from={cursor}"),
      { "QueryParameters.{cursor}": "$.next" },
      source,
    );
    expect(server.requests).toMatchObject([
      { url: "/rows", body: '{"after":""}', headers: { "content-type": "application/json" } },
      { url: "/rows?from=a%22%24%26", body: '{"after":"a\\"$&"}' },
    ]);
  });

  test.each([
    ["t{id}", { "AbsoluteUrl.{id}": "RANGE:1:3:1" }, ["/t1", "/t2", "/t3"]],
    ["?o={o}", { "QueryParameters.{o}": "RANGE:10:-5:-10" }, ["/?o=10", "/?o=0"]],
    ["?o={o}", { "QueryParameters.o": "RANGE:0::5", MaxRequestNumber: 2 }, ["/?o=0", "/?o=5"]],
    [
      "",
      { "QueryParameters.o": "RANGE:9007199254740993:9007199254740994:1" },
      ["/?o=9007199254740993", "/?o=9007199254740994"],
    ],
    ["{a}-{b}", { "AbsoluteUrl.{a}": "RANGE:0::10", "AbsoluteUrl.{b}": "RANGE:9:19:10" }, ["/0-9", "/10-19"]],
  ])("counts through %s by %j", async (relativeUrl, rules, urls) => {
    const server = await pagesOf({});
    await rowsOf(resource(server.url, relativeUrl), rules);
    expect(urlsOf(server)).toEqual(urls);
  });

  test("counts in a header and in the base URL, until a 204", async () => {
    const server = await mockServer({ body: [{}] }, { status: 204, headers: { "Content-Encoding": "gzip" } });
    const dataset = resource(`${server.url}/v{id}`, "rows", {}, { additionalHeaders: { Id: "n{id}" } });
    expect(await rowsOf(dataset, { "Headers.{id}": "RANGE:0::10" })).toHaveLength(1);
    expect(server.requests).toMatchObject([
      { url: "/v0/rows", headers: { id: "n0" } },
      { url: "/v10/rows", headers: { id: "n10" } },
    ]);
  });

  test.each([
    ["$.data", "Empty", { body: { Data: [] } }],
    ["$", "Empty", { body: {} }],
    ["$.data", "NonExist", { body: {} }],
    ["$.end", "Exist", { body: { end: false } }],
    ["$.more", "Const:False", { body: { more: false } }],
    ["headers.Done", "Const:1", { headers: { Done: "1" }, body: {} }],
    ["headers.Done", "Exist", { headers: { Done: "" }, body: {} }],
  ])("ends when %s is %s, and keeps that page", async (subject, condition, last) => {
    const { url } = await mockServer({ body: { Data: [1], more: true, end: null } }, last);
    const rules = { "QueryParameters.page": "RANGE:1::1", [`EndCondition:${subject}`]: condition };
    expect(await rowsOf(resource(url), rules)).toHaveLength(2);
  });

  test("a loop is an error, unless MaxRequestNumber was to end it", async () => {
    const cycle = await mockServer(({ url }) => ({ body: { next: url === "/a" ? "/b" : "/a" } }));
    const follows = { AbsoluteUrl: "$.next" };
    await expect(rowsOf(resource(cycle.url, "a"), follows)).rejects.toThrow("would never end");
    expect(urlsOf(cycle)).toEqual(["/a", "/b"]);
    const misspelt = { "EndCondition:$.dta": "Empty" };
    await expect(rowsOf(resource(cycle.url, "a"), { ...follows, ...misspelt })).rejects.toThrow(
      "would never end",
    );

    const bounded = lookup(resource(cycle.url, "a"), { ...follows, MaxRequestNumber: "50" });
    expect(await bounded.run()).toHaveProperty("count", 2);
    expect(bounded.context.warnings).toEqual([expect.stringContaining("Page 3")]);

    const { url } = await pagesOf({ data: [] });
    await expect(rowsOf(resource(url), { "QueryParameters.p": "RANGE:1::1", ...misspelt })).rejects.toThrow(
      "10 times",
    );
  });

  test("a service that keeps the place itself is sent one token again and again", async () => {
    const { url } = await pagesOf(...[[1], [2], [3], []].map((hits) => ({ scroll: "s", hits })));
    const rules = { "QueryParameters.scroll": "$.scroll", "EndCondition:$.hits": "Empty" };
    expect(await rowsOf(resource(url), rules)).toHaveLength(4);
  });

  test("a link to another origin gets no credential and no body", async () => {
    const other = await pagesOf({ n: 2 });
    const { url } = await pagesOf({ next: other.url });
    const service = {
      authenticationType: "ManagedServiceIdentity",
      aadResourceId: "api://a",
      authHeaders: { Key: "k" },
    };
    const [dataset, rules] = [resource(url, "", service), { AbsoluteUrl: "$.next" }];
    await rowsOf(dataset, rules, { additionalHeaders: { Token: "t" } });
    await expect(rowsOf(dataset, rules, { requestMethod: "POST", requestBody: "b" })).rejects.toThrow(
      "does not leave",
    );
    expect(other.requests.map(({ headers }) => Object.keys(headers).sort())).toEqual([
      ["accept", "accept-encoding", "connection", "host", "user-agent"],
    ]);
  });

  test("rules that cannot work are named", async () => {
    const { url } = await pagesOf({ next: {} });
    await expect(rowsOf(resource(url), { "AbsoluteUrl.{o}": "RANGE:0:9:1" })).rejects.toThrow("hold no {o}");
    await expect(rowsOf(resource(url), { AbsoluteUrl: "$.next" })).rejects.toThrow("$.next is an object");
    const rules = {
      AbsolutUrl: "$.a",
      AbsoluteUrl: "$.a[*]",
      "QueryParameters.a": "RANGE:0:9:0",
      "QueryParameters.b": "@variables('b')",
      "EndCondition:$.a": "Blank",
    };
    expect(
      lookup(resource(url), rules)
        .inspect()
        .map(({ message }) => message),
    ).toEqual([
      '"AbsolutUrl" is not a pagination rule.',
      '"$.a[*]" is not a path to one value.',
      '"RANGE:0:9:0" names nothing in a reply.',
      '"Blank" is not a condition.',
    ]);
  });
});

describe("pages", () => {
  const COUNT = { "QueryParameters.page": "RANGE:1:3:1" };

  test("arrays are joined wherever they are cut", async () => {
    const page = fc.record({
      elements: fc.array(fc.jsonValue({ maxDepth: 2 }), { maxLength: 3 }),
      size: fc.integer({ min: 1, max: 9 }),
    });
    const joinsUp = fc.asyncProperty(fc.array(page), async (pages) => {
      const texts = pages.map(({ elements, size }) => {
        const text = `[ \n${JSON.stringify(elements, null, 1).slice(1)} \n`;
        return { place: "", isArray: true, pieces: text.match(new RegExp(`.{1,${size}}`, "gsu")) };
      });
      const joined = (await buffer(joinPages(texts))).toString() || "[]";
      expect(JSON.stringify(JSON.parse(joined))).toBe(
        JSON.stringify(pages.flatMap(({ elements }) => elements)),
      );
    });
    await fc.assert(joinsUp, { seed: 5 });
  });

  test("give one set of columns, whatever their encoding", async () => {
    const { url } = await mockServer(
      { body: '\ufeff [{"a":"é"}]' },
      { headers: { "Content-Encoding": "gzip" }, body: gzipSync("[]") },
      {
        headers: { "Content-Type": "text/json; charset=iso-8859-1" },
        body: Buffer.from('[{"b":"2nd","a":"ü"}]', "latin1"),
      },
    );
    const copy = step("Copy", [resource(url), csv("c/o.csv")], {
      source: { paginationRules: COUNT, requestInterval: 0 },
    });
    expect(await copy.run()).toMatchObject({ rowsCopied: 2 });
    expect([copy.files(), copy.inspect()]).toEqual([{ "c/o.csv": 'a,b\r\n"é",\r\n"ü","2nd"\r\n' }, []]);
  });

  test("are mapped by path, with a row for each element of a collection", async () => {
    const { url } = await pagesOf(
      { page: 1, value: [{ id: 1 }, { id: 2 }] },
      { page: 2, value: [{ id: 3 }] },
      [],
    );
    const mappings = [
      { source: { path: "['id']" }, sink: { name: "id" } },
      { source: { path: "$['page']" }, sink: { name: "page" } },
    ];
    const copy = step("Copy", [resource(url), csv("c/o.csv")], {
      source: { paginationRules: COUNT, requestInterval: 0 },
      translator: { type: "TabularTranslator", collectionReference: "$['value']", mappings },
    });
    await copy.run();
    expect(copy.files()["c/o.csv"].replaceAll('"', "")).toBe("id,page\r\n1,1\r\n2,1\r\n3,2\r\n");
  });

  test.each([
    ["<html>", "Page 2 of .* is not a JSON object or array"],
    ['[{"a":2}', "Page 2 of .* is an array that is not closed"],
    ['[{"a":2]', "line 2: Invalid JSON"],
    [Buffer.from('["\xff"]', "latin1"), "cannot be read as UTF-8"],
  ])("a second page of %s fails the copy, and leaves no file", async (body, cause) => {
    const { url } = await pagesOf([{ a: 1 }], body, []);
    const copy = step("Copy", [resource(url), csv("c/o.csv")], {
      source: { paginationRules: COUNT, requestInterval: 0 },
    });
    await expect(copy.run()).rejects.toThrow(new RegExp(cause));
    expect(copy.files()).toEqual({});
  });

  test("one that is throttled or cut off is asked for again, and counts once", async () => {
    const cut = (_, response) => void response.write('[{"n":1},', () => response.socket.end());
    const { url } = await mockServer(busy(429), busy(502), cut, { body: [{ n: 1 }, { n: 2 }] });
    expect(await rowsOf(resource(url))).toEqual([{ n: 1 }, { n: 2 }]);
  });

  test("one past 16 MB streams, unless a rule must read it", async () => {
    const { url } = await pagesOf(Array.from({ length: 170 }, () => ({ text: "x".repeat(100_000) })));
    expect(await step("Copy", [resource(url), csv("c/o.csv")]).run()).toMatchObject({ rowsCopied: 170 });
    await expect(rowsOf(resource(url), { AbsoluteUrl: "$.next" })).rejects.toThrow("limit of 16 MB");
  });

  test("a Lookup of the first row asks for no more", async () => {
    const server = await pagesOf({ n: 1 });
    const first = step("Lookup", [resource(server.url)], { source: { paginationRules: COUNT } });
    expect([await first.run(), server.requests.length]).toEqual([{ firstRow: { n: 1 } }, 1]);
  });

  test("requestInterval is waited between pages, and a cancel ends the wait", async () => {
    const cancel = new AbortController();
    const { url, requests } = await mockServer(() => {
      setTimeout(() => cancel.abort(new Error("cancelled")), 200);
      return { body: {} };
    });
    const waiting = lookup(resource(url), COUNT, { requestInterval: "00:10:00" });
    await expect(waiting.run({ signal: cancel.signal })).rejects.toThrow("cancelled");
    expect(requests).toHaveLength(1);
  });
});

describe("sign-in", () => {
  const oauth = (tokenEndpoint: string) => ({
    authenticationType: "OAuth2ClientCredential",
    tokenEndpoint,
    clientId: "app",
    clientSecret: { type: "SecureString", value: "hush&hush" },
    scope: "read all",
  });
  const tokensOf = ({ requests }) => requests.map(({ headers }) => headers.authorization);

  test("OAuth 2 asks for a token, and for another when it ends", async () => {
    const issuer = await pagesOf(
      { access_token: "t1", expires_in: 0 },
      { access_token: "t2", expires_in: "3600" },
    );
    const server = await pagesOf({});
    await rowsOf(resource(server.url, "", oauth(issuer.url)), { "QueryParameters.p": "RANGE:1:3:1" });
    expect(tokensOf(server)).toEqual(["Bearer t1", "Bearer t2", "Bearer t2"]);
    expect(issuer.requests[0].body).toBe(
      "grant_type=client_credentials&client_id=app&client_secret=hush%26hush&scope=read+all",
    );
  });

  test("a refusal is told without the secret", async () => {
    const { url } = await mockServer(({ body }) => ({
      status: 401,
      body: { error: "invalid_client", body },
    }));
    await expect(rowsOf(resource(url, "", oauth(url)))).rejects.toThrow(
      /^(?!.*hush).*401 \(invalid_client\)/,
    );
  });

  test("a live run signs in to Entra as the identity or the service principal", async () => {
    const server = await pagesOf({});
    const credentialFor = vi.spyOn(identity, "credentialFor").mockImplementation(async (principal) => {
      const token = principal && [principal.tenant, principal.clientId, principal.secret].join();
      return token ? { getToken: async () => ({ token, expiresOnTimestamp: 0 }) } : fakeIdentity();
    });
    onTestFinished(() => credentialFor.mockRestore());
    const { settings } = factoryFromResources({});
    const connections = createConnections({
      mode: "live",
      home: "",
      settings,
      env: {},
      credential: fakeIdentity(),
    });
    const service = {
      aadResourceId: "api://a",
      tenant: "t",
      servicePrincipalId: "id",
      servicePrincipalKey: "key",
    };
    for (const authenticationType of ["ManagedServiceIdentity", "AadServicePrincipal"])
      await lookup(resource(server.url, "", { ...service, authenticationType })).run({ connections });
    expect(tokensOf(server)).toEqual(["Bearer token-for-api://a/.default", "Bearer t,id,key"]);
  });

  test("a local run sends a stand-in for a token from another host", async () => {
    const server = await pagesOf({});
    const principal = { authenticationType: "AadServicePrincipal", tenant: "t", aadResourceId: "api://a" };
    for (const service of [oauth(server.foreignUrl), principal])
      await rowsOf(resource(server.url, "", service));
    expect(tokensOf(server)).toEqual(["Bearer millrace-local", "Bearer millrace-local"]);
  });
});

describe("sink", () => {
  const ROWS = { "c/in.csv": "id,name\n1,é\n2,\n3,c\n4,d\n5,e\n" };
  const send = (url: string, sink = {}, files = ROWS, extras = {}) =>
    step(
      "Copy",
      [csv("c/in.csv"), resource(url)],
      { sink: { type: "RestSink", writeBatchSize: 2, ...sink }, ...extras },
      files,
    );
  const sizesOf = ({ requests }) => requests.map(({ body }) => JSON.parse(body).length);

  test("posts arrays of writeBatchSize rows, placed by path", async () => {
    const server = await mockServer();
    const mappings = [
      { source: { name: "id" }, sink: { path: "$['key']['id']" } },
      { source: { name: "name" }, sink: { path: "$['name']" } },
    ];
    const copy = send(server.url, { additionalHeaders: { "X-A": "b" } }, ROWS, { translator: { mappings } });
    const output = await copy.run();
    const dataWritten = Buffer.byteLength(server.requests.map(({ body }) => body).join(""));
    expect([output, sizesOf(server), copy.inspect()]).toMatchObject([
      { rowsCopied: 5, dataWritten },
      [2, 2, 1],
      [],
    ]);
    const [first] = server.requests;
    expect(first).toMatchObject({
      method: "POST",
      headers: { "content-type": "application/json", "x-a": "b" },
    });
    expect(JSON.parse(first.body)).toEqual([
      { key: { id: "1" }, name: "é" },
      { key: { id: "2" }, name: null },
    ]);
  });

  test("sends nothing for no rows", async () => {
    const { url, requests } = await mockServer();
    expect(await send(url, {}, { "c/in.csv": "id\n" }).run()).toMatchObject({ rowsCopied: 0 });
    expect(requests).toEqual([]);
  });

  test("compresses with gzip", async () => {
    const received = [];
    const server = createServer(async (request, response) => {
      received.push(
        request.method,
        request.headers["content-encoding"],
        JSON.parse(gunzipSync(await buffer(request))).length,
      );
      response.end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const sink = { requestMethod: "PATCH", httpCompressionType: "gzip", writeBatchSize: 9 };
    await send(`http://127.0.0.1:${server.address().port}`, sink).run();
    expect(received).toEqual(["PATCH", "gzip", 5]);
  });

  test("repeats a POST only when the server did nothing, and says how far it came", async () => {
    const server = await mockServer(busy(429), busy(503), {}, busy(500), {});
    await expect(send(server.url).run()).rejects.toThrow(/answered 500.*had accepted: 2\. .*next 2\./s);
    expect(server.requests).toHaveLength(4);

    const dropping = await mockServer((_, response) => void response.destroy(), {});
    await expect(send(dropping.url).run()).rejects.toThrow("had accepted: 0.");
    expect(dropping.requests).toHaveLength(1);

    const done = await mockServer({ status: 303, headers: { Location: "/result" } }, busy(503));
    await expect(send(done.url).run()).rejects.toThrow("After the POST, GET");
    expect(done.requests).toHaveLength(2);
  });

  test("repeats a PUT after a passing fault", async () => {
    const server = await mockServer(busy(500), {});
    await send(server.url, { requestMethod: "PUT" }).run();
    expect(sizesOf(server)).toEqual([2, 2, 2, 1]);
  });

  test("says how far it came when the source fails", async () => {
    const { url } = await mockServer();
    const copy = send(url, {}, { "c/in.csv": "id\n1\n2\n3\n4,4\n" });
    await expect(copy.run()).rejects.toThrow(/line 5.*had accepted: 2\.$/s);
  });

  test("does not take a redirect that drops the rows for success", async () => {
    const server = await mockServer({ status: 301, headers: { Location: "/rows/" } }, {});
    await expect(send(server.url).run()).rejects.toThrow("would drop the request's body");
    expect(server.requests).toHaveLength(1);
  });

  test("sends nothing once the lease is lost, and does not post again after a crash", async () => {
    const server = await mockServer();
    const copy = send(server.url);
    await expect(copy.run(crashAt(2))).rejects.toThrow("crash");
    await expect(copy.run({ checkpoint: copy.context.lastSaved })).rejects.toHaveProperty(
      "code",
      "Interrupted",
    );
    expect(sizesOf(server)).toEqual([2]);
  });
});
