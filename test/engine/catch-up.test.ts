import { describe, expect, it } from "vitest";
import { sleep } from "../../src/backends/clock.ts";
import { withFaults } from "../support/faults.ts";
import { digest } from "../../src/values/digest.ts";
import { UserError } from "../../src/values/errors.ts";
import { Account, DAY, HOUR, MINUTE, onBlobs, SECOND, startListing, TWO_PASSES } from "./catch-up-support.ts";

const inventoryOf = async ({ backend }) =>
  (await backend.rows.scan(`blobs-${digest("t")}`, { from: "0", before: "~" })).map(({ value }) =>
    JSON.parse(value),
  );
const numbered = (folder: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${folder}/${String(index).padStart(4, "0")}`);

async function started(options = {}) {
  const test = await startListing(options);
  await test.start();
  return test;
}

it("finds a blob whose event is lost once it has settled, and doubles none whose event came", async () => {
  const { account, clock, send, ran, troubles } = await started();
  await clock.pass(4.5 * MINUTE);
  const late = account.upload("in/lost");
  account.upload("in/empty", "");
  account.upload("out/other");
  expect(await send(account.upload("in/told"))).toBe("Fired");
  await clock.pass(MINUTE);
  expect(await ran()).toEqual(["in/told"]);
  await clock.pass(5 * MINUTE);
  expect(await send(late)).toBe("Repeated");
  expect([await ran(), troubles]).toEqual([["in/lost", "in/told"], []]);
});

it("gives a listed blob a place in a batch", async () => {
  const triggers = [onBlobs({}, "T", "@string(length(triggerBody().files))")];
  const { account, clock, ran } = await started({ triggers, settings: { triggers: { T: { batch: {} } } } });
  for (const path of numbered("in", 30)) account.upload(path);
  await clock.pass(HOUR);
  expect(await ran()).toEqual(["30"]);
});

describe("the baseline", () => {
  it("tells what was there from what lands in the same second", async () => {
    const { account, clock, start, send, ran } = await startListing();
    await clock.pass(200);
    const before = account.upload("in/before");
    await clock.pass(300);
    await start();
    account.upload("in/after");
    expect(await send(before)).toBe("BeforeStart");
    await clock.pass(TWO_PASSES);
    expect(await ran()).toEqual(["in/after"]);
  });

  it("takes an event for a recorded version if the event came after the start", async () => {
    const { account, clock, start, send, ran } = await startListing();
    account.pageSize = 1;
    for (const path of ["in/a", "in/b"]) account.upload(path);
    await clock.pass(500);
    await start();
    const event = account.upload("in/z");
    await clock.pass(TWO_PASSES);
    expect([await send(event), await send(event), await ran()]).toEqual(["Fired", "Repeated", ["in/z"]]);
  });

  it("passes over what landed during a stop, but not during an outage or a needless start", async () => {
    const { account, clock, start, stop, restart, ran } = await started();
    await stop();
    account.upload("in/stopped");
    await clock.pass(HOUR);
    await start();
    await clock.pass(SECOND);
    account.upload("in/outage");
    await restart(100 * DAY);
    await start();
    await clock.pass(TWO_PASSES);
    expect(await ran()).toEqual(["in/outage"]);
  });

  it.each([
    ["earlier", -90 * MINUTE, ["in/2", "in/3", "in/4"]],
    ["later", 30 * MINUTE, ["in/4"]],
  ])("follows a start from a time that is %s", async (_, shiftMs, expected) => {
    const { account, clock, start, ran } = await startListing();
    for (const path of ["in/1", "in/2"]) await clock.pass(account.upload(path) && HOUR);
    await start();
    await start("T", { fromMs: clock.now() + shiftMs });
    await clock.pass(TWO_PASSES);
    for (const path of ["in/3", "in/4"]) await clock.pass(account.upload(path) && HOUR);
    expect(await ran()).toEqual(expected);
  });

  it("is taken again for another filter or store, and keeps a blob that was waiting", async () => {
    const { account, clock, edit, ran } = await started({ triggers: [onBlobs({ blobPathEndsWith: ".a" })] });
    await clock.pass(MINUTE);
    account.upload("in/old.b");
    await clock.pass(3.5 * MINUTE);
    account.upload("in/waiting.a");
    await clock.pass(MINUTE);
    edit([onBlobs()]);
    await clock.pass(TWO_PASSES);
    account.name = "replica";
    account.blobs.set("in/copied", { ...account.blobs.get("in/old.b"), path: "in/copied" });
    await clock.pass(TWO_PASSES);
    expect(await ran()).toEqual(["in/waiting.a"]);
  });

  it("doubles nothing when catch-up is turned on after receipts have expired", async () => {
    const off = { retentionDays: 1, triggers: { T: { catchUp: false } } };
    const { account, clock, send, edit, restart, ran } = await started({ settings: off });
    await clock.pass(MINUTE);
    await send(account.upload("in/told"));
    await restart(3 * DAY);
    account.upload("in/lost");
    await clock.pass(HOUR);
    expect(account.calls).toEqual({ list: 0, stat: 0 });
    edit(undefined, { retentionDays: 1 });
    await clock.pass(TWO_PASSES);
    expect(await ran()).toEqual(["in/lost", "in/told"]);
  });
});

describe("a changed blob", () => {
  it("starts nothing for a metadata edit, and a run for new content or a new name", async () => {
    const { account, clock, start, send, ran } = await startListing();
    for (const path of ["in/old", "out/moved"]) account.upload(path);
    await clock.pass(DAY / 24);
    await start();
    await send(account.upload("in/told"));
    await send(account.upload("in/overwritten", "one"));
    await clock.pass(TWO_PASSES);
    for (const path of ["in/old", "in/told"]) account.editMetadata(path);
    account.upload("in/overwritten", "two");
    account.rename("out/moved", "in/moved");
    await clock.pass(TWO_PASSES);
    expect(await ran()).toEqual(["in/moved", "in/overwritten", "in/overwritten", "in/told"]);
  });

  it("runs again with the same content if its event comes, or if it was seen gone in between", async () => {
    const { account, clock, send, ran } = await started();
    const paths = ["in/listed gone", "in/overwritten", "in/told gone"];
    for (const path of paths) await send(account.upload(path, "same"));
    account.delete("in/listed gone");
    await clock.pass(TWO_PASSES);
    await send(account.delete("in/told gone"));
    const [, overwritten] = paths.map((path) => account.upload(path, "same"));
    await clock.pass(TWO_PASSES);
    expect(await send(overwritten)).toBe("Fired");
    expect(await ran()).toEqual(paths.flatMap((path) => [path, path]));
  });

  it("is not put back to an earlier state by a late event", async () => {
    const { account, clock, send, ran } = await started();
    const late = [account.upload("in/a"), account.delete("in/a")];
    await send(account.upload("in/a"));
    for (const event of late) await send(event);
    account.editMetadata("in/a");
    await clock.pass(TWO_PASSES);
    expect(await ran()).toEqual(["in/a", "in/a"]);
  });
});

it("remembers a blob for as long as it stays, and one that is gone for the retention", async () => {
  const test = await started({ settings: { retentionDays: 1 } });
  const { account, clock, send, restart, ran } = test;
  await send(account.upload("in/told"));
  for (const path of ["in/gone", "in/lost"]) account.upload(path);
  await clock.pass(TWO_PASSES);
  account.delete("in/gone");
  await clock.pass(TWO_PASSES);
  expect(await inventoryOf(test)).toHaveLength(3);
  await restart(3 * DAY);
  await clock.pass(TWO_PASSES);
  expect((await inventoryOf(test)).map(({ path }) => path)).toEqual(["in/lost", "in/told"]);
  expect(await ran()).toEqual(["in/gone", "in/lost", "in/told"]);
});

it.each([false, true])(
  "reads many pages, and notes what is gone (hierarchical: %s)",
  async (isHierarchical) => {
    const test = await startListing();
    const { account, clock, start, ran } = test;
    account.isHierarchical = isHierarchical;
    const long = `in/${"é".repeat(150)}`;
    const paths = [...numbered("in/a", 700), ...numbered("in/a-1", 1300), ...numbered(long, 5), "in/b"];
    for (const path of paths) account.upload(path);
    await clock.pass(MINUTE);
    await start();
    await clock.pass(TWO_PASSES);

    const [gone, fresh] = [
      paths.filter((_, index) => index % 401 === 0),
      ["in/a.csv", "in/a/x", `${long}/x`],
    ];
    for (const path of gone) account.delete(path);
    for (const path of fresh) account.upload(path);
    account.calls.stat = 0;
    await clock.pass(TWO_PASSES);
    expect(await ran()).toEqual(fresh);
    const noted = (await inventoryOf(test)).filter(({ goneSinceMs }) => goneSinceMs !== undefined);
    expect(noted.map(({ path }) => path).sort()).toEqual(gone.sort());
    expect(account.calls.stat).toBeLessThan(400);
  },
);

it("goes on with a long pass at the next visits, also under another worker", async () => {
  const { account, clock, restart, ran } = await started();
  await clock.pass(MINUTE);
  const paths = numbered("in", 40);
  for (const path of paths) account.upload(path);
  Object.assign(account, { pageSize: 2, before: () => sleep(clock, 5 * SECOND), calls: { list: 0 } });
  await clock.pass(4 * MINUTE + 42 * SECOND);
  await restart();
  await clock.pass(3 * MINUTE);
  expect(await ran()).toEqual(paths);
  expect(account.calls.list).toBeLessThanOrEqual(21);
});

it.each([
  ["never answers", () => new Promise(() => {}), "did not answer within 20 s"],
  ["refuses", () => Promise.reject(new UserError("StoreFailure", "403.")), "403."],
])("holds up nothing for a store that %s, and says so once an hour", async (_, before, cause) => {
  const triggers = [onBlobs({ blobPathBeginsWith: "/bad/" }, "Bad"), onBlobs()];
  const test = await startListing({ triggers, accountOf: (name) => (name === "Bad" ? broken : undefined) });
  const { account, clock, start, send, ran, troubles } = test;
  const broken = Object.assign(new Account(clock), { before });
  await start("Bad");
  await start();
  await clock.pass(SECOND);
  await test.engine().tick();
  expect(await send(broken.upload("bad/told"))).toBe("Fired");
  broken.upload("bad/lost");
  account.upload("in/lost");
  await clock.pass(90 * MINUTE);
  expect(await ran()).toEqual(["bad/told", "in/lost"]);
  expect(troubles).toEqual(
    Array(2).fill(expect.stringMatching(`"Bad".*${cause}.*Blob Data Reader.*catchUp`)),
  );

  broken.before = async () => {};
  await clock.pass(TWO_PASSES);
  expect(await ran()).toEqual(["bad/lost", "bad/told", "in/lost"]);
});

it("costs a tick nothing between passes, and lists nothing while stopped", async () => {
  let calls = 0;
  const backend = (stored) => withFaults(stored, () => void calls++);
  const { account, clock, stop, engine } = await started({ backend });
  await clock.pass(2 * MINUTE);
  calls = 0;
  await engine().tick();
  expect(calls).toBe(1);
  await stop();
  account.calls.list = 0;
  await clock.pass(HOUR);
  expect(account.calls.list).toBe(0);
});

it("finds what landed while the trigger's file was broken", async () => {
  const { account, clock, edit, send, ran } = await started();
  edit([onBlobs({ events: "?" })]);
  await clock.pass(TWO_PASSES);
  await send(account.upload("in/a"));
  await clock.pass(TWO_PASSES);
  edit();
  await clock.pass(MINUTE);
  expect(await ran()).toEqual(["in/a"]);
});
