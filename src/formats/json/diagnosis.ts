// What to tell the user when a file is not JSON, or cannot be read as rows.
import { MAX_COLUMNS } from "../../rows/batch.ts";
import { DataError, type Wording } from "../../rows/data-error.ts";
import { MAX_JSON_DEPTH } from "../../values/json.ts";
import { ENCODING_ADVICE, type Encoding } from "../encoding.ts";
import { CONTEXT_BYTES, isSyntaxKind, type Fault, type FaultKind, type SyntaxKind } from "./fault.ts";
import { MAX_DOCUMENT_BYTES } from "./selection.ts";
import type { Window } from "./window.ts";

const MAP_COLUMNS = "List the columns that you want in the Copy's translator.mappings.";
const HEADER_ROW = /^\p{L}[\p{L}\d_ ]*[,;\t|]/u;

const CAUSES: Record<SyntaxKind, string> = {
  value: "A value should be here. Text needs double quotes, and true, false and null are in lower case.",
  key: "A property name in double quotes should be here.",
  colon: "A colon should follow the property name.",
  separator: "A comma or the closing bracket should be here. A quote inside text needs a backslash.",
  trailingComma: "JSON allows no trailing comma before a closing bracket. Remove it.",
  controlCharacter:
    "Text holds a raw line break, tab or control character, or lacks its closing quote. Write \\n or \\t for them.",
  escape: "A backslash starts no valid escape. Write \\\\ for a backslash, as in a Windows path.",
  number: "A number is malformed. JSON allows no leading zero, and needs digits on both sides of a point.",
  afterRecord:
    "More text follows a record. Put each on its own line with no comma, or put [ ] round them all.",
  afterArray: "More text follows the array. A file holds one array, or records that are not in one.",
  shortLine: "The line ends before its record does.",
};

/** Habits of other languages and editors, by the text at the fault. */
const HABITS: [sign: RegExp, cause: string][] = [
  [/^'/, "JSON has no single quotes. Use double quotes."],
  [/^[“”‘’]/, "JSON has no curly quotes. Use straight double quotes."],
  [/^(?:\/[/*]|#)/, "JSON has no comments. Remove them."],
  [/^(?:NaN|Infinity|undefined)/, "JSON has no NaN, Infinity or undefined. Write null, or text in quotes."],
  [/^\uFEFF/, "A byte order mark is inside the file, as when files are joined byte for byte. Remove it."],
  [/^[^\S \t\r\n]/, "A no-break or other unusual space is outside quotes. Use an ordinary space."],
  [/^```/, "A Markdown code fence is not JSON. Remove it."],
  [/^</, "This looks like HTML or XML, such as a saved error page."],
];

export function faultError(address: string, fault: Fault, window: Window): DataError {
  const [code, message] = isSyntaxKind(fault.kind)
    ? ["JsonInvalidDataFormat", syntaxMessage(fault.kind, fault, window)]
    : otherMessage(fault.kind, fault.detail);
  return new DataError(code, (data) => `${address}, line ${fault.line}: ${message(data)}`);
}

export function encodingError(address: string, line: number, { name }: Encoding): DataError {
  return new DataError(
    "InvalidEncoding",
    () => `${address}, line ${line}: The text is not valid ${name}. ${ENCODING_ADVICE}`,
  );
}

function syntaxMessage(kind: SyntaxKind, { at, line }: Fault, { lexer, start }: Window): Wording {
  const before = lexer.bytes.toString("utf8", Math.max(start, at - CONTEXT_BYTES), at);
  const after = lexer.bytes.toString("utf8", at, Math.min(lexer.end, at + CONTEXT_BYTES));
  const shown = `${before}▶${after}`.replace(/^\uFFFD+|\uFFFD+$/g, "").replace(/[\p{Cc} ]+/gu, " ");
  const isTable = line === 1 && before === "" && HEADER_ROW.test(after);
  const cause = isTable ? "If this is CSV, use a DelimitedText dataset." : causeOf(kind, after);
  return (data) => `Invalid JSON at ▶ in ${data(`«${shown.trim()}»`)}. ${cause}`;
}

function causeOf(kind: SyntaxKind, after: string): string {
  if (kind === "shortLine") return CAUSES[kind];
  if (after === "" || (kind === "escape" && /^\\(?:u\w{0,3})?$/.test(after)))
    return "The file ends in the middle of a value, so it looks cut off.";
  if (/^(?:.?\0[^\0]\0|ï»¿)/s.test(after)) return `The file is in another encoding. ${ENCODING_ADVICE}`;
  if (kind === "escape" || kind === "controlCharacter") return CAUSES[kind];
  return HABITS.find(([sign]) => sign.test(after))?.[1] ?? CAUSES[kind];
}

function otherMessage(
  kind: Exclude<FaultKind, SyntaxKind>,
  detail: string,
): [code: string, message: Wording] {
  switch (kind) {
    case "tooDeep":
      return [
        "LimitExceeded",
        () => `The record is nested deeper than the limit of ${MAX_JSON_DEPTH} levels.`,
      ];
    case "tooLong":
      return [
        "JsonRecordTooLong",
        () =>
          `The record or element that starts here is longer than the limit of ${Number(detail) / 2 ** 20} MiB. ` +
          "If it holds one large array, set the translator's collectionReference to that array, and map no path " +
          "from the root into it. To keep the file as it is, copy it as Binary.",
      ];
    case "tooWide":
      return [
        "LimitExceeded",
        () => `The records have more than the limit of ${MAX_COLUMNS} properties. ${MAP_COLUMNS}`,
      ];
    case "ambiguous":
      return [
        "JsonAmbiguousProperty",
        () =>
          `No property is called "${detail}", and several differ from that only in case. Spell the path as the file does.`,
      ];
    case "newName":
      return [
        "JsonUnexpectedProperty",
        (data) =>
          `The property ${data(JSON.stringify(detail))} first appears here, after the columns were taken from ` +
          `the start of the file. ${MAP_COLUMNS}`,
      ];
    case "lateValue":
      return [
        "JsonValueAfterCollection",
        () =>
          "A mapped value, or the collection itself, comes or comes again after the collection's rows were " +
          `written. A record is held for such a value only up to ${MAX_DOCUMENT_BYTES / 2 ** 20} MiB. ` +
          "Take it out of the mapping, or have it written once, before the array.",
      ];
  }
}
