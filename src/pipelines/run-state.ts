import { required } from "../values/errors.ts";
import type { Value, ValueObject } from "../values/value.ts";
import type { ActivityRun, Branch, Ongoing, RunProgress, RunRequest } from "./model.ts";
import type { Node, Plan } from "./plan.ts";
import { activityKey, iterationFrameId, ROOT_FRAME } from "./record-keys.ts";
import type { Reuse } from "./reuse.ts";
import type { Variables } from "./variables.ts";

/** The top level of a run, or one iteration of a loop: where each activity runs at most once. */
export interface Frame {
  id: string;
  /** The loop that this is an iteration of. */
  loop?: Slot;
  iteration: number;
  /** By node index. */
  slots: Map<number, Slot>;
}

/** Sibling activities that are being worked through. */
export interface Block {
  frame: Frame;
  nodes: Node[];
  /** Those that may be able to start, or be due. The others are not looked at, however many they are. */
  toVisit: Set<Node>;
  live: Set<Slot>;
  /** Absent at the top level. */
  opening?: { container: Slot; branch: Branch };
}

/** One activity in one frame, from the moment it starts or is skipped. */
export interface Slot {
  key: string;
  node: Node;
  frame: Frame;
  /** Absent for one restored as already ended. */
  block?: Block;
  run: ActivityRun;
  openBlocks: Set<Block>;
  items?: Value[];
  keptFrame?: Frame;
}

export interface RunInputs {
  request: RunRequest;
  plan: Plan;
  globalParameters: ValueObject;
  progress: RunProgress;
  variables: Variables;
  reuse?: Reuse;
}

/** A run in memory. It holds open iterations only, so its size does not follow the run's history. */
export interface RunState extends RunInputs {
  top: Block;
  /** Activities in progress, by key. */
  live: Map<string, Slot>;
  /** Blocks in which something may be able to happen. */
  unsettled: Set<Block>;
}

export function emptyRunState(inputs: RunInputs): RunState {
  const frame: Frame = { id: ROOT_FRAME, iteration: 0, slots: new Map() };
  const top = newBlock(frame, inputs.plan.topLevel);
  return { ...inputs, top, live: new Map(), unsettled: new Set([top]) };
}

function newBlock(frame: Frame, nodes: Node[], opening?: Block["opening"]): Block {
  return { frame, nodes, opening, toVisit: new Set(nodes), live: new Set() };
}

export function revisit(state: RunState, block: Block, nodes: Node[]): void {
  for (const node of nodes) block.toVisit.add(node);
  state.unsettled.add(block);
}

export function addSlot(frame: Frame, node: Node, run: ActivityRun): Slot {
  const slot: Slot = { key: activityKey(frame.id, node.index), node, frame, run, openBlocks: new Set() };
  frame.slots.set(node.index, slot);
  return slot;
}

export function makeLive(state: RunState, block: Block, slot: Slot): void {
  slot.block = block;
  block.live.add(slot);
  state.live.set(slot.key, slot);
}

export function iterationFrame(loop: Slot, iteration: number): Frame {
  return { id: iterationFrameId(loop.key, iteration), loop, iteration, slots: new Map() };
}

export function openBlock(state: RunState, container: Slot, branch: Branch): Block {
  const frame =
    branch.iteration === undefined ? container.frame : iterationFrame(container, branch.iteration);
  const block = newBlock(frame, container.node.branches.get(branch.name) ?? [], { container, branch });
  container.openBlocks.add(block);
  state.unsettled.add(block);
  return block;
}

export function ongoingOf(slot: Slot): Ongoing {
  return required(slot.run.ongoing, `the progress of "${slot.node.name}"`);
}

/** When the run next needs attention if nothing is reported to it. */
export function nextDueAtMs(state: RunState): number | undefined {
  let earliestMs = Infinity;
  for (const slot of state.live.values()) {
    const { dueAtMs = Infinity, deadlineMs = Infinity, stopping } = ongoingOf(slot);
    if (!stopping) earliestMs = Math.min(earliestMs, dueAtMs, deadlineMs);
  }
  return earliestMs === Infinity ? undefined : earliestMs;
}
