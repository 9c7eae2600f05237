import { mistake, type Finding } from "../definitions/findings.ts";
import { DYNAMIC_POLICY_KEYS, type Activity } from "../definitions/model.ts";
import { within } from "../definitions/problems.ts";
import { literal } from "../expressions/evaluate.ts";
import { readCount, readTimeoutMs } from "../pipelines/policy.ts";
import { UserError } from "../values/errors.ts";

/** Reads the parts of a policy that are not expressions, as a run would. */
export function checkPolicy({ policy, place }: Activity): Finding[] {
  return DYNAMIC_POLICY_KEYS.flatMap((key) => {
    try {
      if (key === "timeout") readTimeoutMs(literal(policy[key]));
      else readCount(literal(policy[key]), key);
      return [];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const fix = "Correct it, or remove it to take the default.";
      return mistake(within(place, "policy", key), "InvalidSetting", error.message, fix);
    }
  });
}
