import { UserError } from "../values/errors.ts";

/** The backend failed. Users are told why, but it says nothing about what they asked for: they may ask again. */
export class StateUnavailable extends UserError {
  constructor(message: string, cause: unknown) {
    super("StateUnavailable", message, { cause });
  }
}
