// What is kept for definitions that are no longer there. A pass reads one row for each, and none for any run.
import { findUnreadable } from "../../checks/links.ts";
import { inventoryPartition } from "../blobs/inventory.ts";
import { META } from "../storage/format.ts";
import { AFTER_ALL } from "../storage/store.ts";
import { removePartition } from "./old-runs.ts";
import type { Chore } from "./step.ts";

const INVENTORIES = "inventory|";

/** It follows the runs in a pass, where each old run that stays has kept its own. */
export const expireSnapshots: Chore = ({ runtime, floorMs }, cursor) =>
  runtime.snapshots.expire(floorMs, cursor);

/** A trigger that is taken out by mistake and put back soon finds its inventory. */
export const expireInventories: Chore = async (step, cursor) => {
  const { store, clock, deployment } = step.runtime;
  const { factory } = deployment();
  const seenAtMs = clock.now();
  for (const { type, name } of cursor === "" ? factory.triggers : []) {
    if (type === "BlobEventsTrigger")
      await store.put(META, INVENTORIES + inventoryPartition(name), { name, seenAtMs });
  }
  const range = { from: cursor || INVENTORIES, before: INVENTORIES + AFTER_ALL };
  for (const { key, record } of await store.scan<{ name: string; seenAtMs: number }>(META, range)) {
    const { name } = record;
    if (
      record.seenAtMs >= step.floorMs ||
      factory.triggers.get(name) ||
      findUnreadable(factory, "trigger", name)
    )
      continue;
    // That stops it, so if it does come back, it begins with a baseline and takes no old blob for new.
    await step.triggers.visit(name, 0);
    if (!(await removePartition(step, inventoryPartition(name)))) return key;
    await store.remove(META, key);
  }
  return undefined;
};
