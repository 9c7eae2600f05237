import { MASK } from "../pipelines/redaction.ts";
import { UserError } from "../values/errors.ts";

/** Words a message. Whatever came out of a file goes through `data`. */
export type Wording = (data: (text: string) => string) => string;

/** An error that quotes a file's content. */
export class DataError extends UserError {
  /** What a secure activity reports instead. */
  readonly withoutData: string;

  constructor(code: string, wording: Wording) {
    super(
      code,
      wording((text) => text),
    );
    this.withoutData = wording((text) => (text === "" ? "" : MASK));
  }
}

/** From messages that are already worded. It is a `DataError` if there is one without the data. */
export function wordedError(code: string, message: string, withoutData: string | undefined): UserError {
  if (withoutData === undefined) return new UserError(code, message);
  return Object.assign(new DataError(code, () => message), { withoutData });
}
