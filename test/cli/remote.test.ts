import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, it, onTestFinished, vi } from "vitest";
import { remoteTransport } from "../../src/cli/operating/remote.ts";
import { workspace } from "./workspace.ts";

const KEY = "s3cret-Key_==";

async function server(answer: RequestListener) {
  const requests: IncomingMessage[] = [];
  const listening = createServer((request, response) => (requests.push(request), answer(request, response)));
  await once(listening.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void listening.close());
  return { url: `http://127.0.0.1:${(listening.address() as AddressInfo).port}`, requests };
}

const list = (...args: string[]) => workspace().run("trigger", "list", "--url", ...args);

it("sends the key in a header, from --key before MILLRACE_KEY", async () => {
  const { url, requests } = await server((_, response) => response.end('{"value": []}'));
  vi.stubEnv("MILLRACE_KEY", "other");
  onTestFinished(() => void vi.unstubAllEnvs());
  await list(url);
  await list(url, "--key", KEY);
  expect(requests.map(({ url, headers }) => [url, headers["x-functions-key"]])).toEqual([
    ["/api/triggers", "other"],
    ["/api/triggers", KEY],
  ]);
});

it("follows no redirect", async () => {
  const elsewhere = await server((_, response) => response.end());
  const { url } = await server((_, response) => response.writeHead(307, { location: elsewhere.url }).end());
  expect((await list(url, "--key", KEY)).stderr).toContain("Redirects are not followed");
  expect(elsewhere.requests).toEqual([]);
});

it.each([
  [401, "", /refused the key/],
  [200, "<html>", /not as Millrace does/],
  [502, KEY, /answered 502/],
  [400, JSON.stringify({ error: { code: "Bad", message: `Got ${KEY}` } }), /Got \*\*\*/],
])("explains a %i without the key", async (status, body, message) => {
  const { url } = await server((_, response) => response.writeHead(status).end(body));
  const ended = await list(url, "--key", KEY);
  expect([ended.status, ended.stdout, ended.stderr]).toEqual([2, "", expect.stringMatching(message)]);
  expect(ended.stderr).not.toContain(KEY);
});

it.each([
  "runs",
  "run P",
  `show ${"0".repeat(36)}`,
  "cancel abcd",
  "trigger list",
  "trigger windows T",
  "backfill T --from 2026-01-01 --to 2026-01-02",
  "drain",
  "watermarks",
])("`%s` sees that a service which answers in JSON is not Millrace", async (words) => {
  const { url } = await server((_, response) => response.end("{}"));
  const { status, stderr } = await workspace().run(...words.split(" "), "--url", url);
  expect([status, stderr]).toEqual([2, expect.stringContaining("not as Millrace does")]);
});

it("does not quote a key that is in the address, or is malformed", async () => {
  const { url, requests } = await server((_, response) => response.end());
  for (const ended of [await list(`${url}?code=${KEY}`), await list(url, "--key", `${KEY}\n!`)])
    expect([ended.status, ended.stderr.includes(KEY)]).toEqual([2, false]);
  expect(requests).toEqual([]);
});

it("will not prepare to send a key over plain HTTP beyond loopback", () => {
  // Making a transport sends nothing.
  expect(() => remoteTransport("http://factory.invalid", { key: KEY })).toThrow("plain HTTP");
});
