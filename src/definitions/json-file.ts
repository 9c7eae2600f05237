import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { relative } from "node:path";
import type * as Jsonc from "jsonc-parser";
import { messageOf, UserError } from "../values/errors.ts";
import { MAX_JSON_DEPTH, nestsTooDeep, parseJson } from "../values/json.ts";
import type { Value } from "../values/value.ts";
import { mistake } from "./findings.ts";
import { formatProblem, within, type Place, type Problem } from "./problems.ts";

const MAX_FILE_MB = 32;

type JsonFile = { value: Value; problem?: undefined } | { value?: undefined; problem: Problem };

interface ReadOptions {
  /** ARM allows them in templates and parameter files. */
  allowComments?: boolean;
}

const UTF8 = new TextDecoder("utf-8", { fatal: true });
const STRAY_TEXT = [
  "This is not JSON.",
  "Put names and text in straight double quotes, and write true, false and null in lower case.",
] as const;
const BAD_ESCAPE = [
  "A backslash here starts no valid escape.",
  String.raw`Write each backslash twice, as in "C:\\data".`,
] as const;
const TRAILING_COMMA = "Remove the comma before this point, or add what should follow it.";

/** Cause and fix, by the name of jsonc-parser's error. None quotes the file, which may hold secrets. */
const SYNTAX_ERRORS: Record<string, readonly [string, string]> = {
  InvalidNumberFormat: ["This number is incomplete.", "Correct it, or put it in double quotes."],
  PropertyNameExpected: ["A name in double quotes is expected.", TRAILING_COMMA],
  ValueExpected: ["A value is expected.", TRAILING_COMMA],
  ColonExpected: ["A colon is expected after the name.", "Add the colon."],
  CommaExpected: ["A comma is expected.", String.raw`Add it, or write a quote inside text as \".`],
  CloseBraceExpected: ["An object is not closed.", "Add the missing }."],
  CloseBracketExpected: ["A list is not closed.", "Add the missing ]."],
  EndOfFileExpected: [
    "There is more after the end of the JSON.",
    "Remove it, or the bracket that closes early.",
  ],
  InvalidCommentToken: ["JSON has no comments.", "Remove the comment."],
  UnexpectedEndOfString: ["Text is not closed on its line.", String.raw`Add the quote; a line break is \n.`],
  InvalidCharacter: ["Text holds a tab or other control character.", String.raw`Escape it, as in \t.`],
  InvalidEscapeCharacter: BAD_ESCAPE,
  InvalidUnicode: BAD_ESCAPE,
};

/** `file` is the name to show. */
export function readJsonFile(path: string, file: string, options: ReadOptions = {}): JsonFile {
  const root = { file, path: "$" };
  let text: string;
  try {
    if (statSync(path).size > MAX_FILE_MB * 2 ** 20) {
      const cause = `The file is larger than the limit of ${MAX_FILE_MB} MB.`;
      return { problem: mistake(root, "LimitExceeded", cause, "Split it, or move data out of it.") };
    }
    text = UTF8.decode(readFileSync(path));
  } catch (error) {
    const [cause, fix] =
      error instanceof TypeError
        ? ["The file is not UTF-8 text.", "Save it as UTF-8."]
        : [`The file cannot be read: ${messageOf(error)}`, "Check its path and permissions."];
    return { problem: mistake(root, "UnreadableFile", cause, fix) };
  }
  return parse(text, root, options);
}

export function shownPath(path: string, factoryFolder: string): string {
  return relative(factoryFolder, path).replaceAll("\\", "/");
}

/** For files that nothing can load without. */
export function refusal(...problems: Problem[]): UserError {
  return new UserError(problems[0]?.code ?? "InvalidFactory", problems.map(formatProblem).join("\n"));
}

function parse(text: string, root: Place, options: ReadOptions): JsonFile {
  try {
    const parsed = parseOrLocate(text, root, options);
    if (!nestsTooDeep(parsed.value)) return parsed;
  } catch (error) {
    // The stack ran out, far past the limit.
    if (!(error instanceof RangeError)) throw error;
  }
  const cause = `The JSON is nested deeper than the limit of ${MAX_JSON_DEPTH} levels.`;
  return { problem: mistake(root, "LimitExceeded", cause, "Move inner activities to a child pipeline.") };
}

function parseOrLocate(text: string, root: Place, options: ReadOptions): JsonFile {
  try {
    return { value: parseJson(text) };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  // Loaded only now, to keep it out of every start-up.
  const jsonc = createRequire(import.meta.url)("jsonc-parser") as typeof Jsonc;
  if (options.allowComments) return parseOrLocate(jsonc.stripComments(text, " "), root, {});
  return { problem: locateSyntaxError(jsonc, text, root) };
}

function locateSyntaxError(jsonc: typeof Jsonc, text: string, root: Place): Problem {
  if (text.trim() === "") return mistake(root, "InvalidJson", "The file is empty.", "Restore or delete it.");
  let first: { kind: string; offset: number; line: number; column: number } | undefined;
  const onError: Jsonc.JSONVisitor["onError"] = (code, offset, _length, line, column) => {
    first ??= { kind: jsonc.printParseErrorCode(code), offset, line, column };
  };
  jsonc.visit(text, { onError }, { disallowComments: true });
  const { kind = "", offset = 0, line = 0, column = 0 } = first ?? {};
  const [cause, fix] = text.startsWith("<<<<<<<", offset)
    ? ["A merge conflict is left in the file.", "Resolve the conflict and remove its markers."]
    : (SYNTAX_ERRORS[kind] ?? STRAY_TEXT);
  // Where a name is expected, the last step is the broken text itself.
  const { path, isAtPropertyKey } = jsonc.getLocation(text, offset);
  const place = within(root, ...(isAtPropertyKey ? path.slice(0, -1) : path));
  return mistake(place, "InvalidJson", `Line ${line + 1}, column ${column + 1}: ${cause}`, fix);
}
