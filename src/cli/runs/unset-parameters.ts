import { findKey, type ValueObject } from "../../values/value.ts";
import { shellWord } from "../reports/wording.ts";
import { stderr } from "../terminal.ts";
import { styled } from "../text.ts";

/** Data Factory runs with a null in their place, which tends to fail far from its cause. */
export function warnOfUnset(declared: { name: string; hasDefault: boolean }[], given: ValueObject): void {
  for (const { name, hasDefault } of declared) {
    if (hasDefault || findKey(given, name) !== undefined) continue;
    const advice = `To set it, add --param ${shellWord(`${name}=VALUE`)}`;
    stderr.line(styled("yellow", `The parameter "${name}" has no default, so it is null. ${advice}`));
  }
}
