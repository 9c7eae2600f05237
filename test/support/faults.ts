import type { Backend } from "../../src/backends/backend.ts";

export type Fault =
  /** Throws, with nothing done. */
  | "fail"
  /** Is done, then throws. */
  | "loseReply"
  /** Is done twice and gives the second answer, as when an SDK retries after a lost reply. */
  | "repeat";

export interface StorageCall {
  method: "get" | "scan" | "commit" | "send" | "receive" | "complete" | "write" | "read" | "remove";
  /** The partition, queue or payload. */
  target: string;
}

/**
 * Asks `decide` before every call, and `beforeReply` once the call is done. Either delays the caller by
 * waiting, and crashes it by never answering.
 */
export function withFaults(
  backend: Backend,
  decide: (call: StorageCall) => Fault | undefined | Promise<Fault | undefined>,
  beforeReply?: (call: StorageCall) => Promise<unknown> | undefined,
): Backend {
  const { rows, messages, payloads } = backend;

  async function call<T>(method: StorageCall["method"], target: string, perform: () => Promise<T>) {
    const fault = await decide({ method, target });
    if (fault === "fail") throw new Error(`Injected fault: ${method} failed.`);
    const answer = await perform();
    const heldUp = beforeReply?.({ method, target });
    if (heldUp) await heldUp;
    if (fault === "loseReply") throw new Error(`Injected fault: the reply to ${method} was lost.`);
    return fault === "repeat" ? perform() : answer;
  }

  return {
    rows: {
      get: (partition, key) => call("get", partition, () => rows.get(partition, key)),
      scan: (partition, range) => call("scan", partition, () => rows.scan(partition, range)),
      commit: (partition, writes) => call("commit", partition, () => rows.commit(partition, writes)),
    },
    messages: {
      send: (queue, body, delayMs) => call("send", queue, () => messages.send(queue, body, delayMs)),
      async receive(queue, limit, hideMs) {
        const deliveries = await call("receive", queue, () => messages.receive(queue, limit, hideMs));
        return deliveries.map((delivery) => ({
          ...delivery,
          complete: () => call("complete", queue, () => delivery.complete()),
        }));
      },
    },
    payloads: {
      write: (name, text) => call("write", name, () => payloads.write(name, text)),
      read: (name) => call("read", name, () => payloads.read(name)),
      remove: (prefix, limit) => call("remove", prefix, () => payloads.remove(prefix, limit)),
    },
    close: () => backend.close(),
  };
}
