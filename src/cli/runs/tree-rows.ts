// What each node of a tree says of itself.
import { progressText } from "../reports/activity-line.ts";
import { counted, durationText, grouped } from "../reports/wording.ts";
import { styled, type Text } from "../text.ts";
import { isFailure } from "./executions.ts";
import { remarksOn } from "./remarks.ts";
import type { TreeNode } from "./tree-node.ts";
import type { Cause, RunTree } from "./tree.ts";

/** Where there is no room for all rows, those of the lowest rank stay. */
const RANK = { needsAttention: 0, detail: 1, settled: 2 };

export interface Row {
  depth: number;
  /** Empty for a remark on the row above. */
  status: string;
  text: Text[];
  rank: number;
}

/** `explained` is a failure whose message is told elsewhere. */
export function rowsOf(
  { root, nestings, samplesChildren }: RunTree,
  nowMs: number,
  explained?: Cause["execution"],
): Row[] {
  if (!root) return [];
  const rows: Row[] = [];
  const add = (node: TreeNode, depth: number, parent?: TreeNode, isInRepeatedRun = false): void => {
    const { status, children } = node;
    const callCount = samplesChildren && !node.type && parent?.children.size === 1 ? parent.count : 0;
    const details = styled("dim", detailsOf(node, callCount, nowMs).filter(Boolean).join(", "));
    const rank = node.open.size > 0 || isFailure(status) ? RANK.needsAttention : RANK.settled;
    rows.push({ depth, status, rank, text: [styled("bold", node.name), "  ", details] });
    const namesRun = isInRepeatedRun || (!node.type && node.count > 1);
    for (const text of remarksOn(node, namesRun, explained))
      rows.push({ text, status: "", depth: depth + 1, rank: RANK.detail });
    for (const child of children.values()) add(child, depth + 1, node, namesRun);
  };
  add(root, 0);

  const notRun = [...(nestings(root.name) ?? [])]
    .filter(([name, { containers }]) => containers.length === 0 && !root.children.has(name))
    .map(([name]) => name);
  const status = root.open.size > 0 ? "Pending" : "NotRun";
  if (notRun.length > 0) rows.push({ depth: 1, status, rank: RANK.settled, text: [notRun.join(", ")] });
  return rows;
}

/** `callCount` is how many runs of a child pipeline there are, if the tree may have been told of fewer. */
function detailsOf(node: TreeNode, callCount: number, nowMs: number): string[] {
  const { type, latest, count } = node;
  const isSampled = count < callCount;
  if (count > 1 || isSampled) {
    const runs = isSampled
      ? `${grouped(count)} of ${counted(callCount, "run")} shown`
      : counted(count, "run");
    return [type ?? runs, ...countsOf(node)];
  }
  if (!latest) return [type ?? ""];
  const { runId, retries, durationInMs, startedAt, figures, progress } = latest;
  const wholeSecondsMs = Math.floor((nowMs - Date.parse(startedAt)) / 1000) * 1000;
  const took = durationText(durationInMs ?? (wholeSecondsMs > 0 ? wholeSecondsMs : null));
  if (!type) return [latest.status === "Queued" ? "" : took, `run ${runId}`];
  const figuresNow = progress ? [progressText(progress)] : (iterationsOf(node) ?? figures);
  return [type, retries > 0 ? `retry ${retries}` : "", took, ...figuresNow];
}

/** Undefined if the loop's figures already say it. */
function iterationsOf({ reached, itemCount }: TreeNode): string[] | undefined {
  if (reached === 0 || reached === itemCount) return undefined;
  if (itemCount === undefined) return [counted(reached, "iteration")];
  return [`iteration ${grouped(reached)} of ${grouped(itemCount)}`];
}

function countsOf({ endings, open }: TreeNode): string[] {
  const ended = [...endings].sort(([a], [b]) => Number(isFailure(b)) - Number(isFailure(a)));
  const all = open.size > 0 ? [...ended, ["running", open.size] as const] : ended;
  return all.map(([status, count]) => `${grouped(count)} ${status.replace("Out", " out").toLowerCase()}`);
}
