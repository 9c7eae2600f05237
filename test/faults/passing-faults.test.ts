// Storage that fails one call and answers the next must not be taken for a fault of what was asked.
import { expect, it, vi } from "vitest";
import { takePoisoned } from "../../src/app/delivered-events.ts";
import { systemClock } from "../../src/backends/clock.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { StateUnavailable } from "../../src/backends/unavailable.ts";
import { Ledger } from "../../src/engine/storage/ledger.ts";
import { Store } from "../../src/engine/storage/store.ts";
import { blobCreated } from "../functions/app.ts";
import { mockServer } from "../support/web.ts";

const away = () => Promise.reject(new StateUnavailable("Storage is away.", undefined));

it("does not commit the half of an edit that came before a failed read", async () => {
  const store = new Store(createMemoryBackend(systemClock));
  const runtime = { store, clock: systemClock, snapshots: { saveFor() {} } };
  const ledger = new Ledger(runtime, { kind: "gate", initialState: () => ({ count: 0 }), settle() {} });
  const halfMade = ledger.update("P", ({ state }) => (state.count++, away()));
  await expect(halfMade).rejects.toThrow("Storage is away.");
  expect(await ledger.update("P", () => {})).toEqual({ count: 0 });
});

it("queues a poisoned event again, and does not set it aside", async () => {
  const queue = await mockServer({
    status: 201,
    headers: { "content-type": "application/xml" },
    body: "<QueueMessagesList><QueueMessage><MessageId>1</MessageId></QueueMessage></QueueMessagesList>",
  });
  const endpoints = ["Table", "Queue", "Blob"].map((name) => `${name}Endpoint=${queue.url}/state`).join(";");
  const AzureWebJobsStorage = `DefaultEndpointsProtocol=http;AccountName=state;AccountKey=a2V5;${endpoints}`;
  const engine = { triggers: { acceptEvent: away }, rejectedEvents: { add: vi.fn() } };
  await takePoisoned(
    async () => ({ engine }),
    blobCreated("in/a.csv"),
    { AzureWebJobsStorage },
    () => {},
  );
  expect(engine.rejectedEvents.add).not.toHaveBeenCalled();
  expect(queue.requests).toMatchObject([
    { method: "POST", url: expect.stringContaining("-events/messages") },
  ]);
});
