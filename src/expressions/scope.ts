import type { Timestamp } from "../values/timestamp.ts";
import type { Value, ValueObject } from "../values/value.ts";

/**
 * Everything an expression can see. A member that is left out is not available at that place,
 * and using it is an error that says so. Members throw `UserError` for a name they do not know.
 */
export interface Scope {
  nowMs: number;
  /** Set when the clock was given as text, which can be finer than `nowMs`. */
  now?: Timestamp;
  /** Uniform in [0, 1). Feeds `guid` and `rand`. */
  random: () => number;
  /** `parameters`, `globalParameters`, `RunId` and the other system variables. */
  pipeline?: () => ValueObject;
  variable?: (name: string) => Value;
  activity?: (name: string) => ValueObject;
  item?: () => Value;
  /** `triggerBody()` is its `outputs.body`. */
  trigger?: () => ValueObject;
  dataset?: () => ValueObject;
  linkedService?: () => ValueObject;
}
