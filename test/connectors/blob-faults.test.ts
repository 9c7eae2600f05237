import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { guard, signal, useAccount } from "./blob-fixture.ts";
import { inTurn, proxiedStore, type Rule } from "./storage-proxy.ts";

const account = useAccount();
const through = (rule: Rule, stallMs?: number) => proxiedStore(account.connectionString, rule, stallMs);
const BUSY = { status: 503, code: "ServerBusy" };
const CONTENT = randomBytes(300_000);

test("throttling is waited out, for as long as Retry-After says", async () => {
  const file = await account.put("abc");
  const until = new Date(Math.ceil(Date.now() / 1000 + 1) * 1000);
  const { store, requests } = await through((_, nth) => {
    if (nth < 2) return [BUSY, { status: 500, code: "OperationTimedOut" }][nth];
    if (nth === 2) return { status: 429, headers: { "Retry-After": "1" } };
    // A client that came back early would use up its tries here.
    if (Date.now() < until.getTime()) return { ...BUSY, headers: { "Retry-After": until.toUTCString() } };
  });
  expect(String(await buffer(store.read(file, signal)))).toBe("abc");
  expect(requests.length).toBeLessThanOrEqual(6);
});

test("a service that stays busy is given up on, and a cancel ends the wait", async () => {
  const busy = await through(() => BUSY);
  await expect(busy.store.stat("box/x", signal)).rejects.toThrow(/503 ServerBusy.*parallelCopies/);
  expect(busy.requests).toHaveLength(10);

  const controller = new AbortController();
  const { store } = await through(() => {
    setTimeout(() => controller.abort("cancelled"), 100);
    return { ...BUSY, headers: { "Retry-After": "3600" } };
  });
  await expect(store.stat("box/x", controller.signal)).rejects.toBe("cancelled");
});

test.each([0, 1, 65_536, 299_999])("a body cut at byte %i goes on from the same version", async (cutAt) => {
  const file = await account.put(CONTENT);
  const { store, requests } = await through(inTurn({ cutAt }, BUSY, { cutAt: 0 }));
  expect((await buffer(store.read(file, signal))).equals(CONTENT)).toBe(true);
  expect(new Set(requests.map(({ headers }) => headers["if-match"]))).toEqual(new Set([`"${file.version}"`]));
});

test("a range outlasts any number of breaks that bring some bytes, but not those that bring none", async () => {
  const file = await account.put(CONTENT);
  const slow = await through(() => ({ cutAt: 1000 }));
  const range = { start: 500, end: 20_400 };
  expect(await buffer(slow.store.read(file, signal, range))).toEqual(CONTENT.subarray(500, 20_400));
  const dead = await through(() => ({ cutAt: 0 }));
  await expect(buffer(dead.store.read(file, signal, range))).rejects.toThrow(
    "kept breaking or stalling at byte 500",
  );
});

test.each([
  ["FileChanged", (path: string) => account.put(randomBytes(CONTENT.length), {}, path)],
  ["FileNotFound", (path: string) => account.blob(path).delete()],
])("a blob that is swapped or removed between the pieces gives %s", async (code, change) => {
  const file = await account.put(CONTENT);
  const { store } = await through(async (_, nth) => {
    if (nth === 0) return { cutAt: 100_000 };
    if (nth === 1) await change(file.path);
  });
  await expect(buffer(store.read(file, signal))).rejects.toMatchObject({ code });
});

test("a silent service and a stalled body are tried again", async () => {
  const file = await account.put(CONTENT);
  const { store } = await through(inTurn({ isSilent: true }, { stallAt: 0 }, { stallAt: 70_000 }), 400);
  expect((await buffer(store.read(file, signal))).equals(CONTENT)).toBe(true);
  const silent = await through(() => ({ isSilent: true }), 20);
  await expect(silent.store.stat(file.path, signal)).rejects.toThrow("no answer came");
});

test("a slow reader is no stall, and a cancel ends a stalled read", async () => {
  const file = await account.put(CONTENT);
  const slow = await through(() => {}, 1500);
  let bytes = 0;
  for await (const chunk of slow.store.read(file, signal)) {
    if (bytes === 0) await sleep(1700);
    bytes += chunk.length;
  }
  expect([bytes, slow.requests.length]).toEqual([CONTENT.length, 1]);

  const controller = new AbortController();
  const { store } = await through(() => ({ stallAt: 5 }), 3_600_000);
  const reading = store.read(file, controller.signal);
  await reading.next();
  const waiting = reading.next();
  controller.abort("cancelled");
  await expect(waiting).rejects.toBe("cancelled");
});

test("a listing that is throttled or cut is whole", async () => {
  const file = await account.put("1");
  const { store } = await through(inTurn(BUSY, { cutAt: 200 }));
  const listing = store.list("box", { recursive: true, namePrefix: file.path.slice(4), signal });
  expect(await Readable.from(listing).toArray()).toEqual([file]);
});

test("throttled blocks are sent again, and the lease is confirmed before each try to publish", async () => {
  const path = account.newPath();
  const refused = new Set<string>();
  const { store } = await through(({ url }) => (refused.has(url!) ? undefined : (refused.add(url!), BUSY)));
  let confirmations = 0;
  const confirmLease = async () => void confirmations++;
  const parts = [CONTENT.subarray(0, 10), CONTENT.subarray(10)];
  await store.write(path, Readable.from(parts), { signal, confirmLease }, { blockBytes: 40_000 });
  expect((await account.content(path)).equals(CONTENT)).toBe(true);
  expect([refused.size, confirmations]).toEqual([8 + 1, 2]);
});

test("an upload takes no more content than it may hold, and lets go of its source when it fails", async () => {
  let [takenMib, isClosed] = [0, false];
  async function* endless() {
    try {
      for (const mib = Buffer.alloc(2 ** 20); ; takenMib++) yield mib;
    } finally {
      isClosed = true;
    }
  }
  const { store } = await through((_, nth) => (nth < 5 ? { isSilent: true } : { status: 409, code: "Any" }));
  await expect(store.write(account.newPath(), endless(), guard)).rejects.toThrow("409 Any");
  expect([takenMib, isClosed]).toEqual([24, true]);
});

test.each([
  ["AuthorizationPermissionMismatch", "FileForbidden"],
  ["AuthenticationFailed", "StoreFailure"],
  ["AuthorizationFailure", "StoreFailure"],
])("403 %s on a read is a %s", async (serviceCode, code) => {
  const { store } = await through(() => ({ status: 403, code: serviceCode }));
  await expect(buffer(store.read({ path: "box/x", version: "1" }, signal))).rejects.toMatchObject({ code });
  await expect(store.write("box/x", Readable.from([]), guard)).rejects.toMatchObject({
    code: "StoreFailure",
  });
});

test("a name that the service refuses is an InvalidPath", async () => {
  const { store } = await through(({ url }) =>
    url!.includes("%01") ? { status: 400, code: "InvalidUri" } : {},
  );
  for (const path of ["box/a\x01", "Not_A_Container/x", "box/\ud800"]) {
    await expect(store.write(path, Readable.from([]), guard)).rejects.toMatchObject({ code: "InvalidPath" });
  }
});
