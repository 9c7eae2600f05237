import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import type { Backend, Delivery, Messages, Payloads, Row, Rows } from "./backend.ts";
import type { Clock } from "./clock.ts";
import { conflicts } from "./conflicts.ts";
import { EmbeddedStore } from "./embedded-store.ts";
import { withLimits } from "./limits.ts";

/** State in one SQLite file in `folder`, which several processes may have open at once. */
export function openEmbeddedBackend(folder: string, clock: Clock): Backend {
  const store = new EmbeddedStore(resolve(folder, "state.db"));
  const newToken = tokenSource();
  return withLimits({
    rows: embeddedRows(store, newToken),
    messages: embeddedMessages(store, newToken, clock),
    payloads: embeddedPayloads(store),
    close: () => Promise.resolve(store.close()),
  });
}

/** Texts that no process has used before, with no shared counter to write. */
function tokenSource(): () => string {
  const prefix = randomBytes(9).toString("base64url");
  let count = 0;
  return () => prefix + (count++).toString(36);
}

type RowColumns = [key: string, version: string, value: string];

const toRow = ([key, version, value]: RowColumns): Row => ({ key, value, version });

function embeddedRows(store: EmbeddedStore, newVersion: () => string): Rows {
  const select = store.prepare<RowColumns>(
    "SELECT key, version, value FROM entries WHERE part = ? AND key = ?",
  );
  const selectVersion = store.prepare<[string]>("SELECT version FROM entries WHERE part = ? AND key = ?");
  // With a bare `LIMIT ?`, SQLite would plan the statement again for each call.
  const selectRange = store.prepare<RowColumns>(
    "SELECT key, version, value FROM entries WHERE part = ? AND key >= ? AND key < ? ORDER BY key LIMIT +?",
  );
  const upsert = store.prepare(
    `INSERT INTO entries (part, key, version, value) VALUES (?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET version = excluded.version, value = excluded.value`,
  );
  const replace = store.prepare(
    "UPDATE entries SET version = ?, value = ? WHERE part = ? AND key = ? AND version = ?",
  );
  const remove = store.prepare("DELETE FROM entries WHERE part = ? AND key = ?");

  return {
    get: (partition, key) =>
      store.read(() => {
        const columns = select.first(partition, key);
        return columns && toRow(columns);
      }),
    scan: (partition, { from, before, limit = -1 }) =>
      store.read(() => selectRange.all(partition, from, before, limit).map(toRow)),
    commit: (partition, writes) =>
      store.changeDurably(() => {
        const versionOf = (key: string): string | undefined => selectVersion.first(partition, key)?.[0];
        // Every condition is checked by the first write, so a conflict leaves nothing to undo. Most commits
        // have only a header's, which one statement can both check and write.
        const guard = writes.find((write) => write.kind === "replace");
        const others = writes.filter((write) => write !== guard);
        if (others.some((write) => conflicts(write, versionOf))) return undefined;
        const version = newVersion();
        if (guard && replace.run(version, guard.value, partition, guard.key, guard.version) === 0)
          return undefined;
        for (const write of others) {
          if (write.kind === "remove") remove.run(partition, write.key);
          else upsert.run(partition, write.key, version, write.value);
        }
        return version;
      }),
  };
}

type MessageColumns = [id: number, deliveryCount: number, body: string];

function embeddedMessages(store: EmbeddedStore, newReceipt: () => string, clock: Clock): Messages {
  const insert = store.prepare("INSERT INTO messages (queue, visible_at_ms, body) VALUES (?, ?, ?)");
  const anyVisible = store.prepare<[1]>("SELECT 1 FROM messages WHERE queue = ? AND visible_at_ms <= ?");
  const selectVisible = store.prepare<MessageColumns>(
    `SELECT id, delivery_count + 1, body FROM messages
     WHERE queue = ? AND visible_at_ms <= ? ORDER BY visible_at_ms LIMIT +?`,
  );
  const hide = store.prepare(
    "UPDATE messages SET visible_at_ms = ?, delivery_count = ?, receipt = ? WHERE id = ?",
  );
  const remove = store.prepare("DELETE FROM messages WHERE id = ? AND receipt = ?");

  function deliver([id, deliveryCount, body]: MessageColumns, visibleAtMs: number): Delivery {
    const receipt = newReceipt();
    hide.run(visibleAtMs, deliveryCount, receipt, id);
    return { body, deliveryCount, complete: () => store.change(() => void remove.run(id, receipt)) };
  }

  // Hiding and deleting need no sync: undoing either only delivers a message again.
  return {
    send(queue, body, delayMs = 0) {
      const visibleAtMs = clock.now() + delayMs;
      return store.changeDurably(() => void insert.run(queue, visibleAtMs, body));
    },
    async receive(queue, limit, hideMs) {
      // Idle polls must not take the write lock.
      if (!(await store.read(() => anyVisible.first(queue, clock.now())))) return [];
      return store.change(() => {
        const nowMs = clock.now();
        return selectVisible.all(queue, nowMs, limit).map((message) => deliver(message, nowMs + hideMs));
      });
    },
  };
}

function embeddedPayloads(store: EmbeddedStore): Payloads {
  const insert = store.prepare("INSERT OR IGNORE INTO payloads (name, text) VALUES (?, ?)");
  const select = store.prepare<[string]>("SELECT text FROM payloads WHERE name = ?");
  const selectNames = store.prepare<[string]>(
    "SELECT name FROM payloads WHERE name >= ? AND name < ? LIMIT +?",
  );
  const remove = store.prepare("DELETE FROM payloads WHERE name = ?");
  return {
    async remove(prefix, limit) {
      const names = await store.read(() => selectNames.all(prefix, `${prefix}\x7f`, limit));
      if (names.length > 0) await store.changeDurably(() => names.forEach(([name]) => remove.run(name)));
      return names.length;
    },
    write: (name, text) => store.changeDurably(() => void insert.run(name, text)),
    read: (name) => store.read(() => select.first(name)?.[0]),
  };
}
