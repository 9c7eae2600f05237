// Inputs, outputs, parameters and variables: as text, so that numbers stay exact, and cut off when they are large.
import { initialValue } from "../../../definitions/arguments.ts";
import type { Declaration } from "../../../definitions/model.ts";
import type { Failure, RunRequest, StoredVariable } from "../../../pipelines/model.ts";
import { appendedKey, RETURN_VALUE_KEY, variableKey } from "../../../pipelines/record-keys.ts";
import { MASK } from "../../../pipelines/redaction.ts";
import { required } from "../../../values/errors.ts";
import { stringifyJson } from "../../../values/json.ts";
import { jsonChars, shorten } from "../../../values/shorten.ts";
import type { Value } from "../../../values/value.ts";
import { AFTER_ALL, type Stored } from "../../storage/store.ts";
import { REQUEST } from "../../storage/subjects.ts";
import { activityRunRecord, shownValue } from "../records.ts";
import type { ViewedRun } from "./viewed-run.ts";

export interface ShownValue {
  /** JSON, laid out for reading. */
  text: string;
  /** Set if `text` is only a part. The whole is about this long, or longer where `isAtLeast`. */
  cut?: { chars: number; isAtLeast?: boolean };
}

export interface ActivityDetail {
  activityRunId: string;
  linkedServiceName: string;
  input?: ShownValue;
  output?: ShownValue;
  userProperties?: ShownValue;
  error?: Failure;
  warnings: string[];
}

/** A masked value. With `cut`, it is only the part that was read. */
export interface ReadValue {
  value: Value;
  cut?: ShownValue["cut"];
}

const SHOWN_CHARS = 12_000;
const SHOWN_WARNINGS_CHARS = 8000;
/** These would show the text round them in another order than it has. */
const BIDI_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;
export const SHOWN_APPENDS = 100;

export function show({ value, cut }: ReadValue, maxChars = SHOWN_CHARS): ShownValue {
  const part = shorten(value, maxChars);
  return {
    text: stringifyJson(part, "  ").replace(
      BIDI_CONTROLS,
      (control) => `\\u${control.charCodeAt(0).toString(16)}`,
    ),
    cut: cut ?? (part === value ? undefined : { chars: jsonChars(value) }),
  };
}

export function cutOf(row: Stored<unknown> | undefined, field: string): ShownValue["cut"] {
  const chars = row?.cutChars?.[field];
  return chars === undefined ? undefined : { chars };
}

export async function detailOf(viewed: ViewedRun, key: string): Promise<ActivityDetail> {
  const row = await viewed.activity(key);
  const run = row.record;
  const record = activityRunRecord(viewed.head.request, key, run);
  // An abstract may have lost some of the secrets that the output has to be searched for.
  const secretFields = run.secureInput ? ["input", "secureParts", "concealedKeys"] : ["concealedKeys"];
  const isUnsearched = !run.secureOutput && secretFields.some((field) => cutOf(row, field));
  const shown = (field: "input" | "output" | "userProperties", isMasked = false): ShownValue =>
    show({ value: record[field], cut: isMasked ? undefined : cutOf(row, field) });
  const withheld = { text: "", cut: cutOf(row, "output") ?? { chars: jsonChars(run.output) } };
  return {
    activityRunId: record.activityRunId,
    linkedServiceName: record.linkedServiceName,
    input: run.input && shown("input", run.secureInput),
    output: run.output && (isUnsearched ? withheld : shown("output", run.secureOutput)),
    userProperties: run.userProperties && shown("userProperties"),
    error: run.error,
    warnings: shorten(record.warnings, SHOWN_WARNINGS_CHARS) as string[],
  };
}

export async function readParameters({ store, partition }: ViewedRun): Promise<Map<string, ReadValue>> {
  const row = required(await store.get<RunRequest>(partition, REQUEST), "the run's request");
  const { parameters, secureParameters } = row.record;
  const entries = Object.entries(parameters).map(([name, value]): [string, ReadValue] => {
    if (secureParameters.includes(name) || cutOf(row, "secureParameters")) return [name, { value: MASK }];
    return [name, { value: shownValue(name, value), cut: cutOf(row, `parameters.${name}`) }];
  });
  return new Map(entries);
}

/** Masks a value that is written in a definition, where more is hidden than in a run's own data. */
export type DefinitionMask = (value: Value, name: string) => Value;

export async function readVariable(
  { store, partition }: ViewedRun,
  declaration: Declaration,
  position: number,
  mask: DefinitionMask,
  limit?: number,
): Promise<ReadValue> {
  const set = await store.get<StoredVariable>(partition, variableKey(position));
  const { name, defaultValue } = declaration;
  const initial = defaultValue ? mask(defaultValue, name) : initialValue(declaration);
  const { sequence = 0, value = initial } = set?.record ?? {};
  // Appends from before it was last set do not count.
  const range = {
    from: appendedKey(position, sequence),
    before: `${variableKey(position)}|${AFTER_ALL}`,
    limit,
  };
  const appended = declaration.type === "Array" ? await store.scan<StoredVariable>(partition, range) : [];
  const rows = set ? [set, ...appended] : appended;
  if (rows.some(({ record }) => record.secure)) return { value: MASK };

  // What was appended must not seem to follow on from a list that has lost its end.
  const items = cutOf(set, "value") ? [] : appended.map(({ record }) => record.value);
  const joined = items.length > 0 ? [...(Array.isArray(value) ? value : []), ...items] : value;
  const chars = rows.reduce(
    (sum, row) => sum + (cutOf(row, "value")?.chars ?? jsonChars(row.record.value)),
    0,
  );
  const isAtLeast = appended.length === limit;
  const isCut = isAtLeast || rows.some((row) => cutOf(row, "value"));
  return { value: shownValue(name, joined), cut: isCut ? { chars, isAtLeast } : undefined };
}

export async function readReturnValue({ store, partition }: ViewedRun): Promise<ReadValue | undefined> {
  const row = await store.get<StoredVariable>(partition, RETURN_VALUE_KEY);
  if (!row) return undefined;
  const { value, secure } = row.record;
  return { value: shownValue("returnValue", value, secure), cut: secure ? undefined : cutOf(row, "value") };
}
