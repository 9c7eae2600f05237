import { expect, test } from "vitest";
import { systemClock } from "../../src/backends/clock.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { addressOf, deliverNotice, postNotice } from "../../src/engine/notices.ts";
import { Store } from "../../src/engine/storage/store.ts";

test("a retry whose message comes while the failed try is still ending is not lost", async () => {
  const target = { webhook: "http://127.0.0.1/hook" };
  const [queued, published] = [[], []];
  let [isDown, release, onRetryQueued] = [true, () => {}, () => {}];
  const retryQueued = new Promise((resolve) => (onRetryQueued = resolve));
  const runtime = {
    store: new Store(createMemoryBackend(systemClock)),
    observer: {},
    messages: {
      async send(_queue, body) {
        queued.push(JSON.parse(body));
        if (queued.at(-1).tries !== 1) return;
        onRetryQueued();
        await new Promise((resolve) => (release = resolve));
      },
    },
    deployment: () => ({
      factory: { settings: { notifications: [target] } },
      async publish(_target, { id }) {
        if (isDown) throw new Error("No receiver.");
        published.push(id);
      },
    }),
  };

  await postNotice(runtime, {
    outcome: { id: "one", time: "2026-01-01T00:00:00Z" },
    target: addressOf(target),
  });
  const first = deliverNotice(runtime, queued.shift());
  await retryQueued;
  isDown = false;
  const second = deliverNotice(runtime, queued.shift());
  await new Promise(setImmediate);
  release();
  await Promise.all([first, second]);
  while (queued.length > 0) await deliverNotice(runtime, queued.shift());

  expect(published).toEqual(["one"]);
});
