import { type ReactNode, useId } from "react";
import type { ParameterField } from "#api";

export const isText = ({ type }: ParameterField): boolean => type === "String" || type === "SecureString";

/** Only to catch a slip early. The server converts the text, so no number passes through a float. */
export function faultOf(field: ParameterField, text: string): string | undefined {
  const { type } = field;
  const typed = text.trim();
  if (isText(field) || typed === "" || type === "Bool") return undefined;
  if (type === "Int") return /^[+-]?\d+$/.test(typed) ? undefined : "Enter a whole number.";
  if (type === "Float") return Number.isNaN(Number(typed)) ? "Enter a number, such as 1.5." : undefined;
  try {
    const value: unknown = JSON.parse(typed);
    if (type === "Array") return Array.isArray(value) ? undefined : 'Enter a JSON array, such as ["a", "b"].';
    return typeof value === "object" && value ? undefined : 'Enter a JSON object, such as {"a": 1}.';
  } catch (error) {
    return field.isSecure ? "This is not JSON." : `This is not JSON. ${(error as Error).message}`;
  }
}

function hintOf({ hasDefault, defaultText, earlierText, isSecure }: ParameterField, isCopy: boolean): string {
  const isLost = isCopy && isSecure && earlierText === undefined;
  const empty = hasDefault ? "Leave it empty for the default." : "";
  return [
    isLost && "The earlier value is hidden, so enter it again.",
    (isLost || defaultText === undefined) && empty,
  ]
    .filter(Boolean)
    .join(" ");
}

interface InputProps {
  field: ParameterField;
  text: string;
  /** The form began with an earlier run's values. */
  isCopy: boolean;
  showsFault: boolean;
  onChange: (text: string) => void;
}

export function ParameterInput({ field, text, isCopy, showsFault, onChange }: InputProps): ReactNode {
  const id = useId();
  const { name, type, isSecure, earlierText, defaultText } = field;
  const fault = showsFault ? faultOf(field, text) : undefined;
  const note = fault ?? hintOf(field, isCopy);
  const common = {
    id,
    value: text,
    spellCheck: false,
    "aria-invalid": fault !== undefined,
    "aria-describedby": `${id}-type ${id}-note`,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value),
  };
  // A one-line input would drop a value's line breaks.
  const hasLines = type === "Array" || type === "Object" || /\n/.test(earlierText ?? defaultText ?? "");
  return (
    <div className="field parameter tone-bad">
      <div className="row">
        <label htmlFor={id}>{name}</label>
        <span id={`${id}-type`} className="tag tone-neutral">
          {type}
        </span>
      </div>
      {isSecure ? (
        <input {...common} type="password" autoComplete="new-password" />
      ) : type === "Bool" ? (
        <select {...common}>
          {(defaultText === undefined || text === "") && <option value="">Not set</option>}
          <option>True</option>
          <option>False</option>
        </select>
      ) : hasLines ? (
        <textarea {...common} rows={3} />
      ) : (
        <input {...common} autoComplete="off" placeholder={isText(field) ? undefined : defaultText} />
      )}
      <small id={`${id}-note`} aria-live="polite" className={fault ? "fault" : "muted"}>
        {note}
      </small>
    </div>
  );
}
