import { join } from "node:path";
import Database from "libsql";
import { expect, onTestFinished, test, vi } from "vitest";
import { EmbeddedStore } from "../../src/backends/embedded-store.ts";
import { scratchFolder } from "../support/activity-context.ts";

test("after a change has given up on a lock, reads see what its holder commits", async () => {
  const file = join(scratchFolder(), "state.db");
  const store = new EmbeddedStore(file);
  let nowMs = 0;
  const hastened = vi.spyOn(performance, "now").mockImplementation(() => (nowMs += 5000));
  onTestFinished(() => hastened.mockRestore());
  const select = store.prepare("SELECT count(*) FROM payloads");
  const count = () => store.read(() => select.first()[0]);
  const holder = new Database(file);
  holder.exec("BEGIN IMMEDIATE; INSERT INTO payloads VALUES ('a', 'b')");

  await expect(store.change(() => {})).rejects.toMatchObject({ code: "StateUnavailable" });
  expect(await count()).toBe(0);
  holder.exec("COMMIT");
  expect(await count()).toBe(1);
  holder.close();
  store.close();
});
