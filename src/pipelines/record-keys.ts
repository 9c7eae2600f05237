// A run is stored as small records under these keys, so that a commit costs only what changed
// and resuming reads only the iterations that are still open.
import { derivedId, sortable } from "../values/digest.ts";

/** The pipeline's top level. Each iteration of a loop is a frame of its own. */
export const ROOT_FRAME = "";

export const ACTIVITIES = "a|";
export const ITEMS = "i|";
export const VARIABLES = "v|";
export const PROGRESS = "p|";
export const DETACHED_CHILDREN = "k|";
/** Read only when a run is given up, and its activities cannot be. */
export const AWAITED_CHILDREN = "w|";
export const RETURN_VALUE_KEY = "r";

export function framePrefix(frameId: string): string {
  return `${ACTIVITIES}${frameId}|`;
}

export function activityKey(frameId: string, nodeIndex: number): string {
  return `${framePrefix(frameId)}${nodeIndex}`;
}

/** An attempt that failed and was retried. */
export function pastAttemptKey(key: string, attempt: number): string {
  return `${key}|${attempt}`;
}

export function readActivityKey(key: string): { frameId: string; nodeIndex: number; isPast: boolean } {
  const [, frameId = ROOT_FRAME, nodeIndex, pastAttempt] = key.split("|");
  return { frameId, nodeIndex: Number(nodeIndex), isPast: pastAttempt !== undefined };
}

export function iterationFrameId(loopKey: string, iteration: number): string {
  const { frameId, nodeIndex } = readActivityKey(loopKey);
  return `${frameId}${nodeIndex}.${iteration}-`;
}

/** The iterations that a frame is inside of, outermost first. The last is the frame itself. */
export function loopsAround(frameId: string): { loopKey: string; iteration: number; frameId: string }[] {
  return [...frameId.matchAll(/(\d+)\.(\d+)-/g)].map(({ 0: step, 1: nodeIndex, 2: iteration, index }) => ({
    loopKey: activityKey(frameId.slice(0, index), Number(nodeIndex)),
    iteration: Number(iteration),
    frameId: frameId.slice(0, index + step.length),
  }));
}

export function itemsKey(loopKey: string): string {
  return `${ITEMS}${loopKey}|`;
}

export type Setback = "failed" | "stopped";

/** An iteration that did not succeed leaves a record under this, so that it is found without reading the others. */
export function setbackPrefix(loopKey: string, setback: Setback): string {
  return `f|${loopKey}|${setback}|`;
}

export function checkpointKey(key: string, attempt: number): string {
  return `c|${key}|${attempt}`;
}

/** How far an attempt that lasts has come. It is only shown, and the state machine never reads it. */
export function progressKey(key: string, attempt: number): string {
  return `${PROGRESS}${key}|${attempt}`;
}

export function variableKey(position: number): string {
  return `${VARIABLES}${position}`;
}

/** One item appended to a variable. */
export function appendedKey(position: number, sequence: number): string {
  return `${variableKey(position)}|${sortable(sequence)}`;
}

export function activityRunId(runId: string, run: { sequence: number }): string {
  return derivedId(runId, run.sequence);
}

/** Gives the stored records whose keys begin with `prefix`, in key order. */
export type ReadRecords = <T>(prefix: string) => Promise<{ key: string; record: T }[]>;
