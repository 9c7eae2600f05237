import { UserError } from "../../values/errors.ts";
import { DAY_MS } from "../../values/timestamp.ts";
import { readTimeoutMs } from "../policy.ts";
import { resultOfBranch } from "../results.ts";
import type { Control } from "./control.ts";
import { requireProperties, toCondition } from "./properties.ts";

const DEFAULT_LOOP_TIMEOUT_MS = 7 * DAY_MS;
// A loop with nothing to wait for would otherwise fill the store long before its time-out.
export const MAX_PASSES = 1_000_000;

export const until: Control<{ pass: number }> = {
  type: "Until",
  summary: "Runs its activities again and again until a condition holds.",
  properties: { expression: toCondition, timeout: readTimeoutMs, activities: null },
  loops: "passes",
  inspect: (activity) => requireProperties(activity, "expression"),

  start(context) {
    const deadlineMs = context.nowMs + (readTimeoutMs(context.read("timeout")) ?? DEFAULT_LOOP_TIMEOUT_MS);
    context.showInput({});
    return { open: [{ name: "activities", iteration: 0 }], memo: { pass: 0 }, deadlineMs };
  },

  // A failed pass does not end the loop; only the last pass decides how it ends.
  onBranchEnded(context, failure) {
    if (toCondition(context.read("expression"), "expression")) return { end: resultOfBranch(failure) };
    const pass = context.memo.pass + 1;
    if (pass >= MAX_PASSES) {
      throw new UserError(
        "TooManyPasses",
        `The condition is still false after the limit of ${MAX_PASSES.toLocaleString("en-US")} passes.`,
      );
    }
    return { open: [{ name: "activities", iteration: pass }], memo: { pass } };
  },
};
