// The lines under a node of a tree: the few of its executions that a reader must see.
import { progressText } from "../reports/activity-line.ts";
import { grouped } from "../reports/wording.ts";
import { styled, type Text } from "../text.ts";
import { traceOf } from "../../engine/queries/failure-trace.ts";
import { firstLineOf } from "./cause.ts";
import { type Execution, placeOf } from "./executions.ts";
import type { TreeNode } from "./tree-node.ts";
import type { Cause } from "./tree.ts";

const FAILURES_SHOWN = 3;
const ITERATIONS_NAMED = 10;
const COPIES_SHOWN = 5;

/** `namesRun` is for a node whose executions are in several runs, and `explained` is a failure told elsewhere. */
export function remarksOn(node: TreeNode, namesRun: boolean, explained: Cause["execution"]): Text[][] {
  const isOne = node.count === 1;
  const remark = (execution: Execution, text: Text): Text[] => {
    const place = placeOf(execution, namesRun);
    return place === "" ? [text] : [`${place}  `, text];
  };
  const open = [...node.open.values()];
  const queued = open.filter(({ status, message }) => status === "Queued" && message).slice(0, 1);
  // One that was passed on stands under the activity that gave it.
  const failures = firstOf(node.failed, FAILURES_SHOWN).filter(
    (one) =>
      !(isOne && one === explained) && (node.children.size === 0 || traceOf(one.message).path.length === 0),
  );
  const copies = isOne
    ? []
    : open.flatMap((one) => (one.progress ? { one, text: progressText(one.progress) } : []));
  return [
    ...queued.map((one) => [styled("yellow", one.message)]),
    ...failedCallsOf(node, namesRun),
    ...failures.map((one) =>
      remark(one, styled("red", firstLineOf([one.errorCode, one.message].filter(Boolean).join(": ")))),
    ),
    ...more(failures.length > 0 ? node.failed.size - failures.length : 0, "that failed"),
    ...copies.slice(0, COPIES_SHOWN).map(({ one, text }) => remark(one, styled("dim", text))),
    ...more(copies.length - COPIES_SHOWN, "under way"),
    ...node.warned.flatMap((one) =>
      one.warnings.map((warning) => remark(one, styled("yellow", `Warning: ${firstLineOf(warning)}`))),
    ),
    ...more(node.warnedCount - node.warned.length, "with warnings"),
  ];
}

/** A child run does not know which iteration called it, so the call says that. */
function failedCallsOf({ type, failed, count }: TreeNode, namesRun: boolean): Text[][] {
  if (!/^ExecutePipeline$/i.test(type ?? "") || namesRun || count === 1 || failed.size === 0) return [];
  const named = firstOf(failed, ITERATIONS_NAMED).map(({ iteration }) => iteration.join("."));
  return [
    [styled("red", `Failed in iteration ${named.join(", ")}${failed.size > named.length ? ", …" : ""}`)],
  ];
}

function more(count: number, what: string): Text[][] {
  return count > 0 ? [[styled("dim", `and ${grouped(count)} more ${what}`)]] : [];
}

/** There may be 100,000, and this is asked at every redraw. */
function firstOf(executions: Map<string, Execution>, count: number): Execution[] {
  const first: Execution[] = [];
  for (const execution of executions.values()) if (first.push(execution) === count) break;
  return first;
}
