import type { Value } from "../values/value.ts";
import type { ActivityRun, StoredVariable } from "./model.ts";
import { framePrefix, itemsKey, type ReadRecords, readActivityKey, VARIABLES } from "./record-keys.ts";
import {
  addSlot,
  type Block,
  emptyRunState,
  type Frame,
  iterationFrame,
  makeLive,
  openBlock,
  type RunInputs,
  type RunState,
} from "./run-state.ts";
import { Variables } from "./variables.ts";

/** Rebuilds a run from its records, as of any commit. */
export async function restoreRun(inputs: Omit<RunInputs, "variables">, read: ReadRecords): Promise<RunState> {
  const hasRecords = inputs.progress.sequence > 0;
  const declarations = inputs.plan.pipeline.variables;
  const stored = hasRecords && declarations.length > 0 ? await read<StoredVariable>(VARIABLES) : [];
  const state = emptyRunState({ ...inputs, variables: new Variables(declarations, stored) });
  if (!hasRecords) return state;

  async function fill(frame: Frame): Promise<void> {
    for (const { key, record } of await read<ActivityRun>(framePrefix(frame.id))) {
      const { nodeIndex, isPast } = readActivityKey(key);
      const node = inputs.plan.byIndex[nodeIndex];
      if (isPast || !node) continue;
      const slot = addSlot(frame, node, record);
      if (record.keptIteration === undefined) continue;
      slot.keptFrame = iterationFrame(slot, record.keptIteration);
      await fill(slot.keptFrame);
    }
  }

  async function reopen(block: Block): Promise<void> {
    for (const node of block.nodes) {
      const slot = block.frame.slots.get(node.index);
      if (!slot?.run.ongoing) continue;
      makeLive(state, block, slot);
      if (node.control?.loops === "items") slot.items = (await read<Value[]>(itemsKey(slot.key)))[0]?.record;
      const inner = (slot.run.ongoing.branches ?? []).map((branch) => openBlock(state, slot, branch));
      await Promise.all(
        inner.map(async (opened) => {
          if (opened.frame !== block.frame) await fill(opened.frame);
          await reopen(opened);
        }),
      );
    }
  }

  await fill(state.top.frame);
  await reopen(state.top);
  return state;
}
