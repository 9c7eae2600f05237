import { expect, it } from "vitest";
import { pipeline } from "../support/definitions.ts";
import { onFunctionsHost, onServe } from "./hosts.ts";

const FACTORY = { pipelines: [pipeline("x", [])] };

it.each([
  ["serve", () => onServe(FACTORY), 200],
  ["a Functions app that cannot open", () => onFunctionsHost(FACTORY, { MILLRACE_FACTORY: "nowhere" }), 503],
])("%s gives anyone the monitor's files, and no other file", async (_, start, healthStatus) => {
  const { url } = await start();
  const page = await fetch(`${url}/?code=x`);
  expect(Object.fromEntries(page.headers)).toMatchObject({
    "content-type": "text/html; charset=utf-8",
    "cache-control": "no-cache",
    "content-security-policy": expect.stringMatching(
      /^default-src 'none'(?!.*unsafe).*frame-ancestors 'none'/,
    ),
    "x-content-type-options": "nosniff",
  });
  const [, path] = /src="\.(.+?)"/.exec(await page.text());
  const [zipped, plain] = await Promise.all(
    ["gzip", "gzip;q=0"].map((accepted) => fetch(url + path, { headers: { "accept-encoding": accepted } })),
  );
  expect([zipped, plain].map(({ headers }) => headers.get("content-encoding"))).toEqual(["gzip", null]);
  expect(plain.headers.get("cache-control")).toContain("immutable");
  expect((await zipped.text()) === (await plain.text())).toBe(true);

  for (const other of ["/monitor/none.js", "/monitor/..%2F..%2F..%2Fpackage.json", "/package.json", "/api"])
    expect([401, 404], other).toContain((await fetch(url + other)).status);
  expect((await fetch(`${url}/api/health`, { method: "HEAD" })).status).toBe(healthStatus);
});
